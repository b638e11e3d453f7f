"""Corpora without a manifest: one folder a label, or a public corpus as it is distributed."""

import re
from pathlib import Path

from intone.audio.files import audio_files
from intone.errors import CorpusError
from intone.training.corpora.clip import Clip, listing, normalised
from intone.training.corpora.published import PUBLISHED, Published

# Folders with such names sort the clips by something else than their label.
_NOT_LABELS = re.compile(r"train(ing)?|test(ing)?|dev|val(id(ation)?)?|(actor|speaker)[ _-]?\d+")


def read_folder(folder: Path) -> list[Clip]:
    files = audio_files(folder)
    for corpus in PUBLISHED:
        if files and all(corpus.parse(path) for path in files):
            return _published(folder, files, corpus)
    labels = _folder_labels(folder, files)
    name = folder.resolve().name
    return [Clip(path=path, label=labels[path], corpus=name) for path in files]


def _folder_labels(folder: Path, files: list[Path]) -> dict[Path, str]:
    labels = {path: normalised(path.relative_to(folder).parts[0]) for path in files}
    if stray := [p for p in files if p.parent == folder or _NOT_LABELS.fullmatch(labels[p])]:
        raise CorpusError(
            f"{folder} has no manifest.csv, so it needs one folder a label, "
            f"and these files are in none: {listing(stray)}"
        )
    return labels


def _published(folder: Path, files: list[Path], corpus: Published) -> list[Clip]:
    parents = {path.parent for path in files}
    as_it_came = len(parents) == 1 or all(re.fullmatch(corpus.folder, p.name) for p in parents)
    relabelled = {} if as_it_came else _folder_labels(folder, files)
    # A corpus may hold each clip in several formats.
    best = {path.stem: path for path in sorted(files, key=lambda path: path.suffix == ".wav")}
    sexes = corpus.sexes(folder)
    return [
        Clip(
            path=path,
            label=relabelled.get(path) or corpus.labels[match["label"]],
            corpus=corpus.name,
            speaker=f"{corpus.name}-{match['speaker']}",
            sex=sexes.get(match["speaker"], ""),
        )
        for path in sorted(best.values())
        if (match := corpus.parse(path))
    ]

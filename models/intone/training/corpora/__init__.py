"""From what a user names to a checked list of labelled clips."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from intone.errors import CorpusError
from intone.training.corpora.clip import Clip, listing, normalised
from intone.training.corpora.folders import read_folder
from intone.training.corpora.manifest import MANIFEST_NAME, read_manifest

__all__ = [
    "Clip",
    "check_trainable",
    "has_everyday_speech",
    "labels_by_corpus",
    "listing",
    "normalised",
    "read_corpora",
    "with_labels",
]

FEWEST_CLIPS = 5  # of a label

_log = logging.getLogger(__name__)


def read_corpora(paths: Iterable[Path], split: str = "train") -> list[Clip]:
    """The clips of one split, or of `all`. A corpus that marks no splits gives every clip."""
    clips = [clip for path in paths for clip in _in_split(path, _read(path), split.lower())]
    counts = Counter(clip.path.resolve() for clip in clips)
    if repeated := [path for path, count in counts.items() if count > 1]:
        raise CorpusError(f"these files are listed more than once: {listing(repeated)}")
    return clips


def with_labels(clips: Sequence[Clip], labels: Collection[str]) -> list[Clip]:
    """Leave out the clips with any other label, and say so."""
    kept = [clip for clip in clips if clip.label in labels]
    others = ", ".join(sorted({repr(clip.label) for clip in clips if clip.label not in labels}))
    if not kept:
        raise CorpusError(f"no clip is labelled {', '.join(labels)}; the corpus has {others}")
    if others:
        _log.warning("Left out %d clips labelled %s.", len(clips) - len(kept), others)
    return kept


def labels_by_corpus(clips: Sequence[Clip]) -> dict[str, set[str]]:
    labels = defaultdict(set)
    for clip in clips:
        labels[clip.corpus].add(clip.label)
    return labels


def has_everyday_speech(clips: Sequence[Clip]) -> bool:
    """Whether some corpus is all assumed to be neutral, and not acted."""
    return {"neutral"} in labels_by_corpus(clips).values()


def check_trainable(clips: Iterable[Clip], labels: Sequence[str]) -> None:
    counts = Counter(clip.label for clip in clips if not clip.copy)
    if len(labels) < 2:
        raise CorpusError(f"training needs two labels or more, and there is only {labels[0]!r}")
    if rare := [f"{name!r} has {counts[name]}" for name in labels if counts[name] < FEWEST_CLIPS]:
        raise CorpusError(
            f"each label needs at least {FEWEST_CLIPS} clips with speech; "
            f"add clips, or choose among the labels with --labels: {listing(rare)}"
        )


def _read(path: Path) -> list[Clip]:
    if not path.is_dir():
        clips = read_manifest(path)
    elif manifests := [file for file in path.iterdir() if file.name.lower() == MANIFEST_NAME]:
        clips = read_manifest(manifests[0])
    else:
        clips = read_folder(path)
    if not clips:
        raise CorpusError(f"{path} holds no recordings")
    return clips


def _in_split(path: Path, clips: list[Clip], split: str) -> list[Clip]:
    if split == "all" or not any(clip.split for clip in clips):
        return clips
    kept = [clip for clip in clips if (clip.split or "train") == split]
    if not kept:
        marks = ", ".join(sorted({repr(clip.split or "train") for clip in clips}))
        raise CorpusError(f"{path} has no rows whose split is {split!r}; it has {marks}")
    if len(kept) < len(clips):
        _log.warning("%s: using the %d of %d rows marked %r.", path, len(kept), len(clips), split)
    return kept

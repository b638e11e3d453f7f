"""From clips to `Examples`, in parallel. Results are cached by content."""

import glob
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from intone.audio.decode import load
from intone.audio.files import audio_files
from intone.errors import AudioError, CorpusError
from intone.frames import Floats
from intone.training.cache import digest
from intone.training.corpora import Clip, listing
from intone.training.describer import Describer, Description, unpack
from intone.training.examples import Examples
from intone.training.runner import Runner

SHARED_CHANNEL_COPY = 1  # all of a speaker's clips get one voice, room and microphone in this copy

_BATCH_CLIPS = 64
_BATCH_BYTES = 50_000_000
_log = logging.getLogger(__name__)


def extract(
    clips: Sequence[Clip],
    labels: list[str],
    describer: Describer,
    runner: Runner,
    *,
    copies: int = 0,
    seed: int = 0,
) -> Examples:
    """Each clip, followed by its degraded copies. Clips with no speech are named in the log."""
    plain, degraded = describer.fingerprints()
    seeds: list[list[int | None]] = []
    keys: list[list[str]] = []
    for clip in clips:
        content = digest(_read(clip.path))
        voices = [
            (clip.speaker or content) if copy == SHARED_CHANNEL_COPY else content
            for copy in range(1, copies + 1)
        ]
        seeds.append([None, *(int(digest(seed, *pair)[:16], 16) for pair in enumerate(voices))])
        keys.append([digest(content, each, degraded if each else plain) for each in seeds[-1]])
    packed = runner.cache.get([key for versions in keys for key in versions])
    lacking = {
        clip.path: {key: each for key, each in zip(names, its, strict=True) if key not in packed}
        for clip, names, its in zip(clips, keys, seeds, strict=True)
    }
    packed |= _describe_all({path: due for path, due in lacking.items() if due}, describer, runner)
    uses = Counter(key for versions in keys for key in versions)
    descriptions = []
    for key in (key for versions in keys for key in versions):
        uses[key] -= 1
        descriptions.append(unpack(packed[key] if uses[key] else packed.pop(key)))
    versions = [replace(clip, copy=copy) for clip in clips for copy in range(copies + 1)]
    examples = gather(versions, labels, describer, descriptions)
    if silent := np.flatnonzero(examples.originals & ~examples.heard).tolist():
        _log.warning("No speech was found in %s.", listing([versions[i].path for i in silent]))
    return examples


def gather(
    clips: Sequence[Clip], labels: list[str], describer: Describer, parts: Sequence[Description]
) -> Examples:
    columns = zip(Description._fields, zip(*parts, strict=True), strict=True)
    arrays: dict[str, Any] = {name: np.concatenate(column) for name, column in columns}
    return Examples(
        variables=describer.extractor.variables,
        labels=labels,
        clips=clips,
        clip_of=np.arange(len(clips)).repeat([len(part.spans) for part in parts]),
        **arrays,
    )


def load_sounds(places: Iterable[str]) -> list[Floats]:
    """The recordings that files, folders or patterns such as `noise/music-*` name."""
    sounds = []
    for place in places:
        matches = [place] if Path(place).exists() else sorted(glob.glob(place))  # noqa: PTH207
        files = [f for m in matches for f in (audio_files(m) if Path(m).is_dir() else [Path(m)])]
        if not files:
            raise CorpusError(f"there are no sounds at {place}")
        for path in files:
            try:
                sounds.append(load(path))
            except AudioError as error:
                raise CorpusError(f"{path}: {error}") from error
    return [sound for sound in sounds if sound.any()]


def _describe_all(
    due: dict[Path, dict[str, int | None]], describer: Describer, runner: Runner
) -> dict[str, bytes]:
    batches = list(_batches(due))
    calls = (([(_read(path), list(due[path].values())) for path in batch],) for batch in batches)
    packed: dict[str, bytes] = {}
    faults = []
    with runner.pool(describer) as run:
        results = runner.track(run(calls), len(batches), "Measuring clips")
        for batch, outcomes in zip(batches, results, strict=True):
            done: dict[str, bytes] = {}
            for path, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, str):
                    faults.append(f"{path}: {outcome}")
                else:
                    done.update(zip(due[path], outcome, strict=True))
            runner.cache.put(done)
            packed |= done
    if faults:
        raise CorpusError(f"some recordings cannot be read: {listing(faults)}")
    return packed


def _batches(paths: Iterable[Path]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    size = 0
    for path in paths:
        batch.append(path)
        size += path.stat().st_size
        if len(batch) == _BATCH_CLIPS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}") from error

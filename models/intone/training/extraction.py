"""From clips to `Examples`, by the path that streams take. Results are cached by content."""

import functools
import glob
import io
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intone.audio.decode import decode, load
from intone.audio.files import audio_files
from intone.audio.ingest import joined
from intone.contours.learned import Encoder
from intone.errors import AudioError, CorpusError
from intone.features.extractor import Extractor, VoicedSegment
from intone.frames import SAMPLE_RATE, Doubles, Floats, Ints
from intone.scorer import SHORTEST_VOICING_S
from intone.training.augment import World, hiss
from intone.training.cache import digest
from intone.training.corpora import Clip, listing
from intone.training.examples import Examples
from intone.training.runner import Runner

SHARED_CHANNEL_COPY = 1  # all of a speaker's clips get one voice, room and microphone in this copy

_BATCH_CLIPS = 64
_BATCH_BYTES = 50_000_000
_log = logging.getLogger(__name__)


class Description(NamedTuple):
    """One recording's part of `Examples`."""

    segment_counts: Ints
    spans: Doubles
    unfinished: Floats
    durations: Doubles
    rows: Floats


@dataclass(frozen=True, repr=False)
class Describer:
    """What to measure, and the world in which copies are made. It travels to the workers."""

    wanted: tuple[str, ...]
    encoder: bytes | None = None
    world: World = field(default_factory=World)

    @property
    def extractor(self) -> Extractor:
        return _extractor(self.wanted, self.encoder)

    def __call__(self, batch: list[tuple[bytes, list[int | None]]]) -> list[list[bytes] | str]:
        """For each file, a packed description for each seed (None: as it is), or its fault."""
        return [self._describe_file(content, seeds) for content, seeds in batch]

    def describe(self, chunks: Iterable[tuple[Floats, int]]) -> Description:
        """The utterances that a model would score, from (samples, sample rate) pairs."""
        found, unfinished, so_far = [], [], []
        for item in self.extractor.listen(chunks):
            if isinstance(item, VoicedSegment):
                so_far.append(item.row)
                continue
            if round(item.durations.sum(), 2) >= SHORTEST_VOICING_S:
                found.append(item)
                unfinished.append(so_far[round(item.end * 100) % len(so_far)])  # any one
            so_far = []
        no_rows = np.zeros((0, len(self.extractor.variables)), np.float32)
        return Description(
            segment_counts=np.array([len(speech.rows) for speech in found], np.int64),
            spans=np.array([speech.end - speech.start for speech in found]),
            unfinished=np.concatenate([no_rows, *unfinished]),
            durations=np.concatenate([[], *(speech.durations for speech in found)]),
            rows=np.concatenate([no_rows, *(speech.rows for speech in found)]),
        )

    def fingerprints(self) -> tuple[str, str]:
        """For originals and for copies. They change when the engine measures differently."""
        rng, times = np.random.default_rng(0), np.arange(SAMPLE_RATE) / SAMPLE_RATE
        glide = ((120 + 40 * times) * times % 1 - 0.5) * np.sin(3 * np.pi * times) ** 2
        probe = (0.3 * glide + 0.003 * hiss(SAMPLE_RATE, rng)).astype(np.float32)
        plain = digest(self.wanted, self.encoder, _pack(self.describe([(probe, SAMPLE_RATE)])))
        sounds = (*self.world.noises, *self.world.rooms, self.world.degrade(probe, rng))
        return plain, digest(plain, self.world.driving, *(sound.tobytes() for sound in sounds))

    def _describe_file(self, content: bytes, seeds: list[int | None]) -> list[bytes] | str:
        try:
            if seeds == [None]:  # a long recording is then never held whole
                return [_pack(self.describe(decode(content)))]
            chunks = list(decode(content))
            speech = joined(chunks)
            degraded = (
                [(self.world.degrade(speech, np.random.default_rng(seed)), SAMPLE_RATE)]
                if seed is not None and len(speech)
                else chunks
                for seed in seeds
            )
            return [_pack(self.describe(version)) for version in degraded]
        except AudioError as error:
            return str(error)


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
        descriptions.append(_unpack(packed[key] if uses[key] else packed.pop(key)))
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


def _pack(description: Description) -> bytes:
    packed = io.BytesIO()
    for array in description:
        np.save(packed, array)
    return packed.getvalue()


def _unpack(packed: bytes) -> Description:
    source = io.BytesIO(packed)
    arrays: list[NDArray[Any]] = [np.load(source) for _ in Description._fields]
    return Description(*arrays)


@functools.lru_cache(maxsize=2)
def _extractor(wanted: tuple[str, ...], encoder: bytes | None) -> Extractor:
    return Extractor(wanted, Encoder(encoder) if encoder else None)

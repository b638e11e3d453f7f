"""One recording, and its degraded copies, as rows of functionals: by the path that streams take."""

import functools
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intone.audio.decode import decode
from intone.audio.ingest import joined
from intone.contours.encoder import Encoder
from intone.errors import AudioError
from intone.features.extractor import Extractor
from intone.features.listener import VoicedSegment, listen
from intone.frames import SAMPLE_RATE, Doubles, Floats, Ints
from intone.training.augment import World, hiss
from intone.training.cache import digest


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
        for item in listen(self.extractor, chunks):
            if isinstance(item, VoicedSegment):
                so_far.append(item.row)
                continue
            if item.is_long_enough:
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


def _pack(description: Description) -> bytes:
    packed = io.BytesIO()
    for array in description:
        np.save(packed, array)
    return packed.getvalue()


def unpack(packed: bytes) -> Description:
    source = io.BytesIO(packed)
    arrays: list[NDArray[Any]] = [np.load(source) for _ in Description._fields]
    return Description(*arrays)


@functools.lru_cache(maxsize=2)
def _extractor(wanted: tuple[str, ...], encoder: bytes | None) -> Extractor:
    return Extractor(wanted, Encoder(encoder) if encoder else None)

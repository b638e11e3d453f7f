"""Pitch and acoustic features of a whole recording, from the same contours as recognition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.ingest import ingest_all
from intone.contours.tracker import PITCH, ContourTracker
from intone.features.catalogue import ACOUSTIC_FEATURES
from intone.features.functionals import Functionals
from intone.frames import FRAMES_PER_S, Doubles, Floats

_ACOUSTIC = Functionals(ACOUSTIC_FEATURES)


@dataclass(frozen=True, eq=False)
class Pitch:
    """One value every 10 ms."""

    times: Doubles  # the middle of each frame, in seconds
    f0: Floats  # in Hz; 0 where unvoiced


def track_pitch(samples: ArrayLike, sample_rate: int) -> Pitch:
    """The pitch, from 60 to 600 Hz, of float or integer samples shaped (n,) or (n, channels)."""
    blocks = _rows([(samples, sample_rate)], frozenset())
    f0 = np.concatenate([rows[:, PITCH].copy() for rows in blocks])
    return Pitch(times=(np.arange(len(f0)) + 0.5) / FRAMES_PER_S, f0=f0)


def extract_features(samples: ArrayLike, sample_rate: int) -> dict[str, float]:
    """Schuller, Reiter and Rigoll's 276 functionals over all the samples, by name."""
    return features_of_chunks([(samples, sample_rate)])


def features_of_chunks(chunks: Iterable[tuple[ArrayLike, int]]) -> dict[str, float]:
    """`extract_features` in flat memory, for (samples, rate) pieces such as `decode` yields."""
    state = _ACOUSTIC.start()
    for rows in _rows(chunks, _ACOUSTIC.groups):
        values = _ACOUSTIC.extend(state, rows)
    return dict(zip(_ACOUSTIC.names, values.tolist(), strict=True))


def _rows(chunks: Iterable[tuple[ArrayLike, int]], groups: frozenset[str]) -> Iterator[Floats]:
    tracker = ContourTracker(groups)
    yield from map(tracker.push, ingest_all(chunks))
    yield tracker.flush()

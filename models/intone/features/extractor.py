"""Rows of variables: the functionals of a segment, then those of its utterance so far."""

from collections.abc import Iterable, Sequence

import numpy as np

from intone.contours.encoder import Encoder
from intone.errors import ModelError
from intone.features.catalogue import NAMES
from intone.features.expressions import SCOPES
from intone.features.functionals import Functionals
from intone.features.learned import PREFIX, LearnedSpan, learned_names
from intone.features.segmenter import SegmentClosed
from intone.features.tape import Tape
from intone.frames import FRAMES_PER_S, Floats


class Extractor:
    """What to measure: variables such as `segment.duration` or `utterance.pitch_mean`.

    `variables` names the columns of every row that it makes, which include those asked for.
    """

    def __init__(self, wanted: Iterable[str], encoder: Encoder | None = None) -> None:
        wanted = set(wanted)
        self.encoder = encoder if any(f".{PREFIX}" in name for name in wanted) else None
        self.segment, self.utterance = (
            Functionals([name for name in NAMES if f"{scope}.{name}" in wanted]) for scope in SCOPES
        )
        learned = learned_names(self.encoder) if self.encoder else []
        self.variables: Sequence[str] = [
            *(f"segment.{name}" for name in (*self.segment.names, *learned)),
            *(f"utterance.{name}" for name in (*learned, *self.utterance.names)),
        ]
        self.segment_columns = len(self.segment.names) + len(learned)
        if unknown := wanted.difference(self.variables):
            raise ModelError(f"{min(unknown)} is not a known feature")


class OpenUtterance:
    """The span from the first voiced frame to the end of the latest segment."""

    def __init__(self, extractor: Extractor, start: int) -> None:
        self._extractor = extractor
        self._running = extractor.utterance.start()
        self._learned = LearnedSpan(extractor.encoder) if extractor.encoder else None
        self._rows: list[Floats] = []
        self.durations: list[float] = []
        self.end = start

    def add(self, segment: SegmentClosed, frames: Floats, voiced: Floats, samples: Tape) -> Floats:
        """The segment's row. `frames` are the contours since the last, and end with `voiced`."""
        parts = [
            self._extractor.segment.describe(voiced),
            self._extractor.utterance.extend(self._running, frames),
        ]
        if self._learned:
            parts.insert(1, self._learned.extend(samples, segment.start, segment.end))
        self._rows.append(np.concatenate(parts)[None])
        self.durations.append(len(voiced) / FRAMES_PER_S)
        self.end = segment.end
        return self._rows[-1]

    def final_rows(self) -> Floats:
        rows, first = np.concatenate(self._rows), self._extractor.segment_columns
        rows[:-1, first:] = rows[-1, first:]
        return rows

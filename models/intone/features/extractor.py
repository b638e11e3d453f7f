"""From 16 kHz audio to described speech. Recognition and training both read features here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.activity import ActivityDetector
from intone.audio.ingest import ingest_all
from intone.contours.learned import LEAD_FRAMES, TOKEN_FRAMES, Encoder
from intone.contours.tracker import COLUMNS, PITCH, ContourTracker
from intone.errors import ModelError
from intone.features.expressions import SCOPES
from intone.features.functionals import NAMES, Functionals
from intone.features.learned import PREFIX, LearnedSpan, learned_names
from intone.features.segmenter import Boundary, SegmentClosed, Segmenter
from intone.features.tape import Tape
from intone.frames import FRAME_SAMPLES, FRAMES_PER_S, SAMPLE_RATE, Doubles, Floats

DEFAULT_ENDPOINTING_MS = 500
_SHORTEST_VOICING_S = 0.08
# With the tracker's delay, this makes a segment's event come at most 170 ms after its end.
_MOST_LATE_FRAMES = 8
_SAMPLE_HISTORY_FRAMES = LEAD_FRAMES + 2 * TOKEN_FRAMES  # what a block reads before its segment


class VoicedSegment(NamedTuple):
    start: float
    end: float
    utterance_start: float
    row: Floats  # (1, variables), with the utterance so far
    pitch: Floats


@dataclass(frozen=True, slots=True)
class Speech:
    """A finished utterance."""

    start: float
    end: float
    durations: Doubles  # of its voiced segments, in seconds
    rows: Floats  # (segments, variables), each with the whole utterance's functionals

    @property
    def is_long_enough(self) -> bool:
        """With less voicing, it is a click or a breath."""
        return round(float(self.durations.sum()), 2) >= _SHORTEST_VOICING_S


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

    def describe(self, samples: ArrayLike, sample_rate: int = SAMPLE_RATE) -> list[Speech]:
        """The utterances of a whole recording, just as a stream finds them."""
        return [item for item in self.listen([(samples, sample_rate)]) if isinstance(item, Speech)]

    def listen(self, chunks: Iterable[tuple[ArrayLike, int]]) -> Iterator[VoicedSegment | Speech]:
        """Each segment and utterance of a recording, from (samples, rate) pieces."""
        listener = Listener(self)
        for block in ingest_all(chunks):
            yield from listener.push(block)
        yield from listener.finish([])


class Listener:
    """One stream's front end. Times count from its first sample."""

    def __init__(self, extractor: Extractor, endpointing_ms: int = DEFAULT_ENDPOINTING_MS) -> None:
        self._extractor = extractor
        self._tracker = ContourTracker(extractor.segment.groups | extractor.utterance.groups)
        self._activity = ActivityDetector()
        self._segmenter = Segmenter(round(endpointing_ms * FRAMES_PER_S / 1000))
        self._contours = Tape(FRAMES_PER_S, len(COLUMNS))
        self._samples = Tape(SAMPLE_RATE)
        self._open: _OpenUtterance | None = None

    @property
    def patience(self) -> int:
        """How many frames may gather before the next `push`."""
        return self._segmenter.quiet_frames + _MOST_LATE_FRAMES

    def push(self, block: Floats) -> list[VoicedSegment | Speech]:
        """Take a block from `Ingest`, and return what it completed."""
        if self._extractor.encoder:
            keep_from = self._segmenter.undecided_from - _SAMPLE_HISTORY_FRAMES
            self._samples.append(block, keep_from * FRAME_SAMPLES)
        return self._advance(self._tracker.push(block), self._activity.push(block))

    def finish(self, last_blocks: Iterable[Floats]) -> list[VoicedSegment | Speech]:
        found = [item for block in last_blocks for item in self.push(block)]
        found += self._advance(self._tracker.flush(), [])
        return found + [self._describe(boundary) for boundary in self._segmenter.flush()]

    def _advance(self, rows: Floats, activity: list[bool]) -> list[VoicedSegment | Speech]:
        keep_from = self._open.end if self._open else self._segmenter.undecided_from
        self._contours.append(rows, keep_from)
        pitch = rows[:, PITCH].tolist() + self._tracker.pitch_ahead.tolist()
        boundaries = self._segmenter.push(pitch, activity)
        return [self._describe(boundary) for boundary in boundaries] if boundaries else []

    def _describe(self, boundary: Boundary) -> VoicedSegment | Speech:
        start, end = boundary.start / FRAMES_PER_S, boundary.end / FRAMES_PER_S
        utterance = self._open or _OpenUtterance(self._extractor, boundary.start)
        if not isinstance(boundary, SegmentClosed):
            self._open = None
            return Speech(start, end, np.array(utterance.durations), utterance.final_rows())
        self._open = utterance
        frames = self._contours.read(utterance.end, boundary.end)
        voiced = frames[boundary.start - utterance.end :]
        row = utterance.add(boundary, frames, voiced, self._samples)
        return VoicedSegment(
            start, end, boundary.utterance_start / FRAMES_PER_S, row, voiced[:, PITCH]
        )


class _OpenUtterance:
    """The span from the first voiced frame to the end of the latest segment."""

    def __init__(self, extractor: Extractor, start: int) -> None:
        self._extractor = extractor
        self._running = extractor.utterance.start()
        self._learned = LearnedSpan(extractor.encoder) if extractor.encoder else None
        self._rows: list[Floats] = []
        self.durations: list[float] = []
        self.end = start

    def add(self, segment: SegmentClosed, frames: Floats, voiced: Floats, samples: Tape) -> Floats:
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

"""From 16 kHz audio to described speech. Recognition and training both read features here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.activity import ActivityDetector
from intone.audio.ingest import ingest_all
from intone.contours.blocks import LEAD_FRAMES, TOKEN_FRAMES
from intone.contours.tracker import COLUMNS, PITCH, ContourTracker
from intone.features.extractor import Extractor, OpenUtterance
from intone.features.segmenter import Boundary, SegmentClosed, Segmenter
from intone.features.tape import Tape
from intone.frames import FRAME_SAMPLES, FRAMES_PER_S, SAMPLE_RATE, Doubles, Floats

DEFAULT_ENDPOINTING_MS = 500
_SHORTEST_VOICING_S = 0.08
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


class Listener:
    """One stream's front end. Times count from its first sample."""

    def __init__(self, extractor: Extractor, endpointing_ms: int = DEFAULT_ENDPOINTING_MS) -> None:
        self._extractor = extractor
        self._tracker = ContourTracker(extractor.segment.groups | extractor.utterance.groups)
        self._activity = ActivityDetector()
        self._segmenter = Segmenter(round(endpointing_ms * FRAMES_PER_S / 1000))
        self._contours = Tape(FRAMES_PER_S, len(COLUMNS))
        self._samples = Tape(SAMPLE_RATE)
        self._open: OpenUtterance | None = None

    def push(self, block: Floats) -> list[VoicedSegment | Speech]:
        """Take a block from `Ingest`, and return what it completed."""
        if self._extractor.encoder:
            keep_from = self._segmenter.undecided_from - _SAMPLE_HISTORY_FRAMES
            self._samples.append(block, keep_from * FRAME_SAMPLES)
        return self._advance(self._tracker.push(block), self._activity.push(block))

    def finish(self) -> list[VoicedSegment | Speech]:
        found = self._advance(self._tracker.flush(), self._activity.flush())
        return found + [self._describe(boundary) for boundary in self._segmenter.flush()]

    def _advance(self, rows: Floats, activity: list[bool]) -> list[VoicedSegment | Speech]:
        keep_from = self._open.end if self._open else self._segmenter.undecided_from
        self._contours.append(rows, keep_from)
        pitch = rows[:, PITCH].tolist() + self._tracker.pitch_ahead.tolist()
        boundaries = self._segmenter.push(pitch, activity)
        return [self._describe(boundary) for boundary in boundaries] if boundaries else []

    def _describe(self, boundary: Boundary) -> VoicedSegment | Speech:
        start, end = boundary.start / FRAMES_PER_S, boundary.end / FRAMES_PER_S
        utterance = self._open or OpenUtterance(self._extractor, boundary.start)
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


def listen(
    extractor: Extractor, chunks: Iterable[tuple[ArrayLike, int]]
) -> Iterator[VoicedSegment | Speech]:
    """Each segment and utterance of a recording, from (samples, rate) pieces."""
    listener = Listener(extractor)
    for block in ingest_all(chunks):
        yield from listener.push(block)
    yield from listener.finish()

"""Voiced segments from the pitch path, and utterances from the pauses between them."""

from typing import NamedTuple

from intone.frames import FRAMES_PER_S

SHORTEST_SEGMENT = 4  # frames, like every length here
LONGEST_SEGMENT = 150
LONGEST_UTTERANCE = 1000  # speech with no pause is cut at the next segment boundary
UNVOICED_EDGE = 15  # how far voice activity may carry an utterance past its voiced frames

# From an utterance's start to its event, the closing pause aside. One that is cut is reported when
# the next segment closes, and a second more covers its edges and the engine's delay.
LONGEST_WAIT_S = (LONGEST_UTTERANCE + 2 * LONGEST_SEGMENT) / FRAMES_PER_S + 1


class SegmentClosed(NamedTuple):
    start: int
    end: int
    utterance_start: int


class UtteranceEnded(NamedTuple):
    start: int
    end: int


Boundary = SegmentClosed | UtteranceEnded


class Segmenter:
    """A state machine over frames. An utterance ends after `pause` frames with no speech."""

    def __init__(self, pause: int) -> None:
        self._pause = pause
        self._frame = 0
        self._activity: list[bool] = []  # from `_frame` on: it runs ahead of the pitch
        self._active_since = 0
        self._run_start: int | None = None
        self._run_onset = 0  # with the unvoiced sound that leads into it
        self._run_end = 0
        self._run_is_active = False
        self._start: int | None = None
        self._voiced_end = 0
        self._end = 0

    @property
    def undecided_from(self) -> int:
        """No later segment starts before this frame."""
        return self._frame if self._run_start is None else self._run_start

    def push(self, pitch: list[float], activity: list[bool]) -> list[Boundary]:
        """`pitch` ends with two frames that are only looked at, and come again in the next call.

        A segment closes before two unvoiced frames; one alone does not split it.
        """
        self._activity += activity
        found: list[Boundary] = []
        frame, count = self._frame, len(pitch) - 2
        for i in range(count):
            active = self._activity[i]
            if pitch[i]:
                if self._run_start is None:
                    self._run_start = frame
                    self._run_onset = max(self._active_since, frame - UNVOICED_EDGE)
                    self._run_is_active = False
                self._run_end = frame + 1
                self._run_is_active |= active
            frame += 1
            if not active:
                self._active_since = frame
            if self._run_start is not None and (
                not (pitch[i + 1] or pitch[i + 2]) or frame - self._run_start >= LONGEST_SEGMENT
            ):
                self._close_run(found)
            if self._run_start is None and self._start is not None:
                if self._active_since <= self._voiced_end >= frame - UNVOICED_EDGE:
                    self._end = frame
                elif frame - self._end >= self._pause:
                    self._end_utterance(found)
        del self._activity[:count]
        self._frame = frame
        return found

    def flush(self) -> list[Boundary]:
        found: list[Boundary] = []
        self._close_run(found)
        self._end_utterance(found)
        return found

    def _close_run(self, found: list[Boundary]) -> None:
        start, end, self._run_start = self._run_start, self._run_end, None
        if start is None or end - start < SHORTEST_SEGMENT or not self._run_is_active:
            return
        if self._start is not None and start - self._start >= LONGEST_UTTERANCE:
            self._end_utterance(found)
        if self._start is None:
            self._start = max(self._run_onset, self._end)
        self._voiced_end = self._end = end
        found.append(SegmentClosed(start, end, self._start))

    def _end_utterance(self, found: list[Boundary]) -> None:
        if self._start is not None:
            found.append(UtteranceEnded(self._start, self._end))
            self._start = None

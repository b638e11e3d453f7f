"""What a stream has sent and what it has heard back, so that a new connection can resume it.

This is a state machine with no I/O. Positions count bytes from the stream's start. One other
thread may `add` audio meanwhile.
"""

from collections import deque

from intone.events import (
    Checkpoint,
    Event,
    Finalized,
    Ready,
    Segment,
    SpeechStarted,
    Summary,
    Totals,
    Utterance,
)
from intone.features.segmenter import LONGEST_WAIT_S
from intone_client.timeline import shift

CHECKPOINT = '{"type":"Checkpoint"}'
FINALIZE = '{"type":"Finalize"}'
CLOSE = '{"type":"CloseStream"}'

WINDOW_S = 30  # how far the caller may run ahead of what the service has heard
_CHECKPOINT_EVERY_S = 5
_MESSAGE_BYTES = 32_768
_SAME_START_S = 0.3  # resent audio is framed anew, so its times can differ a little


class Ledger:
    def __init__(self, sample_rate: int, frame_bytes: int, endpointing_s: float) -> None:
        self._sample_rate = sample_rate
        self._frame_bytes = frame_bytes
        self._undecided = self._position(LONGEST_WAIT_S + endpointing_s)
        self._window = self._position(WINDOW_S)
        self._audio = bytearray()  # from `_settled` on
        self._added = 0
        self._settled = 0  # everything before it has had its final result
        self.heard = 0  # how far the service has answered for
        self._finalize_at: deque[int] = deque()  # those not yet answered
        self.closing = self.finished = False
        self._announced = self._segment_end = -1.0  # the interim events already passed on
        self._totals = Totals()  # over all connections, where the service knows only the last
        self._resumed = False
        self._rewind()

    def _rewind(self) -> None:
        self._offset = self._sent = self._checkpoint_sent = self._settled
        self._finalizes_sent = 0
        self._close_sent = False
        self._repeats = self._resumed

    @property
    def duration(self) -> float:
        return self._seconds(self._end)

    @property
    def room(self) -> int:
        """How many more bytes may be added now."""
        return self.heard + self._window - self._end

    @property
    def finalizing(self) -> bool:
        return bool(self._finalize_at)

    def add(self, audio: bytes | memoryview) -> None:
        self._audio += audio
        self._added += len(audio)

    def finalize(self) -> None:
        self._finalize_at.append(self._end)

    def resume(self) -> None:
        """Start over on a new connection, from the first audio with no final result."""
        self._resumed = True
        self._rewind()

    def next_message(self) -> bytes | str | None:
        """What to send now, if anything."""
        if self._sent - self._checkpoint_sent >= self._position(_CHECKPOINT_EVERY_S):
            self._checkpoint_sent = self._sent
            return CHECKPOINT
        finalize_next = self._finalizes_sent < len(self._finalize_at)
        until = self._finalize_at[self._finalizes_sent] if finalize_next else self._end
        if self._sent < until:
            start, self._sent = self._sent, min(until, self._sent + _MESSAGE_BYTES)
            return bytes(self._audio[start - self._settled : self._sent - self._settled])
        if finalize_next:
            self._finalizes_sent += 1
            return FINALIZE
        if self.closing and not self._close_sent:
            self._close_sent = True
            return CLOSE
        return None

    def receive(self, event: Event) -> Event | None:
        """Take an event of the current connection. Returns what the caller should see of it."""
        match shift(event, self._seconds(self._offset)):
            case Checkpoint(time=time):
                self.heard = max(self.heard, self._position(time))
                self._settle(self._position(time) - self._undecided)
                return None
            case Ready() if self._resumed:
                return None
            case SpeechStarted(start=start):
                if self._repeats and start < max(
                    self._announced + _SAME_START_S, self._segment_end
                ):
                    return None
                self._announced, self._repeats = start, False
            case Segment(start=start, end=end):
                if (start + end) / 2 < self._segment_end:
                    return None
                self._segment_end = end
            case Utterance(end=end) as utterance:
                self._totals.add(utterance)
                self._settle(self._position(end))
            case Finalized():
                self._finalizes_sent -= 1
                self._settle(self._finalize_at.popleft())
            case Summary():
                self.finished = True
                return self._totals.summary(self.duration) if self._resumed else event
        if isinstance(event, Utterance | Finalized):
            self._announced = self._segment_end = -1.0
        return event

    @property
    def _end(self) -> int:
        """The end of the last whole frame: raw bytes may be cut anywhere."""
        return self._added - self._added % self._frame_bytes

    def _settle(self, position: int) -> None:
        if position > self._settled:
            del self._audio[: position - self._settled]
            self._settled = position
            self.heard = max(self.heard, position)

    def _position(self, seconds: float) -> int:
        return round(seconds * self._sample_rate) * self._frame_bytes

    def _seconds(self, position: int) -> float:
        return position // self._frame_bytes / self._sample_rate

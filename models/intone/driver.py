"""A driver's steady state, from a stream's events. It does no I/O, and keeps time by the audio."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from intone.errors import ParameterError
from intone.events import Event, Finalized, SpeechStarted, Summary, Utterance
from intone.features.segmenter import LONGEST_WAIT_S

UNKNOWN = "unknown"

# What a label needs to replace "unknown". One short outburst must not be enough.
_FIRST_EVIDENCE = 0.25
_FIRST_SPEECH_S = 3.0


@dataclass(frozen=True, slots=True, kw_only=True)
class DriverState:
    type: Literal["DriverState"] = "DriverState"
    time: float = 0.0  # seconds of audio at which this state began
    label: str = UNKNOWN
    confidence: float = 0.0  # the label's smoothed probability
    arousal: float | None = None  # None while the label is unknown
    valence: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Smoothing:
    half_life_s: float = 4.0  # this much new speech halves the weight of all earlier speech
    margin: float = 0.15  # the lead in smoothed probability that takes over from a label
    hold_s: float = 6.0  # a label stays at least this long
    forget_after_s: float = 30.0  # with no certain utterance for this long, the state is unknown

    def __post_init__(self) -> None:
        if not (self.half_life_s > 0 and 0 <= self.margin < 1 and self.hold_s >= 0):
            raise ParameterError(
                "smoothing needs a positive half_life_s, a margin from 0 to under 1, "
                "and a hold_s of 0 or more"
            )
        if not self.forget_after_s > 0:
            raise ParameterError(f"forget_after_s must be positive, not {self.forget_after_s}")


class DriverTracker:
    """Smooths certain utterances, with hysteresis, and returns to "unknown" after silence."""

    def __init__(self, smoothing: Smoothing | None = None) -> None:
        self._smoothing = smoothing or Smoothing()
        self.state = DriverState()
        self.reset(0.0)

    def update(self, events: Iterable[Event], time: float) -> list[DriverState]:
        """Take a stream's new events and its duration so far, and return the new states.

        Call it after every `feed`, even with no events: that is how silence is noticed.
        """
        states: list[DriverState] = []
        for event in events:
            if isinstance(event, SpeechStarted):
                states += self._expire(event.start)
                # An answer may be on its way, and "unknown" just before it would be a flicker.
                if event.start < self._stale_at:
                    self._wait_until = event.start + LONGEST_WAIT_S
            elif isinstance(event, Utterance):
                states += self._expire(event.start)
                self._wait_until = min(self._wait_until, event.end)
                if not event.uncertain:
                    states += self._hear(event)
            elif isinstance(event, Finalized | Summary):
                self._wait_until = min(self._wait_until, time)
        return states + self._expire(time)

    def reset(self, time: float) -> list[DriverState]:
        """Forget everything, as for a new driver. Returns the new state, if it is a change."""
        # Running means that start from zero. Dividing by `_weight` takes that start out.
        self._evidence: dict[str, float] = {}
        self._weight = self._arousal = self._valence = self._speech_s = 0.0
        self._held_until = self._wait_until = 0.0
        self._stale_at: float = math.inf
        if self.state.label == UNKNOWN:
            return []
        self.state = DriverState(time=round(time, 3))
        return [self.state]

    def _expire(self, time: float) -> list[DriverState]:
        deadline = max(self._stale_at, self._wait_until)
        return self.reset(deadline) if time >= deadline else []

    def _hear(self, utterance: Utterance) -> list[DriverState]:
        seconds = utterance.end - utterance.start
        share: float = 1 - 0.5 ** (seconds / self._smoothing.half_life_s)

        def blend(old: float, new: float | None) -> float:
            return old + share * ((new or 0.0) - old)

        self._evidence = {
            label: blend(self._evidence.get(label, 0.0), score)
            for label, score in utterance.scores.items()
        }
        self._weight = blend(self._weight, 1.0)
        self._arousal = blend(self._arousal, utterance.arousal)
        self._valence = blend(self._valence, utterance.valence)
        self._speech_s += seconds
        self._stale_at = utterance.end + self._smoothing.forget_after_s

        label = self._choose(utterance)
        if label == UNKNOWN:
            return []
        if label != self.state.label:
            self._held_until = utterance.end + self._smoothing.hold_s
        has_affect = utterance.arousal is not None
        self.state = DriverState(
            time=utterance.end,
            label=label,
            confidence=round(self._evidence[label] / self._weight, 3),
            arousal=round(self._arousal / self._weight, 3) if has_affect else None,
            valence=round(self._valence / self._weight, 3) if has_affect else None,
        )
        return [self.state]

    def _choose(self, latest: Utterance) -> str:
        current = self.state.label
        leader = max(self._evidence, key=self._evidence.__getitem__)
        if current == UNKNOWN:
            needed = _FIRST_EVIDENCE if self._speech_s >= _FIRST_SPEECH_S else math.inf
        else:
            needed = self._evidence[current] + self._smoothing.margin
        takes_over = self._evidence[leader] >= needed and latest.end >= self._held_until
        return leader if takes_over else current

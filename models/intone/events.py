"""What a stream reports, in the library and on the wire.

Times are seconds of audio from the stream's start. Scores map each label to a probability.
Arousal and valence run from -1 to 1, and are None for a model whose labels have no place there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal, get_args

import msgspec

Scores = dict[str, float]


@dataclass(slots=True, kw_only=True)
class Ready:
    """The service has accepted the connection's parameters."""

    type: Literal["Ready"] = "Ready"
    model: str
    labels: list[str]


@dataclass(slots=True, kw_only=True)
class SpeechStarted:
    """An utterance has begun. No `Utterance` follows if it turns out not to be speech."""

    type: Literal["SpeechStarted"] = "SpeechStarted"
    start: float


@dataclass(slots=True, kw_only=True)
class Segment:
    """A voiced segment has closed. Interim: the `Utterance` that follows supersedes it."""

    type: Literal["Segment"] = "Segment"
    start: float
    end: float
    label: str
    scores: Scores
    utterance_scores: Scores  # of the utterance so far, as are arousal and valence
    arousal: float | None
    valence: float | None
    pitch: list[float]  # Hz, one value every 10 ms from `start`; 0 = unvoiced


@dataclass(slots=True, kw_only=True)
class Utterance:
    """The final verdict on one stretch of speech."""

    type: Literal["Utterance"] = "Utterance"
    start: float
    end: float
    label: str
    scores: Scores
    confidence: float  # the label's probability
    uncertain: bool  # too doubtful to act on
    arousal: float | None
    valence: float | None


@dataclass(slots=True, kw_only=True)
class Finalized:
    """Every utterance up to `time` has been reported."""

    type: Literal["Finalized"] = "Finalized"
    time: float


@dataclass(slots=True, kw_only=True)
class Checkpoint:
    """The service has heard the audio up to `time`. It answers a client's `Checkpoint`."""

    type: Literal["Checkpoint"] = "Checkpoint"
    time: float


@dataclass(slots=True, kw_only=True)
class Overall:
    """The verdict on all the speech, weighted by duration. With none, `label` is None."""

    label: str | None
    scores: Scores
    duration: float  # of the audio, pauses included
    speech_duration: float  # of the utterances
    arousal: float | None
    valence: float | None


@dataclass(slots=True, kw_only=True)
class Summary(Overall):
    """A stream's last event."""

    type: Literal["Summary"] = "Summary"


@dataclass(slots=True, kw_only=True)
class Result(Overall):
    """The analysis of a whole recording."""

    utterances: list[Utterance]


@dataclass(slots=True, kw_only=True)
class Error:
    """Why the service refused a request or is closing a connection."""

    type: Literal["Error"] = "Error"
    code: str
    message: str


Event = Ready | SpeechStarted | Segment | Utterance | Finalized | Checkpoint | Summary | Error

_EVENT_CLASSES: dict[str, type[Event]] = {cls.__name__: cls for cls in get_args(Event)}


class Totals:
    """Adds utterances up to a `Summary`, weighted by duration, and keeps none of them."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._scores: dict[str, float] = {}
        self._affect: dict[str, float] = {}

    def add(self, utterance: Utterance) -> None:
        seconds = utterance.end - utterance.start
        self._seconds += seconds
        affect = {"arousal": utterance.arousal, "valence": utterance.valence}
        for sums, values in ((self._scores, utterance.scores), (self._affect, affect)):
            for name, value in values.items():
                if value is not None:
                    sums[name] = sums.get(name, 0.0) + seconds * value

    def summary(self, duration: float) -> Summary:
        scores, affect = (
            {name: total / self._seconds for name, total in sums.items()}
            for sums in (self._scores, self._affect)
        )
        return Summary(
            label=max(scores, key=scores.__getitem__, default=None),
            scores=scores,
            duration=duration,
            speech_duration=round(self._seconds, 6),
            arousal=affect.get("arousal"),
            valence=affect.get("valence"),
        )


def collect(events: Sequence[Event]) -> Result:
    """The result that a closed stream's events add up to."""
    overall = {field.name: getattr(events[-1], field.name) for field in fields(Overall)}
    utterances = [event for event in events if isinstance(event, Utterance)]
    return Result(**overall, utterances=utterances)


def to_json(event: Event | Result) -> str:
    return msgspec.json.encode(event).decode()


def parse_event(message: str | bytes) -> Event:
    values = msgspec.json.decode(message)
    event: Event = msgspec.convert(values, _EVENT_CLASSES[values["type"]])
    return event

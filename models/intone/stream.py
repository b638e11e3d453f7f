"""One caller's audio on its way to events. A stream does no I/O."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.ingest import Ingest
from intone.errors import ParameterError
from intone.events import Event, Finalized, Scores, Segment, SpeechStarted, Totals, Utterance
from intone.features.extractor import Extractor
from intone.features.listener import Listener, Speech, VoicedSegment
from intone.frames import Doubles, Floats
from intone.scorer import Scorer

ENDPOINTING_RANGE_MS = (100, 5000)


class Stream:
    """Made by `Recognizer.stream`. One thread at a time may use it."""

    def __init__(
        self,
        extractor: Extractor,
        scorer: Scorer,
        sample_rate: int,
        *,
        baseline: Floats | None,
        channel: int | None,
        endpointing_ms: int,
        interim_results: bool,
    ) -> None:
        shortest, longest = ENDPOINTING_RANGE_MS
        if not shortest <= endpointing_ms <= longest:
            raise ParameterError(
                f"endpointing must be {shortest} to {longest} ms, not {endpointing_ms}"
            )
        self._scorer = scorer
        self._labels = scorer.model.labels
        self._baseline = baseline
        self._interim_results = interim_results
        self._new_ingest = partial(Ingest, sample_rate, channel=channel)
        self._new_listener = partial(Listener, extractor, endpointing_ms)
        self._ingest, self._listener = self._new_ingest(), self._new_listener()
        self._offset = 0.0  # the audio before the latest `finalize`
        self._closed = False
        self._started = False  # whether the open utterance has been announced
        self._posteriors: list[Doubles] = []  # of its segments so far
        self._durations: list[float] = []
        self._totals = Totals()

    @property
    def duration(self) -> float:
        """Seconds of audio fed so far."""
        return self._offset + self._ingest.duration

    def feed(self, samples: ArrayLike) -> list[Event]:
        """Take any amount of audio, (n,) or (n, channels), and return the events it completed.

        Samples that are refused leave the stream as it was.
        """
        if self._closed:
            raise ParameterError("the stream is closed")
        events: list[Event] = []
        for block in self._ingest.push(samples):
            if found := self._listener.push(block):
                self._report(found, events)
        return events

    def finalize(self) -> list[Event]:
        """End the open utterance now. The last event is `Finalized`, and the stream goes on."""
        if self._closed:
            raise ParameterError("the stream is closed")
        events = self._drain()
        self._offset = self.duration
        self._ingest, self._listener = self._new_ingest(), self._new_listener()
        return [*events, Finalized(time=self._offset)]

    def close(self) -> list[Event]:
        """End the stream. The last event is its `Summary`. Closing again returns nothing."""
        if self._closed:
            return []
        self._closed = True
        return [*self._drain(), self._totals.summary(self.duration)]

    def _drain(self) -> list[Event]:
        events: list[Event] = []
        for block in self._ingest.flush():
            self._report(self._listener.push(block), events)
        self._report(self._listener.finish(), events)
        return events

    def _report(self, found: list[VoicedSegment | Speech], events: list[Event]) -> None:
        for item in found:
            if isinstance(item, Speech):
                self._report_utterance(item, events)
            else:
                self._report_segment(item, events)

    def _report_segment(self, segment: VoicedSegment, events: list[Event]) -> None:
        scorer = self._scorer
        if not self._started and scorer.sounds_like_speech(segment.row):
            self._announce(segment.utterance_start, events)
        if not self._interim_results:
            return
        own = scorer.posteriors(segment.row, self._baseline)[0]
        self._posteriors.append(own)
        self._durations.append(segment.end - segment.start)
        if not self._started:
            return
        running = scorer.combine(
            np.array(self._posteriors), np.array(self._durations), self._baseline
        )
        arousal, valence = scorer.affect(running)
        events.append(
            Segment(
                start=self._time(segment.start),
                end=self._time(segment.end),
                label=self._labels[own.argmax()],
                scores=self._named(own),
                utterance_scores=self._named(running),
                arousal=arousal,
                valence=valence,
                pitch=(np.rint(segment.pitch * 10, dtype=np.float64) / 10).tolist(),
            )
        )

    def _report_utterance(self, speech: Speech, events: list[Event]) -> None:
        if self._scorer.accepts(speech):
            if not self._started:
                self._announce(speech.start, events)
            scores = self._scorer.scores(speech, self._baseline)
            best = int(scores.argmax())
            confidence = float(scores[best])
            arousal, valence = self._scorer.affect(scores)
            utterance = Utterance(
                start=self._time(speech.start),
                end=self._time(speech.end),
                label=self._labels[best],
                scores=self._named(scores),
                confidence=confidence,
                uncertain=confidence < self._scorer.model.certain_from,
                arousal=arousal,
                valence=valence,
            )
            self._totals.add(utterance)
            events.append(utterance)
        self._started, self._posteriors, self._durations = False, [], []

    def _announce(self, start: float, events: list[Event]) -> None:
        self._started = True
        events.append(SpeechStarted(start=self._time(start)))

    def _time(self, since_finalize: float) -> float:
        # The last frame is padded, and must not end after the audio does.
        return min(round(self._offset + since_finalize, 6), self.duration)

    def _named(self, scores: Doubles) -> Scores:
        return dict(zip(self._labels, scores.tolist(), strict=True))

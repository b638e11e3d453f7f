"""The library's front door."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.samples import check_duration, checked_array, checked_sample_rate
from intone.contours.learned import Encoder
from intone.errors import ModelError, ParameterError, ProfileError
from intone.events import Event, Result, collect
from intone.features.extractor import DEFAULT_ENDPOINTING_MS, Extractor, Speech
from intone.frames import SAMPLE_RATE, Floats
from intone.model import Model
from intone.profile import Profile
from intone.scorer import Scorer
from intone.storage import FORMAT_VERSION, fingerprint, load_model
from intone.stream import Stream

if TYPE_CHECKING:
    from intone.audio.source import Source

SHORTEST_ENROLMENT_S = 2.0


class StreamOptions(TypedDict, total=False):
    profile: Profile | None
    channel: int | None
    endpointing_ms: int
    interim_results: bool


class Recognizer:
    """A loaded model: a bundled one by name, or a folder. Immutable, so threads may share it."""

    def __init__(self, model: str | os.PathLike[str] | Model = "default") -> None:
        loaded = model if isinstance(model, Model) else load_model(model)
        try:
            encoder = Encoder(loaded.encoder) if loaded.encoder else None
            self._extractor = Extractor(loaded.variables, encoder)
            self._scorer = Scorer(loaded, self._extractor.variables)
            self._scorer.check()
        except (ModelError, ValueError) as error:
            where = loaded.name if isinstance(model, Model) else model
            raise ModelError(f"the model {where} is damaged: {error}") from error
        self._model = loaded
        self._fingerprint = fingerprint(loaded)

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def labels(self) -> list[str]:
        return list(self._model.labels)

    @property
    def info(self) -> dict[str, Any]:
        """The model's name, labels, training data and measured scores, ready for JSON."""
        return {
            "name": self.name,
            "labels": self.labels,
            "format_version": FORMAT_VERSION,
            "fingerprint": self._fingerprint,
            "takes_profiles": self._model.enrolled is not None,
            "about": self._model.about,
        }

    def analyze(
        self,
        audio: "Source | ArrayLike",
        sample_rate: int | None = None,
        *,
        profile: Profile | None = None,
        channel: int | None = None,
        endpointing_ms: int = DEFAULT_ENDPOINTING_MS,
        max_duration_s: float | None = None,
    ) -> Result:
        """Recognise a file (a path, bytes or a file object), or samples with their rate.

        `channel`, from 0, picks one side of a call. `max_duration_s` limits what a file may hold.
        """
        events = self.events(
            audio,
            sample_rate,
            profile=profile,
            channel=channel,
            endpointing_ms=endpointing_ms,
            max_duration_s=max_duration_s,
            interim_results=False,
        )
        return collect(list(events))

    def events(
        self,
        audio: "Source | ArrayLike",
        sample_rate: int | None = None,
        *,
        max_duration_s: float | None = None,
        **options: Unpack[StreamOptions],
    ) -> Iterator[Event]:
        """What a stream with these options reports on a recording, as it is read."""
        chunks, rate = _chunks(audio, sample_rate, max_duration_s)
        stream = self.stream(rate, **options)
        for chunk in chunks:
            yield from stream.feed(chunk)
        yield from stream.close()

    def stream(
        self,
        sample_rate: int = SAMPLE_RATE,
        *,
        profile: Profile | None = None,
        channel: int | None = None,
        endpointing_ms: int = DEFAULT_ENDPOINTING_MS,
        interim_results: bool = True,
    ) -> Stream:
        """Start a live stream. A pause of `endpointing_ms` ends an utterance."""
        return Stream(
            self._extractor,
            self._scorer,
            sample_rate,
            baseline=None if profile is None else self._baseline(profile),
            channel=channel,
            endpointing_ms=endpointing_ms,
            interim_results=interim_results,
        )

    def enroll(
        self,
        recordings: "Source | Iterable[Source | ArrayLike]",
        sample_rate: int | None = None,
        *,
        max_duration_s: float | None = None,
    ) -> Profile:
        """Make a profile from a few calm sentences by one speaker, in one recording or several.

        `max_duration_s` limits what they may hold together.
        """
        enrolled = self._scorer.enrolled
        total = np.zeros(len(enrolled.head.features))
        voiced_s = speech_s = 0.0
        single = _is_file(recordings) or isinstance(recordings, np.ndarray)
        each = cast("Iterable[Source]", [recordings] if single else recordings)
        for speech in self._utterances(each, sample_rate, max_duration_s):
            total += speech.durations @ enrolled.features(speech.rows)
            voiced_s += speech.durations.sum()
            speech_s += speech.end - speech.start
        if speech_s < SHORTEST_ENROLMENT_S:
            raise ProfileError(
                f"a profile needs at least {SHORTEST_ENROLMENT_S:g} s of speech, and the audio "
                f"holds {speech_s:.1f} s; record three calm sentences"
            )
        return Profile(
            model=self.name,
            fingerprint=self._fingerprint,
            speech_duration=round(speech_s, 2),
            baseline=tuple((total / voiced_s).round(3).tolist()),
        )

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that the first caller does not wait."""
        times = np.arange(SAMPLE_RATE) / SAMPLE_RATE
        vowel = (0.5 * (times * 140 % 1 - 0.5) * (abs(times - 0.5) < 0.25)).astype(np.float32)
        for speech in self._extractor.describe(vowel):
            self._scorer.scores(speech)
        for samples in (vowel, (vowel * 2**15).astype(np.int16)):
            for rate in (SAMPLE_RATE, 3 * SAMPLE_RATE):
                self.analyze(samples, rate)

    def _utterances(
        self, recordings: "Iterable[Source]", sample_rate: int | None, max_duration_s: float | None
    ) -> Iterator[Speech]:
        heard_s = 0.0

        def counted(chunks: Iterable[ArrayLike], rate: int) -> Iterator[tuple[ArrayLike, int]]:
            nonlocal heard_s
            for chunk in chunks:
                heard_s += len(checked_array(chunk)) / checked_sample_rate(rate)
                check_duration(heard_s, max_duration_s)
                yield chunk, rate

        for recording in recordings:
            chunks = counted(*_chunks(recording, sample_rate, max_duration_s))
            for item in self._extractor.listen(chunks):
                if isinstance(item, Speech) and self._scorer.accepts(item):
                    yield item

    def _baseline(self, profile: Profile) -> Floats:
        if not isinstance(profile, Profile):
            raise ProfileError("a profile must come from `enroll` or `Profile.load`")
        if profile.fingerprint != self._fingerprint:
            raise ProfileError(
                f"the profile was made for another model ({profile.model!r}, "
                f"{profile.fingerprint!r}) than this one ({self.name!r}, {self._fingerprint!r}); "
                "enrol the speaker again"
            )
        if len(profile.baseline) != len(self._scorer.enrolled.head.features):
            raise ProfileError("the profile is damaged: its baseline has the wrong length")
        return np.array(profile.baseline, np.float32)


def _is_file(audio: object) -> bool:
    return isinstance(audio, str | os.PathLike | bytes | bytearray) or hasattr(audio, "read")


def _chunks(
    audio: "Source | ArrayLike", sample_rate: int | None, max_duration_s: float | None
) -> tuple[Iterable[ArrayLike], int]:
    """A file or an array, as pieces to feed and their rate."""
    if not _is_file(audio):
        if sample_rate is None:
            raise ParameterError("samples need their sample_rate")
        return [cast(ArrayLike, audio)], sample_rate
    if sample_rate is not None:
        raise ParameterError(
            "a file states its own rate, so leave sample_rate out; give raw samples as an array"
        )
    from intone.audio.decode import decode  # an embedded stream never needs PyAV

    blocks = decode(cast("Source", audio), max_duration_s=max_duration_s)
    first, rate = next(blocks, (np.zeros(0, np.float32), SAMPLE_RATE))
    return chain([first], (samples for samples, _ in blocks)), rate

"""The library's front door."""

import os
from collections.abc import Iterable, Iterator
from typing import Any, TypedDict, Unpack, cast

import numpy as np

from intone.audio.recording import Recording, is_file, pieces
from intone.contours.encoder import Encoder
from intone.enrolment import baseline_of, utterances_in
from intone.errors import ModelError, ProfileError
from intone.events import Event, Result, collect
from intone.features.extractor import Extractor
from intone.features.listener import DEFAULT_ENDPOINTING_MS, Speech, listen
from intone.frames import SAMPLE_RATE, Floats
from intone.model import Model
from intone.profile import Profile
from intone.scorer import Scorer
from intone.storage import FORMAT_VERSION, fingerprint, load_model
from intone.stream import Stream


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
        audio: Recording,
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
        audio: Recording,
        sample_rate: int | None = None,
        *,
        max_duration_s: float | None = None,
        **options: Unpack[StreamOptions],
    ) -> Iterator[Event]:
        """What a stream with these options reports on a recording, as it is read."""
        rest = pieces(audio, sample_rate, max_duration_s)
        first, rate = next(rest, ([], SAMPLE_RATE))
        stream = self.stream(rate, **options)
        yield from stream.feed(first)
        for samples, _ in rest:
            yield from stream.feed(samples)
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
        recordings: Recording | Iterable[Recording],
        sample_rate: int | None = None,
        *,
        max_duration_s: float | None = None,
    ) -> Profile:
        """Make a profile from a few calm sentences by one speaker, in one recording or several.

        `max_duration_s` limits what they may hold together.
        """
        single = is_file(recordings) or isinstance(recordings, np.ndarray)
        each = cast(Iterable[Recording], [recordings] if single else recordings)
        utterances = utterances_in(each, self._extractor, sample_rate, max_duration_s)
        baseline, speech_s = baseline_of(utterances, self._scorer)
        return Profile(
            model=self.name,
            fingerprint=self._fingerprint,
            speech_duration=round(speech_s, 2),
            baseline=tuple(baseline.round(3).tolist()),
        )

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that the first caller does not wait."""
        times = np.arange(SAMPLE_RATE) / SAMPLE_RATE
        vowel = (0.5 * (times * 140 % 1 - 0.5) * (abs(times - 0.5) < 0.25)).astype(np.float32)
        for item in listen(self._extractor, [(vowel, SAMPLE_RATE)]):
            if isinstance(item, Speech):
                self._scorer.scores(item)  # a stream's gate would refuse the vowel first
        self.analyze(vowel, 3 * SAMPLE_RATE)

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

"""A speaker's baseline: the mean of a model's features over their calm speech."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.recording import Recording, pieces
from intone.audio.samples import check_duration, checked_array, checked_sample_rate
from intone.errors import ProfileError
from intone.features.extractor import Extractor
from intone.features.listener import Speech, listen
from intone.frames import Doubles
from intone.scorer import Scorer

SHORTEST_ENROLMENT_S = 2.0


def utterances_in(
    recordings: Iterable[Recording],
    extractor: Extractor,
    sample_rate: int | None,
    max_duration_s: float | None,
) -> Iterator[Speech]:
    """The limit is on all the recordings together."""
    heard_s = 0.0

    def counted(recording: Recording) -> Iterator[tuple[ArrayLike, int]]:
        nonlocal heard_s
        for samples, rate in pieces(recording, sample_rate, max_duration_s):
            heard_s += len(checked_array(samples)) / checked_sample_rate(rate)
            check_duration(heard_s, max_duration_s)
            yield samples, rate

    for recording in recordings:
        yield from (it for it in listen(extractor, counted(recording)) if isinstance(it, Speech))


def baseline_of(utterances: Iterable[Speech], scorer: Scorer) -> tuple[Doubles, float]:
    """The baseline, and the seconds of speech that it comes from."""
    enrolled = scorer.enrolled
    total = np.zeros(len(enrolled.head.features))
    voiced_s = speech_s = 0.0
    for speech in filter(scorer.accepts, utterances):
        total += speech.durations @ enrolled.features(speech.rows)
        voiced_s += speech.durations.sum()
        speech_s += speech.end - speech.start
    if speech_s < SHORTEST_ENROLMENT_S:
        raise ProfileError(
            f"a profile needs at least {SHORTEST_ENROLMENT_S:g} s of speech, and the audio "
            f"holds {speech_s:.1f} s; record three calm sentences"
        )
    return total / voiced_s, speech_s

import dataclasses

import numpy as np
import pytest

import intone
from intone.audio.decode import load
from tests.support import clips

SPEAKER = "ravdess-01"


@pytest.fixture(scope="module")
def profile(recognizer):
    return recognizer.enroll(clips("ravdess", speaker=SPEAKER, label="neutral")[:3])


def test_a_profile_is_small_json_that_opens_again(profile, tmp_path):
    profile.save(tmp_path / "voice.json")
    assert intone.Profile.load(tmp_path / "voice.json") == profile
    assert (tmp_path / "voice.json").stat().st_size < 16_000


def test_the_speakers_calm_voice_reads_as_neutral(recognizer, profile):
    calm = clips("ravdess", speaker=SPEAKER, label="neutral")[3]
    assert recognizer.analyze(calm, profile=profile).label == "neutral"


def test_ten_minutes_of_anger_still_read_as_anger(recognizer, profile):
    shout = np.concatenate(
        [load(path) for path in clips("ravdess", speaker=SPEAKER, label="anger")]
    )
    result = recognizer.analyze(np.resize(shout, 600 * 16_000), 16_000, profile=profile)
    early = [utterance.label for utterance in result.utterances if utterance.start < 120]
    late = [utterance.label for utterance in result.utterances if utterance.start > 480]
    assert late.count("anger") > len(late) / 2 > 5
    assert late.count("anger") >= early.count("anger") - 3


def test_another_models_profile_is_refused(recognizer, profile):
    other = intone.Recognizer("classic" if recognizer.name == "default" else "default")
    with pytest.raises(intone.ProfileError, match="another model"):
        other.stream(profile=profile)


def test_enrolment_needs_speech(recognizer):
    with pytest.raises(intone.ProfileError, match="at least 2 s"):
        recognizer.enroll(np.zeros(80_000), 16_000)


def test_the_limit_on_enrolment_counts_all_recordings_together(recognizer):
    calm = clips("emodb", label="neutral")[:3]  # of 2 s each
    assert recognizer.enroll(calm, max_duration_s=6.1) == recognizer.enroll(calm)
    with pytest.raises(intone.LimitError, match="limit of 5 s"):
        recognizer.enroll(calm, max_duration_s=5)


def test_damaged_profiles_are_refused(recognizer, profile):
    with pytest.raises(intone.ProfileError, match="wrong length"):
        recognizer.stream(profile=dataclasses.replace(profile, baseline=(1.0,)))
    with pytest.raises(intone.ProfileError, match="out of range"):
        dataclasses.replace(profile, baseline=(float("nan"),))
    with pytest.raises(intone.ProfileError, match="version 2"):
        intone.Profile.from_json(profile.to_json().replace('version":1', 'version":2'))
    with pytest.raises(intone.ProfileError, match="not a speaker profile"):
        intone.Profile.from_json(b"\xff{}")

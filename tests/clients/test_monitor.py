import time

import numpy as np
import pytest

import intone
from intone_client.car import DriverMonitor
from tests.audio.recordings import RATE, cut, wav
from tests.clients.voices import recognizer, sentences, silence, talk


def monitored(**options):
    states = []
    return DriverMonitor(states.append, model=recognizer(), **options), states


def test_chunking_does_not_change_the_states():
    samples = np.concatenate([talk("anger", 4), silence(31)])
    (whole, at_once), (live, in_pieces) = monitored(), monitored()
    whole.feed(samples)
    for chunk in cut(samples, [480, 0, 7]):
        live.feed(chunk)
    assert [at_once[0].label, at_once[-1].label] == ["anger", "unknown"]
    assert in_pieces == at_once


def test_the_cars_own_voice_is_not_heard_but_time_passes():
    monitor, states = monitored()
    with monitor.muted():
        monitor.feed(talk("anger", 4))
    assert states == []
    monitor.feed(talk("anger", 4))
    assert monitor.state.label == "anger"
    assert states[0].time > len(talk("anger", 4)) / RATE
    with monitor.muted():
        monitor.feed(np.tile(talk("anger", 4), 3))
    assert monitor.state.label == "unknown"


def test_push_to_talk_hears_only_while_pressed_and_answers_on_release():
    monitor, states = monitored(push_to_talk=True)
    monitor.feed(talk("anger", 4))
    assert states == []
    for sentence in sentences("anger", 4):
        monitor.set_talking(True)
        monitor.feed(sentence[: round(1.8 * RATE)])
        before = len(states)
        monitor.set_talking(False)
    assert len(states) == before + 1
    assert monitor.state.label == "anger"


def test_a_new_driver_starts_unknown_and_is_heard_with_their_profile():
    profile = recognizer().enroll(sentences("neutral", 3), RATE)
    (monitor, _), (enrolled, _) = monitored(), monitored(profile=profile)
    monitor.feed(talk("anger", 4))
    as_guest = monitor.state
    monitor.set_driver(profile)
    assert monitor.state.label == "unknown"
    for each in (monitor, enrolled):
        each.feed(talk("anger", 4))
    assert monitor.state.label == "anger"
    assert monitor.state.arousal == enrolled.state.arousal != as_guest.arousal


def test_a_foreign_profile_is_refused_and_changes_nothing():
    monitor, _ = monitored()
    monitor.feed(talk("anger", 4))
    foreign = intone.Profile(model="other", fingerprint="0", speech_duration=3, baseline=(0.0,))
    with pytest.raises(intone.ProfileError, match="another model"):
        monitor.set_driver(foreign)
    assert monitor.state.label == "anger"


def test_the_callback_may_stop_a_replay():
    monitor = DriverMonitor(lambda _: monitor.stop(), model=recognizer())
    monitor.replay(wav(np.concatenate([talk("anger", 4), silence(40)])))
    assert monitor.state.label == "anger"


def test_a_replay_in_real_time_does_not_run_ahead():
    monitor, _ = monitored()
    began = time.monotonic()
    monitor.replay(wav(silence(0.5)), real_time=True)
    assert time.monotonic() - began >= 0.5


@pytest.mark.parametrize(("samples", "rate"), [(b"bytes", RATE), ([0.0], 0), ([np.nan], RATE)])
def test_bad_audio_is_refused(samples, rate):
    with pytest.raises(intone.AudioError):
        monitored()[0].feed(samples, rate)

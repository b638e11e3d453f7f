from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone import ParameterError, SpeechStarted, Utterance
from intone.driver import UNKNOWN, DriverTracker, Smoothing

LABELS = ["anger", "neutral", "sadness"]


def said(label, start, seconds=2.0, confidence=0.8, arousal=0.5):
    return Utterance(
        start=start,
        end=start + seconds,
        label=label,
        scores=dict.fromkeys(LABELS, (1 - confidence) / 2) | {label: confidence},
        confidence=confidence,
        uncertain=confidence < 0.5,
        arousal=arousal,
        valence=arousal and -arousal,
    )


def conversation(letters, **options):
    """An utterance every 4 s, for each of the labels' initials."""
    names = {label[0]: label for label in LABELS}
    return [said(names[letter], 4.0 * turn, **options) for turn, letter in enumerate(letters)]


def follow(utterances, tracker=None):
    tracker = tracker or DriverTracker()
    return [state for each in utterances for state in tracker.update([each], each.end + 0.5)]


def changes(states):
    return [next(run) for _, run in groupby(states, lambda state: state.label)]


@pytest.mark.parametrize(
    ("letters", "expected"),
    [
        ("a", []),
        ("aa", ["anger"]),
        ("nnnnannnn", ["neutral"]),
        ("nnnnanananana", ["neutral"]),
        ("nnnnnnaaa", ["neutral", "anger"]),
        ("a" * 150, ["anger"]),
    ],
)
def test_the_label_follows_what_lasts(letters, expected):
    assert [state.label for state in changes(follow(conversation(letters)))] == expected


def test_one_outburst_gives_no_state_but_a_tirade_does():
    assert follow([said("anger", 0, seconds=2.8, confidence=1.0)]) == []
    assert follow([said("anger", 0, seconds=6)])[0].label == "anger"


def test_steady_speech_gives_its_own_numbers():
    state = follow(conversation("aaa"))[-1]
    assert (state.confidence, state.arousal, state.valence, state.time) == (0.8, 0.5, -0.5, 10.0)


def test_a_model_with_no_affect_gives_none():
    state = follow(conversation("aaa", arousal=None))[-1]
    assert (state.label, state.arousal, state.valence) == ("anger", None, None)


def test_uncertain_speech_neither_sets_nor_keeps_a_state():
    doubtful = conversation("a" * 20, confidence=0.45)
    assert follow(doubtful) == []
    states = follow([*conversation("nn"), *doubtful[2:]])
    assert [(state.label, state.time) for state in states] == [("neutral", 6.0), (UNKNOWN, 36.0)]


def test_silence_returns_to_unknown_once_and_forgets():
    tracker = DriverTracker()
    follow(conversation("aaa"), tracker)
    assert tracker.update([], 39.9) == []
    (state,) = tracker.update([], 40.0)
    assert (state.label, state.confidence, state.arousal) == (UNKNOWN, 0, None)
    assert follow([said("anger", 50)], tracker) == []


def test_speech_that_begins_in_time_is_waited_for():
    tracker = DriverTracker()
    follow(conversation("aaa"), tracker)
    assert tracker.update([SpeechStarted(start=39.0)], 44.0) == []
    assert [state.label for state in follow([said("anger", 39, 6)], tracker)] == ["anger"]


def test_sounds_that_never_become_speech_do_not_keep_a_state():
    tracker = DriverTracker()
    follow(conversation("aaa"), tracker)
    states = [s for t in range(11, 99) for s in tracker.update([SpeechStarted(start=t)], t + 0.5)]
    assert [(state.label, state.time) for state in states] == [(UNKNOWN, 53.0)]


turns = st.tuples(
    st.sampled_from(LABELS),
    st.sampled_from([0.5, 1.0, 2.0, 45.0]),
    st.floats(0.2, 11),
    st.floats(0.34, 1),
)


@given(st.lists(turns, min_size=10, max_size=60))
def test_any_speech_gives_steady_states_however_it_is_batched(script):
    utterances, time = [], 0.0
    for label, pause, seconds, confidence in script:
        utterances.append(said(label, time + pause, seconds, confidence))
        time = utterances[-1].end
    states = follow(utterances)
    assert all(
        b.time - a.time >= Smoothing().hold_s - 1e-3
        for a, b in pairwise(changes(states))
        if a.label != UNKNOWN
    )
    assert all(0 <= state.confidence <= 1 for state in states)
    assert DriverTracker().update(utterances, time + 0.5) == states


@pytest.mark.parametrize("bad", [{"half_life_s": 0}, {"margin": 1}, {"forget_after_s": -1}])
def test_impossible_smoothing_is_refused(bad):
    with pytest.raises(ParameterError, match=next(iter(bad))):
        Smoothing(**bad)

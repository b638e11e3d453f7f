import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.audio.recordings import RATE, cut, damage, encode, recording, speech
from tests.service.clients import (
    CLOSE,
    FINALIZE,
    KEEP_ALIVE,
    RAW,
    assert_same_utterances,
    converse,
    of_type,
    open_stream,
    receive_until,
    refusal,
)
from tests.support import data

SIZES = st.lists(st.integers(1, 40_000), max_size=4).map(lambda sizes: [*sizes, 1001])


@settings(max_examples=12)
@given(sizes=SIZES, name=st.sampled_from(["raw", "wav-16", "wav-24", "webm", "ogg"]))
def test_a_stream_cut_anywhere_agrees_with_the_library(shared_server, recognizer, sizes, name):
    content = speech().tobytes() if name == "raw" else recording(name)
    wanted = recognizer.analyze(recording("wav-16") if name == "raw" else content)
    query = RAW if name == "raw" else ""
    events, close_code = converse(shared_server, [*cut(content, sizes), CLOSE], query)
    assert events[0] == {"type": "Ready", "model": "default", "labels": recognizer.labels}
    assert_same_utterances(events, wanted.utterances)
    assert events[-1]["scores"] == pytest.approx(wanted.scores, abs=1e-4)
    assert (events[-1]["duration"], close_code) == (pytest.approx(wanted.duration), 1000)


@pytest.mark.parametrize(
    ("query", "muxer", "rate"),
    [
        ("encoding=float32&sample_rate=44100", "f32le", 44_100),
        ("encoding=linear16&sample_rate=48000", "s16le", 48_000),
        ("encoding=mulaw", "mulaw", 8000),
        ("encoding=alaw&sample_rate=8000", "alaw", 8000),
    ],
)
def test_raw_encodings_agree_with_a_wav_of_the_same_samples(server, recognizer, query, muxer, rate):
    raw, wav = (encode(speech(), container, f"pcm_{muxer}", rate) for container in (muxer, "wav"))
    events, _ = converse(server, [*cut(raw, [4097]), CLOSE], query)
    assert_same_utterances(events, recognizer.analyze(wav).utterances)


def test_one_side_of_a_call_can_be_picked(server, recognizer):
    call = np.stack([np.resize(speech("neutral"), len(speech())), speech()], axis=1)
    events, _ = converse(server, [call.tobytes(), CLOSE], f"{RAW}&channels=2&channel=1")
    assert_same_utterances(events, recognizer.analyze(speech(), RATE).utterances)


def test_a_browsers_recording_is_decoded_whole(server):
    content = data("formats/chrome-no-duration.webm").read_bytes()
    events, _ = converse(server, [*cut(content, [1600]), CLOSE], "")
    assert events[-1]["duration"] == pytest.approx(25.5)


@pytest.mark.parametrize("name", ["wav-16", "wav-float", "webm", "ogg"])
def test_a_container_is_analysed_as_it_arrives(server, name):
    content = recording(name)
    with open_stream(server, "") as stream:
        stream.send(content[: len(content) // 3])
        stream.send(FINALIZE)
        assert receive_until(stream, "Finalized")[-1]["time"] > 0.9
        stream.send(content[len(content) // 3 :])
        assert receive_until(stream, "Utterance")


def test_interim_results_and_endpointing_are_honoured(server):
    audio = [speech().tobytes(), CLOSE]
    usual, _ = converse(server, audio)
    other, _ = converse(server, audio, f"{RAW}&interim_results=false&endpointing=3000")
    assert [len(of_type(events, "Utterance")) for events in (usual, other)] == [2, 1]
    assert of_type(usual, "Segment")
    assert not of_type(other, "Segment")


def test_a_profile_is_used(server, recognizer):
    profile = recognizer.enroll(speech("neutral", 3), RATE)
    configure = json.dumps({"type": "Configure", "profile": json.loads(profile.to_json())})
    events, _ = converse(server, [configure, recording("webm"), CLOSE], "")
    wanted = recognizer.analyze(recording("webm"), profile=profile)
    assert_same_utterances(events, wanted.utterances)
    foreign = configure.replace(profile.fingerprint, "another")
    assert refusal(server, [foreign]) == ("bad_profile", 1008)
    assert refusal(server, [bytes(2), configure]) == ("bad_message", 1008)


@pytest.mark.parametrize("query", [RAW, ""])
def test_no_audio_is_no_speech(server, query):
    events, close_code = converse(server, [b"", FINALIZE, CLOSE], query)
    assert [event["type"] for event in events] == ["Ready", "Finalized", "Summary"]
    assert (events[-1]["label"], events[-1]["duration"], close_code) == (None, 0, 1000)


def test_raw_bytes_with_no_encoding_are_told_what_to_add(server):
    events, close_code = converse(server, [bytes(640)], "")
    assert "encoding=linear16&sample_rate=16000" in events[-1]["message"]
    assert close_code == 1003


@pytest.mark.parametrize(
    ("query", "messages", "code"),
    [
        ("encoding=opus", [], "bad_parameter"),
        ("encoding=linear16&sample_rate=0", [], "bad_parameter"),
        ("encoding=linear16&samplerate=48000", [], "bad_parameter"),
        ("endpointing=-1", [], "bad_parameter"),
        (f"{RAW}&channel=1", [bytes(640)], "bad_parameter"),
        ("model=../default", [], "unknown_model"),
        (RAW, ["hello"], "bad_message"),
        (RAW, ['{"type": "Ready"}'], "bad_message"),
        (RAW, ['{"type": "Configure", "profile": ' + "[" * 100_000], "bad_message"),
        (RAW, ['{"type": "Configure", "profile": {"model": 1}}'], "bad_profile"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_parameters_and_messages_are_refused(server, query, messages, code):
    assert refusal(server, messages, query) == (code, 1008)


def test_bad_samples_do_not_lose_the_open_utterance(server, recognizer):
    floats = (speech() / 32_768).astype("<f4")
    messages = [floats.tobytes(), np.float32("nan").tobytes()]
    events, close_code = converse(server, messages, "encoding=float32")
    assert_same_utterances(events, recognizer.analyze(floats, RATE).utterances)
    assert (events[-1]["code"], close_code) == ("bad_audio", 1003)


def test_a_checkpoint_says_how_much_was_heard(server):
    checkpoint = '{"type": "Checkpoint"}'
    events, _ = converse(server, [checkpoint, bytes(3200), checkpoint, CLOSE])
    assert [event["time"] for event in of_type(events, "Checkpoint")] == [0, 0.1]


WRONG = ["{}", "[1", '{"type": "Configure", "profile": 3}']


@settings(max_examples=40)
@given(
    steps=st.lists(
        st.integers(0, 60_001)
        | st.sampled_from([*[FINALIZE] * 4, KEEP_ALIVE, CLOSE, '{"type": "Configure"}', *WRONG]),
        max_size=10,
    )
)
def test_any_order_of_messages_gives_events_in_order(shared_server, steps):
    unsent, messages, finalized, sent, ending = speech().tobytes()[24_000:], [], [], 0, None
    for step in [*steps, CLOSE]:
        message = unsent[sent : sent + step] if isinstance(step, int) else step
        messages.append(message)
        if ending:
            continue
        if isinstance(message, bytes):
            sent += len(message)
        elif message == FINALIZE:
            finalized.append(sent // 2 / RATE)
        elif message == CLOSE:
            ending = ("Summary", 1000)
        elif message in WRONG or ("Configure" in message and sent):
            ending = ("Error", 1008)

    events, close_code = converse(shared_server, messages)
    assert (events[0]["type"], events[-1]["type"], close_code) == ("Ready", *ending)
    assert [event["time"] for event in of_type(events, "Finalized")] == pytest.approx(finalized)
    settled, speaking = 0, False
    for event in events[1:-1]:
        kind = event["type"]
        assert event.get("start", event.get("time")) >= settled - 1e-6
        assert speaking or kind in ("SpeechStarted", "Finalized")
        speaking = kind in ("SpeechStarted", "Segment")
        if not speaking:
            settled = event.get("end", event.get("time"))
    assert settled <= sent / 2 / RATE + 1e-6


@settings(max_examples=30)
@given(
    name=st.sampled_from(["wav-16", "wav-float", "webm", "ogg"]),
    edits=st.lists(
        st.tuples(st.integers(0, 100) | st.integers(0, 20_000), st.integers(0, 255)), max_size=8
    ),
    length=st.integers(1, 30_000),
)
def test_a_damaged_container_ends_in_a_summary_or_a_refusal(shared_server, name, edits, length):
    damaged = damage(recording(name), edits)[:length]
    events, close_code = converse(shared_server, [*cut(damaged, [3001]), CLOSE], "")
    assert (events[-1]["type"], close_code) in [("Summary", 1000), ("Error", 1003)]

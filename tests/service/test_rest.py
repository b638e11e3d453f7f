import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st

from intone import Profile
from tests.audio.recordings import FORMATS, LOSSLESS, RATE, damage, encode, recording, speech
from tests.service.clients import KEY, assert_same_utterances, error_of, http
from tests.support import data


def analyze(server, query="", **request):
    return http.post(f"{server.url}/v1/analyze?{query}", **request)


def test_every_kind_of_body_agrees_with_the_library(server, recognizer):
    content = recording("m4a")
    wanted = recognizer.analyze(content)
    for request in (
        {"content": content},
        {"content": iter([content[:999], content[999:]])},
        {"content": content, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"files": {"file": ("notes.txt", content, "text/plain")}},
    ):
        result = analyze(server, **request).json()
        assert_same_utterances(result["utterances"], wanted.utterances)
        assert (result["label"], result["duration"]) == (wanted.label, wanted.duration)


def test_raw_samples_and_one_side_of_a_call(server, recognizer):
    call = np.stack([np.resize(speech("neutral"), len(speech())), speech()], axis=1)
    wanted = recognizer.analyze(speech(), RATE, endpointing_ms=3000).utterances
    for query, content in [
        ("encoding=linear16&channels=2", call.tobytes()),
        ("", encode(call, "flac", "flac", RATE, layout="stereo")),
    ]:
        result = analyze(server, f"channel=1&endpointing=3000&{query}", content=content).json()
        assert_same_utterances(result["utterances"], wanted)


def variations():
    said = speech()
    yield from ((name, recording(name)) for name in FORMATS)
    yield "video", encode(said, "mp4", "aac", 44_100, video=True)
    yield "offset", encode(said + 8000, *FORMATS["wav-16"])
    for name, pair in [("one side", [0 * said, said]), ("opposite phase", [said, -said])]:
        yield name, encode(np.stack(pair, axis=1), *FORMATS["wav-16"], layout="stereo")


def test_one_recording_gives_one_answer_in_every_format(server):
    wanted = analyze(server, content=recording("wav-16")).json()
    for name, content in variations():
        result = analyze(server, content=content).json()
        assert result["label"] == wanted["label"], name
        for got, utterance in zip(result["utterances"], wanted["utterances"], strict=True):
            for edge in ("start", "end"):
                assert got[edge] == pytest.approx(utterance[edge], abs=0.2), name
        if name in LOSSLESS or name not in (*FORMATS, "video"):
            assert result["scores"] == pytest.approx(wanted["scores"], abs=0.08), name


def test_a_file_with_no_samples_is_no_speech(server):
    result = analyze(server, content=data("formats/test1_empty.wav").read_bytes()).json()
    assert (result["label"], result["utterances"], result["duration"]) == (None, [], 0)


def test_a_profile_is_made_and_used(server, recognizer):
    calm = [encode(half, *FORMATS["flac"]) for half in np.array_split(speech("neutral", 4), 2)]
    made = http.post(f"{server.url}/v1/profiles", files=[("file", part) for part in calm])
    profile = Profile.from_json(made.content)
    assert profile == recognizer.enroll(calm)
    wanted = recognizer.analyze(recording("flac"), profile=profile).utterances
    for part in ((None, made.text), ("me.json", made.content)):
        result = analyze(server, files={"file": recording("flac"), "profile": part}).json()
        assert_same_utterances(result["utterances"], wanted)

    foreign = (None, made.text.replace(profile.fingerprint, "another"))
    refused = analyze(server, files={"file": recording("flac"), "profile": foreign})
    assert error_of(refused) == ("bad_profile", 422)
    silence = encode(np.zeros(RATE, np.int16), *FORMATS["flac"])
    assert error_of(http.post(f"{server.url}/v1/profiles", content=silence)) == ("bad_profile", 422)


def test_several_models_are_served(strict):
    listed = http.get(f"{strict.url}/v1/models").json()
    assert listed["default"] == "default"
    assert [model["name"] for model in listed["models"]] == ["default", "classic"]
    plain, default, classic = (
        analyze(strict, query, content=recording("ogg")).json()["scores"]
        for query in ("", "model=default", "model=classic")
    )
    assert plain == default != classic


def test_errors_have_one_shape(server):
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    for response, error in [
        (analyze(server), ("bad_audio", 422)),
        (analyze(server, content=b"#EXTM3U\n#EXTINF:1,\na.wav\n"), ("bad_audio", 422)),
        (analyze(server, "channel=5", content=recording("ogg")), ("bad_parameter", 422)),
        (analyze(server, "endpointing=soon"), ("bad_parameter", 422)),
        (analyze(server, files={"audio": recording("ogg")}), ("bad_parameter", 422)),
        (analyze(server, files=[("file", b"1"), ("file", b"2")]), ("bad_parameter", 422)),
        (analyze(server, content=b"nonsense", headers=broken), ("bad_parameter", 422)),
        (analyze(server, "model=/etc"), ("unknown_model", 404)),
        (http.get(f"{server.url}/v1/analyze"), ("method_not_allowed", 405)),
        (http.get(f"{server.url}/v2"), ("not_found", 404)),
    ]:
        assert error_of(response) == error


@settings(max_examples=40)
@given(
    name=st.sampled_from(sorted(FORMATS)),
    edits=st.lists(
        st.tuples(st.integers(0, 120) | st.integers(-900, 10**6), st.integers(0, 255)), max_size=8
    ),
    length=st.integers(0, 60_000),
)
def test_damaged_audio_is_analysed_or_refused(shared_server, name, edits, length):
    damaged = io.BytesIO(damage(recording(name), edits)[:length])
    response = analyze(shared_server, files={"file": damaged})
    assert response.is_success or error_of(response) == ("bad_audio", 422)


def test_the_api_keeps_to_its_openapi_page(strict, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{strict.url}/openapi.json"]
    options = ["--header", f"Authorization: Bearer {KEY}", "--seed=1", "--max-examples=15"]
    # A schema cannot say that the bytes must be audio, so well-formed requests may be refused.
    options += ["--checks=all", "--exclude-checks=positive_data_acceptance"]
    run = subprocess.run(command + options, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_results_keep_to_the_openapi_page(strict):
    api = schemathesis.openapi.from_url(f"{strict.url}/openapi.json")
    calm = encode(speech("neutral", 3), *FORMATS["ogg"])
    for path in ("/v1/analyze", "/v1/profiles"):
        response = http.post(strict.url + path, content=calm)
        assert response.is_success
        api[path]["POST"].validate_response(response)

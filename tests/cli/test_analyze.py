import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import av
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

from intone import Profile
from intone_cli.text import printable, write_csv
from tests.audio.recordings import wav
from tests.clients.voices import recognizer, sentences, silence, talk
from tests.servers import INTONE


@pytest.fixture
def call(run):
    """Writes call.wav and a folder of recordings, and returns the library's result for call.wav."""
    Path("calls/old").mkdir(parents=True)
    for name in ("call.wav", "calls/a.WAV", "calls/old/a.wav"):
        Path(name).write_bytes(wav(talk("anger", 2)))
    Path("calls/quiet.wav").write_bytes(wav(silence(1)))
    for name in ("calls/notes.txt", "calls/._a.wav"):
        Path(name).write_text("not audio")
    return recognizer().analyze("call.wav")


def test_standard_input_gives_the_librarys_result_and_loads_little(call):
    script = (
        "import atexit, sys; from intone_cli.main import main; "
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "analyze", "-", "--format", "jsonl"],
        input=Path("call.wav").read_bytes(),
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout) == {"path": "-", **msgspec.to_builtins(call)}
    heavy = {"sklearn", "matplotlib", "fastapi", "httpx", "rich", "joblib", "torch", "sounddevice"}
    assert not heavy.intersection(done.stderr.decode().split())


def test_one_bad_file_does_not_stop_the_others_on_any_number_of_cores(run, call):
    Path("calls/broken.mp3").write_text("not audio")
    arguments = ["analyze", "calls", "missing.wav", "--format", "json"]
    status, out, err = run(*arguments)
    found = {each["path"]: each.get("label", each.get("error")) for each in json.loads(out)}
    assert status == 1
    assert [*found] == [
        *(f"calls/{name}" for name in ("a.WAV", "broken.mp3", "old/a.wav", "quiet.wav")),
        "missing.wav",
    ]
    assert (found["calls/old/a.wav"], found["calls/quiet.wav"]) == (call.label, None)
    assert found["calls/broken.mp3"]["code"] == "bad_audio"
    assert "missing.wav: cannot read the file" in err
    assert "2 of 5 recordings failed" in err
    parallel = subprocess.run([INTONE, *arguments, "--jobs", "2"], capture_output=True, text=True)
    assert (parallel.returncode, parallel.stdout, parallel.stderr) == (1, out, err)


def test_tables_list_utterances_of_one_file_and_files_of_a_folder(run, call):
    lines = run("analyze", "call.wav").out.splitlines()
    assert [line.split()[2].rstrip("?") for line in lines[2:]] == [
        *(each.label for each in call.utterances),
        call.label,
    ]
    _, first, _, quiet = run("analyze", "calls").out.splitlines()
    assert call.label in first and first.endswith("calls/a.WAV")
    assert "no speech" in quiet


def test_csv_has_a_row_for_each_utterance_or_file(run, call):
    rows = list(csv.DictReader(io.StringIO(run("analyze", "calls", "-f", "csv").out)))
    assert [row["label"] for row in rows] == [*[each.label for each in call.utterances] * 2, ""]
    first = call.utterances[0]
    assert float(rows[0]["start"]) == first.start
    assert float(rows[0]["score_anger"]) == pytest.approx(first.scores["anger"], abs=1e-4)
    run("analyze", "calls", "-f", "csv", "--rows", "file", "-o", "all.csv")
    with Path("all.csv").open(encoding="utf-8-sig") as file:
        assert [row["label"] for row in csv.DictReader(file)] == [call.label, call.label, ""]


def test_subtitles_and_labels_mark_the_utterances(run, call):
    spans = [(each.start, each.end) for each in call.utterances]
    assert run("analyze", "call.wav", "-f", "vtt", "-o", "call.vtt").status == 0
    with av.open("call.vtt") as subtitles:
        cues = [(p.pts, p.pts + p.duration) for p in subtitles.demux() if p.size]
    np.testing.assert_allclose(np.array(cues) / 1000, spans, atol=1e-3)
    marks = [
        line.split("\t") for line in run("analyze", "call.wav", "-f", "audacity").out.splitlines()
    ]
    assert [(float(start), float(end)) for start, end, _ in marks] == spans
    assert marks[0][2].startswith(call.utterances[0].label)


def test_each_recording_gets_its_own_track(run, call):
    Path("calls/a.flac").write_bytes(wav(silence(1)))
    assert run("analyze", "calls", "-f", "vtt", "-o", "out").status == 0
    written = {str(path) for path in Path("out").rglob("*.vtt")}
    assert written == {"out/a.WAV.vtt", "out/a.flac.vtt", "out/old/a.vtt", "out/quiet.vtt"}


def test_only_keeps_one_emotion(run, call):
    lines = [
        len(run("analyze", "call.wav", "-f", "audacity", "--only", label).out.splitlines())
        for label in ("anger", "sadness")
    ]
    assert lines == [2, 0]


def test_plots_show_the_emotion_and_change_no_result(run, call):
    Path("calls/quiet.wav").rename(r"calls/$\quiet$.wav")
    arguments = ["analyze", "call.wav", r"calls/$\quiet$.wav", "-f", "jsonl"]
    assert run(*arguments, "--plot", "plots") == run(*arguments)
    pictures = [imread(f"plots/{name}.png") for name in ("call", r"calls/$\quiet$")]
    spoken, quiet = (np.mean(each[..., 0] - each[..., 2] > 0.5) for each in pictures)
    assert spoken > 0.03 > quiet


def test_channel_picks_one_side(run):
    speech = talk("anger", 1)
    Path("both.wav").write_bytes(wav(np.array([0 * speech, speech]).T))
    labels = [
        json.loads(run("analyze", "both.wav", "-f", "jsonl", "--channel", side).out)["label"]
        for side in (0, 1)
    ]
    assert labels == [None, "anger"]


def test_enroll_makes_the_profile_that_analyze_uses(run, call):
    Path("me").mkdir()
    for number, sentence in enumerate(sentences("neutral", 3)):
        Path(f"me/{number}.wav").write_bytes(wav(sentence))
    assert run("enroll", "me", "--out", "me.json").status == 0
    profile = Profile.load("me.json")
    assert profile == recognizer().enroll(sorted(Path("me").iterdir()))
    assert Profile.from_json(run("enroll", "me").out) == profile
    result = json.loads(run("analyze", "call.wav", "--profile", "me.json", "-f", "jsonl").out)
    assert result["scores"] == recognizer().analyze("call.wav", profile=profile).scores


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyze call.wav --model nothing", "neither a bundled model"),
        ("analyze call.wav --profile calls/notes.txt", "not a speaker profile"),
        ("analyze calls --endpointing 1", "endpointing must be"),
        ("analyze calls --only rage", "not a label"),
        ("analyze calls -f vtt", "--output FOLDER"),
        ("analyze empty", "holds no audio files"),
        ("analyze --plot call.wav calls/a.WAV", "--plot needs"),
        ("analyze -o call.wav calls", "looks like an input"),
        ("analyze call.wav -o no/such.csv", "there is no folder"),
        ("analyze call.wav -o calls", "Is a directory"),
        ("enroll call.wav calls/notes.txt", "calls/notes.txt: the data is not"),
        ("enroll -o call.wav calls", "looks like an input"),
        ("car --input calls/notes.txt", "calls/notes.txt: the data is not"),
        ("car --input call.wav --mqtt host:port", "HOST:PORT"),
        ("car --input call.wav --push-to-talk", "add --mqtt"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(run, call, arguments, cause):
    Path("empty").mkdir()
    status, _, err = run(*arguments.split())
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err
    assert recognizer().analyze("call.wav") == call


def test_a_files_name_stays_text(run):
    name = os.fsdecode(b"=1+1\x1b[2J\n\xff[red].wav")
    Path(name).write_bytes(wav(silence(1)))
    assert run("analyze", name).out.splitlines()[0] == r"=1+1\x1b[2J\n\udcff[red].wav"
    assert run("analyze", name, "-f", "csv").out.splitlines()[1].startswith("'=1+1")
    assert json.loads(run("analyze", name, "-f", "jsonl").out)["path"] == name


@given(st.text(st.sampled_from('=+-@ \t\r\n",;\x1b\u202ea1'), min_size=2))
def test_no_text_becomes_a_formula_or_a_control(text):
    file = io.StringIO()
    write_csv([[text, -0.5]], file)
    ((cell, number),) = csv.reader(io.StringIO(file.getvalue()))
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert number == "-0.5"
    assert printable(text).isprintable()


def test_help_and_version(run):
    assert run("--version").out.startswith("intone 0.")
    assert all(name in run("--help").out for name in ("analyze", "listen", "enroll", "car"))

"""The library, the command, REST and the WebSocket agree, also when installed from a wheel."""

import json
import subprocess
import sys
import sysconfig
import venv
from dataclasses import asdict

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import intone
from tests.audio.recordings import cut, recording, speech
from tests.servers import running
from tests.service.clients import CLOSE, assert_same_utterances, converse
from tests.support import ROOT


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `intone` command of a wheel, in its own environment that borrows only dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    assert wheel.stat().st_size <= 15e6
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    (packages,) = (folder / "venv").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert str(packages).encode() in run(python, "-c", "import intone; print(intone.__file__)")
    return folder / "venv/bin/intone"


@pytest.fixture(scope="module")
def server(installed):
    with running(command=(installed,)) as running_server:
        yield running_server


@pytest.fixture(scope="module")
def result():
    return intone.Recognizer().analyze(speech(), 16_000)


def test_the_command_and_rest_give_the_librarys_result(installed, server, result):
    wav = recording("wav-16")
    printed = json.loads(run(installed, "analyze", "-", "--format", "jsonl", input=wav, cwd="/"))
    answered = httpx.post(f"{server.url}/v1/analyze", files={"file": wav}, trust_env=False).json()
    assert result.label == "anger"
    assert answered == asdict(result)
    assert printed.items() >= answered.items()
    assert httpx.get(server.url, trust_env=False).text.lower().startswith("<!doctype html>")


@given(sizes=st.lists(st.integers(101, 20_001), min_size=1, max_size=8))
def test_the_websocket_gives_it_however_the_bytes_are_cut(server, result, sizes):
    events, _ = converse(server, [*cut(speech().tobytes(), sizes), CLOSE])
    assert_same_utterances(events, result.utterances)
    assert events[-1]["scores"] == result.scores

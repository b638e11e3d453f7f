"""The examples and the manual's snippets run, on real speech and against a real server.

A page's `python` blocks run in order, in one namespace. A `py` block is only compiled.
"""

import re
import runpy
import shutil
import sys

import numpy as np
import pytest

from tests.audio.recordings import FORMATS, RATE, encode, wav
from tests.clients.rigs import broker
from tests.clients.voices import recognizer, sentences, silence, talk
from tests.servers import running
from tests.support import ROOT

BLOCK = re.compile(r"^```(python|py)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if BLOCK.search(page.read_text())
]
EXAMPLES = {"upload.py": "call.m4a", "stream.py": "call.wav", "head_unit.py": "drive.wav"}


@pytest.fixture(scope="module")
def ports():
    with running() as server, broker() as broker_port:
        yield {"8000": server.port, "1883": broker_port}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    call, calm = talk("anger", 4), sentences("neutral", 3)
    (folder / "call.wav").write_bytes(wav(call))
    (folder / "call.m4a").write_bytes(encode(call, *FORMATS["m4a"]))
    (folder / "drive.wav").write_bytes(wav(np.concatenate([call, silence(31)])))
    for name, sentence in zip("abc", calm, strict=True):
        (folder / f"{name}.wav").write_bytes(wav(sentence))
    recognizer().enroll(calm, RATE).save(folder / "alice.json")
    return folder


@pytest.fixture(autouse=True)
def desk(recordings, ports, tmp_path, monkeypatch):
    """A reader's folder. Whatever URL a client is given, it reaches the test's server."""
    monkeypatch.chdir(shutil.copytree(recordings, tmp_path / "desk"))
    url = f"http://127.0.0.1:{ports['8000']}"
    monkeypatch.setattr("intone_client.endpoint._http_url", lambda _: url)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run(page, ports):
    text = re.sub(
        r"(?:127\.0\.0\.1|localhost):(8000|1883)",
        lambda address: f"127.0.0.1:{ports[address[1]]}",
        page.read_text(),
    )
    names = {"__name__": "__main__", "samples": talk("anger", 4), "sample_rate": RATE}
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(2))  # so that errors name the line
        code = compile(lines_above + block[2], page, "exec")
        if block[1] == "python":
            exec(code, names)


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_examples_hear_the_anger(example, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [example.name, EXAMPLES[example.name]])
    runpy.run_path(str(example), run_name="__main__")
    assert re.search(r"\d s  anger", capsys.readouterr().out)

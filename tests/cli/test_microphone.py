"""Real PortAudio, recording from a PulseAudio null sink."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from intone import Profile
from tests.clients.rigs import command
from tests.clients.voices import talk
from tests.servers import INTONE, running, wait_until


def intone(card, *arguments):
    return subprocess.run([INTONE, *arguments], env=card.env, capture_output=True, text=True)


def test_devices_are_listed_and_missing_ones_explained(card):
    missing = intone(card, "listen")
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert "plug one in" in missing.stderr
    card.plug_in()
    assert re.fullmatch(
        r" +0  default \(\d+ Hz, default\)\n", intone(card, "listen", "--list-devices").stdout
    )
    assert "choose from 0 (default)" in intone(card, "listen", "--device", "usb").stderr


def test_without_portaudio_it_says_what_to_install():
    script = (
        "import ctypes.util; ctypes.util.find_library = lambda name: None; "
        "from intone_cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "listen"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "libportaudio2" in done.stderr


def test_listen_shows_meters_and_ends_on_ctrl_c(card):
    card.plug_in()
    screen, (reader, terminal) = bytearray(), pty.openpty()

    def watch():
        with suppress(OSError):
            while data := os.read(reader, 65_536):
                screen.extend(data)

    threading.Thread(target=watch, daemon=True).start()
    env = card.env | {"TERM": "xterm"}
    with command("listen", "--device", "DEF", env=env, stderr=terminal) as listen:
        card.say(talk("anger", 1))
        wait_until(lambda: "anger" in listen.stdout())
        assert listen.end(signal.SIGINT) == 0
        assert listen.stdout().splitlines()[-1].split()[::2][:2] == ["overall", "anger"]
    os.close(terminal)
    shown = screen.decode(errors="replace")
    for meter in (r"level .*█.* -\d+ dB", r"pitch .*█.* \d+ Hz", r"anger .*█.* \d\d%"):
        assert re.search(meter, shown)
    assert "Traceback" not in shown


def test_listen_through_a_server_keeps_its_results_when_unplugged(card):
    card.plug_in()
    with (
        running() as server,
        command("listen", "--server", server.url, "-f", "jsonl", env=card.env) as listen,
    ):
        card.say(talk("anger", 1))
        wait_until(lambda: "Utterance" in listen.stdout())
        card.unplug()
        assert listen.process.wait(20) == 1
        summary = json.loads(listen.stdout().splitlines()[-1])
        assert (summary["type"], summary["label"]) == ("Summary", "anger")
        assert "unplugged" in listen.stderr()


def test_enroll_records_the_microphone(card, tmp_path):
    card.plug_in()
    with command("enroll", "-o", tmp_path / "me.json", "--duration", 60, env=card.env) as enroll:
        card.say(talk("neutral", 3, pause_s=0.1))
        assert enroll.end(signal.SIGINT) == 0, enroll.stderr()
    assert Profile.load(tmp_path / "me.json").speech_duration > 2


def test_a_reader_that_falls_behind_is_told(card):
    card.plug_in()
    script = (
        "import time; from intone_client import microphone\n"
        "from intone_cli.capture import capture\n"
        "microphone._BACKLOG_S = 0.1\n"
        "for block in capture(microphone.Microphone(), 0.1): time.sleep(0.4)"
    )
    done = subprocess.run([sys.executable, "-c", script], env=card.env, capture_output=True)
    assert b"overrun 1 at" in done.stderr

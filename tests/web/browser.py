"""Real Chromium, kept off the network, whose microphone plays a WAV file."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from intone.audio.decode import load
from tests.audio.recordings import RATE, wav
from tests.support import program

DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 375, "height": 740}
INSECURE_HOST = "intone.test"  # leads to loopback, but the browser does not trust the name


def talk(paths, pause_s=0.9):
    """The clips with a pause after each, as int16 at 16 kHz."""
    pause = np.zeros(int(pause_s * RATE))
    joined = np.concatenate([part for path in paths for part in (load(path), pause)])
    return np.round(joined / np.abs(joined).max() * 20_000).astype(np.int16)


class Chromium:
    def __init__(self, browser, microphone):
        self._browser = browser
        self._microphone = microphone

    def say(self, samples):
        """What the microphone will hear, once, from when a page next opens it."""
        # Past the file's end, Chromium repeats its last 10 ms, which would be a buzz.
        self._microphone.write_bytes(wav(np.pad(samples, (0, RATE // 10))))

    @contextmanager
    def tab(self, **options):
        """A page in a fresh browser profile. No script may fail or break the content policy."""
        defaults = {"viewport": DESKTOP, "permissions": ["microphone"], "reduced_motion": "reduce"}
        with self._browser.new_context(**defaults | options) as context:
            page = context.new_page()
            faults = []

            def note(message):
                failed_request = message.text.startswith(("Failed to load resource", "WebSocket"))
                if message.type == "error" and not failed_request:
                    faults.append(message.text)

            page.on("pageerror", faults.append)
            page.on("console", note)
            yield page
            assert not faults


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        microphone = Path(folder) / "microphone.wav"
        flags = [
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-proxy-server",
            f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1,"
            "MAP * ~NOTFOUND,EXCLUDE 127.0.0.1",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone}%noloop",
        ]
        with playwright.chromium.launch(executable_path=program("chromium"), args=flags) as browser:
            yield Chromium(browser, microphone)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, content, name="speech.wav"):
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})


def fits_its_screen(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

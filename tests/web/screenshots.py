"""Retake the pictures in docs/images: python -m tests.web.screenshots

The voice is a CREMA-D test speaker, whom no bundled model has heard. The clips are those on which
the corpus's listeners agreed most, whatever the model makes of them.
"""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.audio.recordings import RATE
from tests.servers import running
from tests.support import ROOT, manifest
from tests.web.browser import chromium, talk

SPEAKER = "crema-d-1049"
FOLDER = ROOT / "docs" / "images"
SCENES = {
    "page": ("/", ["neutral", "sadness", "neutral", "happiness", "anger"]),
    "car": ("/car", ["anger"] * 5),
}


def clearest(labels):
    rows = manifest("crema-d", speaker=SPEAKER)
    for label in labels:
        row = max(rows, key=lambda row: (row["label"] == label, int(row[f"votes_{label}"])))
        rows.remove(row)
        yield row["path"]


def main():
    with running() as server, chromium() as browser:
        for name, (path, labels) in SCENES.items():
            speech = talk(clearest(labels), pause_s=0.5)
            browser.say(speech)
            with browser.tab(device_scale_factor=1.5) as page:
                page.goto(server.url + path)
                page.get_by_role("button", name="Start listening").click()
                expect(page.locator("#status")).to_contain_text("Listening", timeout=20_000)
                page.mouse.move(0, 0)
                page.wait_for_timeout(len(speech) / RATE * 1000 + 100)
                picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
            picture.convert("RGB").save(FOLDER / f"{name}.png", optimize=True)
            print(FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()

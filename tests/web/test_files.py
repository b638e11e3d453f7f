"""The page at /, with recordings."""

import re
from base64 import b64encode

import numpy as np
import pytest
from playwright.sync_api import expect

from intone import Recognizer
from tests.audio.recordings import RATE, recording, speech, wav
from tests.web.browser import PHONE, choose, fits_its_screen, press

DROP = """([base64, name]) => {
  const bytes = Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([bytes], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_files_get_the_librarys_scores_and_play_back(page, server):
    samples = speech()
    expected = Recognizer().analyze(samples, RATE).utterances
    page.goto(server.url)
    opposite_phase = wav(np.stack([samples, -samples], axis=1))
    for name, content in [("mono.wav", wav(samples)), ("stereo.wav", opposite_phase)]:
        choose(page, content, name)
        expect(page.locator("#status")).to_contain_text(f"{name}: 2 utterances")
        expect(page.locator(".utterance")).to_have_count(2)
        shown = page.locator("#bars .figure").all_inner_texts()
        scores = [int(text.removesuffix("%")) / 100 for text in shown]
        assert scores == pytest.approx(list(expected[-1].scores.values()), abs=0.03)

    page.locator(".block").first.click()
    expect(page.locator(".utterance").first).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".utterance").first).to_have_attribute("aria-pressed", "false")
    played = page.locator("#player").evaluate("({played}) => [played.start(0), played.end(0)]")
    assert played == pytest.approx([expected[0].start, expected[0].end], abs=0.5)


def test_any_usual_format_is_analysed_and_a_bad_file_loses_nothing(page, server):
    page.goto(server.url)
    for name in ("m4a", "webm", "mp3", "aiff"):
        page.evaluate(DROP, [b64encode(recording(name)).decode(), name])
        expect(page.locator("#status")).to_contain_text(f"{name}: 2 utterances")
        expect(page.locator("#trace-hint")).to_be_visible(visible=name == "aiff")
    expect(page.locator("#trace-hint")).to_contain_text("cannot play this format")

    choose(page, b"These are notes, not sound.", "notes.wav")
    expect(page.locator("#notice")).to_contain_text("could not be read")
    expect(page.locator(".utterance")).to_have_count(2)

    choose(page, wav(np.zeros(RATE, np.int16)))
    expect(page.locator("#status")).to_contain_text("No speech was heard")
    expect(page.locator("#verdict")).to_have_text("No speech yet")
    expect(page.locator("#notice")).to_be_empty()


def test_a_recording_dropped_on_the_enrolment_dialog_makes_the_profile(page, server):
    page.goto(server.url)
    page.get_by_label("Model").select_option("<b>odd & co")
    press(page, "Enrol your voice")
    page.evaluate(DROP, [b64encode(wav(speech("neutral", 3))).decode(), "calm.wav"])
    expect(page.locator("#enrolment-status")).to_contain_text("Enrolled for “<b>odd & co”")


def test_doubt_markup_and_a_model_without_affect_on_a_phone(browser, server):
    with browser.tab(viewport=PHONE, is_mobile=True, has_touch=True) as page:
        page.goto(server.url)
        page.get_by_label("Model").select_option("bare")
        name = "<img src=y>" + "long" * 30 + ".wav"
        choose(page, wav(speech(count=1)), name)
        expect(page.locator("#status")).to_have_text(re.compile(f"{name}.*Overall: uncertain"))
        expect(page.locator("#verdict")).to_have_text("Uncertain")
        expect(page.locator(".utterance .name")).to_have_text("Uncertain perhaps <img src=x>")
        expect(page.locator("#bars .name")).to_have_text(["<img src=x>", "__proto__", "Confusion"])
        expect(page.locator("#no-affect")).to_be_visible()
        expect(page.locator("main img, header b")).to_have_count(0)
        assert fits_its_screen(page)

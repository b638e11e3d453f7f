"""The page at /, with real speech as the microphone."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.audio.recordings import speech
from tests.support import clips
from tests.web.browser import press, talk

WATCH = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (wishes) => {
    const media = await open(wishes);
    [window.track] = media.getAudioTracks();
    return media;
  };
  window.interim = new Set();
  const card = document.getElementById("verdict-card");
  new MutationObserver(() => {
    if (card.dataset.state === "interim") interim.add(card.querySelector("ul").textContent);
  }).observe(card, { subtree: true, childList: true });
}"""
COLOURED_PIXELS = """canvas => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, at) => at % 4 === 0 && red > data[at + 2] + 99 && data[at + 3] > 200)
    .length;
}"""


def test_angry_speech_by_keyboard_from_the_first_press_to_playback(browser, page, server, angry):
    browser.say(talk(angry[:2]))
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    page.evaluate(WATCH)
    expect(page.get_by_label("Model")).to_have_value("default")
    for _ in range(6):
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Start listening")).to_be_focused()
    page.keyboard.press("Enter")

    rows = page.get_by_role("button", name=re.compile("^Play"))
    expect(rows).to_have_count(2)
    settings = page.evaluate("track.getSettings()")
    for processing in ("autoGainControl", "echoCancellation", "noiseSuppression"):
        assert settings[processing] is False
    assert page.evaluate("interim.size") >= 3, "the bars move with the segments"
    expect(page.locator("#verdict")).to_have_text("Anger")
    expect(page.locator("#arousal")).to_contain_text("+")
    assert page.locator("#trace").evaluate(COLOURED_PIXELS) > 200

    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text(re.compile("2 utterances.*Overall: anger"))
    assert page.evaluate("track.readyState") == "ended"

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(rows.first).to_have_attribute("aria-pressed", "true")
    expect(rows.first).to_have_attribute("aria-pressed", "false")
    length = float(rows.first.locator(".length").inner_text().split()[0])
    played = page.locator("#player").evaluate("audio => audio.played.end(0)")
    assert played == pytest.approx(length, abs=0.1)
    assert all(url.removeprefix("blob:").startswith(server.url) for url in requested)


def test_an_enrolled_voice_is_kept_and_used_for_its_model_alone(browser, page, server):
    browser.say(np.zeros(1, np.int16))
    page.goto(server.url)
    page.get_by_label("Model").select_option("<b>odd & co")
    press(page, "Enrol your voice")
    press(page, "Record")
    expect(page.locator("#enrolment-status")).to_contain_text("Recording")
    press(page, "Done")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("s of speech")

    browser.say(talk(clips("emodb", label="neutral")[:3], pause_s=0.1))
    press(page, "Record")
    expect(page.locator("#enrolment-status")).to_contain_text("Recording")
    page.wait_for_timeout(4000)
    press(page, "Done")
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as a file").click()
    assert json.loads(download.value.path().read_text())["model"] == "<b>odd & co"

    page.reload()
    browser.say(speech("neutral", 1, 0.2))
    expect(page.get_by_role("button", name="Voice enrolled")).to_be_visible()
    press(page, "Start listening")
    expect(page.locator(".utterance .name")).to_have_text("__proto__")
    press(page, "Stop")

    page.get_by_label("Model").select_option("bare")
    press(page, "Enrol your voice")
    expect(page.get_by_role("dialog")).to_contain_text("takes no voice profiles")
    page.keyboard.press("Escape")

    page.get_by_label("Model").select_option("<b>odd & co")
    press(page, "Voice enrolled")
    press(page, "Forget my voice")
    page.reload()
    expect(page.get_by_role("button", name="Enrol your voice")).to_be_enabled()


def test_an_unplugged_microphone_is_explained_and_its_last_words_are_kept(browser, page, server):
    browser.say(speech("anger", 1, 0.2))
    page.goto(server.url)
    page.evaluate(WATCH)
    press(page, "Start listening")
    expect(page.locator("#verdict-card")).not_to_have_attribute("data-state", "empty")
    page.evaluate("track.dispatchEvent(new Event('ended'))")
    expect(page.locator("#notice")).to_contain_text("microphone was disconnected")
    expect(page.locator(".utterance")).to_have_count(1)

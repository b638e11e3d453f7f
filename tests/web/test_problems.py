"""What the pages say when something is in the way."""

import signal

import httpx
import pytest
from playwright.sync_api import expect

from tests.audio.recordings import speech, wav
from tests.servers import running
from tests.web.browser import INSECURE_HOST, choose, press

KEY = "sesame (ö)/+%41="  # all that a subprotocol cannot hold as it is


def test_a_denied_microphone(browser, server):
    with browser.tab(permissions=[]) as page:
        for path in ("/", "/car"):
            page.goto(server.url + path)
            press(page, "Start listening")
            expect(page.locator("#notice")).to_contain_text("microphone is blocked")
            expect(page.get_by_role("button", name="Start listening")).to_be_visible()


def test_an_insecure_origin_still_takes_files(page, server):
    page.goto(f"http://{INSECURE_HOST}:{server.port}")
    expect(page.locator("#notice")).to_contain_text("needs a secure address")
    choose(page, wav(speech(count=1)))
    expect(page.locator("#status")).to_contain_text("1 utterance")
    press(page, "Start listening")
    expect(page.locator("#notice")).to_contain_text("needs a secure address")


def test_a_missing_key_a_wrong_key_and_a_lost_connection(browser, page, odd_models):
    browser.say(speech(count=1, pause_s=0.2))
    with running(api_key=KEY, model=odd_models[1]) as server:
        page.goto(server.url)
        notice = page.locator("#notice")
        for key, answer in [("wrong", "needs an API key"), (f" {KEY} ", "not accepted")]:
            expect(notice).to_contain_text(answer)
            expect(page.get_by_label("API key")).to_be_focused()
            page.keyboard.type(key + "\n")
        expect(notice).to_be_empty()

        press(page, "Start listening")
        expect(page.locator(".utterance")).to_have_count(1)
        assert "sesame" not in page.evaluate("JSON.stringify(localStorage)") + server.log()
        server.process.kill()
        expect(notice).to_contain_text("connection was lost")
        expect(page.locator(".utterance")).to_have_count(1)
        press(page, "Start listening")
        expect(notice).to_contain_text("does not answer")


def test_a_service_that_stops_answering_counts_as_lost(browser, page, server):
    browser.say(speech(count=1))
    page.clock.install()
    page.goto(server.url)
    press(page, "Start listening")
    expect(page.locator("#status")).to_contain_text("Listening")
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.wait_for_timeout(300)  # for answers already on their way
        page.clock.fast_forward(21_000)
        expect(page.locator("#notice")).to_contain_text("connection was lost", timeout=10_000)
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_an_unanswered_request_for_the_microphone_does_not_block_files(page, server):
    page.goto(server.url)
    page.evaluate("() => { navigator.mediaDevices.getUserMedia = () => new Promise(() => {}) }")
    press(page, "Start listening")
    expect(page.locator("#status")).to_contain_text("Waiting for the microphone")
    choose(page, wav(speech(count=1)))
    expect(page.locator("#status")).to_contain_text("1 utterance")


@pytest.mark.parametrize("name", ["__init__.py", "..%2F..%2Fpyproject.toml", "missing.js"])
def test_only_the_pages_own_files_are_served(server, name):
    answer = httpx.get(f"{server.url}/static/{name}", trust_env=False)
    assert (answer.status_code, answer.json()["code"]) == (404, "not_found")

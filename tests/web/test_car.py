"""The head-unit page and its socket."""

import json

import msgspec
from playwright.sync_api import expect
from websockets.sync.client import connect

from intone import Recognizer
from intone.driver import DriverTracker
from tests.audio.recordings import RATE
from tests.web.browser import PHONE, fits_its_screen, press, talk


def test_the_socket_sends_the_states_that_an_embedded_tracker_reaches(server, angry):
    samples = talk(angry[:5])
    stream, tracker = Recognizer().stream(RATE), DriverTracker()
    events = stream.feed(samples) + stream.close()
    expected = msgspec.to_builtins(tracker.update(events, stream.duration))

    with connect(f"{server.ws_url}/v1/car?encoding=linear16") as socket:
        socket.send(samples.tobytes())
        socket.send('{"type": "CloseStream"}')
        messages = [json.loads(message) for message in socket]

    states = [message for message in messages if message["type"] == "DriverState"]
    assert [(state["time"], state["label"]) for state in states] == [
        (state["time"], state["label"]) for state in expected
    ]
    assert states[-1]["label"] == "anger"
    assert messages[-1]["type"] == "Summary"


def test_an_angry_driver_gets_calm_prompts_and_no_notifications(browser, server, angry):
    browser.say(talk(angry[:6]))
    with browser.tab(viewport=PHONE) as page:
        page.goto(f"{server.url}/car")
        notifications = page.locator("#notifications li")
        expect(page.locator("#driver")).to_have_text("Unknown")
        expect(notifications).to_have_count(2)

        press(page, "Start listening")
        expect(page.locator("#driver")).to_have_text("Anger")
        expect(page.locator("#prompt")).to_contain_text("No rush")
        press(page, "Notify me")
        expect(page.locator("#held")).to_contain_text("held back")
        expect(notifications).to_have_count(0)
        assert fits_its_screen(page)

        press(page, "Stop")
        expect(page.locator("#driver")).to_have_text("Unknown")
        expect(notifications).to_have_count(2)
        expect(notifications.first).not_to_contain_text("parcel")  # a held one has come through

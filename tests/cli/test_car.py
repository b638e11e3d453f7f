"""`intone car`, against a real mosquitto."""

import json
import os
import signal
import subprocess
from itertools import groupby

import numpy as np
import pytest

from intone.driver import DriverState
from intone_client.errors import BrokerError
from intone_client.mqtt import StatePublisher
from tests.audio.recordings import RATE, wav
from tests.clients.rigs import HeadUnit, broker, command, unused_port
from tests.clients.voices import drive, recognizer, sentences, silence, talk
from tests.servers import INTONE, wait_until

NO_STATE = {"Label": "unknown", "Confidence": "0.0", "Arousal": "0.0", "Valence": "0.0"}
ANGRY = DriverState(label="anger", confidence=0.9, arousal=0.7, valence=-0.5)


def retained(port):
    with HeadUnit(port) as latecomer:
        wait_until(lambda: len(latecomer.signals) == 4)
        return latecomer.signals


def test_a_drive_gives_the_expected_states_without_flicker(tmp_path):
    (tmp_path / "drive.wav").write_bytes(wav(drive()))
    expected = ["unknown", "neutral", "anger", "unknown", "neutral"]
    with broker() as port, HeadUnit(port) as head_unit:
        replay = [INTONE, "car", "--input", tmp_path / "drive.wav", "--mqtt", f"127.0.0.1:{port}"]
        states = [json.loads(line) for line in subprocess.check_output(replay).splitlines()]
        assert [label for label, _ in groupby(state["label"] for state in states)] == expected
        wait_until(lambda: len([*groupby(head_unit.labels)]) > len(expected))
        assert [label for label, _ in groupby(head_unit.labels)] == [*expected, "unknown"]
        on_anger = dict(head_unit.messages[: head_unit.messages.index(("Label", "anger"))])
        assert float(on_anger["Arousal"]) > 0 > float(on_anger["Valence"])
        assert retained(port) == NO_STATE


def test_a_live_car_survives_its_microphone_and_leaves_no_stale_emotion(card):
    with (
        broker() as port,
        HeadUnit(port) as head_unit,
        command("car", "--mqtt", f"127.0.0.1:{port}", env=card.env) as car,
    ):
        wait_until(lambda: "no microphone" in car.stderr(), timeout_s=100)
        card.plug_in()
        card.wait_for_recorder()
        card.unplug()
        wait_until(lambda: "unplugged" in car.stderr())
        card.plug_in()
        card.say(talk("anger", 3, pause_s=0.3))
        wait_until(lambda: head_unit.labels[-1] == "anger")
        assert float(retained(port)["Arousal"]) > 0
        car.end(signal.SIGKILL)
        wait_until(lambda: head_unit.signals == NO_STATE)
        assert retained(port) == NO_STATE


def test_the_head_unit_works_the_controls(tmp_path):
    recognizer().enroll(sentences("neutral", 3), RATE).save(tmp_path / "alice.json")
    angry = np.concatenate([talk("anger", 4), silence(10)])  # more than the pipe holds
    header = wav(silence(0.1)).partition(b"data")[0] + b"data\xff\xff\xff\xff"  # of no set length
    audio = angry.tobytes()
    options = ["--input", "-", "--drivers", tmp_path, "--push-to-talk"]
    with (
        broker(password="secret") as port,
        HeadUnit(port, password="secret") as head_unit,
        command(
            *("car", *options, "--mqtt", f"127.0.0.1:{port}"),
            stdin=subprocess.PIPE,
            env=os.environ | {"INTONE_MQTT_USERNAME": "car", "INTONE_MQTT_PASSWORD": "secret"},
        ) as car,
    ):

        def control(**values):
            """The warning about a last, senseless value shows that the others have been taken."""
            warnings = car.stderr().count("expected true or false")
            for name, value in (*values.items(), ("Talk", "perhaps")):
                head_unit.control(name, value)
            wait_until(lambda: car.stderr().count("expected true or false") > warnings)

        def play(data):
            car.process.stdin.write(data)
            car.process.stdin.flush()

        wait_until(car.stdout, timeout_s=100)
        play(header + audio)
        control(Talk="true", Mute="true")
        play(audio)
        control(Mute="false", Driver="alice")
        play(audio)
        wait_until(lambda: head_unit.labels[-1] == "anger")
        first_heard = json.loads(car.stdout().splitlines()[1])
        assert first_heard["time"] > 2 * len(angry) / RATE
        control(Driver="../alice")
        wait_until(lambda: head_unit.labels[-1] == "unknown")
        assert "no profile for '../alice'" in car.stderr()
        car.process.send_signal(signal.SIGTERM)
        car.process.communicate(timeout=20)
        assert car.process.returncode == 0


def test_a_replay_obeys_retained_controls_from_its_first_sample(tmp_path):
    recognizer().enroll(sentences("neutral", 3), RATE).save(tmp_path / "alice.json")
    (tmp_path / "drive.wav").write_bytes(wav(talk("anger", 4)))
    replay = [INTONE, "car", "--input", tmp_path / "drive.wav"]
    expected = subprocess.check_output([*replay, "--profile", tmp_path / "alice.json"])
    assert b"anger" in expected
    with broker() as port, HeadUnit(port) as head_unit:
        head_unit.control("Driver", "alice")
        head_unit.control("Talk", "true")
        options = ["--mqtt", f"127.0.0.1:{port}", "--drivers", tmp_path, "--push-to-talk"]
        assert subprocess.check_output([*replay, *options]) == expected


def test_the_current_state_reaches_a_broker_that_starts_late_or_again():
    with unused_port() as port:
        publisher = StatePublisher(f"127.0.0.1:{port}")
    with publisher:
        with pytest.raises(BrokerError, match="cannot be reached"):
            publisher.wait_until_connected(0.5)
        for state in (ANGRY, DriverState(label="sadness")):
            publisher.publish(DriverState(label="fear"))
            publisher.publish(state)
            with broker(port), HeadUnit(port) as head_unit:
                wait_until(lambda: len(head_unit.signals) == 4)
                assert set(head_unit.labels) == {state.label}


def test_a_wrong_password_is_named():
    with (
        broker(password="secret") as port,
        StatePublisher(f"127.0.0.1:{port}", username="car", password="guess") as publisher,
        pytest.raises(BrokerError, match="Not authorized"),
    ):
        publisher.wait_until_connected(1)

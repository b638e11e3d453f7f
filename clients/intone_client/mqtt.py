"""The driver state on MQTT, under the paths of the VSS overlay, and the head unit's controls."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self
from urllib.parse import urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from intone.driver import DriverState
from intone.errors import IntoneError, ParameterError
from intone_client.errors import BrokerError

STATE_TOPIC = "Vehicle/Driver/Emotion"
CONTROL_TOPIC = "Intone/Control"

_KEEP_ALIVE_S = 5  # the broker gives a silent client up after one and a half times this
_LAST_WORD_S = 2

log = logging.getLogger("intone.car")


class StatePublisher:
    """Enter it, and pass `publish` to a `DriverMonitor`. It reconnects for as long as it lives.

    MQTT gives a connection one last will, so each of the four signals has a connection whose
    will resets it. The label's also carries all messages, which keeps them in order.
    """

    def __init__(
        self, address: str, *, username: str | None = None, password: str | None = None
    ) -> None:
        self._address = address
        self._host, self._port = _host_and_port(address)
        self._lock = threading.Lock()
        self._connected = threading.Event()
        self._controls_applied = threading.Event()
        self._problem = ""
        self._payloads = _payloads(DriverState())
        self._controls: dict[str, Callable[[str], object]] = {}
        self._clients = [
            self._new_client(topic, payload, username, password)
            for topic, payload in self._payloads.items()
        ]
        self._sender = self._clients[-1]
        self._sender.on_unsubscribe = lambda *_: self._controls_applied.set()

    def __enter__(self) -> Self:
        for client in self._clients:
            client.connect_async(self._host, self._port, _KEEP_ALIVE_S)
            client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self.publish(DriverState())
        # Once the broker confirms this, it has all that went before.
        label = [*self._payloads.items()][-1]
        with suppress(RuntimeError):  # not connected: the wills have spoken, or soon will
            self._sender.publish(*label, qos=1, retain=True).wait_for_publish(_LAST_WORD_S)
        for client in self._clients:
            client.on_disconnect = None
            client.disconnect()
        for client in self._clients:
            client.loop_stop()

    def wait_until_connected(self, timeout_s: float = 5) -> None:
        """Return once the broker has answered, and the retained controls have been handled."""
        if not (self._connected.wait(timeout_s) and self._controls_applied.wait(timeout_s)):
            raise BrokerError(self._problem or f"the MQTT broker at {self._address} is silent")

    def publish(self, state: DriverState) -> None:
        """Send the signals that changed. It never waits for the broker."""
        with self._lock:
            old, self._payloads = self._payloads, _payloads(state)
            self._send({key: new for key, new in self._payloads.items() if new != old[key]})

    def on_control(self, name: str, handler: Callable[[str], object]) -> None:
        """Call `handler` with the text of each message on `Intone/Control/{name}`."""
        self._controls[f"{CONTROL_TOPIC}/{name}"] = handler
        self._sender.subscribe(f"{CONTROL_TOPIC}/{name}", qos=1)

    def _new_client(
        self, topic: str, will: str, username: str | None, password: str | None
    ) -> Client:
        # With a fixed id a new connection displaces a dead one, whose will cannot then come late.
        client = Client(CallbackAPIVersion.VERSION2, f"intone-{topic.rpartition('/')[2].lower()}")
        client.will_set(topic, will, qos=1, retain=True)
        client.username_pw_set(username, password)
        client.reconnect_delay_set(1, 2)
        client.on_connect = self._on_connect
        client.on_message = self._on_message
        client.on_connect_fail = lambda *_: self._warn("cannot be reached")
        client.on_disconnect = self._on_disconnect
        return client

    def _send(self, payloads: dict[str, str]) -> None:
        # At QoS 0 no old state is queued to follow a reconnection, which sends the current one.
        for topic, payload in payloads.items():
            self._sender.publish(topic, payload, retain=True)

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._warn(f"refused the connection: {reason}")
            return
        if client is self._sender:
            for topic in list(self._controls):
                client.subscribe(topic, qos=1)
            # This changes nothing, but its answer follows the retained messages.
            client.unsubscribe(CONTROL_TOPIC)
        with self._lock:
            self._send(self._payloads)  # the will of an earlier connection may have replaced it
            if all(each.is_connected() for each in self._clients):
                log.info("connected to the MQTT broker at %s", self._address)
                self._problem = ""
                self._connected.set()

    def _on_disconnect(self, *_: Any) -> None:
        if not self._problem:  # a refusal is followed by this, and says more
            self._warn("dropped the connection")

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        try:
            self._controls[message.topic](message.payload.decode(errors="replace").strip())
        except IntoneError as error:
            log.warning("%s: %s", message.topic, error)
        except Exception:  # it would end the thread that keeps the connection
            log.exception("%s: the handler failed", message.topic)

    def _warn(self, what: str) -> None:
        problem = f"the MQTT broker at {self._address} {what}"
        with self._lock:
            self._connected.clear()
            if problem != self._problem:
                self._problem = problem
                log.warning("%s (still trying)", problem)


def _payloads(state: DriverState) -> dict[str, str]:
    """The label is last, so that whoever reacts to it already has its numbers."""
    return {
        f"{STATE_TOPIC}/Confidence": str(state.confidence),
        f"{STATE_TOPIC}/Arousal": str(state.arousal or 0.0),
        f"{STATE_TOPIC}/Valence": str(state.valence or 0.0),
        f"{STATE_TOPIC}/Label": state.label,
    }


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address.removeprefix('mqtt://')}")
        if parts.hostname and parts.port != 0 and not (parts.path.strip("/") or parts.username):
            parts.hostname.encode("idna")  # what the socket would refuse on another thread
            return parts.hostname, parts.port or 1883
    raise ParameterError("the MQTT broker's address must be HOST or HOST:PORT")

"""Plain clients, so that these tests show what is on the wire and not what the SDK makes of it."""

import json
import socket
import struct
from contextlib import contextmanager, suppress
from dataclasses import asdict

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect

KEY = "k3y-that-must-reach/no+log="
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}
RAW = "encoding=linear16&sample_rate=16000"
FINALIZE = '{"type": "Finalize"}'
KEEP_ALIVE = '{"type": "KeepAlive"}'
CLOSE = '{"type": "CloseStream"}'

http = httpx.Client(timeout=60, trust_env=False, headers=AUTHORIZED)


def open_stream(server, query=RAW, **options):
    options = {"additional_headers": AUTHORIZED, "max_queue": None, "proxy": None} | options
    return connect(f"{server.ws_url}/v1/stream?{query}", **options)


def receive(stream):
    return json.loads(stream.recv(timeout=30))


def receive_until(stream, kind):
    events = [receive(stream)]
    while events[-1]["type"] != kind:
        events.append(receive(stream))
    return events


def receive_all(stream):
    """The events up to the close, and its code."""
    events = []
    with suppress(ConnectionClosed):
        while True:
            events.append(receive(stream))
    return events, stream.protocol.close_rcvd and stream.protocol.close_rcvd.code


def converse(server, messages, query=RAW, **options):
    with open_stream(server, query, **options) as stream:
        with suppress(ConnectionClosed):
            for message in messages:
                stream.send(message)
        return receive_all(stream)


def refusal(server, messages=(), query=RAW, **options):
    """The error code and close code that end a conversation."""
    events, close_code = converse(server, messages, query, **options)
    assert set(events[-1]) == {"type", "code", "message"}
    return events[-1]["code"], close_code


@contextmanager
def never_reading(server):
    """A stream that asks for answers and reads none, until the service can write no more."""
    deaf = socket.socket()
    deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    deaf.connect(("127.0.0.1", server.port))
    questions = Frame(Opcode.TEXT, b'{"type":"Checkpoint"}').serialize(mask=True) * 10_000
    with open_stream(server, sock=deaf, max_queue=1, ping_interval=None, close_timeout=0):
        one_second = struct.pack("ll", 1, 0)
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, one_second)
        with pytest.raises(BlockingIOError):  # the service has stopped reading too
            for _ in range(200):
                deaf.sendall(questions)
        yield
        deaf.shutdown(socket.SHUT_RDWR)


def error_of(response):
    body = response.json()
    assert set(body) == {"type", "code", "message"}
    return body["code"], response.status_code


def begin_upload(server, headers):
    """A socket on which a request's headers have been sent, and none of its body."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=10)
    request = f"POST /v1/analyze HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
    connection.sendall(f"{request}{headers}\r\n\r\n".encode())
    return connection


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def assert_same_utterances(events, utterances):
    """`events` from the wire hold the library's `utterances`."""
    assert utterances
    for got, wanted in zip(of_type(events, "Utterance"), map(asdict, utterances), strict=True):
        assert got["scores"] == pytest.approx(wanted.pop("scores"), abs=1e-4)
        assert {name: got[name] for name in wanted} == pytest.approx(wanted, abs=1e-4)


def log_entries(server):
    lines = server.log().splitlines()
    return [json.loads(line) for line in lines if not line.startswith("Intone is listening")]


def metric(server, name, **labels):
    families = text_string_to_metric_families(http.get(f"{server.url}/metrics").text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )

"""Many live WebSocket clients in one thread, cheap enough not to be what is measured."""

import selectors
import socket
import time
from dataclasses import dataclass, field

import numpy as np
import soxr
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from benchmarks.common import pcm, talk
from intone import Recognizer
from intone.events import to_json
from intone.frames import SAMPLE_RATE

_TICKS_PER_PACKET = 4  # streams are spread over a packet's time in this many groups
_PATIENCE_S = 20


@dataclass
class Script:
    """One client's part: the frames to send, and what the library answers to each."""

    query: str
    packet_s: float
    frames: list[bytes]
    events: list[tuple[int, bytes]]  # the index of the frame that completes each, and its JSON


@dataclass
class Tally:
    lags_s: list[float] = field(default_factory=list)
    expected: int = 0
    late_s: float = 0.0  # the most that this generator fell behind its own schedule

    @property
    def lost(self):
        """Events that never came, or came different from the library's."""
        return self.expected - len(self.lags_s)

    def lag_ms(self, percentile):
        return 1000 * np.percentile(self.lags_s or [np.inf], percentile, method="higher")


def write_scripts(count, seconds, *, model="default", packet_ms=20, sample_rate=SAMPLE_RATE):
    """`count` different stretches of everyday talk, each ending with CloseStream."""
    recognizer = Recognizer(model)
    audio = pcm(soxr.resample(talk(count * seconds), SAMPLE_RATE, sample_rate))
    query = f"encoding=linear16&sample_rate={sample_rate}"
    size = sample_rate * packet_ms // 1000
    close = Frame(Opcode.TEXT, b'{"type":"CloseStream"}').serialize(mask=True)
    scripts = []
    for part in np.array_split(audio, count):
        packets = [part[start : start + size] for start in range(0, len(part) - size + 1, size)]
        stream = recognizer.stream(sample_rate)
        answers = [*map(stream.feed, packets), stream.close()]
        frames = [Frame(Opcode.BINARY, packet.tobytes()).serialize(mask=True) for packet in packets]
        events = [(i, to_json(event).encode()) for i, some in enumerate(answers) for event in some]
        scripts.append(Script(query, packet_ms / 1000, [*frames, close], events))
    return scripts


class _Talker:
    def __init__(self, port, script):
        self.script = script
        self.sent_at = []
        self.answered = 0
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=_PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}/v1/stream?{script.query}"))
        self.protocol.send_request(self.protocol.connect())
        self.socket.sendall(b"".join(self.protocol.data_to_send()))
        while not (first := self._messages()):
            pass
        assert b'"Ready"' in first[0], first[0]
        self.socket.settimeout(None)  # a timeout would cost a second system call a packet

    def send_next(self):
        if len(self.sent_at) < len(self.script.frames):
            frame = self.script.frames[len(self.sent_at)]
            self.sent_at.append(time.perf_counter())
            self.socket.sendall(frame)

    def read(self, tally):
        """Returns whether the stream is over."""
        for message in self._messages():
            frame, wanted = self.script.events[self.answered]
            self.answered += 1
            if message == wanted:
                tally.lags_s.append(time.perf_counter() - self.sent_at[frame])
        return self.answered == len(self.script.events)

    def _messages(self):
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionError("the service closed a well-behaved stream")
        self.protocol.receive_data(data)
        events = self.protocol.events_received()
        return [bytes(e.data) for e in events if isinstance(e, Frame) and e.opcode is Opcode.TEXT]


def hold_streams(port, scripts, streams, midway=lambda: None):
    """Speak the scripts in real time on `streams` connections, which start over a second."""
    talkers = [_Talker(port, scripts[i % len(scripts)]) for i in range(streams)]
    tally = Tally(expected=sum(len(talker.script.events) for talker in talkers))
    tick_s = scripts[0].packet_s / _TICKS_PER_PACKET
    last_tick = _TICKS_PER_PACKET * len(scripts[0].frames) + round((1 + _PATIENCE_S) / tick_s)
    with selectors.DefaultSelector() as selector:
        for talker in talkers:
            selector.register(talker.socket, selectors.EVENT_READ, talker)
        started = time.perf_counter()
        for tick in range(last_tick):
            due = started + tick * tick_s
            while True:
                for key, _ in selector.select(max(0.0, due - time.perf_counter())):
                    if key.data.read(tally):
                        selector.unregister(key.fileobj)
                if time.perf_counter() >= due:
                    break
            if not selector.get_map():
                break
            if tick == _TICKS_PER_PACKET * (len(scripts[0].frames) // 2):
                midway()
            tally.late_s = max(tally.late_s, time.perf_counter() - due)
            speaking = round(tick * tick_s * streams)
            for talker in talkers[tick % _TICKS_PER_PACKET : speaking : _TICKS_PER_PACKET]:
                talker.send_next()
    for talker in talkers:
        talker.socket.close()
    return tally

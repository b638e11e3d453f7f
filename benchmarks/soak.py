"""Well-behaved streams among misbehaving clients, for a long time, on loopback.

It passes when memory stays flat, every well-behaved stream gets exactly the library's events,
the service logs no fault, and nothing is left open at the end.
"""

import argparse
import itertools
import multiprocessing
import socket
import statistics
import sys
import time
from collections import Counter
from contextlib import ExitStack

import numpy as np
import psutil

from benchmarks.common import pcm, talk
from benchmarks.talkers import Tally, hold_streams, write_scripts
from intone.frames import SAMPLE_RATE
from tests.audio.recordings import FORMATS, cut, damage, encode
from tests.servers import Server, running, wait_until
from tests.service import clients
from tests.service.clients import CLOSE, converse, http, metric, open_stream

IDLE_S = 3
ROUND_S = 30
FLAT_MB = 10  # between the medians of the second and the last quarter


class Misbehaviour:
    """Each public method is one way to misbehave, and checks how the service answers it."""

    def __init__(self, server):
        self._server = server
        samples = pcm(talk(60))
        self._pcm = samples.tobytes()
        self._webm = encode(samples[: 10 * SAMPLE_RATE], *FORMATS["webm"])
        self._random = np.random.default_rng(0)

    def burst_of_five_minutes(self):
        assert converse(self._server, [*[self._pcm] * 5, CLOSE])[1] == 1000

    def upload_of_five_minutes(self):
        url = f"{self._server.url}/v1/analyze?encoding=linear16"
        assert http.post(url, files={"file": self._pcm * 5}).is_success

    def abandoned_upload(self):
        with clients.begin_upload(self._server, "Content-Length: 9000000") as connection:
            connection.sendall(self._pcm)

    def disconnect_in_mid_utterance(self):
        for content, query in [(self._pcm[:200_001], clients.RAW), (self._webm[:30_000], "")]:
            with open_stream(self._server, query) as stream:
                stream.send(content)
                clients.receive_until(stream, "Segment")
                stream.socket.shutdown(socket.SHUT_RDWR)

    def silence(self):
        assert clients.refusal(self._server, [self._webm[:9000]], "") == ("idle", 4408)

    def never_reading(self):
        with clients.never_reading(self._server):
            time.sleep(IDLE_S + 5)

    def oversized_message(self):
        assert clients.refusal(self._server, [self._pcm * 3]) == ("too_large", 1009)

    def nonsense(self):
        noise = self._random.bytes(5000)
        assert clients.refusal(self._server, [noise], "") == ("bad_audio", 1003)
        assert clients.refusal(self._server, ["nonsense"]) == ("bad_message", 1008)
        assert http.post(f"{self._server.url}/v1/analyze", content=noise).status_code == 422

    def damaged_audio(self):
        damaged = damage(self._webm, self._random.integers(0, (50_000, 256), (30, 2)).tolist())
        assert converse(self._server, [*cut(damaged, [999]), CLOSE], "")[1] in (1000, 1003)
        response = http.post(f"{self._server.url}/v1/analyze", content=damaged)
        assert response.status_code in (200, 422)

    def crowd(self):
        with ExitStack() as held:
            streams = [held.enter_context(open_stream(self._server)) for _ in range(30)]
            assert all(clients.receive(stream)["type"] == "Ready" for stream in streams)


def misbehave(port, stop, results):
    """In a process of its own, so that it does not hold up the clients that measure lag."""
    misbehaviour, done = Misbehaviour(Server(None, None, port)), Counter()
    ways = itertools.cycle(name for name in vars(Misbehaviour) if not name.startswith("_"))
    try:
        while not stop.wait(1):
            getattr(misbehaviour, way := next(ways))()
            done[way] += 1
    finally:
        results.put(done)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--streams", type=int, default=20)
    options = parser.parse_args()

    scripts, total, memory_mb = write_scripts(10, ROUND_S), Tally(), []
    spawn = multiprocessing.get_context("spawn")
    stop, results = spawn.Event(), spawn.SimpleQueue()
    with running(idle_timeout_s=IDLE_S) as server:
        process = psutil.Process(server.process.pid)
        rogue = spawn.Process(target=misbehave, args=(server.port, stop, results), daemon=True)
        rogue.start()
        started = time.monotonic()
        print("minute  RSS MB  threads  sockets  p99 ms  lost")
        while time.monotonic() - started < 60 * options.minutes and rogue.is_alive():
            tally = hold_streams(server.port, scripts, options.streams)
            total.lags_s += tally.lags_s
            total.expected += tally.expected
            memory_mb.append(process.memory_info().rss / 1e6)
            print(
                f"{(time.monotonic() - started) / 60:6.1f} {memory_mb[-1]:7.0f} "
                f"{process.num_threads():8} {len(process.net_connections()):8} "
                f"{tally.lag_ms(99):7.1f} {tally.lost:5}",
                flush=True,
            )
        stop.set()
        done = results.get()
        rogue.join()
        wait_until(lambda: metric(server, "intone_streams") + metric(server, "intone_uploads") == 0)
        faults = server.log().count('"level": "error"')

    _, early, _, late = map(statistics.median, np.array_split(memory_mb, 4))
    print(f"\nMisbehaviour: {done.total()} acts, of {len(done)} kinds. Faults logged: {faults}.")
    print(f"Events lost: {total.lost} of {total.expected} (target 0).")
    print(f"Lag: p50 {total.lag_ms(50):.1f} ms, p99 {total.lag_ms(99):.1f} ms.")
    print(
        f"Memory: {early:.0f} MB in the second quarter, {late:.0f} MB in the last (target: flat)."
    )
    sys.exit(bool(total.lost or faults or rogue.exitcode or late - early > FLAT_MB))


if __name__ == "__main__":
    main()

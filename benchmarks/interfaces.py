"""What each interface costs with the default model: python -m benchmarks.interfaces

Wall time from the first byte to the last result, with the audio sent as fast as it is taken.
"""

import asyncio
import functools
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import httpx
import soxr
from websockets.sync.client import connect

import intone
from benchmarks.common import pcm, talk
from intone.frames import SAMPLE_RATE
from intone_client import AsyncClient, Client
from tests.audio.recordings import cut, encode, wav
from tests.servers import INTONE, running

LENGTHS = {"1 s": 1, "1 min": 60, "1 h": 3600}
WEBM_PACKET_BYTES = 800  # 100 ms at 64 kbit/s


def wall_time(work, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def converse(url, packets):
    with connect(url, proxy=None, compression=None, max_queue=None) as socket:
        replies = []
        reader = threading.Thread(target=lambda: replies.extend(socket))
        reader.start()
        for packet in packets:
            socket.send(packet)
        socket.send('{"type": "CloseStream"}')
        reader.join()
    assert '"Summary"' in replies[-1], replies[-1]


def stream_with_sdk(client, samples):
    with client.stream(SAMPLE_RATE) as stream:
        for _ in stream.events(samples.reshape(-1, SAMPLE_RATE // 50)):
            pass


async def stream_with_async_sdk(url, samples):
    async with AsyncClient(url) as client, client.stream(SAMPLE_RATE) as stream:
        async for _ in stream.events(samples.reshape(-1, SAMPLE_RATE // 50)):
            pass


def ways(server, client, http, recognizer, samples, path):
    """Each interface's name, and a call that sends `samples` through it."""
    socket = f"{server.ws_url}/v1/stream"
    command = [INTONE, "analyze", path, "--format", "json"]
    yield "Library, an array", lambda: recognizer.analyze(samples, SAMPLE_RATE)
    yield "Library, a WAV file", lambda: recognizer.analyze(path)
    webm = encode(samples, "webm", "libopus", 48_000)
    yield "Library, a WebM file", lambda: recognizer.analyze(webm)
    yield "Command", lambda: subprocess.run(command, check=True, capture_output=True)
    body = path.read_bytes()
    yield "REST", lambda: http.post(f"{server.url}/v1/analyze", content=body).raise_for_status()
    for rate, packet_ms in ((16_000, 10), (16_000, 20), (16_000, 100), (48_000, 20)):
        packets = cut(
            soxr.resample(samples, SAMPLE_RATE, rate).tobytes(), [rate * packet_ms // 500]
        )
        url = f"{socket}?encoding=linear16&sample_rate={rate}"
        name = f"WebSocket, {rate // 1000} kHz, {packet_ms} ms"
        yield name, functools.partial(converse, url, packets)
    packets = cut(webm, [WEBM_PACKET_BYTES])
    yield "WebSocket, WebM, 100 ms", functools.partial(converse, socket, packets)
    yield "SDK, an upload", lambda: client.analyze(path)
    yield "SDK, a stream of 20 ms", lambda: stream_with_sdk(client, samples)
    yield "The same with asyncio", lambda: asyncio.run(stream_with_async_sdk(server.url, samples))


def main():
    recognizer, table = intone.Recognizer(), {}
    recognizer.warm_up()
    with (
        tempfile.TemporaryDirectory() as folder,
        running(log_level="warning") as server,
        Client(server.url) as client,
        httpx.Client(timeout=600, trust_env=False) as http,
    ):
        for seconds in LENGTHS.values():
            samples = pcm(talk(seconds + 1)[SAMPLE_RATE:])
            path = Path(folder) / "talk.wav"
            path.write_bytes(wav(samples))
            for name, send in ways(server, client, http, recognizer, samples, path):
                table.setdefault(name, []).append(wall_time(send, 1 if seconds > 60 else 5))
    print("| Milliseconds |", " | ".join(LENGTHS), "|\n|---|---|---|---|")
    for name, times in table.items():
        print(f"| {name} |", " | ".join(f"{1000 * each:,.0f}" for each in times), "|")


if __name__ == "__main__":
    main()

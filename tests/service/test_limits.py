import re
import socket
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.audio.recordings import FORMATS, RATE, encode, recording, speech
from tests.servers import wait_until
from tests.service.clients import (
    CLOSE,
    FINALIZE,
    KEEP_ALIVE,
    assert_same_utterances,
    begin_upload,
    converse,
    error_of,
    http,
    metric,
    never_reading,
    open_stream,
    receive,
    receive_all,
    receive_until,
    refusal,
)


def silence(seconds, name="flac"):
    return encode(np.zeros(seconds * RATE, np.int16), *FORMATS[name][:2], RATE)


@pytest.mark.parametrize(
    "large", [bytes(250_002), bytes(20_000_000), [bytes(100_000)] * 3], ids=len
)
def test_too_large_a_message_is_explained_and_loses_no_result(strict, recognizer, large):
    events, close_code = converse(strict, [speech().tobytes(), large])
    assert_same_utterances(events, recognizer.analyze(speech(), RATE).utterances)
    assert (events[-1]["code"], close_code) == ("too_large", 1009)


def test_too_large_an_upload_is_refused_before_it_is_sent(strict):
    with begin_upload(strict, "Content-Length: 1000001") as connection:
        assert connection.recv(999).startswith(b"HTTP/1.1 413")
    url = f"{strict.url}/v1/analyze"
    assert error_of(http.post(url, content=iter([bytes(600_000)] * 2))) == ("too_large", 413)
    assert error_of(http.post(url, files={"file": bytes(2_000_000)})) == ("too_large", 413)


def test_too_long_audio_is_refused_however_small(strict):
    for path, content in [
        ("/v1/analyze", silence(21)),
        ("/v1/profiles", silence(21)),
        ("/v1/analyze?encoding=mulaw", bytes(21 * 8000)),
    ]:
        assert error_of(http.post(strict.url + path, content=content)) == ("too_long", 413)
    together = http.post(f"{strict.url}/v1/profiles", files=[("file", silence(11))] * 2)
    assert error_of(together) == ("too_long", 413)
    assert refusal(strict, [silence(21, "webm"), CLOSE], "") == ("too_long", 1009)


def test_a_tag_that_claims_two_gigabytes_takes_none(server):
    tags = b"LIST\xff\xff\xff\x7fINFOISFT\x00\x00\x00\x7f"
    wav = recording("wav-16").replace(b"data", tags + b"data", 1).replace(b"LIST", b"JUNK", 1)
    assert error_of(http.post(f"{server.url}/v1/analyze", content=wav)) == ("bad_audio", 422)
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) < 1_000_000


def test_silent_clients_are_dropped_and_keep_alive_prevents_it(strict, recognizer):
    with (
        open_stream(strict) as silent,
        open_stream(strict) as alive,
        begin_upload(strict, "Content-Length: 100") as stalled,
    ):
        silent.send(speech().tobytes())
        for _ in range(8):
            alive.send(KEEP_ALIVE)
            time.sleep(0.25)
        alive.send(CLOSE)
        assert receive_all(alive)[1] == 1000
        events, close_code = receive_all(silent)
        assert stalled.recv(999).startswith(b"HTTP/1.1 408")
    assert_same_utterances(events, recognizer.analyze(speech(), RATE).utterances)
    assert (events[-1]["code"], close_code) == ("idle", 4408)


def test_a_full_service_says_so_and_recovers(strict):
    url = f"{strict.url}/v1/analyze"
    with ExitStack() as held:
        for _ in range(3):
            receive(held.enter_context(open_stream(strict)))
        assert refusal(strict) == ("busy", 1013)
        for _ in range(2):
            held.enter_context(begin_upload(strict, "Content-Length: 100"))
        wait_until(lambda: metric(strict, "intone_uploads") == 2)
        response = http.post(url, content=recording("ogg"))
        assert (error_of(response), response.headers["Retry-After"]) == (("busy", 503), "1")
    wait_until(lambda: metric(strict, "intone_streams") == metric(strict, "intone_uploads") == 0)
    assert converse(strict, [CLOSE])[1] == 1000
    assert http.post(url, content=recording("ogg")).is_success


def test_a_disconnect_in_mid_utterance_frees_everything(server):
    process = psutil.Process(server.process.pid)
    threads, descriptors = process.num_threads(), process.num_fds()
    for content, query in [(speech().tobytes(), "encoding=linear16"), (recording("webm"), "")] * 2:
        with open_stream(server, query) as stream:
            stream.send(content[: len(content) * 2 // 5])
            receive_until(stream, "SpeechStarted")
            stream.socket.shutdown(socket.SHUT_RDWR)
    wait_until(lambda: metric(server, "intone_streams") == 0)
    wait_until(lambda: process.num_threads() <= threads and process.num_fds() <= descriptors + 1)


def test_an_upload_stays_off_the_disk_and_stops_when_its_client_leaves(server):
    process = psutil.Process(server.process.pid)
    files = {file.path for file in process.open_files()}
    left = metric(server, "intone_requests_total", route="/v1/analyze", outcome="disconnected")
    wav = encode(np.resize(speech(), 900 * RATE), *FORMATS["wav-16"])
    body = (
        b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%s\r\n--x--' % wav
    )
    headers = f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {len(body)}"
    written = process.io_counters().write_chars
    with begin_upload(server, headers) as connection:
        connection.sendall(body)
        assert {file.path for file in process.open_files()} <= files
    wait_until(
        lambda: (
            metric(server, "intone_requests_total", route="/v1/analyze", outcome="disconnected")
            == left + 1
        )
    )
    assert process.io_counters().write_chars - written < 1_000_000


def test_a_burst_waits_for_live_streams_and_is_not_buffered(server):
    """Counts work and not time: a live client is answered often while one message is analysed."""
    process = psutil.Process(server.process.pid)
    minutes = np.resize(speech(), 120 * RATE).tobytes()
    before = process.memory_info().rss

    with open_stream(server) as burst, open_stream(server) as live:

        def send_an_hour():
            with suppress(ConnectionClosed):
                for _ in range(30):
                    burst.send(minutes)

        sender = threading.Thread(target=send_an_hour)
        sender.start()
        receive_until(burst, "Utterance")
        analysed = [metric(server, "intone_utterances_total")]
        for _ in range(10):
            live.send(FINALIZE)
            receive_until(live, "Finalized")
        analysed.append(metric(server, "intone_utterances_total"))
        assert analysed[1] - analysed[0] < 200  # of 1,200, and 40 in each message
        assert process.memory_info().rss - before < 40_000_000
        burst.socket.shutdown(socket.SHUT_RDWR)
        sender.join()


def test_a_client_that_never_reads_is_held_back_and_then_dropped(strict):
    process = psutil.Process(strict.process.pid)
    before = process.memory_info().rss
    with never_reading(strict):
        assert process.memory_info().rss - before < 20_000_000
        assert converse(strict, [CLOSE])[1] == 1000
        wait_until(lambda: metric(strict, "intone_streams") == 0)

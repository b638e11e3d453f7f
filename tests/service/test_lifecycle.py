import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil

import intone
from tests.audio.recordings import RATE, recording, speech
from tests.servers import INTONE, running, wait_until
from tests.service.clients import (
    assert_same_utterances,
    begin_upload,
    http,
    log_entries,
    metric,
    open_stream,
    receive,
    receive_all,
    receive_until,
)


def test_sigterm_sends_open_utterances_and_finishes_uploads(recognizer):
    wav = recording("wav-16")
    with (
        running(shutdown_timeout_s=2, idle_timeout_s=60) as server,
        open_stream(server) as raw,
        open_stream(server, "") as container,
        begin_upload(server, f"Content-Length: {len(wav)}") as upload,
        begin_upload(server, "Content-Length: 100") as stalled,
    ):
        raw.send(speech().tobytes())
        container.send(wav)
        earlier = [receive_until(stream, "Utterance") for stream in (raw, container)]
        server.process.terminate()
        for stream, events in zip((raw, container), earlier, strict=True):
            last, close_code = receive_all(stream)
            assert_same_utterances(events + last, recognizer.analyze(speech(), RATE).utterances)
            assert (last[-1]["code"], close_code) == ("restarting", 1012)
        upload.sendall(wav)
        assert upload.recv(999).startswith(b"HTTP/1.1 200")
        assert stalled.recv(999).startswith(b"HTTP/1.1 503")
        assert server.process.wait(20) == 0
        assert "Traceback" not in server.log()


def test_metrics_are_right_across_workers():
    with running("--workers=2", "--model=classic") as server, ExitStack() as held:

        def ready_workers():
            entries = log_entries(server)
            return [psutil.Process(e["pid"]) for e in entries if e["message"] == "ready"]

        wait_until(lambda: len(ready_workers()) == 2, timeout_s=120)
        streams = []
        for paused in ready_workers():  # so that each takes one stream and one upload
            paused.suspend()
            held.callback(lambda p=paused: p.is_running() and p.resume())
            wait_until(lambda p=paused: p.status() == psutil.STATUS_STOPPED)
            streams.append(held.enter_context(open_stream(server)))
            receive(streams[-1])
            with httpx.Client(trust_env=False, timeout=60) as new_connection:
                new_connection.post(f"{server.url}/v1/analyze", content=recording("wav-16"))
            paused.resume()
        wait_until(lambda: metric(server, "intone_requests_total", route="/v1/analyze") == 2)
        assert metric(server, "intone_audio_seconds_total") == 2 * len(speech()) / RATE
        assert metric(server, "intone_streams") == 2

        killed = ready_workers()[1]  # it took the first stream
        killed.kill()
        wait_until(lambda: not killed.is_running())
        assert metric(server, "intone_streams") == 1
        server.process.terminate()
        assert receive_all(streams[1])[1] == 1012


def test_off_loopback_a_key_is_made_and_printed():
    with running("--host=0.0.0.0", "--model=classic") as server:
        (key,) = re.findall(r"^API key: ([\w-]{32})$", server.log(), re.M)
        url = f"{server.url}/v1/models"
        assert http.get(url, headers={"Authorization": ""}).status_code == 401
        assert http.get(url, headers={"Authorization": f"Bearer {key}"}).is_success


def test_it_listens_on_loopback_by_default(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


def failure(*arguments):
    run = subprocess.run([INTONE, "serve", *arguments], capture_output=True, text=True, timeout=100)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (1, "", 1), run.stderr
    return run.stderr


def test_a_damaged_model_stops_startup(tmp_path):
    folder = shutil.copytree(Path(intone.__file__).parent / "pretrained/classic", tmp_path / "mine")
    largest = max(folder.iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:100])
    assert "mine" in failure("--port=0", "--model", folder)


def test_a_port_in_use_and_a_bad_setting_are_named(server):
    assert "in use" in failure("--model=classic", f"--port={server.port}")
    assert "INTONE_MAX_STREAMS" in failure("--max-streams=0")

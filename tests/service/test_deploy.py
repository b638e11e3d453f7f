import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml
from websockets.exceptions import ConnectionClosed

from intone_service.settings import Settings
from tests.audio.recordings import RATE, recording, speech
from tests.servers import Server, running, wait_until
from tests.service.clients import (
    CLOSE,
    assert_same_utterances,
    converse,
    http,
    metric,
    of_type,
    open_stream,
    receive,
    receive_all,
    receive_until,
)
from tests.support import ROOT, program


@contextmanager
def nginx(folder, replicas):
    """The shipped configuration, with only its ports changed."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = (
        (ROOT / "deploy/nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
    )
    ports = iter(replica.port for replica in replicas)
    site = re.sub(r":800[12];", lambda _: f":{next(ports)};", site)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    proxy = Server(subprocess.Popen(command), folder / "error.log", port)

    def answers():
        with suppress(httpx.ConnectError):
            return http.get(f"{proxy.url}/readyz").is_success

    try:
        wait_until(answers)
        yield proxy
    finally:
        proxy.stop()


def test_behind_nginx_a_replica_stops_in_mid_stream_and_nothing_is_lost(
    tmp_path, server, recognizer
):
    wanted = recognizer.analyze(speech(), RATE).utterances
    with running() as stopping, nginx(tmp_path, [server, stopping]) as proxy:
        wait_until(lambda: metric(server, "intone_streams") == 0)
        with open_stream(proxy, origin=proxy.url) as first, open_stream(proxy) as second:
            for stream in (first, second):
                receive(stream)
                stream.send(speech().tobytes())
            events = [receive_until(stream, "Segment") for stream in (first, second)]
            assert [metric(replica, "intone_streams") for replica in (server, stopping)] == [1, 1]
            wait_until(lambda: metric(stopping, "intone_utterances_total") == 1)
            assert stopping.stop() == 0
            close_codes = []
            for stream, earlier in zip((first, second), events, strict=True):
                with suppress(ConnectionClosed):
                    stream.send(CLOSE)
                last, close_code = receive_all(stream)
                assert_same_utterances(earlier + last, wanted)
                close_codes.append(close_code)
            assert sorted(close_codes) == [1000, 1012]

        for _ in range(2):
            assert of_type(converse(proxy, [speech().tobytes(), CLOSE])[0], "Summary")
            large = http.post(f"{proxy.url}/v1/analyze", content=recording("wav-32"))
            assert len(large.json()["utterances"]) == len(wanted)
        assert http.get(f"{proxy.url}/metrics").status_code == 404
        assert "temporary file" not in proxy.log()


def test_the_dockerfile_passes_hadolint():
    subprocess.run([Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"], check=True)


def test_the_dockerfiles_health_check_works(strict):
    command = json.loads(re.search(r"^ +CMD (.*)", (ROOT / "Dockerfile").read_text(), re.M)[1])

    def status(port):
        environment = os.environ | {"INTONE_PORT": str(port)}
        run = subprocess.run([sys.executable, *command[1:]], env=environment, capture_output=True)
        return run.returncode

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert (status(strict.port), status(silent.getsockname()[1])) == (0, 1)


def test_the_kubernetes_manifest_fits_the_service(strict):
    deployment, *_ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        as_kubelet = {"Authorization": "", "Host": "10.1.2.3:8000"}
        assert http.get(
            strict.url + container[probe]["httpGet"]["path"], headers=as_kubelet
        ).is_success
    defaults = Settings()
    assert container["ports"][0]["containerPort"] == defaults.port
    pause_s = int(container["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod["terminationGracePeriodSeconds"] > pause_s + defaults.shutdown_timeout_s

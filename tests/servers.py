"""A real `intone serve` process on a loopback port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

INTONE = str(Path(sys.executable).with_name("intone"))


@dataclass
class Server:
    process: subprocess.Popen
    log_path: Path
    port: int = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def ws_url(self):
        """The service's root; add /v1/stream and a query."""
        return f"ws://127.0.0.1:{self.port}"

    def log(self):
        """All that it has written to standard output and error."""
        return self.log_path.read_text()

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()


def wait_until(condition, timeout_s=20):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


@contextmanager
def running(*arguments, port=0, command=(INTONE,), **settings):
    """Yield a ready `Server`. Each setting becomes a variable: api_key="k" is INTONE_API_KEY=k."""
    variables = {f"INTONE_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = subprocess.Popen(
            [*command, "serve", "--port", str(port), *map(str, arguments)],
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        server = Server(process, Path(log.name))
        try:
            with httpx.Client(verify=False, trust_env=False, timeout=120) as client:
                wait_until(lambda: _is_ready(server, client), timeout_s=200)
            yield server
        finally:
            server.stop()


def _is_ready(server, client):
    assert server.process.poll() is None, f"the server stopped:\n{server.log()}"
    listening = re.search(r"listening on http://\S+:(\d+)\n", server.log())
    if listening:
        server.port = int(listening[1])
    return listening and client.get(f"{server.url}/readyz").is_success

import pytest

from intone import Recognizer
from tests.servers import running
from tests.service.clients import KEY


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()


@pytest.fixture(scope="session")
def shared_server():
    with running() as server:
        yield server


@pytest.fixture(scope="session")
def shared_strict_server():
    with running(
        "--max-streams=3",
        "--model=default",
        "--model=classic",
        api_key=KEY + "\n",
        allowed_hosts="intone.test",
        allowed_origins="https://App.test/",
        max_message_mb=0.25,
        max_stream_duration_s=20,
        max_uploads=2,
        max_upload_mb=1,
        max_upload_duration_s=20,
        idle_timeout_s=1.5,
    ) as server:
        yield server


def _watched(server):
    """Whatever a test does, the service must survive it and log no fault."""
    seen = len(server.log())
    yield server
    assert server.process.poll() is None
    assert "Traceback" not in server.log()[seen:]


@pytest.fixture
def server(shared_server):
    """With default settings."""
    yield from _watched(shared_server)


@pytest.fixture
def strict(shared_strict_server):
    """With a key, two models and low limits."""
    yield from _watched(shared_strict_server)

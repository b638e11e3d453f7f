import re
from urllib.parse import quote

import pytest
from starlette.requests import HTTPConnection
from websockets.sync.client import connect

from intone_cli.serve import serve
from intone_service.access import check_access
from intone_service.refusals import ServiceError
from intone_service.settings import Settings
from tests.audio.recordings import recording
from tests.servers import wait_until
from tests.service.clients import (
    CLOSE,
    KEY,
    converse,
    error_of,
    http,
    log_entries,
    open_stream,
    receive,
    receive_all,
    refusal,
)
from tests.support import ROOT


@pytest.mark.parametrize("header", ["", "Bearer wrong", f"Basic {KEY}", b"Bearer \xff"])
def test_a_missing_or_wrong_key_is_refused(strict, header):
    headers = {"Authorization": header}
    for path in ("/v1/models", "/metrics", "/%761/models"):
        assert error_of(http.get(strict.url + path, headers=headers)) == ("unauthorized", 401)
    for path in ("/healthz", "/readyz", "/", "/openapi.json"):
        assert http.get(strict.url + path, headers=headers).is_success


def test_a_browser_gives_the_key_as_a_subprotocol(strict):
    with open_stream(
        strict, additional_headers={}, subprotocols=["token", quote(KEY, safe="")]
    ) as stream:
        assert (stream.subprotocol, receive(stream)["type"]) == ("token", "Ready")
    for offered in (None, ["token"], ["token", "wrong"]):
        assert refusal(strict, additional_headers={}, subprotocols=offered) == (
            "unauthorized",
            1008,
        )


def test_other_sites_are_refused_unless_allowed(server, strict):
    for origin in ("https://other.test", "null", "http://127.0.0.1:1"):
        assert refusal(server, origin=origin) == ("bad_origin", 1008)
        response = http.post(f"{server.url}/v1/analyze", headers={"Origin": origin})
        assert error_of(response) == ("bad_origin", 403)
    assert converse(server, [CLOSE], origin=server.url)[1] == 1000
    assert converse(strict, [CLOSE], origin="https://app.test")[1] == 1000
    preflight = {"Origin": "https://app.test", "Access-Control-Request-Method": "POST"}
    response = http.options(f"{strict.url}/v1/analyze", headers=preflight | {"Authorization": ""})
    assert response.headers["Access-Control-Allow-Origin"] == "https://app.test"


def test_other_host_names_are_refused_unless_allowed(server, strict):
    def status(target, host):
        return http.get(f"{target.url}/v1/models", headers={"Host": host}).status_code

    assert [status(server, host) for host in ("localhost:1", "[::1]:1", "intone.test")] == [
        200,
        200,
        403,
    ]
    assert [status(strict, host) for host in ("Intone.test:80", "other.test")] == [200, 403]


def test_off_loopback_any_host_name_needs_only_the_key():
    def request(key):
        headers = [(b"host", b"intone:8000"), (b"authorization", b"Bearer " + key)]
        return HTTPConnection({"type": "http", "path": "/v1/models", "headers": headers})

    settings = Settings(host="0.0.0.0", api_key="right")
    check_access(request(b"right"), settings)
    with pytest.raises(ServiceError, match="key is wrong"):
        check_access(request(b"wrong"), settings)


def test_an_unknown_socket_is_refused_like_any_other(server):
    with connect(f"{server.ws_url}/v1/listen", proxy=None) as stream:
        events, close_code = receive_all(stream)
    assert (events[0]["code"], close_code) == ("not_found", 1008)


def test_logs_are_json_and_hold_nothing_that_a_client_sent(strict):
    refusal(strict, query=f"token={KEY}", subprotocols=["token", quote(KEY, safe="")])
    refusal(strict, [f"private words {KEY}"])
    http.post(f"{strict.url}/v1/analyze", files={"file": (f"{KEY}.ogg", recording("ogg"))})
    http.get(f"{strict.url}/{KEY}?key={KEY}")
    wait_until(lambda: '"not_found"' in strict.log().splitlines()[-1])
    assert KEY[:12] not in strict.log()
    entries = log_entries(strict)
    assert {"route": "/v1/analyze", "outcome": "ok"}.items() <= entries[-2].items()


def test_every_setting_has_a_flag_and_is_in_the_manual():
    assert set(serve.__annotations__) - {"context", "return"} == set(Settings.model_fields)
    documented = re.findall(r"^\| `INTONE_(\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)
    assert {name.lower() for name in documented} == set(Settings.model_fields)

"""Who may use the service: the Host and Origin headers, and the API key."""

import ipaddress
import secrets
from urllib.parse import unquote

from starlette.requests import HTTPConnection

from intone_service.refusals import ServiceError
from intone_service.settings import Settings

KEY_SUBPROTOCOL = "token"  # a browser offers ["token", encodeURIComponent(KEY)]


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


def path_needs_key(path: str) -> bool:
    return path.startswith(("/v1/", "/metrics"))


def check_access(connection: HTTPConnection, settings: Settings) -> None:
    host = connection.headers.get("host", "").lower()
    if not _host_allowed(host, settings):
        raise ServiceError("bad_host", "this Host is not allowed; add it to INTONE_ALLOWED_HOSTS")
    origin = connection.headers.get("origin")
    if origin is not None and not _origin_allowed(origin, host, settings):
        raise ServiceError(
            "bad_origin", "this Origin is not allowed; add it to INTONE_ALLOWED_ORIGINS"
        )
    if settings.api_key and path_needs_key(connection.scope["path"]):
        _check_key(_offered_key(connection), settings.api_key.get_secret_value())


def allowed_origins(settings: Settings) -> list[str]:
    """As browsers write them: in lower case, with no closing slash."""
    return [origin.lower().rstrip("/") for origin in settings.allowed_origins]


def _host_allowed(host: str, settings: Settings) -> bool:
    """Stops DNS rebinding, which needs a name that the attacker controls."""
    name = _without_port(host)
    if name in ("", "localhost") or _is_address(name):
        return True
    if settings.allowed_hosts:
        return any(_without_port(entry.lower()) in (name, "*") for entry in settings.allowed_hosts)
    return not is_loopback(settings.host)  # reached by names unknown here, and behind a key


def _origin_allowed(origin: str, host: str, settings: Settings) -> bool:
    own = origin.lower() in (f"http://{host}", f"https://{host}")
    return own or not {origin.lower(), "*"}.isdisjoint(allowed_origins(settings))


def _offered_key(connection: HTTPConnection) -> str:
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return key.strip()
    match connection.scope.get("subprotocols"):
        case [name, str(key), *_] if name == KEY_SUBPROTOCOL:
            return unquote(key, "latin-1")  # as headers are decoded
    return ""


def _check_key(offered: str, key: str) -> None:
    if not offered:
        raise ServiceError("unauthorized", "an API key is needed: send 'Authorization: Bearer KEY'")
    if not secrets.compare_digest(offered.encode("latin-1"), key.encode()):
        raise ServiceError("unauthorized", "the API key is wrong")


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

"""Where the service is, and how to introduce oneself to it."""

import os
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

from intone.errors import ParameterError
from intone_client.errors import ServiceError

DEFAULT_URL = "http://127.0.0.1:8000"


class Endpoint:
    def __init__(self, url: str, api_key: str | None, model: str | None) -> None:
        self.url = _http_url(url)
        self._model = model
        key = (os.environ.get("INTONE_API_KEY", "") if api_key is None else api_key).strip()
        if not (key.isascii() and key.isprintable()):
            raise ParameterError("an API key holds printable ASCII characters only")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def address(self, path: str, **parameters: object) -> str:
        """The URL of a route that takes a model. Parameters that are None are left out."""
        given = {"model": self._model} | parameters
        query = urlencode({name: value for name, value in given.items() if value is not None})
        return f"{self.url}{path}?{query}"

    def unreachable(self, cause: BaseException) -> ServiceError:
        return ServiceError(
            f"cannot reach the service at {self.url} ({str(cause) or type(cause).__name__}); "
            "is `intone serve` running there?"
        )


def _http_url(url: str) -> str:
    with suppress(ValueError, KeyError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        scheme = {"http": "http", "ws": "http", "https": "https", "wss": "https"}[parts.scheme]
        plain = url.isprintable() and not (parts.username or parts.query or parts.fragment)
        if plain and (parts.hostname or "").encode("idna") and parts.port != 0:
            return f"{scheme}://{parts.netloc}{parts.path.rstrip('/')}"
    # The URL is not quoted: it might hold a key.
    raise ParameterError(f"the service's URL must look like {DEFAULT_URL}, with no query or user")

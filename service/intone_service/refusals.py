"""Every way in which the service says no, and how each looks on REST and on a WebSocket."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.responses import Response
from starlette.websockets import WebSocket, WebSocketDisconnect

from intone.errors import IntoneError, ParameterError
from intone.events import Error, to_json


class Status(NamedTuple):
    http: int
    close: int


STATUSES = {
    "bad_audio": Status(422, 1003),
    "bad_parameter": Status(422, 1008),
    "bad_profile": Status(422, 1008),
    "bad_message": Status(422, 1008),
    "unknown_model": Status(404, 1008),
    "unauthorized": Status(401, 1008),
    "bad_origin": Status(403, 1008),
    "bad_host": Status(403, 1008),
    "not_found": Status(404, 1008),
    "method_not_allowed": Status(405, 1008),
    "too_large": Status(413, 1009),
    "too_long": Status(413, 1009),
    "idle": Status(408, 4408),
    "busy": Status(503, 1013),
    "restarting": Status(503, 1012),
    "starting": Status(503, 1013),
    "internal": Status(500, 1011),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_LONGEST_MESSAGE = 500  # a message may quote what the client sent


class ServiceError(IntoneError):
    """A refusal that only the service makes. `headers` go with it on REST."""

    def __init__(self, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.headers = dict(headers or {})


def restarting() -> ServiceError:
    return ServiceError("restarting", "the service is stopping; try again")


def invalid_parameters(errors: Iterable[Mapping[str, Any]]) -> ParameterError:
    """Words pydantic's errors without quoting a value, which might be a key."""
    return ParameterError(
        "; ".join(
            f"{error['loc'][-1]}: "
            + ("no such parameter" if error["type"] == "extra_forbidden" else error["msg"])
            for error in errors
        )
    )


def error_json(error: IntoneError) -> str:
    return to_json(Error(code=error.code, message=str(error)[:_LONGEST_MESSAGE]))


def error_response(error: IntoneError) -> Response:
    status = STATUSES[error.code].http
    headers = _HEADERS.get(status, {}) | getattr(error, "headers", {})
    return Response(error_json(error), status, headers, media_type="application/json")


async def close_with_error(websocket: WebSocket, error: IntoneError) -> None:
    with suppress(WebSocketDisconnect):
        await websocket.send_text(error_json(error))
        await websocket.close(STATUSES[error.code].close, error.code)

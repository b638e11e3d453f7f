"""What every request and stream passes through: access checks, refusals, a log line, metrics."""

import asyncio
import time
from contextlib import suppress

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from intone.errors import IntoneError
from intone_service import metrics
from intone_service.access import KEY_SUBPROTOCOL, check_access
from intone_service.logs import log, log_fault
from intone_service.refusals import (
    STATUSES,
    ServiceError,
    close_with_error,
    error_response,
    restarting,
)
from intone_service.settings import Settings

_UNLOGGED_ROUTES = ("/healthz", "/readyz", "/metrics")
GOODBYE_S = 2  # how long a client that may not be reading gets to take its Error


async def accept(websocket: WebSocket) -> None:
    """A browser drops a connection on which none of its subprotocols was chosen."""
    offered = KEY_SUBPROTOCOL in websocket.scope["subprotocols"]
    await websocket.accept(KEY_SUBPROTOCOL if offered else None)
    websocket.scope["accepted"] = websocket


class Gate:
    """ASGI middleware. Routes refuse by raising an `IntoneError`, which ends here."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        started = time.monotonic()
        outcome = "ok"
        try:
            check_access(HTTPConnection(scope), self._settings)
            await self._app(scope, receive, send)
        except (ClientDisconnect, WebSocketDisconnect):
            outcome = "disconnected"
        except (Exception, asyncio.CancelledError) as exception:
            refusal = _refusal_for(exception)
            outcome = refusal.code
            await _refuse(refusal, scope, receive, send)
        return _record(scope, outcome, time.monotonic() - started)


def _refusal_for(exception: BaseException) -> IntoneError:
    if isinstance(exception, asyncio.CancelledError):  # the time allowed for shutdown is over
        return restarting()
    if isinstance(exception, IntoneError) and exception.code in STATUSES:
        return exception
    log_fault("unexpected fault")
    return ServiceError("internal", "the service failed; its log has the details")


async def _refuse(refusal: IntoneError, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await error_response(refusal)(scope, receive, send)
        return
    # Accept even to refuse: a browser cannot read the answer to a failed handshake.
    with suppress(TimeoutError, WebSocketDisconnect):
        async with asyncio.timeout(GOODBYE_S):
            if "accepted" not in scope:
                await accept(WebSocket(scope, receive, send))
            websocket: WebSocket = scope["accepted"]
            if websocket.application_state == WebSocketState.CONNECTED:
                await close_with_error(websocket, refusal)


def _record(scope: Scope, outcome: str, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")  # never the path as the client wrote it
    metrics.requests.labels(route, outcome).inc()
    if scope["type"] == "http":
        metrics.request_seconds.labels(route).observe(seconds)
    if route not in _UNLOGGED_ROUTES:
        client = scope["client"] and scope["client"][0]
        kind = "request" if scope["type"] == "http" else "stream"
        log(kind, route=route, outcome=outcome, seconds=round(seconds, 3), client=client)

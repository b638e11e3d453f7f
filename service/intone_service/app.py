"""The FastAPI app of one worker."""

import asyncio
import gc
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, WebSocket
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from uvicorn.config import STARTUP_FAILURE

from intone_service import metrics, pages, rest
from intone_service.access import allowed_origins
from intone_service.capacity import limit_decoder_memory
from intone_service.gate import Gate
from intone_service.live import serve_stream
from intone_service.logs import log, log_fault
from intone_service.openapi import describe
from intone_service.refusals import ServiceError, invalid_parameters
from intone_service.service import Service
from intone_service.settings import Settings

_LOOP_PROBE_S = 0.25


def create_app(settings: Settings) -> FastAPI:
    """Load the models, raising `ModelError` for a damaged one. They warm up once it runs."""
    app = FastAPI(
        title="Intone",
        version=version("intone"),
        description="Speech emotion recognition. Live audio goes to the WebSocket `/v1/stream`.",
        lifespan=_lifespan,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    limit_decoder_memory()
    app.state.service = Service(settings)
    app.include_router(rest.router)
    app.include_router(pages.router)
    app.add_api_websocket_route("/v1/stream", _stream)
    app.add_api_websocket_route("/{path:path}", _no_such_socket)
    app.add_exception_handler(HTTPException, _as_refusal)
    app.add_exception_handler(RequestValidationError, _as_refusal)
    app.add_middleware(Gate, settings=settings)
    if origins := allowed_origins(settings):
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    describe(app, has_key=settings.api_key is not None)
    return app


async def _stream(websocket: WebSocket) -> None:
    await serve_stream(websocket)


async def _no_such_socket(websocket: WebSocket) -> None:
    raise ServiceError("not_found", "there is no WebSocket here; connect to /v1/stream")


async def _as_refusal(_: HTTPConnection, error: Exception) -> NoReturn:
    """Pass the framework's own refusals on to the gate, so that errors have one shape."""
    if isinstance(error, RequestValidationError):
        raise invalid_parameters(error.errors())
    if isinstance(error, HTTPException) and error.status_code == 405:
        raise ServiceError("method_not_allowed", "this route takes another method", error.headers)
    raise ServiceError("not_found", "there is no such route; /docs lists them")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    background = asyncio.create_task(_warm_up_then_watch(app.state.service))
    yield
    background.cancel()


async def _warm_up_then_watch(service: Service) -> None:
    try:
        await service.bulk.in_thread(service.warm_up)
    except Exception:
        log_fault("a model failed to warm up")
        os._exit(STARTUP_FAILURE)  # the status that stops the other workers too
    gc.freeze()  # a full collection over all that was imported would stall every stream
    service.warm.set()
    log("ready", models=list(service.recognizers))
    while True:
        due = time.monotonic() + _LOOP_PROBE_S
        await asyncio.sleep(_LOOP_PROBE_S)
        metrics.loop_delay_seconds.observe(max(0.0, time.monotonic() - due))

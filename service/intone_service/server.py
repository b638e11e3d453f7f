"""Runs the app on uvicorn, in this process or in several workers."""

import logging.config
import math
import os
import secrets
import signal
import socket
import sys
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from pydantic import SecretStr
from uvicorn.supervisors import Multiprocess

from intone.errors import ParameterError
from intone_service.access import is_loopback
from intone_service.app import create_app
from intone_service.logs import logging_config
from intone_service.settings import MEGABYTE, Settings
from intone_service.websocket import WebSocketProtocol

_KEEP_ALIVE_S = 75  # longer than a proxy's, so that it never reuses a connection being closed


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. A damaged model or a port in use raises before that."""
    logging.config.dictConfig(logging_config(settings.log_level))  # loading models may log
    new_key = None
    if settings.api_key is None and not is_loopback(settings.host):
        new_key = secrets.token_urlsafe(24)
        settings = settings.model_copy(update={"api_key": SecretStr(new_key)})
    app = create_app(settings)
    with _listen(settings) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        print(f"Intone is listening on http://{host}:{listener.getsockname()[1]}", flush=True)
        if new_key:
            print(f"API key: {new_key}\nSet INTONE_API_KEY to choose your own.", flush=True)
        if settings.workers == 1:
            # uvicorn raises the signal again once it has stopped, which is no failure.
            for stop in (signal.SIGTERM, signal.SIGINT):
                signal.signal(stop, lambda *_: sys.exit(0))
            uvicorn.Server(_config(app, settings)).run([listener])
            return
        del app  # it has shown that the models load; each worker makes its own
        with TemporaryDirectory(prefix="intone-metrics-") as folder:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            Multiprocess(_config(partial(create_app, settings), settings), [listener]).run()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise ParameterError(
            f"cannot listen on {settings.host}, port {settings.port}: {error.strerror}"
        ) from error


def _config(app: Any, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        factory=isinstance(app, partial),
        workers=settings.workers,
        ws=WebSocketProtocol,
        ws_max_size=round(settings.max_message_mb * MEGABYTE),
        ws_per_message_deflate=False,  # audio does not compress, and inflating it is unbounded
        ws_ping_timeout=None,  # a pong can wait behind queued audio; the idle limit finds the dead
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=math.ceil(settings.shutdown_timeout_s),
        timeout_worker_healthcheck=60,
        log_config=logging_config(settings.log_level),
        access_log=False,
        server_header=False,
    )

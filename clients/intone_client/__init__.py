"""Intone's Python SDK. `microphone`, `car` and `mqtt` hold what embedded programs need."""

from intone_client.blocking import Client, Stream
from intone_client.client import AsyncClient
from intone_client.errors import ServiceError
from intone_client.stream import AsyncStream

__all__ = ["AsyncClient", "AsyncStream", "Client", "ServiceError", "Stream"]

"""A stream's line to the service: it sends what the ledger holds, and reconnects."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from intone.events import Error, Event, parse_event
from intone.profile import Profile
from intone_client.endpoint import Endpoint
from intone_client.errors import ServiceError, refusal
from intone_client.ledger import CHECKPOINT, Ledger

_KEEP_ALIVE = '{"type":"KeepAlive"}'
_PASSING_TROUBLE = {"unreachable", "restarting", "busy", "idle"}
_OPEN_TIMEOUT_S = 60  # a service that has just started may still be compiling
_STEADY_AFTER_S = 5
_GATHER_S = 0.001

log = logging.getLogger("intone.client")


@dataclass(kw_only=True)
class Link:
    endpoint: Endpoint
    url: str
    profile: Profile | None
    ledger: Ledger
    on_event: Callable[[Event], None]
    keep_alive_s: float
    reconnect_timeout_s: float
    sendable: asyncio.Event = field(default_factory=asyncio.Event)  # set when the ledger has more
    reconnections: int = 0

    async def open(self) -> None:
        """Connect, and have the service accept the parameters and the profile."""
        try:
            self._connection = connection = await connect(
                self.url,
                additional_headers=self.endpoint.headers,
                compression=None,
                ping_interval=5,
                ping_timeout=15,
                close_timeout=1,
            )
        except (OSError, WebSocketException) as error:
            raise self.endpoint.unreachable(error) from error
        try:
            async with asyncio.timeout(_OPEN_TIMEOUT_S):
                self.on_event(await _next_event(connection))
                if self.profile:
                    profile = self.profile.to_json()
                    await connection.send(f'{{"type":"Configure","profile":{profile}}}')
                    with suppress(ConnectionClosed):  # the refusal is still there to read
                        await connection.send(CHECKPOINT)
                    await _next_event(connection)
        except BaseException as error:
            await self.close()
            if isinstance(error, OSError | WebSocketException):
                raise self.endpoint.unreachable(error) from error
            raise

    async def close(self) -> None:
        await self._connection.close()

    async def run(self) -> None:
        """Converse until the `Summary`, over as many connections as it takes."""
        deadline = None
        while True:
            opened_at, heard = time.monotonic(), self.ledger.heard
            try:
                return await self._converse(self._connection)
            except ServiceError as error:
                now = time.monotonic()
                # A connection that drops at once, again and again, must not renew the deadline.
                if not deadline or self.ledger.heard > heard or now - opened_at > _STEADY_AFTER_S:
                    deadline = now + self.reconnect_timeout_s
                await self._reconnect(error, deadline)

    async def _reconnect(self, error: ServiceError, deadline: float) -> None:
        if error.code in _PASSING_TROUBLE:
            log.warning("%s; reconnecting", error)
        self.ledger.resume()
        delay_s = 0.1
        while error.code in _PASSING_TROUBLE and (left_s := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(delay_s * random.uniform(0.5, 1), left_s))
            delay_s = min(2 * delay_s, 2.0)
            try:
                await self.open()
            except ServiceError as again:
                error = again
            else:
                self.reconnections += 1
                return
        raise error

    async def _converse(self, connection: ClientConnection) -> None:
        sender = asyncio.create_task(self._send(connection))
        try:
            while not self.ledger.finished:
                self.on_event(await _next_event(connection))
        except ConnectionClosed as error:
            raise ServiceError(f"the connection to {self.endpoint.url} was lost") from error
        finally:
            sender.cancel()
            await self.close()

    async def _send(self, connection: ClientConnection) -> None:
        with suppress(ConnectionClosed):  # the receiving side learns why
            while True:
                self.sendable.clear()  # first, so that no `offer` is missed
                while message := self.ledger.next_message():
                    await connection.send(message)
                sent_at = time.monotonic()
                try:
                    async with asyncio.timeout(self.keep_alive_s):
                        await self.sendable.wait()
                except TimeoutError:
                    await connection.send(_KEEP_ALIVE)
                # Audio that comes much faster than speech gathers into larger messages.
                if time.monotonic() - sent_at < _GATHER_S:
                    await asyncio.sleep(_GATHER_S)


async def _next_event(connection: ClientConnection) -> Event:
    message = await connection.recv()
    try:
        event = parse_event(message)
    except (ValueError, KeyError, TypeError) as error:
        raise ServiceError("the server's answer is not an Intone event", "bad_answer") from error
    if isinstance(event, Error):
        raise refusal(event.code, event.message)
    return event

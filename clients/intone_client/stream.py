"""A live stream to the service, which outlives its connections."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import Self, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from intone.audio.pcm import SCALES, Encoding, PcmDecoder
from intone.errors import AudioError, ParameterError
from intone.events import Error, Event, Ready, parse_event
from intone.frames import SAMPLE_RATE
from intone.profile import Profile
from intone_client.endpoint import Endpoint
from intone_client.errors import ServiceError, refusal
from intone_client.ledger import CHECKPOINT, Ledger

Audio: TypeAlias = ArrayLike | bytes | bytearray | memoryview

_KEEP_ALIVE = '{"type":"KeepAlive"}'
_PASSING_TROUBLE = {"unreachable", "restarting", "busy", "idle"}
_OPEN_TIMEOUT_S = 60  # a service that has just started may still be compiling
_STEADY_AFTER_S = 5
_MOST_UNREAD_EVENTS = 1000
_GATHER_S = 0.001

log = logging.getLogger("intone.client")


class StreamOptions(TypedDict, total=False):
    encoding: Encoding | None
    channels: int
    channel: int | None
    profile: Profile | None
    endpointing_ms: int
    interim_results: bool
    keep_alive_s: float
    reconnect_timeout_s: float


class AsyncStream:
    """Made by `AsyncClient.stream`, and entered with `async with`. Its methods are those of the
    library's `Stream`, and each returns the events that have arrived since the last call.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        sample_rate: int = SAMPLE_RATE,
        *,
        encoding: Encoding | None = None,
        channels: int = 1,
        channel: int | None = None,
        profile: Profile | None = None,
        endpointing_ms: int = 500,
        interim_results: bool = True,
        keep_alive_s: float = 5.0,
        reconnect_timeout_s: float = 30.0,
    ) -> None:
        if encoding not in (None, *get_args(Encoding)):
            raise ParameterError(f"the encoding must be one of {', '.join(get_args(Encoding))}")
        self._endpoint = endpoint
        self._url = "ws" + endpoint.address(
            "/v1/stream",
            encoding=encoding or "float32",
            sample_rate=sample_rate,
            channels=channels,
            channel=channel,
            endpointing=endpointing_ms,
            interim_results=str(interim_results).lower(),
        ).removeprefix("http")
        self._encoding = encoding
        self._channels = channels
        self._configure = profile and f'{{"type":"Configure","profile":{profile.to_json()}}}'
        self._keep_alive_s = keep_alive_s
        self._reconnect_timeout_s = reconnect_timeout_s
        frame_bytes = PcmDecoder(encoding or "float32", channels).frame_bytes
        self._ledger = Ledger(sample_rate, frame_bytes, endpointing_ms / 1000)
        self._arrived: list[Event] = []
        self._sendable, self._progress = asyncio.Event(), asyncio.Event()
        self._in_turn = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self.labels: list[str] = []
        self.reconnections = 0

    async def __aenter__(self) -> Self:
        if self._task:
            raise ParameterError("a stream can be entered only once")
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.create_task(self._run(await self._connect()))
        self._task.add_done_callback(lambda _: self._progress.set())
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)

    @property
    def duration(self) -> float:
        """Seconds of audio fed so far."""
        return self._ledger.duration

    @property
    def has_events(self) -> bool:
        return bool(self._arrived)

    async def feed(self, audio: Audio) -> list[Event]:
        """Send samples, or bytes where the stream has an `encoding`. It waits only while it is
        far ahead of the service.
        """
        await self._add(audio)
        return self._take()

    def offer(self, audio: Audio) -> bool:
        """Take audio as `feed` does, unless that means waiting. Another thread may call this."""
        data = self._encoded(audio)
        self._check_open()
        if self._in_turn.locked() or len(data) > self._ledger.room:
            return False
        self._ledger.add(data)
        if not self._sendable.is_set():
            self._loop.call_soon_threadsafe(self._sendable.set)
        return True

    async def receive(self, timeout_s: float | None = None) -> list[Event]:
        """Wait for events. Returns none at the timeout, or after the stream's `Summary`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                await self._until(lambda: bool(self._arrived) or self._ledger.finished)
        return self._take()

    async def finalize(self) -> list[Event]:
        """End the open utterance now, and wait for `Finalized`."""
        async with self._in_turn:
            self._check_open()
            self._ledger.finalize()
            self._sendable.set()
            await self._until(lambda: not self._ledger.finalizing)
        return self._take()

    async def close(self) -> list[Event]:
        """End the stream, and wait for its `Summary`."""
        await self._finish()
        return self._take()

    async def events(self, chunks: Iterable[Audio] | AsyncIterable[Audio]) -> AsyncIterator[Event]:
        """Feed every chunk and close, yielding the events as they arrive."""
        feeder = asyncio.create_task(self._feed_all(chunks))
        feeder.add_done_callback(lambda _: self._progress.set())
        try:
            while self._arrived or not feeder.done():
                await self._until(lambda: bool(self._arrived) or feeder.done())
                for event in self._take():
                    yield event
            feeder.result()
        finally:
            feeder.cancel()
            await asyncio.gather(feeder, return_exceptions=True)

    async def _feed_all(self, chunks: Iterable[Audio] | AsyncIterable[Audio]) -> None:
        async for chunk in chunks if isinstance(chunks, AsyncIterable) else _each(chunks):
            await self._add(chunk)
            await self._until(lambda: len(self._arrived) < _MOST_UNREAD_EVENTS)
        await self._finish()

    async def _add(self, audio: Audio) -> None:
        rest = self._encoded(audio)
        async with self._in_turn:
            self._check_open()
            while rest:
                await self._until(lambda: self._ledger.room > 0)
                part, rest = rest[: self._ledger.room], rest[self._ledger.room :]
                self._ledger.add(part)
                self._sendable.set()
        await asyncio.sleep(0)  # a caller that awaits nothing else must not starve the connection

    async def _finish(self) -> None:
        async with self._in_turn:
            self._ledger.closing = True
            self._sendable.set()
            await self._until(lambda: self._ledger.finished)

    def _take(self) -> list[Event]:
        events, self._arrived = self._arrived, []
        self._progress.set()
        return events

    def _check_open(self) -> None:
        if self._ledger.closing:
            raise ParameterError("the stream is closed")
        self._check_running()

    def _check_running(self) -> None:
        if self._task is None or self._task.cancelled():
            raise ParameterError("use the stream inside its `with` block")
        if self._task.done():
            self._task.result()  # raises what ended it

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._check_running()
            self._progress.clear()
            await self._progress.wait()

    def _encoded(self, audio: Audio) -> memoryview:
        if isinstance(audio, bytes | bytearray | memoryview):
            if self._encoding is None:
                raise AudioError('to send bytes, give the stream an encoding, such as "linear16"')
            return memoryview(bytes(audio))
        if self._encoding is not None:
            raise AudioError("this stream takes bytes; to send arrays, leave its encoding out")
        return _as_float32(audio, self._channels)

    async def _connect(self) -> ClientConnection:
        """A connection whose parameters and profile the service has accepted."""
        try:
            connection = await connect(
                self._url,
                additional_headers=self._endpoint.headers,
                compression=None,
                ping_interval=5,
                ping_timeout=15,
                close_timeout=1,
            )
        except (OSError, WebSocketException) as error:
            raise self._endpoint.unreachable(error) from error
        try:
            async with asyncio.timeout(_OPEN_TIMEOUT_S):
                self._accept(await _next_event(connection))
                if self._configure:
                    await connection.send(self._configure)
                    with suppress(ConnectionClosed):  # the refusal is still there to read
                        await connection.send(CHECKPOINT)
                    await _next_event(connection)
        except BaseException as error:
            await connection.close()
            if isinstance(error, OSError | WebSocketException):
                raise self._endpoint.unreachable(error) from error
            raise
        return connection

    async def _run(self, connection: ClientConnection) -> None:
        deadline = None
        while True:
            opened_at, heard = time.monotonic(), self._ledger.heard
            try:
                return await self._converse(connection)
            except ServiceError as error:
                now = time.monotonic()
                # A connection that drops at once, again and again, must not renew the deadline.
                if not deadline or self._ledger.heard > heard or now - opened_at > _STEADY_AFTER_S:
                    deadline = now + self._reconnect_timeout_s
                connection = await self._reconnect(error, deadline)

    async def _reconnect(self, error: ServiceError, deadline: float) -> ClientConnection:
        if error.code in _PASSING_TROUBLE:
            log.warning("%s; reconnecting", error)
        self._ledger.resume()
        delay_s = 0.1
        while error.code in _PASSING_TROUBLE and (left_s := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(delay_s * random.uniform(0.5, 1), left_s))
            delay_s = min(2 * delay_s, 2.0)
            try:
                connection = await self._connect()
            except ServiceError as again:
                error = again
            else:
                self.reconnections += 1
                return connection
        raise error

    async def _converse(self, connection: ClientConnection) -> None:
        sender = asyncio.create_task(self._send(connection))
        try:
            while not self._ledger.finished:
                self._accept(await _next_event(connection))
        except ConnectionClosed as error:
            raise ServiceError(f"the connection to {self._endpoint.url} was lost") from error
        finally:
            sender.cancel()
            await connection.close()

    async def _send(self, connection: ClientConnection) -> None:
        with suppress(ConnectionClosed):  # the receiving side learns why
            while True:
                self._sendable.clear()  # first, so that no `offer` is missed
                while message := self._ledger.next_message():
                    await connection.send(message)
                sent_at = time.monotonic()
                try:
                    async with asyncio.timeout(self._keep_alive_s):
                        await self._sendable.wait()
                except TimeoutError:
                    await connection.send(_KEEP_ALIVE)
                # Audio that comes much faster than speech gathers into larger messages.
                if time.monotonic() - sent_at < _GATHER_S:
                    await asyncio.sleep(_GATHER_S)

    def _accept(self, event: Event) -> None:
        if isinstance(event, Ready):
            self.labels = event.labels
        if passed := self._ledger.receive(event):
            self._arrived.append(passed)
        self._progress.set()


async def _next_event(connection: ClientConnection) -> Event:
    message = await connection.recv()
    try:
        event = parse_event(message)
    except (ValueError, KeyError, TypeError) as error:
        raise ServiceError("the server's answer is not an Intone event", "bad_answer") from error
    if isinstance(event, Error):
        raise refusal(event.code, event.message)
    return event


async def _each(chunks: Iterable[Audio]) -> AsyncIterator[Audio]:
    for chunk in chunks:
        yield chunk


def _as_float32(audio: ArrayLike, channels: int) -> memoryview:
    """Samples at a full scale of 1. What the service would end the stream for is refused here."""
    samples = np.asarray(audio)
    if samples.dtype.char not in SCALES:
        raise AudioError(f"samples must be floats or integers, not {samples.dtype}")
    shapes = [(channels,), ()] if channels == 1 else [(channels,)]
    if samples.ndim == 0 or (samples.size and samples.shape[1:] not in shapes):
        raise AudioError(
            f"the stream has channels={channels}, and samples of shape {samples.shape} do not fit"
        )
    scaled = np.multiply(samples, SCALES[samples.dtype.char], dtype="<f4", order="C").ravel()
    if not np.isfinite(scaled).all():
        raise AudioError("some samples are not finite (NaN or infinity)")
    return memoryview(scaled.view(np.uint8))

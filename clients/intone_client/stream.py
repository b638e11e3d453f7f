"""A live stream to the service, which outlives its connections."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import suppress
from typing import Self, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike

from intone.audio.pcm import SCALES, Encoding, PcmDecoder
from intone.errors import AudioError, ParameterError
from intone.events import Event, Ready
from intone.frames import SAMPLE_RATE
from intone.profile import Profile
from intone_client.endpoint import Endpoint
from intone_client.ledger import Ledger
from intone_client.link import Link

Audio: TypeAlias = ArrayLike | bytes | bytearray | memoryview

_MOST_UNREAD_EVENTS = 1000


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
        url = "ws" + endpoint.address(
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
        frame_bytes = PcmDecoder(encoding or "float32", channels).frame_bytes
        self._ledger = Ledger(sample_rate, frame_bytes, endpointing_ms / 1000)
        self._link = Link(
            endpoint=endpoint,
            url=url,
            profile=profile,
            ledger=self._ledger,
            on_event=self._accept,
            keep_alive_s=keep_alive_s,
            reconnect_timeout_s=reconnect_timeout_s,
        )
        self._arrived: list[Event] = []
        self._progress = asyncio.Event()
        self._in_turn = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self.labels: list[str] = []

    async def __aenter__(self) -> Self:
        if self._task:
            raise ParameterError("a stream can be entered only once")
        self._loop = asyncio.get_running_loop()
        await self._link.open()
        self._task = asyncio.create_task(self._link.run())
        self._task.add_done_callback(lambda _: self._progress.set())
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.gather(self._task, return_exceptions=True)
            await self._link.close()  # the task may not have begun, or not finished closing

    @property
    def duration(self) -> float:
        """Seconds of audio fed so far."""
        return self._ledger.duration

    @property
    def reconnections(self) -> int:
        return self._link.reconnections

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
        if not self._link.sendable.is_set():
            self._loop.call_soon_threadsafe(self._link.sendable.set)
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
            self._link.sendable.set()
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
                self._link.sendable.set()
        await asyncio.sleep(0)  # a caller that awaits nothing else must not starve the connection

    async def _finish(self) -> None:
        async with self._in_turn:
            self._ledger.closing = True
            self._link.sendable.set()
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

    def _accept(self, event: Event) -> None:
        if isinstance(event, Ready):
            self.labels = event.labels
        if passed := self._ledger.receive(event):
            self._arrived.append(passed)
        self._progress.set()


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

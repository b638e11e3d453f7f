"""The asynchronous client for programs with no event loop: it runs on a thread of its own."""

import asyncio
import functools
import threading
import weakref
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from intone.errors import IntoneError, ParameterError
from intone.events import Event
from intone.frames import SAMPLE_RATE
from intone_client.client import AsyncClient
from intone_client.endpoint import DEFAULT_URL
from intone_client.stream import AsyncStream, Audio, StreamOptions

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class _Loop:
    """An event loop on a thread, which ends once nothing refers to it."""

    def __init__(self) -> None:
        self._loop = loop = asyncio.new_event_loop()
        stopped = asyncio.Event()

        def run() -> None:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(stopped.wait())

        threading.Thread(target=run, name="intone-client", daemon=True).start()
        self.stop = weakref.finalize(self, loop.call_soon_threadsafe, stopped.set)

    def run(self, work: Coroutine[Any, Any, Answer]) -> Answer:
        if not self.stop.alive:
            work.close()
            raise ParameterError("the client is closed")
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # Ctrl-C interrupts the wait, and must end the work too


class _Blocking:
    _loop: _Loop
    _twin: Any


def _blocking(
    method: Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Answer]],
) -> Callable[Concatenate[_Blocking, Arguments], Answer]:
    @functools.wraps(method)
    def call(self: _Blocking, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        return self._loop.run(method(self._twin, *args, **kwargs))

    return call


class Stream(_Blocking):
    """Made by `Client.stream`, and entered with `with`. See `AsyncStream`."""

    def __init__(self, loop: _Loop, twin: AsyncStream) -> None:
        self._loop = loop
        self._twin: AsyncStream = twin

    def __enter__(self) -> Self:
        self._loop.run(self._twin.__aenter__())
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.run(self._twin.__aexit__())

    def feed(self, audio: Audio) -> list[Event]:
        """See `AsyncStream.feed`."""
        # A trip to the loop's thread and back costs more than the service's work on a packet.
        if not self._twin.offer(audio):
            return self._loop.run(self._twin.feed(audio))
        return self.receive(0) if self._twin.has_events else []

    receive = _blocking(AsyncStream.receive)
    finalize = _blocking(AsyncStream.finalize)
    close = _blocking(AsyncStream.close)

    @property
    def duration(self) -> float:
        return self._twin.duration

    @property
    def labels(self) -> list[str]:
        return self._twin.labels

    @property
    def reconnections(self) -> int:
        return self._twin.reconnections

    def events(self, chunks: Iterable[Audio]) -> Iterator[Event]:
        """Feed every chunk and close, yielding the events on the way."""
        # The chunks are read on this thread: a source that blocks must not stall the connection.
        try:
            for chunk in chunks:
                yield from self.feed(chunk)
            yield from self.close()
        except IntoneError:
            yield from self.receive(0)
            raise


class Client(_Blocking):
    """One service. See `AsyncClient`."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        model: str | None = None,
        timeout_s: float = 600.0,
    ) -> None:
        self._twin: AsyncClient = AsyncClient(
            url, api_key=api_key, model=model, timeout_s=timeout_s
        )
        self._loop = _Loop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    analyze = _blocking(AsyncClient.analyze)
    enroll = _blocking(AsyncClient.enroll)
    models = _blocking(AsyncClient.models)

    def stream(self, sample_rate: int = SAMPLE_RATE, **options: Unpack[StreamOptions]) -> Stream:
        """A live stream, to enter with `with`."""
        return Stream(self._loop, self._twin.stream(sample_rate, **options))

    def close(self) -> None:
        if self._loop.stop.alive:
            self._loop.run(self._twin.close())
            self._loop.stop()

"""One WebSocket stream, from its parameters to its last event."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import msgspec
from numpy.typing import NDArray
from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from intone.audio.pcm import PcmDecoder
from intone.audio.samples import check_duration
from intone.errors import IntoneError
from intone.events import Checkpoint, Ready, Summary, Utterance
from intone.profile import Profile
from intone.stream import Stream
from intone_service import metrics
from intone_service.capacity import BULK_SLICE_S, Pace
from intone_service.containers import ContainerDecoder
from intone_service.gate import GOODBYE_S, accept
from intone_service.parameters import Control, StreamParameters, parse_control
from intone_service.refusals import ServiceError, invalid_parameters
from intone_service.service import service_of

# Every message counts against a client's pace as at least a little audio.
_AUDIO_MESSAGE_S = 0.005
_TEXT_MESSAGE_S = 0.05


class Engine(Protocol):
    """A `Stream`, or something around one that adds events of its own."""

    def feed(self, samples: NDArray[Any], /) -> Sequence[object]: ...
    def finalize(self) -> Sequence[object]: ...
    def close(self) -> Sequence[object]: ...


async def serve_stream(
    websocket: WebSocket, wrap: Callable[[Stream], Engine] = lambda stream: stream
) -> None:
    """Speak the stream protocol on `websocket`. Refusals are raised, for the gate to send."""
    try:
        parameters = StreamParameters.model_validate(dict(websocket.query_params))
    except ValidationError as error:
        raise invalid_parameters(error.errors()) from error
    service = service_of(websocket)
    with service.streams.slot(), metrics.streams.track_inprogress():
        await accept(websocket)
        await service.warm.wait()
        await _Session(websocket, parameters, wrap).run()


class _Session:
    def __init__(
        self, websocket: WebSocket, parameters: StreamParameters, wrap: Callable[[Stream], Engine]
    ) -> None:
        self._websocket = websocket
        self._parameters = parameters
        self._wrap = wrap
        self._service = service_of(websocket)
        self._recognizer = self._service.recognizer(parameters.model)
        self._rate = parameters.raw_sample_rate
        self._profile: Profile | None = None
        self._open_stream()
        self._pcm = parameters.encoding and PcmDecoder(parameters.encoding, parameters.channels)
        self._container: ContainerDecoder | None = None
        self._has_audio = False
        self._pace = Pace()
        self._idle = asyncio.timeout(None)
        self._next_upkeep = 0.0
        self._counted_s = 0.0

    async def run(self) -> None:
        try:
            await self._converse_until_idle()
        except IntoneError:
            with suppress(TimeoutError):
                async with asyncio.timeout(GOODBYE_S):
                    last = self._engine.close()
                    await self._send([event for event in last if not isinstance(event, Summary)])
            raise
        finally:
            self._count_audio()
            if self._container:
                self._container.abandon()

    async def _converse_until_idle(self) -> None:
        try:
            async with self._idle:
                self._upkeep(time.monotonic())
                await self._converse()
        except TimeoutError:
            raise ServiceError(
                "idle",
                f"nothing was sent or read for {self._service.settings.idle_timeout_s:g} s; "
                "send KeepAlive through pauses",
            ) from None

    async def _converse(self) -> None:
        recognizer = self._recognizer
        await self._send([Ready(model=recognizer.name, labels=recognizer.labels)])
        while True:
            message = await self._websocket.receive()
            if data := message.get("bytes"):
                await self._on_audio(data)
            elif "text" in message:
                control = parse_control(message["text"])
                if control.type == "CloseStream":
                    return await self._finish()
                await self._on_control(control)
            elif "refusal" in message:  # from `WebSocketProtocol`
                raise message["refusal"]
            elif message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            if self._spend(_AUDIO_MESSAGE_S if data else _TEXT_MESSAGE_S):
                await self._service.bulk.turn()

    async def _on_audio(self, data: bytes) -> None:
        self._has_audio = True
        if self._pcm:
            step = int(BULK_SLICE_S * self._rate) * self._pcm.frame_bytes
            for start in range(0, len(data), step):
                await self._feed(self._pcm.decode(data[start : start + step]))
        else:
            self._container = self._container or ContainerDecoder()
            await self._feed_container(self._container, data)

    async def _feed_container(self, container: ContainerDecoder, data: bytes) -> None:
        async for samples, rate in container.feed(data):
            if rate != self._rate:  # only the first block can differ
                self._rate = rate
                self._open_stream()
            await self._feed(samples)

    async def _feed(self, samples: NDArray[Any]) -> None:
        if events := self._engine.feed(samples):
            await self._send(events)
        if self._spend(len(samples) / self._rate):
            check_duration(self._stream.duration, self._service.settings.max_stream_duration_s)
            await self._service.bulk.turn()

    async def _on_control(self, control: Control) -> None:
        match control.type:
            case "Configure":
                if self._has_audio:
                    raise ServiceError("bad_message", "Configure must come before any audio")
                text = bytes(control.profile)
                self._profile = None if text == b"null" else Profile.from_json(text)
                self._open_stream()
            case "Checkpoint":
                await self._send([Checkpoint(time=self._stream.duration)])
            case "Finalize":
                await self._send(self._engine.finalize())

    async def _finish(self) -> None:
        if self._container:
            await self._feed_container(self._container, b"")
        self._upkeep(time.monotonic())
        await self._send(self._engine.close())
        await self._websocket.close()

    def _open_stream(self) -> None:
        self._stream = self._service.open_stream(
            self._parameters,
            self._rate,
            self._profile,
            interim_results=self._parameters.interim_results,
        )
        self._engine = self._wrap(self._stream)

    async def _send(self, events: Sequence[object]) -> None:
        for event in events:
            if isinstance(event, Utterance):
                metrics.utterances.labels(self._recognizer.name).inc()
            await self._websocket.send_text(msgspec.json.encode(event).decode())

    def _spend(self, audio_s: float) -> bool:
        """Note progress, and return whether the client is so far ahead that it must wait."""
        now = time.monotonic()
        if now > self._next_upkeep:
            self._upkeep(now)
        return self._pace.is_ahead(audio_s, now)

    def _upkeep(self, now: float) -> None:
        """What is too slow to do for every packet."""
        settings = self._service.settings
        interval = min(1.0, settings.idle_timeout_s / 10)
        self._next_upkeep = now + interval
        loop_time = asyncio.get_running_loop().time()
        self._idle.reschedule(loop_time + settings.idle_timeout_s + interval)
        self._count_audio()
        check_duration(self._counted_s, settings.max_stream_duration_s)

    def _count_audio(self) -> None:
        duration = self._stream.duration
        metrics.audio_seconds.labels(self._recognizer.name).inc(duration - self._counted_s)
        self._counted_s = duration

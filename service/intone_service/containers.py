"""Decodes a container while its bytes arrive."""

import asyncio
import threading
from collections.abc import AsyncIterator
from queue import SimpleQueue

import numpy as np

from intone.audio.decode import Block
from intone.audio.live import decode_live
from intone_service.capacity import BULK_SLICE_S


class ContainerDecoder:
    """FFmpeg pulls its input and a socket pushes it, so FFmpeg waits in a thread of its own.

    The thread runs only while `feed` waits for it. So nothing queues up between the two, and when
    `feed` ends, all the audio that the bytes so far can give has been given.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._resumptions: SimpleQueue[None] = SimpleQueue()
        self._pauses: asyncio.Queue[Exception | None] = asyncio.Queue()
        self._unread = memoryview(b"")
        self._input_over = False
        self._wants_bytes = False
        self._finished = False
        self._abandoned = False
        self._blocks: list[Block] = []
        threading.Thread(target=self._decode, name="container", daemon=True).start()

    async def feed(self, data: bytes) -> AsyncIterator[Block]:
        """Yield the audio that `data` completes. No bytes at all mark the end."""
        self._unread, self._input_over, self._wants_bytes = memoryview(data), not data, False
        while not (self._wants_bytes or self._finished):
            self._resumptions.put(None)
            failure = await self._pauses.get()
            blocks, self._blocks = self._blocks, []
            if blocks:
                yield np.concatenate([samples for samples, _ in blocks]), blocks[0][1]
            if failure:
                raise failure

    def abandon(self) -> None:
        """Let the thread end."""
        self._abandoned = self._input_over = True
        self._resumptions.put(None)

    def read(self, size: int = -1, /) -> bytes:
        """For FFmpeg, in the thread."""
        while not (self._unread or self._input_over):
            self._wants_bytes = True
            self._pause()
        given, self._unread = self._unread[:size], self._unread[size:]
        return b"" if self._abandoned else bytes(given)

    def _decode(self) -> None:
        failure = None
        self._resumptions.get()
        try:
            gathered_s = 0.0
            for samples, rate in decode_live(self):
                if self._abandoned:
                    return
                gathered_s = len(samples) / rate + (gathered_s if self._blocks else 0.0)
                self._blocks.append((samples, rate))
                if gathered_s >= BULK_SLICE_S:
                    self._pause()
        except Exception as error:
            failure = error
        self._finished = True
        self._report(failure)

    def _pause(self) -> None:
        self._report(None)
        self._resumptions.get()

    def _report(self, failure: Exception | None) -> None:
        if not self._abandoned:
            self._loop.call_soon_threadsafe(self._pauses.put_nowait, failure)

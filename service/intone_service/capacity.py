"""How one worker shares its core and its memory among clients."""

import asyncio
import ctypes
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import av.frame

from intone_service.refusals import ServiceError

Value = TypeVar("Value")

BULK_SLICE_S = 0.5  # of audio: about a millisecond of work
_LIVE_SPEED = 2.0  # the most seconds of audio a second that count as live
_LARGEST_DECODER_BLOCK = 64 << 20  # bytes; the index of four hours of AAC takes 16 MB


def limit_decoder_memory() -> None:
    """A damaged tag can claim 2 GB, and FFmpeg would allocate and clear it before reading any.

    The limit holds for the whole process, which is why the library leaves it alone. PyAV has no
    name for it, so the function is found through one of its extension modules.
    """
    if os.name == "posix":
        ctypes.CDLL(av.frame.__file__).av_max_alloc(ctypes.c_size_t(_LARGEST_DECODER_BLOCK))


class Pool:
    """Something that runs out. Whoever finds it empty is refused at once, never queued."""

    def __init__(self, size: float, what: str) -> None:
        self._free = size
        self._what = what

    def check(self, amount: int) -> None:
        if amount > self._free:
            raise ServiceError("busy", f"the service has no room for more {self._what}; try again")

    def take(self, amount: int) -> None:
        self.check(amount)
        self._free -= amount

    def give_back(self, amount: int) -> None:
        self._free += amount

    @contextmanager
    def slot(self) -> Iterator[None]:
        self.take(1)
        try:
            yield
        finally:
            self.give_back(1)


class Pace:
    """Tells a live client from one that must wait in the bulk lane."""

    def __init__(self) -> None:
        self._credit_s = BULK_SLICE_S
        self._credited_at = time.monotonic()

    def is_ahead(self, audio_s: float, now: float) -> bool:
        """Count more audio. True once for each slice that comes faster than live."""
        earned = (now - self._credited_at) * _LIVE_SPEED
        self._credit_s = min(self._credit_s + earned, BULK_SLICE_S) - audio_s
        self._credited_at = now
        if self._credit_s > 0:
            return False
        self._credit_s = BULK_SLICE_S
        return True


class BulkLane:
    """Where audio that arrives faster than real time waits, so that live audio never does.

    The engine runs on the event loop, because a live packet costs less than a hop to a thread.
    Bulk work joins it one slice a turn of the loop, however many clients bring some.
    """

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="bulk")

    async def turn(self) -> None:
        async with self._line:
            await asyncio.sleep(0)

    async def in_thread(self, work: Callable[[], Value]) -> Value:
        """For work that cannot be cut into slices, such as opening a file."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

"""How one worker shares its core and its memory among clients."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from intone_service.refusals import ServiceError

Value = TypeVar("Value")

BULK_SLICE_S = 0.5  # of audio: about a millisecond of work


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

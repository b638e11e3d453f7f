"""What `/v1/car` serves: a stream's events, and the driver states that they lead to."""

from typing import Any

from numpy.typing import NDArray

from intone.driver import DriverState, DriverTracker
from intone.events import Event, Finalized, Summary
from intone.stream import Stream


class DriverStream:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._tracker = DriverTracker()

    def feed(self, samples: NDArray[Any]) -> list[Event | DriverState]:
        return self._with_states(self._stream.feed(samples))

    def finalize(self) -> list[Event | DriverState]:
        return self._with_states(self._stream.finalize())

    def close(self) -> list[Event | DriverState]:
        return self._with_states(self._stream.close())

    def _with_states(self, events: list[Event]) -> list[Event | DriverState]:
        states = self._tracker.update(events, self._stream.duration)
        if events and isinstance(events[-1], Finalized | Summary):  # these stay last
            return [*events[:-1], *states, events[-1]]
        return [*events, *states]

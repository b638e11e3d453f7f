"""The recognizer in a head unit: audio in, a steady driver state out, with no network."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

import intone
from intone.audio.samples import checked_sample_rate
from intone.driver import DriverState, DriverTracker, Smoothing
from intone.events import Event
from intone.frames import SAMPLE_RATE
from intone.profile import Profile
from intone_client.errors import MicrophoneError
from intone_client.microphone import Microphone, portaudio, rescan
from intone_client.timeline import shift

if TYPE_CHECKING:
    from intone.audio.source import Source

ECHO_S = 0.3  # the car's own voice lingers in the cabin and in the buffers
_RETRY_S = 1.0
_REPLAY_BLOCK_S = 0.1

log = logging.getLogger("intone.car")


class DriverMonitor:
    """Calls `on_state` with each new `DriverState`. Any thread may call any method.

    With `push_to_talk` it hears only while `set_talking(True)` holds.
    """

    def __init__(
        self,
        on_state: Callable[[DriverState], object],
        *,
        model: "str | intone.Recognizer" = "default",
        profile: Profile | None = None,
        push_to_talk: bool = False,
        smoothing: Smoothing | None = None,
    ) -> None:
        self._recognizer = (
            model if isinstance(model, intone.Recognizer) else intone.Recognizer(model)
        )
        self._recognizer.warm_up()
        self._on_state = on_state
        self._tracker = DriverTracker(smoothing)
        self._lock = threading.RLock()
        self._stopping = threading.Event()
        self._unreported: deque[DriverState] = deque()
        self._push_to_talk = push_to_talk
        self._talking = self._muted = False
        self._time = self._echo_until = 0.0
        # Each stretch of listening has a stream of its own.
        self._stream: intone.Stream | None = None
        self._stream_start = 0.0
        self._rate_and_channels = (SAMPLE_RATE, 1)
        self.set_driver(profile)

    @property
    def state(self) -> DriverState:
        return self._tracker.state

    def feed(self, samples: ArrayLike, sample_rate: int = SAMPLE_RATE) -> None:
        """Take the microphone's next samples. Go on while muted too: they are the clock."""
        samples = np.atleast_1d(samples)
        with self._lock:
            if samples.size and (sample_rate, samples[0].size) != self._rate_and_channels:
                self._rate_and_channels = (checked_sample_rate(sample_rate), samples[0].size)
                self._end_stream()
            deaf = len(samples)
            if not self._muted and (self._talking or not self._push_to_talk):
                deaf = min(deaf, max(0, round((self._echo_until - self._time) * sample_rate)))
            events = []
            if deaf < len(samples):
                if self._stream is None:
                    self._stream = self._recognizer.stream(
                        sample_rate, profile=self._profile, interim_results=False
                    )
                    self._stream_start = self._time + deaf / sample_rate
                events = self._stream.feed(samples[deaf:])
            self._advance(events, len(samples) / sample_rate)

    def set_driver(self, profile: Profile | None) -> None:
        """A new driver, with their profile or as a guest. The state starts again as unknown."""
        self._recognizer.stream(profile=profile)  # refuses a profile made for another model
        with self._lock:
            self._profile, self._stream = profile, None
            self._report(self._tracker.reset(self._time))

    def set_talking(self, pressed: bool) -> None:
        """The push-to-talk button. Letting go ends the utterance at once."""
        with self._lock:
            released, self._talking = self._talking and not pressed, pressed
            if released:
                self._end_stream()

    def set_muted(self, muted: bool) -> None:
        """Stop hearing while the car's own voice speaks."""
        with self._lock:
            if self._muted and not muted:
                self._echo_until = self._time + ECHO_S
            self._muted = muted
            if muted:
                self._end_stream()

    @contextmanager
    def muted(self) -> Iterator[None]:
        self.set_muted(True)
        try:
            yield
        finally:
            self.set_muted(False)

    def listen(self, device: int | str | None = None) -> None:
        """Hear a microphone until `stop`. While it is missing, wait for it."""
        portaudio()  # no waiting helps without it
        problem = ""
        while not self._stopping.is_set():
            try:
                with Microphone(device) as microphone:
                    log.info("listening to %s", microphone.device.name)
                    problem = ""
                    self._hear(microphone)
            except MicrophoneError as error:
                if str(error) != problem:
                    log.warning("%s (still trying)", problem := str(error))
                self._end_stream()
                self._stopping.wait(_RETRY_S)
                self._advance([], _RETRY_S)
                rescan()
        self._finish()

    def replay(self, recording: "Source", *, real_time: bool = False) -> None:
        """Hear a recording until its end or `stop`: at once, or at the pace of a microphone."""
        from intone.audio.decode import decode  # a live monitor never needs PyAV

        due = time.monotonic()
        for samples, rate in decode(recording):
            size = round(_REPLAY_BLOCK_S * rate) if real_time else len(samples)
            for start in range(0, len(samples), size):
                block = samples[start : start + size]
                due += len(block) / rate if real_time else 0
                if self._stopping.wait(due - time.monotonic()):
                    return self._finish()
                self.feed(block, rate)
        return self._finish()

    def stop(self) -> None:
        """Make `listen` or `replay` return."""
        self._stopping.set()

    def _hear(self, microphone: Microphone) -> None:
        overruns = 0
        for block in microphone:
            if self._stopping.is_set():
                return
            self.feed(block, microphone.sample_rate)
            if microphone.overruns > overruns:
                overruns = microphone.overruns
                log.warning("the microphone overran, and some audio was lost")

    def _finish(self) -> None:
        self._end_stream()
        self._stopping.clear()

    def _end_stream(self) -> None:
        with self._lock:
            stream, self._stream = self._stream, None
            if stream:
                self._advance(stream.close(), 0.0)

    def _advance(self, events: list[Event], seconds: float) -> None:
        with self._lock:
            self._time += seconds
            events = [shift(event, self._stream_start) for event in events]
            self._report(self._tracker.update(events, self._time))

    def _report(self, states: list[DriverState]) -> None:
        # A queue keeps the order when the callback itself causes a new state.
        self._unreported += states
        while self._unreported:
            self._on_state(self._unreported.popleft())

"""Arrays of any usual type, rate and channel count become the engine's 16 kHz mono blocks."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intone.audio.downmix import Downmix
from intone.audio.pcm import SCALES
from intone.audio.resample import Resampler
from intone.audio.samples import check_values, checked_array, checked_sample_rate, in_range
from intone.errors import AudioError, ParameterError
from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, STEPS_PER_S, Floats

_BLOCK_S = 2


class Ingest:
    """One stream's conversion. Its output is the same, bit for bit, however the input is cut.

    `channel` picks one channel, counting from 0; otherwise all are mixed.
    """

    def __init__(self, sample_rate: float, *, channel: int | None = None) -> None:
        if channel is not None and not (isinstance(channel, Integral) and channel >= 0):
            raise ParameterError(f"the channel must be a whole number from 0, not {channel!r}")
        self._rate = checked_sample_rate(sample_rate)
        self._channel = channel
        self._channels = 0  # of the input, once known
        self._downmix: Downmix | None = None
        self._resampler = Resampler(self._rate)
        self._waiting: list[bytes] = []  # chunks of `_dtype`, until they complete a step
        self._dtype: np.dtype[Any] = np.dtype(np.float32)
        self._float_size = 0  # of `_dtype`, if `in_range` is to check it
        self._familiar_shape: tuple[int, ...] | None = None
        self._taken = 0  # samples of input
        self._given = 0  # and of output
        self._next_step_at = self._end_of_step(1)

    @property
    def duration(self) -> float:
        """Seconds taken so far."""
        return self._taken / self._rate

    def push(self, samples: ArrayLike) -> Iterable[Floats]:
        """Take samples of shape (n,) or (n, channels), and give the whole steps now complete.

        Refused samples change nothing. Long input is converted as the result is read, so read
        all of it before the next call.
        """
        # This runs a hundred times a second, so a chunk like the last has only its values checked.
        if (
            type(samples) is not np.ndarray
            or samples.shape != self._familiar_shape
            or samples.dtype is not self._dtype
        ):
            samples = checked_array(samples)
            if not len(samples):
                return ()
            self._admit(samples)
            if len(samples) > _BLOCK_S * self._rate:
                return self._push_in_blocks(samples)
        data = samples.tobytes()
        if self._float_size and not in_range(data, self._float_size):
            check_values(samples)
        self._waiting.append(data)
        self._taken += len(samples)
        return () if self._taken < self._next_step_at else (self._whole_steps(),)

    def flush(self) -> Iterable[Floats]:
        """End the stream: give what was held back, padded with silence to a whole frame."""
        remaining = -(-self._taken * SAMPLE_RATE // self._rate) - self._given
        if remaining <= 0:
            return ()
        self._mix_waiting()
        self._resampler.reserve(self._resampler.input_needed(self._given + remaining) - self._taken)
        block = np.zeros(remaining + -remaining % FRAME_SAMPLES, np.float32)
        block[:remaining] = self._resampler.read(remaining)
        self._given += remaining
        return (block,)

    def _admit(self, array: NDArray[Any]) -> None:
        """Check all of an array, and only then get ready for its like."""
        channels = array.size // len(array)
        if self._channels not in (0, channels):
            raise AudioError(f"the audio changed from {self._channels} to {channels} channels")
        if self._channel is not None and self._channel >= channels:
            raise ParameterError(
                f"there is no channel {self._channel}: the audio has {channels}, counted from 0"
            )
        check_values(array)
        if array.dtype != self._dtype:
            self._mix_waiting()
        self._channels, self._dtype = channels, array.dtype
        self._float_size = array.itemsize if array.dtype in (np.float32, np.float64) else 0
        checkable = self._float_size or array.dtype.kind != "f"
        short = len(array) <= _BLOCK_S * self._rate
        self._familiar_shape = array.shape if checkable and short else None

    def _push_in_blocks(self, array: NDArray[Any]) -> Iterator[Floats]:
        for start in range(0, len(array), _BLOCK_S * self._rate):
            yield from self.push(array[start : start + _BLOCK_S * self._rate])

    def _whole_steps(self) -> Floats:
        self._mix_waiting()
        steps = ((self._taken + 1) * STEPS_PER_S - 1) // self._rate  # inverts `_end_of_step`
        ready = self._resampler.output_ready(self._end_of_step(steps))
        ready -= ready % FRAME_SAMPLES  # resampling looks ahead, and so holds the last frame back
        block = self._resampler.read(ready - self._given)
        self._given, self._next_step_at = ready, self._end_of_step(steps + 1)
        return block

    def _end_of_step(self, step: int) -> int:
        return step * self._rate // STEPS_PER_S

    def _mix_waiting(self) -> None:
        if not self._waiting:
            return
        values, channels = np.frombuffer(b"".join(self._waiting), self._dtype), self._channels
        self._waiting.clear()
        if self._channel is not None:
            values, channels = values[self._channel :: channels], 1
        interleaved, scale = values.astype(np.float64), SCALES[self._dtype.char]
        self._downmix = self._downmix or Downmix(self._rate, scale * interleaved[:channels])
        self._downmix.mix(interleaved, scale, self._resampler.reserve(len(values) // channels))


def ingest_all(chunks: Iterable[tuple[ArrayLike, int]]) -> Iterator[Floats]:
    """The blocks of a whole recording, from (samples, rate) pieces such as `decode` yields."""
    ingest = None
    for samples, rate in chunks:
        ingest = ingest or Ingest(rate)
        yield from ingest.push(samples)
    if ingest:
        yield from ingest.flush()


def joined(chunks: Iterable[tuple[ArrayLike, int]]) -> Floats:
    return np.concatenate([np.zeros(0, np.float32), *ingest_all(chunks)])

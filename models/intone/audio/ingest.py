"""Arrays of any usual type, rate and channel count become the engine's 16 kHz mono blocks."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intone.audio.downmix import Downmix
from intone.audio.pcm import SCALES
from intone.audio.resample import Resampler
from intone.errors import AudioError, ParameterError
from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, STEP_FRAMES, Doubles, Floats
from intone.kernels import kernel

MIN_SAMPLE_RATE = 8_000
MAX_SAMPLE_RATE = 192_000
MAX_CHANNELS = 32

_STEP_SAMPLES = STEP_FRAMES * FRAME_SAMPLES
_BLOCK_S = 2
_LOUDEST = 1e10  # times full scale: leaves room for floats on the scale of 32-bit integers


def checked_sample_rate(sample_rate: object) -> int:
    if (
        isinstance(sample_rate, int | float | np.integer | np.floating)
        and MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE
        and sample_rate == int(sample_rate)
    ):
        return int(sample_rate)
    raise AudioError(
        f"the sample rate must be a whole number of Hz from {MIN_SAMPLE_RATE} "
        f"to {MAX_SAMPLE_RATE}, not {sample_rate!r}"
    )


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
        self._pending: list[Doubles] = []  # interleaved, and not yet mixed
        self._pushed = 0
        self._taken = 0  # the part of `_pushed` that has reached `_pending`
        self._given = 0  # samples of output
        self._next_step_at = self._resampler.input_needed(_STEP_SAMPLES)

    @property
    def duration(self) -> float:
        """Seconds pushed so far."""
        return self._pushed / self._rate

    def push(self, samples: ArrayLike) -> Iterable[Floats]:
        """Take samples of shape (n,) or (n, channels), and give the whole steps now complete.

        Refused samples change nothing. Long input is converted as the result is read, so read
        all of it before the next call.
        """
        array = samples if type(samples) is np.ndarray else _as_array(samples)
        scale = SCALES.get(array.dtype.char)
        if scale is None:
            raise AudioError(f"samples must be floats or integers, not {array.dtype}")
        channels = 1 if array.ndim == 1 else _count_channels(array)
        count = len(array)
        if count == 0:
            return ()
        if channels != self._channels:
            self._check_channels(channels)
        if self._channel is not None and channels > 1:
            array = array[:, self._channel]

        blocks: Iterable[Floats]
        if count <= _BLOCK_S * self._rate:
            blocks = self._take(_scaled(array, scale), count)
        else:
            _scaled(np.array([array.min(), array.max()]), scale)  # refuse now, not halfway
            blocks = self._take_slowly(array, scale)
        self._channels = channels
        self._pushed += count
        return blocks

    def flush(self) -> Iterable[Floats]:
        """End the stream: give what was held back, padded with silence to a whole frame."""
        remaining = -(-self._taken * SAMPLE_RATE // self._rate) - self._given
        if remaining <= 0:
            return ()
        self._mix_pending()
        self._resampler.reserve(self._resampler.input_needed(self._given + remaining) - self._taken)
        block = np.pad(self._resampler.read(remaining), (0, -remaining % FRAME_SAMPLES))
        self._given += remaining
        return (block,)

    def _check_channels(self, channels: int) -> None:
        if self._channels:
            raise AudioError(f"the audio changed from {self._channels} to {channels} channels")
        if self._channel is not None and self._channel >= channels:
            raise ParameterError(
                f"there is no channel {self._channel}: the audio has {channels}, counted from 0"
            )

    def _take_slowly(self, array: NDArray[Any], scale: float) -> Iterator[Floats]:
        for start in range(0, len(array), _BLOCK_S * self._rate):
            part = array[start : start + _BLOCK_S * self._rate]
            yield from self._take(_scaled(part, scale), len(part))

    def _take(self, interleaved: Doubles, count: int) -> tuple[Floats, ...]:
        if self._downmix is None:
            self._downmix = Downmix(self._rate, interleaved[: len(interleaved) // count])
        self._pending.append(interleaved)
        self._taken += count
        if self._taken < self._next_step_at:
            return ()
        self._mix_pending()
        ready = self._resampler.output_ready(self._taken) // _STEP_SAMPLES * _STEP_SAMPLES
        block = self._resampler.read(ready - self._given)
        self._given = ready
        self._next_step_at = self._resampler.input_needed(ready + _STEP_SAMPLES)
        return (block,)

    def _mix_pending(self) -> None:
        pending, self._pending = self._pending, []
        if self._downmix and pending:
            interleaved = np.concatenate(pending) if len(pending) > 1 else pending[0]
            mono = self._resampler.reserve(len(interleaved) // self._downmix.channels)
            self._downmix.mix(interleaved, mono)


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


def _as_array(samples: ArrayLike) -> NDArray[Any]:
    try:
        return np.asarray(samples)
    except (TypeError, ValueError) as error:
        raise AudioError(f"the samples are not an array of numbers: {error}") from error


def _count_channels(array: NDArray[Any]) -> int:
    if array.ndim == 2 and 1 <= array.shape[1] <= MAX_CHANNELS:
        return int(array.shape[1])
    hint = ": transpose them" if array.ndim == 2 and 1 <= len(array) <= MAX_CHANNELS else ""
    raise AudioError(
        f"samples must have the shape (n,) or (n, channels), with at most {MAX_CHANNELS} "
        f"channels, not {array.shape}{hint}"
    )


def _scaled(array: NDArray[Any], scale: float) -> Doubles:
    """A flat copy with a full scale of 1."""
    values = array.astype(np.float64)
    if values.ndim > 1:
        values = values.ravel()
    if _scale_in_place(values, scale):
        return values
    if np.isfinite(values).all():
        raise AudioError(f"samples reach {np.abs(values).max():.3g} times full scale")
    raise AudioError("some samples are not finite (NaN or infinity)")


@kernel
def _scale_in_place(values: Doubles, scale: float) -> bool:
    """Returns whether all values are in range. It compares bits: fast math assumes no NaN."""
    bits = values.view(np.int64)
    loudest = np.float64(_LOUDEST / scale).view(np.int64)
    in_range = True
    for i in range(len(values)):
        in_range &= (bits[i] & 0x7FFF_FFFF_FFFF_FFFF) <= loudest
    for i in range(len(values)):
        values[i] *= scale
    return in_range

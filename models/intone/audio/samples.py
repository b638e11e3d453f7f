"""What counts as audio: the rates, lengths, shapes and values that a stream accepts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intone.audio.pcm import SCALES
from intone.errors import AudioError, LimitError
from intone.kernels import brief_kernel

MIN_SAMPLE_RATE = 8_000
MAX_SAMPLE_RATE = 192_000
MAX_CHANNELS = 32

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


def check_duration(duration_s: float, max_duration_s: float | None) -> None:
    if max_duration_s is not None and duration_s > max_duration_s:
        raise LimitError(f"the audio is longer than the limit of {max_duration_s:g} s")


def checked_array(samples: ArrayLike) -> NDArray[Any]:
    """Integers or floats, of shape (n,) or (n, channels)."""
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError) as error:
        raise AudioError(f"the samples are not an array of numbers: {error}") from error
    if array.dtype.char not in SCALES:
        raise AudioError(f"samples must be floats or integers, not {array.dtype}")
    if array.ndim == 1 or (array.ndim == 2 and 1 <= array.shape[1] <= MAX_CHANNELS):
        return array
    hint = ": transpose them" if array.ndim == 2 and 1 <= len(array) <= MAX_CHANNELS else ""
    raise AudioError(
        f"samples must have the shape (n,) or (n, channels), with at most {MAX_CHANNELS} "
        f"channels, not {array.shape}{hint}"
    )


def check_values(array: NDArray[Any]) -> None:
    if array.dtype.kind == "f" and array.size:
        peak = np.maximum(-array.min(), array.max())
        if not np.isfinite(peak):
            raise AudioError("some samples are not finite (NaN or infinity)")
        if float(peak) > _LOUDEST:
            raise AudioError(f"samples reach {peak:.3g} times full scale")


@brief_kernel
def in_range(floats: bytes, itemsize: int) -> bool:
    """Whether the bytes of native float32 or float64 would pass `check_values`, found quickly."""
    fine = True
    if itemsize == 4:
        for single in np.frombuffer(floats, np.float32):
            fine &= abs(single) <= np.float32(_LOUDEST)
    else:
        for double in np.frombuffer(floats, np.float64):
            fine &= abs(double) <= _LOUDEST
    return fine

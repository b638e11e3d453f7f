"""Streaming conversion to 16 kHz by a polyphase windowed sinc, with a delay of 2 to 4 ms.

soxr works in FFT blocks and so holds back up to 115 ms at 8 kHz, more than a live event can spare.
"""

import math
from functools import lru_cache

import numpy as np

from intone.frames import SAMPLE_RATE, Floats
from intone.kernels import vector_kernel

_ZERO_CROSSINGS = 32  # on each side of the sinc
_CUTOFF = 0.97  # of the lower Nyquist frequency
_KAISER_BETA = 8.0  # 80 dB of stop band
_MAX_PHASES = 640  # exact for every usual rate; for others, timing is off by under 0.2 us


class Resampler:
    """Holds mono audio at its own rate, and gives it out at 16 kHz in the amounts asked for."""

    def __init__(self, sample_rate: int) -> None:
        self._rate = sample_rate
        self._filters = _filters(sample_rate)
        taps = self._filters.shape[1]
        self._lookahead: int = taps // 2
        self._held = np.zeros((taps - 1) // 2, np.float32)
        self._position = 0  # of the next output in `_held`, in 1/16000 of an input sample

    def input_needed(self, outputs: int) -> int:
        """How many samples from the start must be written before `outputs` can be read."""
        return (outputs - 1) * self._rate // SAMPLE_RATE + self._lookahead + 1

    def output_ready(self, inputs: int) -> int:
        """How many samples from the start can be read once `inputs` have been written."""
        return -((self._lookahead - inputs) * SAMPLE_RATE // self._rate)

    def reserve(self, count: int) -> Floats:
        """The place to write the next `count` input samples. It starts as silence."""
        kept = self._held
        self._held = np.zeros(len(kept) + count, np.float32)
        if not len(kept):  # as at each step of live 16 kHz audio
            return self._held
        self._held[: len(kept)] = kept
        return self._held[len(kept) :]

    def read(self, count: int) -> Floats:
        if self._rate == SAMPLE_RATE:
            output, self._held = self._held[:count], self._held[count:]
            return output
        output = np.empty(count, np.float32)
        _interpolate(self._held, self._filters, self._position, self._rate, output)
        used, self._position = divmod(self._position + count * self._rate, SAMPLE_RATE)
        self._held = self._held[used:]
        return output


@lru_cache(maxsize=16)
def _filters(sample_rate: int) -> Floats:
    """One row of taps for each place where an output can fall between two inputs."""
    if sample_rate == SAMPLE_RATE:
        return np.ones((1, 1), np.float32)
    stretch = max(1.0, sample_rate / SAMPLE_RATE)
    reach = 16 * math.ceil(_ZERO_CROSSINGS * stretch / 16)  # whole vector registers
    exact_phases = SAMPLE_RATE // math.gcd(sample_rate, SAMPLE_RATE)
    phases = min(exact_phases, math.ceil(_MAX_PHASES / stretch))
    distance = np.arange(1 - reach, reach + 1) - np.arange(phases)[:, None] / phases
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (distance / reach) ** 2))
    taps = np.sinc(distance * _CUTOFF / stretch) * window
    filters: Floats = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    return filters


@vector_kernel
def _interpolate(held: Floats, filters: Floats, position: int, rate: int, output: Floats) -> None:
    # Unsigned numbers spare each division and index the handling of negative ones.
    phases, taps, whole = (
        np.uint64(len(filters)),
        np.uint64(filters.shape[1]),
        np.uint64(SAMPLE_RATE),
    )
    for i in range(len(output)):
        first, fraction = divmod(np.uint64(position + i * rate), whole)
        phase = fraction * phases // whole
        total = np.float32(0.0)
        for tap in range(taps):
            total += filters[phase, tap] * held[first + tap]
        output[i] = total

"""Contours of the waveform itself: energy, pauses, elongation and zero crossings."""

import math

import numpy as np

from intone.contours.stage import Presence, Spectra, Stage
from intone.contours.windows import HAMMING_MEAN, HAMMING_MEAN_SQUARE, WINDOW_SAMPLES
from intone.frames import FRAMES_PER_S, Floats
from intone.kernels import vector_kernel

# Levels are set against the loudest recent frame, which fades by 3 dB a second.
_PEAK_FADE = 10 ** (-0.3 / FRAMES_PER_S)
_PAUSE_BELOW_PEAK = 10 ** (-25 / 10)
_FLOOR_BELOW_PEAK = 10 ** (-70 / 10)


@vector_kernel
def _measure(windows: Floats, spectra: Spectra, state: Floats, out: Floats) -> None:
    for frame in range(windows.shape[1]):
        squares = sizes = np.float32(0)
        for i in range(WINDOW_SAMPLES):
            squares += windows[1, frame, i] * windows[1, frame, i]
            sizes += abs(windows[1, frame, i])
        crossings = np.float32(0)
        for i in range(WINDOW_SAMPLES - 1):
            crossings += np.float32((windows[1, frame, i] < 0) != (windows[1, frame, i + 1] < 0))
        power = squares / (HAMMING_MEAN_SQUARE * WINDOW_SAMPLES)
        state[0] = max(power, state[0] * _PEAK_FADE, 1e-25)
        out[frame, 0] = sizes > 0
        out[frame, 1] = sizes == 0 or power < state[0] * _PAUSE_BELOW_PEAK
        out[frame, 2] = 10 * math.log10(max(power, state[0] * _FLOOR_BELOW_PEAK))
        out[frame, 3] = sizes / (HAMMING_MEAN * WINDOW_SAMPLES)
        out[frame, 4] = crossings / (WINDOW_SAMPLES - 1)


STAGE = Stage(
    group="energy",
    contours={
        "sounding": Presence.ALWAYS,
        "pause": Presence.ALWAYS,
        "energy": Presence.SOUNDING,
        "elongation": Presence.SOUNDING,
        "zcr": Presence.SOUNDING,
    },
    measure=_measure,
    state_size=1,
)

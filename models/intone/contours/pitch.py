"""Pitch: peaks of the autocorrelation, joined by dynamic programming with a fixed lag."""

import numpy as np

from intone.contours.stage import Presence, Spectra, Stage
from intone.frames import Floats
from intone.kernels import vector_kernel

LOWEST_HZ, HIGHEST_HZ = 60, 600

_BINS = 112
_HZ = np.arange(_BINS) * 12.5
_LAGS = 112
_LAG_RATE = 6400
_COSINES = np.cos(2 * np.pi * np.outer(np.arange(_LAGS) / _LAG_RATE, _HZ))
_WINDOW_POWER = np.abs(np.fft.rfft(np.hanning(162), 320)[:_BINS]) ** 2
_WINDOW_POWER[0] /= 2
_COSINES = (_COSINES / (_COSINES @ _WINDOW_POWER)[:, None]).astype(np.float32)
_PASS = (_HZ**4 / (_HZ**4 + 200**4)).astype(np.float32)

_STATES = 4
_LAG = 6
_RING = 8
_COSTS = _RING * _STATES * 3
_PATHS = _COSTS + _STATES
_NEWEST = _PATHS + _STATES
_PEAK = _NEWEST + 1


@vector_kernel
def _measure(windows: Floats, spectra: Spectra, state: Floats, out: Floats) -> None:
    power = np.empty(_BINS, np.float32)
    acf = np.empty(_LAGS, np.float32)
    scratch = np.empty((2, _STATES), np.float32)
    ring = state[:_COSTS].reshape(_RING, _STATES, 3)
    for frame in range(spectra.shape[1]):
        for k in range(_BINS):
            value = spectra[0, frame, k]
            power[k] = _PASS[k] * (value.real * value.real + value.imag * value.imag)
        for lag in range(_LAGS):
            total = np.float32(0)
            for k in range(_BINS):
                total += _COSINES[lag, k] * power[k]
            acf[lag] = total
        level = acf[0] + 1e-30
        state[_PEAK] = max(level, state[_PEAK] * 0.995)
        last = int(state[_NEWEST])
        new = (last + 1) % _RING
        state[_NEWEST] = new
        for s in range(_STATES):
            ring[new, s, 0] = 0
            ring[new, s, 1] = -10
            ring[new, s, 2] = 0
        ring[new, 0, 1] = 0.45 + max(0, 1 - np.sqrt(level / state[_PEAK]) / 0.04)
        for lag in range(_LAG_RATE // HIGHEST_HZ, _LAG_RATE // LOWEST_HZ + 2):
            a, b, c = acf[lag - 1], acf[lag], acf[lag + 1]
            if b > a and b >= c and b > 0.2 * level:
                shift = 0.5 * (c - a) / (2 * b - a - c)
                height = min((b + 0.25 * (c - a) * shift) / level, 0.999)
                octaves = np.log2(_LAG_RATE / (lag + shift) / 55)
                score = height + 0.03 * (octaves - 2)
                weakest = 1
                for s in range(2, _STATES):
                    if ring[new, s, 1] < ring[new, weakest, 1]:
                        weakest = s
                if score > ring[new, weakest, 1]:
                    ring[new, weakest, 0] = octaves
                    ring[new, weakest, 1] = score
                    ring[new, weakest, 2] = height
        best = 0
        for s in range(_STATES):
            origin, top = 0, -1e30
            for e in range(_STATES):
                if s and e:
                    cost = 0.5 * abs(ring[new, s, 0] - ring[last, e, 0])
                else:
                    cost = 0.2 * (s != e)
                if state[_COSTS + e] - cost > top:
                    origin, top = e, state[_COSTS + e] - cost
            scratch[0, s] = top + ring[new, s, 1]
            scratch[1, s] = int(state[_PATHS + origin]) % _STATES**_LAG * _STATES + s
            if scratch[0, s] > scratch[0, best]:
                best = s
        for s in range(_STATES):
            state[_COSTS + s] = scratch[0, s] - scratch[0, best]
            state[_PATHS + s] = scratch[1, s]
        chosen = int(state[_PATHS + best]) // _STATES**_LAG
        octaves = ring[(new - _LAG) % _RING, chosen, 0]
        height = max(ring[(new - _LAG) % _RING, chosen, 2], 0.01)
        out[frame, 0] = out[frame, 2] = 55 * 2**octaves if chosen else 0
        out[frame, 1] = chosen > 0
        out[frame, 3] = 12 * octaves
        out[frame, 4] = 10 * np.log10(height / (1 - height))


STAGE = Stage(
    group="pitch",
    contours={
        "f0": Presence.ALWAYS,
        "voiced": Presence.ALWAYS,
        "pitch": Presence.VOICED,
        "semitone": Presence.VOICED,
        "hnr": Presence.VOICED,
    },
    measure=_measure,
    state_size=_PEAK + 1,
    lag_frames=_LAG,
)

"""Formants 1 to 7: resonances of the LPC spectrum, numbered by dynamic programming.

A predictor of order 18 has up to nine resonances. The widest are often no formants, so each frame
offers four readings: with all of them, or without one or both of the two widest, if they are wide.
"""

import numpy as np

from intone.contours.stage import Presence, Spectra, Stage
from intone.contours.windows import WINDOW_SAMPLES
from intone.frames import SAMPLE_RATE, Doubles, Floats, Ints
from intone.kernels import vector_kernel

FORMANTS = 7

_ORDER = 18
_PRE_EMPHASIS = np.float32(0.97)
# Noise 50 dB down keeps the recursion stable on pure tones and band-limited audio.
_CONDITIONING = 1 + 1e-5

_POINTS = 128
_STEP_HZ = np.float32(SAMPLE_RATE / 2 / _POINTS)
_ANGLES = np.outer(np.arange(_ORDER + 1), np.arange(_POINTS)) * np.pi / _POINTS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_REAL, _IMAGINARY, _POWER, _BEND, _RESPONSE_SIZE = range(0, 5 * _POINTS, _POINTS)
_LOWEST_HZ, _HIGHEST_HZ = np.float32(150), np.float32(7900)
_DOUBTFUL_WIDTH_HZ, _WIDEST_HZ = np.float32(350), np.float32(1000)
_MOST_RESONANCES = FORMANTS + 2

_READINGS = 4
_LAG = 5
_RING = 8
_NEUTRAL_HZ = (525 + 1050 * np.arange(FORMANTS)).astype(np.float32)
# Costs for each hertz: of bandwidth, away from a neutral vocal tract, and moved since the last
# frame. Higher formants count for less.
_WIDTH_COST, _OFFSET_COST, _MOVE_COST = np.float32(1.5), np.float32(0.5), np.float32(1)
_WEIGHTS = (1 / np.arange(1, FORMANTS + 1)).astype(np.float32)

# The state: a ring of recent readings, each reading's path cost, its path, and the ring's position.
_COSTS = _RING * _READINGS * 2 * FORMANTS
_PATHS = _COSTS + _READINGS
_NEWEST = _PATHS + _READINGS


@vector_kernel
def _measure(windows: Floats, spectra: Spectra, state: Floats, out: Floats) -> None:
    emphasised = np.zeros(WINDOW_SAMPLES + _ORDER, np.float32)
    recursion = np.empty((2, _ORDER + 1))
    response = np.empty(_RESPONSE_SIZE, np.float32)
    peaks = np.empty(_POINTS, np.int64)
    resonances = np.empty((_MOST_RESONANCES, 2), np.float32)
    scratch = np.empty((2, _READINGS), np.float32)
    ring = state[:_COSTS].reshape(_RING, _READINGS, FORMANTS, 2)
    for frame in range(windows.shape[1]):
        for i in range(1, WINDOW_SAMPLES):
            emphasised[i] = windows[1, frame, i] - _PRE_EMPHASIS * windows[1, frame, i - 1]
        _predict(emphasised, recursion)
        _respond(recursion, response)
        found = _find_resonances(response, peaks, resonances)
        last = int(state[_NEWEST])
        newest = (last + 1) % _RING
        state[_NEWEST] = newest
        _offer_readings(resonances, found, ring[newest])
        chosen = _choose(ring[last], ring[newest], state, scratch)
        for i in range(FORMANTS):
            out[frame, i] = ring[(newest - _LAG) % _RING, chosen, i, 0]
            out[frame, FORMANTS + i] = ring[(newest - _LAG) % _RING, chosen, i, 1]


@vector_kernel
def _predict(signal: Floats, recursion: Doubles) -> None:
    """Levinson-Durbin: leaves the autocorrelation in row 0 and the inverse filter in row 1."""
    for lag in range(_ORDER + 1):
        total = np.float32(0)
        for i in range(WINDOW_SAMPLES):
            total += signal[i] * signal[i + lag]
        recursion[0, lag] = total
    error = recursion[0, 0] * _CONDITIONING + 1e-30
    recursion[1, 0] = 1
    for order in range(1, _ORDER + 1):
        residue = 0.0
        for i in range(order):
            residue += recursion[1, i] * recursion[0, order - i]
        reflection = min(max(-residue / error, -0.99999), 0.99999)
        for i in range(1, order // 2 + 1):
            low, high = recursion[1, i], recursion[1, order - i]
            recursion[1, i] = low + reflection * high
            recursion[1, order - i] = high + reflection * low
        recursion[1, order] = reflection
        error *= 1 - reflection * reflection


@vector_kernel
def _respond(recursion: Doubles, response: Floats) -> None:
    """The inverse filter's complex response, its power, and the bend of the power's log."""
    for point in range(_POINTS):
        response[_REAL + point], response[_IMAGINARY + point] = 1, 0
    for i in range(1, _ORDER, 2):
        first, second = np.float32(recursion[1, i]), np.float32(recursion[1, i + 1])
        for point in range(_POINTS):
            response[_REAL + point] += first * _COS[i, point] + second * _COS[i + 1, point]
            response[_IMAGINARY + point] += first * _SIN[i, point] + second * _SIN[i + 1, point]
    for point in range(_POINTS):
        real, imaginary = response[_REAL + point], response[_IMAGINARY + point]
        response[_POWER + point] = real * real + imaginary * imaginary + np.float32(1e-12)
    response[_BEND] = 0
    for point in range(1, _POINTS - 1):
        power = response[_POWER + point]
        outer = response[_POWER + point - 1] * response[_POWER + point + 1]
        response[_BEND + point] = outer / (power * power)


@vector_kernel
def _find_resonances(response: Floats, peaks: Ints, resonances: Floats) -> int:
    """Fill in each resonance's frequency and bandwidth, from low to high; return their number.

    They lie where the log spectrum bends most, which also parts two that share one peak.
    """
    count = 0
    for point in range(1, _POINTS - 2):
        peaks[count] = point
        beside = max(response[_BEND + point - 1], response[_BEND + point + 1], np.float32(1))
        count += response[_BEND + point] > beside
    found = 0
    for i in range(count):
        hertz, width = _locate(response, peaks[i])
        if hertz > _LOWEST_HZ and found < _MOST_RESONANCES:
            resonances[found, 0], resonances[found, 1] = hertz, width
            found += 1
    return found


@vector_kernel
def _locate(response: Floats, point: int) -> tuple[float, float]:
    """The frequency and bandwidth of the response's nearest zero.

    Near a zero z the response is (x - z) exp(a + b x), so the product of the outer two of three
    points over the square of the middle one is 1 - 1 / z**2, whatever the other zeros' a and b.
    """
    low = complex(response[_REAL + point - 1], response[_IMAGINARY + point - 1])
    middle = complex(response[_REAL + point], response[_IMAGINARY + point])
    high = complex(response[_REAL + point + 1], response[_IMAGINARY + point + 1])
    gap = middle * middle - low * high
    square = middle * middle * gap.conjugate() * (1 / (gap.real**2 + gap.imag**2 + 1e-30))
    size = np.sqrt(square.real**2 + square.imag**2)
    offset = np.copysign(min(np.sqrt(max(size + square.real, 0) / 2), 1), -square.imag)
    half_width = np.sqrt(max(size - square.real, 0) / 2)
    return (point + offset) * _STEP_HZ, float(min(2 * half_width * _STEP_HZ, _WIDEST_HZ))


@vector_kernel
def _offer_readings(resonances: Floats, found: int, readings: Floats) -> None:
    widest = second = -1
    for i in range(found):
        if resonances[i, 1] < _DOUBTFUL_WIDTH_HZ:
            continue
        if widest < 0 or resonances[i, 1] > resonances[widest, 1]:
            widest, second = i, widest
        elif second < 0 or resonances[i, 1] > resonances[second, 1]:
            second = i
    for reading in range(_READINGS):
        formant, hertz = 0, np.float32(0)
        for i in range(found):
            dropped = (reading & 1 and i == widest) or (reading & 2 and i == second)
            if formant < FORMANTS and not dropped:
                hertz = readings[reading, formant, 0] = resonances[i, 0]
                readings[reading, formant, 1] = resonances[i, 1]
                formant += 1
        for missing in range(formant, FORMANTS):
            hertz = min(max(_NEUTRAL_HZ[missing], hertz + np.float32(500)), _HIGHEST_HZ)
            readings[reading, missing, 0], readings[reading, missing, 1] = hertz, _WIDEST_HZ


@vector_kernel
def _choose(last: Floats, readings: Floats, state: Floats, scratch: Floats) -> int:
    """Extend the cheapest path to each reading; return the best path's reading `_LAG` frames ago.

    A path is its recent readings as the digits of one number.
    """
    best = 0
    for reading in range(_READINGS):
        origin, cheapest = 0, np.float32(1e30)
        for earlier in range(_READINGS):
            cost = state[_COSTS + earlier]
            for i in range(FORMANTS):
                cost += (
                    _MOVE_COST * _WEIGHTS[i] * abs(readings[reading, i, 0] - last[earlier, i, 0])
                )
            if cost < cheapest:
                origin, cheapest = earlier, cost
        for i in range(FORMANTS):
            offset = abs(readings[reading, i, 0] - _NEUTRAL_HZ[i])
            cheapest += _WEIGHTS[i] * (
                _WIDTH_COST * readings[reading, i, 1] + _OFFSET_COST * offset
            )
        scratch[0, reading] = cheapest
        scratch[1, reading] = int(state[_PATHS + origin]) % _READINGS**_LAG * _READINGS + reading
        if cheapest < scratch[0, best]:
            best = reading
    for reading in range(_READINGS):
        state[_COSTS + reading] = scratch[0, reading] - scratch[0, best]
        state[_PATHS + reading] = scratch[1, reading]
    return int(state[_PATHS + best]) // int(_READINGS**_LAG)


STAGE = Stage(
    group="formants",
    contours={
        f"{kind}{number}": Presence.SOUNDING
        for kind in ("formant", "bandwidth")
        for number in range(1, FORMANTS + 1)
    },
    measure=_measure,
    state_size=_NEWEST + 1,
    lag_frames=_LAG,
)

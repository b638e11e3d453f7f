"""Pitch and harmonics-to-noise ratio, after Boersma (1993), made to stream and to bear noise.

Each frame's spectrum is weighted against the noise floor and turned into an autocorrelation,
which is divided by the window's own. Its best peaks are the candidates, beside "unvoiced".
Dynamic programming joins them into a path, and decides each frame a fixed lag later.
"""

import numpy as np

from intone.contours.stage import Presence, Spectra, Stage
from intone.contours.windows import PITCH_WINDOW, WINDOW_SAMPLES
from intone.frames import Floats, Ints
from intone.kernels import vector_kernel

LOWEST_HZ, HIGHEST_HZ = 60, 600

_f32 = np.float32
_TINY, _HUGE = _f32(1e-30), _f32(1e36)

# The spectrum, to 1,600 Hz.
_BINS = 128
_HZ = np.arange(_BINS) * 12.5
_BAND = (_HZ**8 / (_HZ**8 + 45.0**8) / (1 + (_HZ / 1200) ** 4)).astype(_f32)
_RUMBLE = ((200 / np.maximum(_HZ, 25)) ** 4).astype(_f32)
_ABOVE_RUMBLE = 32  # the bin of 400 Hz
_PEAK_FADE = _f32(0.99)

# The noise floor is the lowest smoothed power of the last one or two periods of this many frames.
_FLOOR_PERIOD = 100
_SETTLING_FRAMES = 6
_SMOOTHING = _f32(0.2)
_REACH = 4  # bins: half the width of a harmonic
_HARMLESS_NOISE = _f32(0.015)  # as a share of the speech's recent peak

# The autocorrelation, at lags fine enough for the highest bin.
_LAG_RATE = 6400
_SHORTEST, _LONGEST = _LAG_RATE // HIGHEST_HZ, _LAG_RATE // LOWEST_HZ + 1
_LAGS = _LONGEST + 2
_COSINES = np.cos(2 * np.pi * np.outer(np.arange(_LAGS) / _LAG_RATE, _HZ)).astype(_f32)


def _undo_window(exponent: float) -> Floats:
    """One over the window's own autocorrelation, when powers are raised to `exponent`."""
    power = np.abs(np.fft.rfft(PITCH_WINDOW.astype(float), WINDOW_SAMPLES)[:_BINS]) ** (
        2 * exponent
    )
    power[0] /= 2
    inverse: Floats = (power.sum() / (_COSINES * power).sum(axis=1)).astype(_f32)
    return inverse


_UNDO_PLAIN, _UNDO_COMPRESSED = _undo_window(1), _undo_window(0.75)

# The path. Scores are in units of autocorrelation, and pitch in octaves above `_BASE_HZ`.
_BASE_HZ = 55
_CHOICES = 4  # unvoiced, then the candidates
_OCTAVE_BONUS = _f32(0.055)
_JUMP_COST = _f32(0.85)
_SWITCH_COST = _f32(0.44)
# A faint frame favours peaks near the speaker's recent pitch, which only clear frames move.
_HABIT_BONUS, _HABIT_OCTAVES = _f32(0.22), _f32(0.6)
_HABIT_SHARE, _HABIT_FRAMES = _f32(0.14), 10
_CLEAR_SCORE = _f32(0.6)
_NOISE_LENIENCE = _f32(0.06)  # once a voice has been heard, noise lowers the bar for it
_NO_CANDIDATE = _f32(-9)
_LAG = 5
_RING = 8

# The state is rows of `_BINS` values: three spectra, a ring of recent frames, and the rest.
_SMOOTHED, _LOWEST_NOW, _LOWEST_BEFORE, _RECENT, _REST = range(0, 5 * _BINS, _BINS)
_TOTALS = _REST
_PATHS = _TOTALS + _CHOICES
_NEWEST, _HEARD, _SPEECH_PEAK, _ENERGY_PEAK = range(_PATHS + _CHOICES, _REST + 12)
_LEVEL_PEAK, _HABIT, _CLEAR_FRAMES, _STATE_SIZE = range(_REST + 12, _REST + 16)
# A frame of the ring: each choice's pitch, each choice's score, and the frame's HNR.
_SCORES, _HNR, _RECORD = _CHOICES, 2 * _CHOICES, _BINS // _RING


@vector_kernel
def _measure(windows: Floats, spectra: Spectra, state: Floats, out: Floats) -> None:
    power = np.empty(_BINS, _f32)
    padded = np.empty(_BINS + 4 * _REACH + 1, _f32)
    correlation = np.empty(_LAGS, _f32)
    peaks = np.empty(_LAGS, np.int64)
    for frame in range(spectra.shape[1]):
        last = _RECENT + int(state[_NEWEST]) * _RECORD
        newest = (int(state[_NEWEST]) + 1) % _RING
        state[_NEWEST] = newest
        record = state[_RECENT + newest * _RECORD :]
        for choice in range(_CHOICES):
            record[choice], record[_SCORES + choice] = 0, _NO_CANDIDATE
        record[_SCORES] = 0

        total = _f32(0)
        for k in range(_BINS):
            value = spectra[0, frame, k]
            power[k] = value.real * value.real + value.imag * value.imag
            total += power[k]
        if total > _TINY:
            _track_noise(power, padded, state)
            level, noisiness = _weigh(power, state)
            record[_SCORES] = _score_unvoiced(windows[1, frame], level, state)
            _correlate(power, padded, correlation)
            lag = _find_candidates(correlation, noisiness, state, peaks, record)
            record[_HNR] = _harmonicity(power, level, lag)

        chosen = _choose(state[last:], record, state, correlation)
        decided = _RECENT + (newest - _LAG) % _RING * _RECORD
        octaves = state[decided + chosen]
        out[frame, 0] = out[frame, 2] = _BASE_HZ * np.exp2(octaves) if chosen else 0
        out[frame, 1] = chosen > 0
        out[frame, 3] = 12 * octaves
        out[frame, 4] = state[decided + _HNR]


@vector_kernel
def _track_noise(power: Floats, padded: Floats, state: Floats) -> None:
    """Minimum statistics, blind to narrow peaks so that a held note never becomes the floor."""
    heard = int(state[_HEARD])
    state[_HEARD] = heard + 1 if heard + 1 < 2 * _FLOOR_PERIOD else _FLOOR_PERIOD
    share = max(_SMOOTHING, _f32(1) / _f32(heard + 1))
    for k in range(_BINS):
        state[_SMOOTHED + k] += share * (power[k] - state[_SMOOTHED + k])
        padded[2 * _REACH + k] = state[_SMOOTHED + k]
    for k in range(2 * _REACH + 1):
        padded[k] = state[_SMOOTHED + 1]
        padded[2 * _REACH + _BINS + k] = state[_SMOOTHED + _BINS - 1]

    settling, new_period = heard < _SETTLING_FRAMES, heard == _FLOOR_PERIOD
    if settling or new_period:
        for k in range(_BINS):
            state[_LOWEST_BEFORE + k] = _HUGE if settling else state[_LOWEST_NOW + k]
            state[_LOWEST_NOW + k] = _HUGE
    # The highest of the lowest neighbours: this cuts peaks off and leaves slopes as they are.
    for k in range(_BINS + 2 * _REACH):
        lowest = padded[k]
        for step in range(1, 2 * _REACH + 1):
            lowest = min(lowest, padded[k + step])
        padded[k] = lowest
    for k in range(_BINS):
        highest = padded[k]
        for step in range(1, 2 * _REACH + 1):
            highest = max(highest, padded[k + step])
        state[_LOWEST_NOW + k] = min(state[_LOWEST_NOW + k], highest)


@vector_kernel
def _weigh(power: Floats, state: Floats) -> tuple[np.float32, np.float32]:
    """Flatten whatever noise rivals the speech; return the power left, and the noisiness.

    That runs from 0, with the floor 30 dB under the recent peak, to 1 at 20 dB.
    """
    speech = _f32(0)
    for k in range(_ABOVE_RUMBLE, _BINS):
        speech += power[k]
    state[_SPEECH_PEAK] = max(speech / (_BINS - _ABOVE_RUMBLE), state[_SPEECH_PEAK] * _PEAK_FADE)
    harmless = _HARMLESS_NOISE * state[_SPEECH_PEAK] + _TINY
    level = noise = _TINY
    for k in range(_BINS):
        level += _BAND[k] * power[k]
        noise += _BAND[k] * min(state[_LOWEST_NOW + k], state[_LOWEST_BEFORE + k])
    # Rumble swells far above its floor. Only a clean frame keeps its lowest bins, where a slope
    # would shift the pitch of a pure tone.
    doubt = min(_f32(30) * noise / level, _f32(1)) ** 2
    level = noise = _TINY
    for k in range(_BINS):
        floor = min(state[_LOWEST_NOW + k], state[_LOWEST_BEFORE + k])
        weight = _BAND[k] * (harmless / (floor * (_f32(1) + doubt * _RUMBLE[k]) + harmless))
        power[k] *= weight
        level += power[k]
        noise += weight * floor
    state[_LEVEL_PEAK] = max(level, state[_LEVEL_PEAK] * _PEAK_FADE)
    return level, np.log10(min(max(_f32(1000) * noise / state[_LEVEL_PEAK], _f32(1)), _f32(10)))


@vector_kernel
def _score_unvoiced(window: Floats, level: np.float32, state: Floats) -> float:
    """The autocorrelation that a voice must beat: more where the frame is quiet or hisses."""
    energy = hiss = _TINY
    for i in range(WINDOW_SAMPLES - 1):
        energy += window[i] * window[i]
        hiss += (window[i + 1] - window[i]) * (window[i + 1] - window[i])
    state[_ENERGY_PEAK] = max(energy, state[_ENERGY_PEAK] * _PEAK_FADE)
    quietness = np.log10(min(state[_ENERGY_PEAK] / energy, _f32(1e5)))
    hiss_to_all = np.log10(max(hiss / energy, _f32(0.01)))
    hiss_to_voice = np.log10(
        min(max(hiss / _f32(WINDOW_SAMPLES**2) / level, _f32(0.01)), _f32(100))
    )
    return float(0.64 + 0.11 * quietness + 0.09 * hiss_to_all + 0.1 * hiss_to_voice)


@vector_kernel
def _correlate(power: Floats, compressed: Floats, correlation: Floats) -> None:
    """Powers are raised to 3/4 first, so that one strong formant is not taken for the pitch."""
    total = _TINY
    for k in range(_BINS):
        size = np.sqrt(power[k])
        compressed[k] = size * np.sqrt(size)
        total += compressed[k]
    for lag in range(_SHORTEST - 1, _LAGS):
        correlation[lag] = _project(compressed, lag)
    for lag in range(_SHORTEST - 1, _LAGS):
        correlation[lag] *= _UNDO_COMPRESSED[lag] / total


@vector_kernel
def _project(power: Floats, lag: int) -> np.float32:
    total = _f32(0)
    for k in range(_BINS):
        total += _COSINES[lag, k] * power[k]
    return total


@vector_kernel
def _height(before: np.float32, top: np.float32, after: np.float32) -> np.float32:
    """The height of the cosine through three points around a peak."""
    lean = (after - before) * (after - before)
    bend = _f32(4) * top * top - (before + after) * (before + after)
    return _f32(top * np.sqrt(_f32(1) + lean / max(bend, lean + _TINY)))


@vector_kernel
def _find_candidates(
    correlation: Floats, noisiness: np.float32, state: Floats, peaks: Ints, record: Floats
) -> int:
    """Put the best peaks in `record`, best first; return the best one's lag."""
    found = 0
    for lag in range(_SHORTEST, _LONGEST + 1):
        peaks[found] = lag
        found += correlation[lag] > max(correlation[lag - 1], correlation[lag + 1], _f32(0.05))
    highest = _f32(0)
    for i in range(found):
        highest = max(highest, correlation[peaks[i]])
    faintness = (_f32(0.87) + _f32(0.3) * noisiness - highest) / _f32(0.4)
    trust = state[_CLEAR_FRAMES] / _f32(_HABIT_FRAMES)
    habit_bonus = _HABIT_BONUS * trust * min(max(faintness, _f32(0)), _f32(1))
    record[_SCORES] -= _NOISE_LENIENCE * trust * noisiness

    best_lag = _SHORTEST
    for i in range(found):
        lag = peaks[i]
        before, top, after = correlation[lag - 1], correlation[lag], correlation[lag + 1]
        shift = _f32(0.5) * (after - before) / max(top + top - before - after, _f32(1e-9))
        hertz = _f32(_LAG_RATE) / (_f32(lag) + shift)
        octaves = np.log2(min(max(hertz, _f32(LOWEST_HZ)), _f32(HIGHEST_HZ)) / _f32(_BASE_HZ))
        score = min(_height(before, top, after), _f32(1)) + _OCTAVE_BONUS * (octaves - _f32(2))
        score += habit_bonus * (_HABIT_OCTAVES - min(abs(octaves - state[_HABIT]), _f32(1)))
        place = _CHOICES
        while place > 1 and score > record[_SCORES + place - 1]:
            place -= 1
            if place + 1 < _CHOICES:
                record[place + 1] = record[place]
                record[_SCORES + place + 1] = record[_SCORES + place]
            record[place], record[_SCORES + place] = octaves, score
        if place == 1:
            best_lag = lag
    return best_lag


@vector_kernel
def _harmonicity(power: Floats, level: np.float32, lag: int) -> float:
    """The periodic part of the power over the rest, in decibels."""
    periodic = _height(
        _project(power, lag - 1) * _UNDO_PLAIN[lag - 1] / level,
        _project(power, lag) * _UNDO_PLAIN[lag] / level,
        _project(power, lag + 1) * _UNDO_PLAIN[lag + 1] / level,
    )
    # Undoing the window overshoots 1 where the level changes fast, which is not periodic either.
    periodic = max(periodic, _f32(0.1))
    periodic = min(periodic, _f32(1) / periodic, _f32(0.999))
    return float(10 * np.log10(periodic / (_f32(1) - periodic)))


@vector_kernel
def _choose(last: Floats, record: Floats, state: Floats, scratch: Floats) -> int:
    """Extend the best path to each choice; return the best path's choice `_LAG` frames ago.

    A path is its recent choices as the digits of one number.
    """
    best = 0
    for choice in range(_CHOICES):
        origin, top = 0, _f32(-1e30)
        for earlier in range(_CHOICES):
            if choice and earlier:
                cost = _JUMP_COST * abs(record[choice] - last[earlier])
            else:
                cost = _SWITCH_COST * _f32(choice != earlier)
            if state[_TOTALS + earlier] - cost > top:
                origin, top = earlier, state[_TOTALS + earlier] - cost
        scratch[choice] = top + record[_SCORES + choice]
        recent = int(state[_PATHS + origin]) % _CHOICES**_LAG
        scratch[_CHOICES + choice] = recent * _CHOICES + choice
        if scratch[choice] > scratch[best]:
            best = choice
    for choice in range(_CHOICES):
        state[_TOTALS + choice] = scratch[choice] - scratch[best]
        state[_PATHS + choice] = scratch[_CHOICES + choice]
    if best and record[_SCORES + best] > _CLEAR_SCORE:
        state[_CLEAR_FRAMES] = min(state[_CLEAR_FRAMES] + _f32(1), _f32(_HABIT_FRAMES))
        share = max(_HABIT_SHARE, _f32(1) / state[_CLEAR_FRAMES])
        state[_HABIT] += share * (record[best] - state[_HABIT])
    return int(state[_PATHS + best]) // int(_CHOICES**_LAG)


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
    state_size=_STATE_SIZE,
    lag_frames=_LAG,
)

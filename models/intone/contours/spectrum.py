"""Contours of the short-time spectrum: MFCCs, and measures of the A-weighted spectrum's shape."""

import math

import numpy as np

from intone.contours.stage import Presence, Spectra, Stage
from intone.contours.windows import HAMMING_MEAN_SQUARE, WINDOW_SAMPLES
from intone.frames import SAMPLE_RATE, Doubles, Floats
from intone.kernels import vector_kernel

MFCCS = 15

_BINS = WINDOW_SAMPLES // 2
_BIN_HZ = SAMPLE_RATE / 2 / _BINS
_HZ = np.arange(_BINS) * _BIN_HZ
_MEL_BANDS = 26
_ROLLOFF_SHARE = 0.85
# Floors follow the frame's own power, so that no contour but loudness depends on gain.
_FLOOR = np.float32(1e-7)
_TINY = np.float32(1e-32)
# The power of all bins, for a signal whose mean square is 1.
_FULL_SCALE = HAMMING_MEAN_SQUARE / 2


def _mel_filters() -> Doubles:
    """Triangles of height 1, evenly spaced on the HTK mel scale from 0 Hz to half the rate."""
    edges = np.geomspace(700, 700 + SAMPLE_RATE / 2, _MEL_BANDS + 2) - 700
    return np.array([np.interp(_HZ, edges[i : i + 3], [0, 1, 0]) for i in range(_MEL_BANDS)])


def _cosine_transform() -> Doubles:
    """Rows 1 to `MFCCS` of the orthonormal DCT-II, scaled from natural logs to decibels."""
    angles = np.outer(np.arange(1, MFCCS + 1), np.arange(_MEL_BANDS) + 0.5) * np.pi / _MEL_BANDS
    return np.cos(angles) * math.sqrt(2 / _MEL_BANDS) * 10 / math.log(10)


def _a_weights() -> Doubles:
    """The power gain of IEC 61672's A curve."""
    square = _HZ**2
    gain = 1.259 * 12194**2 * square**2 / ((square + 20.6**2) * (square + 12194**2))
    weights: Doubles = gain**2 / ((square + 107.7**2) * (square + 737.9**2))
    return weights


_MEL = _mel_filters().astype(np.float32)
_DCT = _cosine_transform().astype(np.float32)
_A_WEIGHTS = _a_weights().astype(np.float32)
_FREQUENCIES = _HZ.astype(np.float32)
_BINS_TO_250, _BINS_TO_650 = (int(np.sum(hz >= _HZ)) for hz in (250, 650))


@vector_kernel
def _measure(windows: Floats, spectra: Spectra, state: Floats, out: Floats) -> None:
    power = np.empty(_BINS, np.float32)
    bands = np.empty(_MEL_BANDS, np.float32)
    last_shape, last_mfccs = state[:_BINS], state[_BINS:]
    for frame in range(spectra.shape[1]):
        for k in range(_BINS):
            value = spectra[1, frame, k]
            power[k] = value.real * value.real + value.imag * value.imag + _TINY
        _measure_cepstrum(power, bands, last_mfccs, out[frame])
        _measure_shape(power, last_shape, out[frame, MFCCS + 2 :])


@vector_kernel
def _measure_cepstrum(power: Floats, bands: Floats, last: Floats, out: Floats) -> None:
    total = np.float32(0)
    for k in range(_BINS):
        total += power[k]
    for band in range(_MEL_BANDS):
        inside = np.float32(0)
        for k in range(_BINS):
            inside += _MEL[band, k] * power[k]
        bands[band] = inside / total + _FLOOR
    logs = np.float32(0)
    for band in range(_MEL_BANDS):
        bands[band] = np.log(bands[band])
        logs += bands[band]
    change = np.float32(0)
    for i in range(MFCCS):
        mfcc = np.float32(0)
        for band in range(_MEL_BANDS):
            mfcc += _DCT[i, band] * bands[band]
        change += abs(mfcc - last[i])
        out[i] = last[i] = mfcc
    out[MFCCS] = change
    out[MFCCS + 1] = np.float32(10 / math.log(10)) * (logs / _MEL_BANDS + math.log(_MEL_BANDS))


@vector_kernel
def _measure_shape(power: Floats, last: Floats, out: Floats) -> None:
    total = moment = np.float32(0)
    for k in range(_BINS):
        power[k] *= _A_WEIGHTS[k]
        total += power[k]
        moment += power[k] * _FREQUENCIES[k]
    flux = np.float32(0)
    for k in range(_BINS):
        shape = np.sqrt(power[k] / total)
        flux += (shape - last[k]) * (shape - last[k])
        last[k] = shape
    rolloff, below = 0, power[0]
    while below < _ROLLOFF_SHARE * total:
        rolloff += 1
        below += power[rolloff]
    out[0] = _decibels(power, _BINS_TO_250, total)
    out[1] = _decibels(power, _BINS_TO_650, total)
    out[2] = _BIN_HZ * (rolloff + 0.5 - (below - _ROLLOFF_SHARE * total) / power[rolloff])
    out[3] = np.sqrt(flux)
    out[4] = moment / total
    out[5] = 10 * np.log10(total / np.float32(_FULL_SCALE))


@vector_kernel
def _decibels(power: Floats, bins: int, total: np.float32) -> float:
    inside = np.float32(0)
    for k in range(bins):
        inside += power[k]
    return 10 * math.log10(inside / total + _FLOOR)


STAGE = Stage(
    group="spectrum",
    contours=dict.fromkeys(
        [
            *(f"mfcc{number}" for number in range(1, MFCCS + 1)),
            *("mfcc_change", "flatness"),
            *("band250", "band650", "rolloff", "flux", "centroid", "loudness"),
        ],
        Presence.SOUNDING,
    ),
    measure=_measure,
    state_size=_BINS + MFCCS,
)

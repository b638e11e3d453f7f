"""Sounds whose contours are known, and a shorthand for the tracker."""

from functools import cache

import numpy as np
from scipy import signal

from intone.audio.decode import load
from intone.contours.tracker import COLUMN_GROUPS, COLUMNS, ContourTracker
from intone.frames import FRAME_SAMPLES, SAMPLE_RATE
from tests.support import clips

ALL_GROUPS = frozenset(COLUMN_GROUPS)


def track(samples, groups=ALL_GROUPS):
    tracker = ContourTracker(groups)
    whole_frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].astype(np.float32)
    return np.concatenate([tracker.push(whole_frames), tracker.flush()])


def column(rows, name):
    return rows[:, COLUMNS.index(name)]


def smoothed(contour):
    return np.convolve(contour, np.ones(3) / 3, "same")


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE))


def buzz(hertz, seconds=1.0, lowest_hz=0, highest_hz=7000):
    """Harmonics that fall by 6 dB an octave. `hertz` is one pitch, or one for each sample."""
    hertz = hertz + silence(seconds)
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    harmonics = range(int(lowest_hz / hertz.min()) + 1, int(highest_hz / hertz.max()) + 1)
    return 0.1 * sum(np.sin(number * phase) / number for number in harmonics)


def tone(hertz, seconds=1.0):
    return buzz(hertz, seconds, highest_hz=hertz)


def vowel(hertz, formants, bandwidths):
    sound = buzz(hertz, highest_hz=7990)
    for formant, bandwidth in zip(formants, bandwidths, strict=True):
        pole = np.exp((2j * formant - bandwidth) * np.pi / SAMPLE_RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]), sound)
    return 0.3 * sound / np.abs(sound).max()


@cache
def speech():
    """Twelve sentences by men and women, in several emotions."""
    return [load(path) for path in clips("emodb")[::45]]

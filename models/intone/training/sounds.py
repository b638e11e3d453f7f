"""Synthetic sounds that have a pitch and are not speech: they teach a model when not to answer."""

import numpy as np
from numpy.random import Generator

from intone.frames import SAMPLE_RATE, Doubles, Floats
from intone.training.augment import hiss, mix, pick

_TABLE_SIZE = 2048


def synthetic(length: int, rng: Generator) -> Floats:
    """`length` samples of hum, a horn, an engine, a siren, beeps, a tune or hiss."""
    kinds = (_hum, _horn, _engine, _siren, _beeps, _tune, _tune)
    if rng.random() < 0.04:
        return hiss(length, rng) * np.float32(rng.uniform(0.001, 0.5))
    sound = pick(kinds, rng)(np.arange(length) / SAMPLE_RATE, rng)
    noisy = mix(sound.astype(np.float32), hiss(length, rng), rng.uniform(5, 70))
    scaled: Floats = noisy * np.float32(10 ** rng.uniform(-2, 0) / np.abs(noisy).max(initial=1e-9))
    return scaled


def _hum(times: Doubles, rng: Generator) -> Doubles:
    hz = rng.choice([50, 60, 100, 120, rng.uniform(60, 600)])
    return _tone(np.full_like(times, hz), _timbre(rng))


def _horn(times: Doubles, rng: Generator) -> Doubles:
    hz = rng.uniform(150, 520) * (1 + 0.004 * _wander(times, 6, rng))
    chord = [1, rng.uniform(1.15, 1.3), 1.5][: rng.integers(1, 4)]
    sound = np.sum([_tone(hz * ratio, _timbre(rng)) for ratio in chord], axis=0)
    return np.asarray(sound * _bursts(times, rng))


def _engine(times: Doubles, rng: Generator) -> Doubles:
    hz = rng.uniform(25, 220) * np.exp(rng.uniform(0, 0.35) * _wander(times, 0.8, rng))
    hz *= 1 + rng.uniform(0, 0.02) * _wander(times, 40, rng)
    return _tone(hz, _timbre(rng)) * (1 + rng.uniform(0, 0.4) * _wander(times, 30, rng))


def _siren(times: Doubles, rng: Generator) -> Doubles:
    sweep = np.sin(2 * np.pi * rng.uniform(0.2, 4) * times + rng.uniform(0, 6))
    shape = np.sign(sweep) if rng.random() < 0.3 else sweep
    return _tone(rng.uniform(200, 1000) * np.exp(rng.uniform(0.1, 0.5) * shape), _timbre(rng))


def _beeps(times: Doubles, rng: Generator) -> Doubles:
    pitches = rng.uniform(200, 1500, rng.integers(1, 3))
    sound = np.sum([np.sin(2 * np.pi * hz * times) for hz in pitches], axis=0)
    return np.asarray(sound * _bursts(times, rng))


def _tune(times: Doubles, rng: Generator) -> Doubles:
    sound = np.zeros_like(times)
    for _ in range(rng.integers(1, 4)):
        beats = times / rng.uniform(0.12, 0.7)
        notes = rng.integers(-7, 8, int(beats[-1]) + 1)[beats.astype(int)]
        vibrato = rng.choice([0, 0.01]) * np.sin(2 * np.pi * 5.5 * times)
        hz = rng.uniform(90, 500) * 2 ** (notes / 12) * (1 + vibrato)
        sound += _tone(hz, _timbre(rng)) * np.exp(-rng.uniform(0, 5) * (beats % 1))
    return sound


def _timbre(rng: Generator) -> Doubles:
    """Amplitudes of harmonics."""
    numbers = np.arange(1, rng.choice([1, 3, 8, 20, 60]) + 1)
    roughness = rng.choice([0, 0.5, 1])
    return np.asarray(numbers ** -rng.uniform(0.2, 2) * rng.lognormal(0, roughness, len(numbers)))


def _tone(hz: Doubles, harmonics: Doubles) -> Doubles:
    audible = harmonics[: max(int(SAMPLE_RATE / 2 / hz.max()), 1)]
    table = np.fft.irfft(np.concatenate([[0], -1j * audible]), _TABLE_SIZE)
    phase = np.cumsum(hz) / SAMPLE_RATE % 1 * _TABLE_SIZE
    return np.asarray(np.interp(phase, np.arange(_TABLE_SIZE), table / np.abs(table).max()))


def _wander(times: Doubles, turns_per_s: float, rng: Generator) -> Doubles:
    knots = rng.normal(size=int(times[-1] * turns_per_s) + 2)
    return np.asarray(np.interp(times * turns_per_s, np.arange(len(knots)), knots))


def _bursts(times: Doubles, rng: Generator) -> Doubles:
    cycle = times / rng.uniform(0.2, 2.5) % 1
    return np.asarray((np.minimum(cycle, rng.uniform(0.3, 0.95) - cycle) * 40).clip(0, 1))

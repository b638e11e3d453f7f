"""Puts clean speech into the world: other voices, rooms, microphones, noise, lines and codecs."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import av
import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft

from intone.audio.decode import load
from intone.frames import SAMPLE_RATE, Doubles, Floats

Item = TypeVar("Item")

SPEECH_BAND_HZ = (300, 3400)
_CODECS = (("ogg", "libopus", 12_000), ("ogg", "libopus", 24_000), ("mp3", "libmp3lame", 32_000))


@dataclass(frozen=True)
class World:
    """Recorded noises and room impulse responses. Without any, the rest still applies."""

    noises: Sequence[Floats] = ()
    rooms: Sequence[Floats] = ()
    driving: bool = False  # car rumble is then more frequent, and louder

    def degrade(self, speech: Floats, rng: Generator, *, codec_share: float = 0.15) -> Floats:
        """The same speech as it might reach a service, at about the same length."""
        if rng.random() < 0.7:
            speech = resample(speech, SAMPLE_RATE * rng.uniform(0.9, 1.11), SAMPLE_RATE)
        room = None
        if self.rooms and rng.random() < 0.35:
            room = _nearer(pick(self.rooms, rng), rng)
        speech = _colour(speech, room, rng)
        rumble_share, snr_db = (0.7, (3, 15)) if self.driving else (0.35, (5, 25))
        if rng.random() < rumble_share:
            speech = mix(speech, rumble(len(speech), rng), rng.uniform(*snr_db))
        if rng.random() < 0.5:
            speech = mix(speech, self._background(len(speech), rng), rng.uniform(10, 40))
        speech = speech * np.float32(10 ** rng.uniform(-1.5, 0.1) / _peak(speech))
        if rng.random() < 0.2:
            speech = telephone(speech)
        elif rng.random() < codec_share:
            speech = recode(speech, *pick(_CODECS, rng))
        return speech.clip(-1, 1)

    def _background(self, length: int, rng: Generator) -> Floats:
        if self.noises and rng.random() < 0.7:
            return excerpt(pick(self.noises, rng), length, rng)
        return hiss(length, rng)


def mix(speech: Floats, noise: Floats, snr_db: float) -> Floats:
    """Add noise, looped to fit, at a signal-to-noise ratio set within 300 to 3,400 Hz."""
    noise = np.resize(noise, len(speech))
    ratio = _band_power(speech) / max(_band_power(noise), 1e-20)
    return speech + noise * np.float32(np.sqrt(ratio) * 10 ** (-snr_db / 20))


def pick(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def excerpt(sound: Floats, length: int, rng: Generator) -> Floats:
    start = rng.integers(max(len(sound) - length, 0) + 1)
    return np.resize(sound[start : start + length], length)


def rumble(length: int, rng: Generator) -> Floats:
    """Noise shaped like a car's cabin, with nearly all its energy in the lowest octaves."""
    knee_hz, slope, floor_db = rng.uniform(30, 140), rng.uniform(1.2, 2.6), rng.uniform(-75, -45)
    gains = (1 + (_frequencies(length) / knee_hz) ** 2) ** (-slope / 2) + 10 ** (floor_db / 20)
    return _shaped_noise(length, gains, rng)


def hiss(length: int, rng: Generator) -> Floats:
    """Noise of a random colour between white and brown."""
    return _shaped_noise(length, (_frequencies(length) + 30) ** -rng.uniform(0, 1), rng)


def telephone(speech: Floats) -> Floats:
    """Down an 8 kHz µ-law line and back."""
    narrow = resample(speech, SAMPLE_RATE, 8000).clip(-1, 1)
    steps = np.round(np.log1p(255 * np.abs(narrow)) / np.float32(np.log(256)) * 127)
    return resample(np.sign(narrow) * (256 ** (steps / 127) - 1) / 255, 8000, SAMPLE_RATE)


def recode(speech: Floats, container: str, codec: str, bit_rate: int) -> Floats:
    packed = io.BytesIO()
    with av.open(packed, "w", format=container) as output:
        stream = output.add_stream(codec, rate=SAMPLE_RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(speech.clip(-1, 1)[None], "flt", "mono")
        frame.sample_rate = SAMPLE_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return load(packed.getvalue())


def resample(sound: Floats, source_rate: float, target_rate: float) -> Floats:
    resampled: Floats = soxr.resample(sound, round(source_rate, -2), target_rate, "MQ")
    return resampled


def _colour(speech: Floats, room: Floats | None, rng: Generator) -> Floats:
    """A random microphone (tilt, bumps and band limits), in a room if one is given."""
    knots_hz = np.geomspace(50, SAMPLE_RATE / 2, 24)
    octaves = np.log2(knots_hz / 1000)
    bumps = np.interp(octaves, np.linspace(octaves[0], octaves[-1], 9), rng.normal(0, 4, 9))
    decibels = rng.uniform(0, 1.3) * (bumps + rng.normal(0, 1.5) * octaves)
    if rng.random() < 0.3:
        decibels -= 10 * np.log10(1 + (rng.uniform(60, 350) / knots_hz) ** 4)
    if rng.random() < 0.15:
        decibels -= 10 * np.log10(1 + (knots_hz / rng.uniform(3400, 7000)) ** 16)
    length = len(speech) + (0 if room is None else len(room))
    size = _fft_size(length)
    gains = np.interp(_frequencies(length), knots_hz, 10 ** (decibels / 20)).astype(np.float32)
    spectrum = fft.rfft(speech, size) * gains
    if room is not None:
        spectrum *= fft.rfft(room, size)
    coloured: Floats = fft.irfft(spectrum, size)[: len(speech)]
    return coloured


def _nearer(room: Floats, rng: Generator) -> Floats:
    """The room's response from its direct sound on, with the talker at a random distance."""
    response = room[np.abs(room).argmax() :][: SAMPLE_RATE // 2].copy()
    response[SAMPLE_RATE // 400 :] *= rng.uniform(0.1, 1)
    return response


def _shaped_noise(length: int, gains: Doubles, rng: Generator) -> Floats:
    spectrum = rng.standard_normal(2 * len(gains), np.float32).view(np.complex64)
    noise: Floats = fft.irfft(spectrum * gains.astype(np.float32), _fft_size(length))[:length]
    return noise / _peak(noise)


def _band_power(sound: Floats) -> float:
    size = _fft_size(len(sound))
    low, high = (hz * size // SAMPLE_RATE for hz in SPEECH_BAND_HZ)
    return float(np.square(fft.rfft(sound, size)[low:high].view(np.float32)).sum())


def _fft_size(length: int) -> int:
    # Few distinct sizes, so that the FFT's plans stay cached.
    return max(-(-length // 16_384), 1) * 16_384


def _frequencies(length: int) -> Doubles:
    frequencies: Doubles = fft.rfftfreq(_fft_size(length), 1 / SAMPLE_RATE)
    return frequencies


def _peak(sound: Floats) -> np.float32:
    return np.float32(np.abs(sound).max(initial=1e-9))

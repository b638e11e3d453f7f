"""The encoder's input: blocks of mel spectrum, in tokens of 40 ms.

A block is a voiced segment with the sound that leads into it. Blocks depend on the audio alone,
and never on how it was cut into chunks.
"""

import functools
from typing import NamedTuple

import numpy as np
from rocket_fft import r2c

from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, Doubles, Floats, Ints
from intone.kernels import kernel

MEL_BANDS = 80
TOKEN_FRAMES = 4
CONTEXT_TOKENS = 80  # a block that would overrun this starts a new context
LEAD_FRAMES = 32
TRAIL_FRAMES = 7  # with the window, as far past a segment as the contours have already read

WINDOW_SAMPLES = 400
_HOP = FRAME_SAMPLES
_WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
_LOWEST_LEVEL_BAND = 6  # rumble, under 250 Hz, must not set the level
_FLOOR = 10**-6.5  # under the level; what lies deeper tells of the room, not of the voice
_PEAK_POWER = 10.0  # where Whisper's front end puts the peak of ordinary speech


class Block(NamedTuple):
    mel: Floats  # (4 tokens + 1, bands): a token's last frame is also the next one's first
    position: int  # of its first token in the context

    @property
    def tokens(self) -> int:
        return len(self.mel) // TOKEN_FRAMES


class BlockCutter:
    """Turns one utterance's segments into blocks, at a level that ignores the recording's gain."""

    def __init__(self) -> None:
        self._level = np.zeros(1)
        self._end: int | None = None
        self._position = 0

    def samples_for(self, start: int, end: int) -> tuple[int, int]:
        """The range of samples that `cut` needs for the segment of frames [start, end)."""
        first = start - LEAD_FRAMES if self._end is None else max(start - LEAD_FRAMES, self._end)
        self._end = end + TRAIL_FRAMES
        frames = -((first - self._end) // TOKEN_FRAMES) * TOKEN_FRAMES
        sample = (self._end - frames) * _HOP - (WINDOW_SAMPLES - _HOP) // 2
        return sample, sample + frames * _HOP + WINDOW_SAMPLES

    def cut(self, samples: Floats) -> Block:
        mel = np.log10(_mel_power(_spectra(samples), *_mel_filters(), self._level))
        tokens = len(mel) // TOKEN_FRAMES
        position = self._position if self._position + tokens <= CONTEXT_TOKENS else 0
        self._position = position + tokens
        return Block(mel, position)


@functools.cache
def _mel_filters() -> tuple[Floats, Ints]:
    """Whisper's triangles (Slaney's scale and areas), and the range of bins under each."""
    linear_hz, knee_mel, log_step = 200 / 3, 15, np.log(6.4) / 27
    mels = np.linspace(0, knee_mel + np.log(SAMPLE_RATE / 2000) / log_step, MEL_BANDS + 2)
    edges = np.where(mels < knee_mel, mels * linear_hz, 1000 * np.exp((mels - knee_mel) * log_step))
    bins = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE)
    triangles = [edges[band : band + 3] for band in range(MEL_BANDS)]
    filters = np.array([np.interp(bins, hz, [0, 2 / (hz[2] - hz[0]), 0]) for hz in triangles])
    ranges = np.array([np.searchsorted(bins, hz[::2]) for hz in triangles]).clip(max=len(bins))
    return filters.astype(np.float32), ranges


@kernel
def _spectra(samples: Floats) -> Floats:
    """A row for each frame, with each bin's real and imaginary parts side by side."""
    frames = np.empty(((len(samples) - WINDOW_SAMPLES) // _HOP + 1, WINDOW_SAMPLES), np.float32)
    for frame in range(len(frames)):
        part, out = samples[frame * _HOP :], frames[frame]
        for i in range(WINDOW_SAMPLES):
            out[i] = part[i] * _WINDOW[i]
    spectra = np.empty((len(frames), WINDOW_SAMPLES // 2 + 1), np.complex64)
    r2c(frames, spectra, np.array([1]), True, WINDOW_SAMPLES**-0.5, 1)
    return spectra.view(np.float32)


@kernel
def _mel_power(spectra: Floats, filters: Floats, ranges: Ints, level: Doubles) -> Floats:
    """Band powers against the utterance's highest so far, which `level` carries."""
    count, bins = len(spectra), filters.shape[1]
    # Frames run along the rows here, so that each band's sum vectorises across them.
    power = np.empty((bins, count), np.float32)
    for frame in range(count):
        for i in range(bins):
            power[i, frame] = spectra[frame, 2 * i] ** 2 + spectra[frame, 2 * i + 1] ** 2
    bands = np.zeros((len(filters), count), np.float32)
    peaks = np.zeros(count, np.float32)
    for band in range(len(filters)):
        out = bands[band]
        for i in range(ranges[band, 0], ranges[band, 1]):
            weight, row = filters[band, i], power[i]
            for frame in range(count):
                out[frame] += weight * row[frame]
        if band >= _LOWEST_LEVEL_BAND:
            for frame in range(count):
                peaks[frame] = max(peaks[frame], out[frame])
    for frame in range(count):
        level[0] = max(level[0], peaks[frame], 1e-30)
    gain, floor = np.float32(_PEAK_POWER / level[0]), np.float32(_PEAK_POWER * _FLOOR)
    mel = np.empty((count, len(filters)), np.float32)
    for frame in range(count):
        for band in range(len(filters)):
            mel[frame, band] = bands[band, frame] * gain + floor
    return mel

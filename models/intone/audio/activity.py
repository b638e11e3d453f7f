"""Voice activity: webrtcvad, behind a gain control so that a quiet microphone counts too."""

import numpy as np
import webrtcvad
from numpy.typing import NDArray

from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, Doubles, Floats
from intone.kernels import kernel

# webrtcvad works at 8 kHz inside, and its longest window costs the least.
_RATE = SAMPLE_RATE // 2
_WINDOW_FRAMES = 3
_WINDOW_SAMPLES = _WINDOW_FRAMES * FRAME_SAMPLES
_WINDOW_BYTES = _WINDOW_SAMPLES  # half the samples, two bytes each

_TARGET_PEAK = 12_000.0
_QUIETEST_PEAK = 1e-3  # fainter audio is not raised further
_PEAK_DECAY = 0.99  # a window: 3 dB a second


class ActivityDetector:
    """Marks the 10 ms frames that may hold speech. Music and engines pass too."""

    def __init__(self) -> None:
        self._vad = webrtcvad.Vad(1)
        self._peak = np.zeros(1)

    def push(self, samples: Floats) -> list[bool]:
        """One flag a frame. Only a stream's last block may end inside a 30 ms window."""
        pcm = _level_and_halve(samples, self._peak).tobytes()
        is_speech = self._vad.is_speech
        flags: list[bool] = []
        for start in range(0, len(pcm), _WINDOW_BYTES):
            flags += [is_speech(pcm[start : start + _WINDOW_BYTES], _RATE)] * _WINDOW_FRAMES
        return flags


@kernel
def _level_and_halve(samples: Floats, peak: Doubles) -> NDArray[np.int16]:
    windows = -(-len(samples) // _WINDOW_SAMPLES)
    pcm = np.zeros(windows * _WINDOW_SAMPLES // 2, np.int16)
    for window in range(windows):
        part = samples[window * _WINDOW_SAMPLES : (window + 1) * _WINDOW_SAMPLES]
        out = pcm[window * _WINDOW_SAMPLES // 2 :]
        # Magnitudes order as their bit patterns do, and an integer maximum vectorises.
        bits = part.view(np.int32)
        loudest = np.zeros(1, np.int32)
        top = np.int32(0)
        for i in range(len(bits)):
            top = max(top, np.int32(bits[i] & 0x7FFFFFFF))
        loudest[0] = top
        peak[0] = max(peak[0] * _PEAK_DECAY, loudest.view(np.float32)[0], _QUIETEST_PEAK)
        gain = np.float32(0.5 * _TARGET_PEAK / peak[0])
        for i in range(len(part) // 2):
            out[i] = np.int16((part[2 * i] + part[2 * i + 1]) * gain)
    return pcm

"""Voice activity: webrtcvad, behind a gain control so that a quiet microphone counts too."""

import numpy as np
import webrtcvad
from numpy.typing import NDArray

from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, Floats
from intone.kernels import kernel

# webrtcvad works at 8 kHz inside, and its longest window, 30 ms, costs the least.
_RATE = SAMPLE_RATE // 2
_WINDOW_FRAMES = 3  # a step holds a whole number of these
_WINDOW_SAMPLES = _WINDOW_FRAMES * FRAME_SAMPLES
_WINDOW_BYTES = _WINDOW_SAMPLES  # half the samples, two bytes each

_TARGET_PEAK = 12_000.0
_QUIETEST_PEAK = 1e-3  # fainter audio is not raised further
_PEAK_DECAY = 0.99  # a window: 3 dB a second


class ActivityDetector:
    """Marks the 10 ms frames that may hold speech. Music and engines pass too."""

    def __init__(self) -> None:
        self._is_speech = webrtcvad.Vad(1).is_speech
        self._peak = 0.0

    def push(self, samples: Floats) -> list[bool]:
        """One flag a frame. Only a stream's last block may end inside a window."""
        halved = np.zeros(-(-len(samples) // _WINDOW_SAMPLES) * _WINDOW_SAMPLES // 2, np.int16)
        self._peak = _level_and_halve(samples, self._peak, halved)
        pcm, is_speech = halved.tobytes(), self._is_speech
        flags: list[bool] = []
        for start in range(0, len(pcm), _WINDOW_BYTES):
            flags += (is_speech(pcm[start : start + _WINDOW_BYTES], _RATE),) * _WINDOW_FRAMES
        return flags


@kernel
def _level_and_halve(samples: Floats, peak: float, halved: NDArray[np.int16]) -> float:
    """Returns the new fading peak."""
    for start in range(0, len(samples), _WINDOW_SAMPLES):
        part, out = samples[start : start + _WINDOW_SAMPLES], halved[start // 2 :]
        # Magnitudes order as their bit patterns do, and an integer maximum vectorises.
        bits = part.view(np.int32)
        top = np.int32(0)
        for i in range(len(bits)):
            top = max(top, np.int32(bits[i] & 0x7FFFFFFF))
        peak = max(peak * _PEAK_DECAY, float(np.int32(top).view(np.float32)), _QUIETEST_PEAK)
        gain = np.float32(0.5 * _TARGET_PEAK / peak)
        for i in range(len(part) // 2):
            out[i] = np.int16((part[2 * i] + part[2 * i + 1]) * gain)
    return peak

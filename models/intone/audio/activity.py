"""Voice activity: webrtcvad, behind a gain control so that a quiet microphone counts too."""

import numpy as np
import webrtcvad
from numpy.typing import NDArray

from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, Doubles, Floats
from intone.kernels import kernel

# webrtcvad works at 8 kHz inside, and its longest window, 30 ms, costs the least.
_RATE = SAMPLE_RATE // 2
_WINDOW_FRAMES = 3
_HALF_FRAME = FRAME_SAMPLES // 2
_WINDOW_SAMPLES = _WINDOW_FRAMES * _HALF_FRAME
_WINDOW_BYTES = 2 * _WINDOW_SAMPLES

_TARGET_PEAK = 12_000.0
_QUIETEST_PEAK = 1e-3  # fainter audio is not raised further
_PEAK_DECAY = 0.99  # a window: 3 dB a second

_PEAK, _WINDOW_PEAK, _FRAMES_HELD, _STATE_SIZE = range(4)


class ActivityDetector:
    """Marks the 10 ms frames that may hold speech. Music and engines pass too."""

    def __init__(self) -> None:
        self._is_speech = webrtcvad.Vad(1).is_speech
        self._window = np.zeros(_WINDOW_SAMPLES, np.float32)
        self._state = np.zeros(_STATE_SIZE)

    def push(self, samples: Floats) -> list[bool]:
        """Take whole frames; return a flag for each frame of the windows that they complete."""
        halved = np.empty(len(samples) // 2 + _WINDOW_SAMPLES, np.int16)
        windows = _level_and_halve(samples, self._window, self._state, halved)
        pcm, is_speech = halved.tobytes(), self._is_speech
        flags: list[bool] = []
        for start in range(0, windows * _WINDOW_BYTES, _WINDOW_BYTES):
            flags += (is_speech(pcm[start : start + _WINDOW_BYTES], _RATE),) * _WINDOW_FRAMES
        return flags

    def flush(self) -> list[bool]:
        """End the stream: silence completes the last window."""
        return self.push(np.zeros((_WINDOW_FRAMES - 1) * FRAME_SAMPLES, np.float32))


@kernel
def _level_and_halve(
    samples: Floats, window: Floats, state: Doubles, halved: NDArray[np.int16]
) -> int:
    """Gather frames in `window`, and move each full one to `halved`. Returns how many."""
    windows = 0
    for start in range(0, len(samples), FRAME_SAMPLES):
        frame, held = samples[start : start + FRAME_SAMPLES], int(state[_FRAMES_HELD])
        # Magnitudes order as their bit patterns do, and an integer maximum vectorises.
        bits, top = frame.view(np.int32), np.int32(0)
        for i in range(FRAME_SAMPLES):
            top = max(top, np.int32(bits[i] & 0x7FFFFFFF))
        state[_WINDOW_PEAK] = max(state[_WINDOW_PEAK], np.int32(top).view(np.float32))
        place = window[held * _HALF_FRAME :]
        for i in range(_HALF_FRAME):
            place[i] = frame[2 * i] + frame[2 * i + 1]
        state[_FRAMES_HELD] = held + 1
        if held + 1 == _WINDOW_FRAMES:
            state[_PEAK] = max(state[_PEAK] * _PEAK_DECAY, state[_WINDOW_PEAK], _QUIETEST_PEAK)
            gain = np.float32(0.5 * _TARGET_PEAK / state[_PEAK])
            out = halved[windows * _WINDOW_SAMPLES :]
            for i in range(_WINDOW_SAMPLES):
                out[i] = np.int16(window[i] * gain)
            state[_WINDOW_PEAK] = state[_FRAMES_HELD] = 0
            windows += 1
    return windows

"""Two windows centred on each frame, of equal size so that one FFT call takes both.

Plane 0 is for pitch: 40 ms at 4 kHz under a Hann window, padded with zeros. Plane 1 is for all
else: 20 ms at 16 kHz under a Hamming window. Both are zero for a frame of digital silence.
"""

import numpy as np
from rocket_fft import r2c

from intone.contours.stage import Spectra
from intone.frames import FRAME_SAMPLES, Floats
from intone.kernels import vector_kernel

LOOKAHEAD_FRAMES = 2
_HISTORY = 2 * LOOKAHEAD_FRAMES * FRAME_SAMPLES
WINDOW_SAMPLES = 2 * FRAME_SAMPLES
# A stream's state is its last samples, then the size of its loudest recent frame.
STATE_SIZE = _HISTORY + 1

_CENTRE = (_HISTORY + FRAME_SAMPLES) // 2
_DECIMATION = 4
_LOW_FRAME = FRAME_SAMPLES // _DECIMATION
_LOW_WINDOW = 4 * _LOW_FRAME
_TAPS = 32
_PHASE_TAPS = _TAPS // _DECIMATION
_BATCH = 128
_TIME_AXIS = np.array([2])
# Where the filter starts for the first sample of the first pitch window.
_LOW_START = _CENTRE - (_LOW_WINDOW * _DECIMATION + _TAPS - _DECIMATION) // 2

# Outside these sizes, squares of samples would underflow or overflow.
_SMALLEST, _LARGEST = np.float32(1e-10), np.float32(1e12)
# A frame 80 dB under that peak, which fades by 20 dB a second, is only a filter's dying tail.
_SILENCE, _PEAK_FADE = np.float32(1e-4), np.float32(0.977)

_HAMMING = np.hamming(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
HAMMING_MEAN, HAMMING_MEAN_SQUARE = 0.54, 0.3974
PITCH_WINDOW = np.hanning(_LOW_WINDOW + 2)[1:-1].astype(np.float32)
_LOW_PASS = np.sinc((np.arange(_TAPS) - (_TAPS - 1) / 2) / _DECIMATION) * np.hamming(_TAPS)
_LOW_PASS = (_LOW_PASS / _LOW_PASS.sum()).astype(np.float32)


@vector_kernel
def cut_windows(samples: Floats, state: Floats, windows: Floats, spectra: Spectra) -> None:
    """Fill `windows` (2, n, 320) from n frames of samples, and move `state` on past them.

    Window i is centred `LOOKAHEAD_FRAMES` before frame i of `samples`. As many planes as `spectra`
    has are transformed.
    """
    frames = windows.shape[1]
    signal = np.empty(_HISTORY + len(samples), np.float32)
    for i in range(_HISTORY):
        signal[i] = state[i]
    for i in range(len(samples)):
        sample = min(max(samples[i], -_LARGEST), _LARGEST)
        signal[_HISTORY + i] = sample if abs(sample) > _SMALLEST else np.float32(0)
    kept = signal[len(samples) :]
    for i in range(_HISTORY):
        state[i] = kept[i]

    low = _decimate(signal, (frames - 1) * _LOW_FRAME + _LOW_WINDOW)
    for frame in range(frames):
        centre = _CENTRE + frame * FRAME_SAMPLES
        own_size = np.float32(0)
        for i in range(FRAME_SAMPLES):
            own_size += abs(signal[centre - FRAME_SAMPLES // 2 + i])
        state[_HISTORY] = max(own_size, state[_HISTORY] * _PEAK_FADE, _SMALLEST)
        sounding = np.float32(own_size > _SILENCE * state[_HISTORY])
        for i in range(_LOW_WINDOW):
            windows[0, frame, i] = sounding * PITCH_WINDOW[i] * low[frame * _LOW_FRAME + i]
            windows[0, frame, _LOW_WINDOW + i] = 0
        for i in range(WINDOW_SAMPLES):
            windows[1, frame, i] = sounding * _HAMMING[i] * signal[centre - FRAME_SAMPLES + i]
    r2c(windows[: len(spectra)], spectra, _TIME_AXIS, True, 1 / WINDOW_SAMPLES, 1)


@vector_kernel
def _decimate(signal: Floats, count: int) -> Floats:
    """At least `count` samples at 4 kHz. Whole batches give every sample the same arithmetic."""
    batches = (count + _BATCH - 1) // _BATCH
    low = np.empty(batches * _BATCH, np.float32)
    phases = np.zeros((_DECIMATION, len(low) + _PHASE_TAPS), np.float32)
    for i in range(count + _PHASE_TAPS - 1):
        for phase in range(_DECIMATION):
            phases[phase, i] = signal[_LOW_START + _DECIMATION * i + phase]
    for batch in range(batches):
        for i in range(_BATCH):
            total = np.float32(0)
            for phase in range(_DECIMATION):
                for tap in range(_PHASE_TAPS):
                    weight = _LOW_PASS[_DECIMATION * tap + phase]
                    total += weight * phases[phase, batch * _BATCH + i + tap]
            low[batch * _BATCH + i] = total
    return low

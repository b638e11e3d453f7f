"""Any number of channels to one, with no DC offset. Causal, so chunking changes nothing."""

import math

import numpy as np

from intone.frames import Doubles, Floats
from intone.kernels import kernel

_DC_CUTOFF_HZ = 10.0
_POLARITY_MEMORY_S = 1.0

# A channel is inverted once its correlation with the channels before it falls under the first
# value, until it passes the second. The gap keeps unrelated channels (a call) from flipping.
_INVERT_BELOW = -0.5
_RESTORE_ABOVE = 0.25

_SILENCE = 1e-12  # quieter samples become zero, so that no later stage meets denormals
_FLOOR = 1e-40  # keeps the running means from decaying into denormals


class Downmix:
    """Averages channels, after inverting any that would cancel the others."""

    def __init__(self, sample_rate: int, first_samples: Doubles) -> None:
        self.channels = len(first_samples)
        self._offset_decay = math.exp(-2 * math.pi * _DC_CUTOFF_HZ / sample_rate)
        self._polarity_decay = math.exp(-1 / (_POLARITY_MEMORY_S * sample_rate))
        # A row a channel: offset, sign, and the running sums of a correlation.
        self._state = np.zeros((self.channels, 5))
        self._state[:, 0] = first_samples  # so that an offset makes no click at the start
        self._state[:, 1] = 1.0

    def mix(self, interleaved: Doubles, mono: Floats) -> None:
        _mix(interleaved, mono, self._state, self._offset_decay, self._polarity_decay)


@kernel
def _mix(
    interleaved: Doubles, mono: Floats, state: Doubles, offset_decay: float, polarity_decay: float
) -> None:
    channels = len(state)
    gain = 1.0 / channels
    for channel in range(channels):
        row = state[channel]
        offset, sign, cross, own_energy, mix_energy = row[0], row[1], row[2], row[3], row[4]
        for i in range(len(mono)):
            sample = interleaved[i * channels + channel]
            value = (sample - offset) * gain
            offset = offset_decay * offset + ((1.0 - offset_decay) * sample + _FLOOR)
            if abs(value) < _SILENCE:
                value = 0.0
            if channel == 0:
                mono[i] = value
                continue
            mix = np.float64(mono[i])
            cross = polarity_decay * cross + (value * mix + _FLOOR)
            own_energy = polarity_decay * own_energy + (value * value + _FLOOR)
            mix_energy = polarity_decay * mix_energy + (mix * mix + _FLOOR)
            if sign * cross < 0.0:
                threshold = _INVERT_BELOW if sign > 0.0 else _RESTORE_ABOVE
                if cross * cross > threshold * threshold * own_energy * mix_energy:
                    sign = -sign
            mono[i] = mix + sign * value
        row[0], row[1], row[2], row[3], row[4] = offset, sign, cross, own_energy, mix_energy

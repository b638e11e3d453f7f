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

# The columns of the state, which has a row a channel. The last three are running sums.
_OFFSET, _SIGN, _HEARD, _CROSS, _OWN_ENERGY, _MIX_ENERGY = range(6)


class Downmix:
    """Averages the channels that have made a sound, inverting any that would cancel the others."""

    def __init__(self, sample_rate: int, first_samples: Doubles) -> None:
        self.channels = len(first_samples)
        self._offset_decay = math.exp(-2 * math.pi * _DC_CUTOFF_HZ / sample_rate)
        self._polarity_decay = math.exp(-1 / (_POLARITY_MEMORY_S * sample_rate))
        self._state = np.zeros((self.channels, 6))
        self._state[:, _OFFSET] = first_samples  # so that an offset makes no click at the start
        self._state[:, _SIGN] = 1.0

    def mix(self, interleaved: Doubles, scale: float, mono: Floats) -> None:
        """Fill `mono` from samples that `scale` brings to a full scale of 1."""
        _mix(interleaved, scale, mono, self._state, self._offset_decay, self._polarity_decay)


@kernel
def _mix(
    interleaved: Doubles,
    scale: float,
    mono: Floats,
    state: Doubles,
    offset_decay: float,
    polarity_decay: float,
) -> None:
    channels = len(state)
    if channels == 1:  # kept apart so that its state stays in a register
        offset = state[0, _OFFSET]
        for i in range(len(mono)):
            mono[i], offset = _without_offset(scale * interleaved[i], offset, offset_decay)
        state[0, _OFFSET] = offset
        return
    for i in range(len(mono)):
        mix = heard = 0.0
        for c in range(channels):
            sample = scale * interleaved[i * channels + c]
            value, state[c, _OFFSET] = _without_offset(sample, state[c, _OFFSET], offset_decay)
            if value != 0.0:
                state[c, _HEARD] = 1.0
            heard += state[c, _HEARD]
            if c > 0:
                cross = polarity_decay * state[c, _CROSS] + value * mix + _FLOOR
                own = polarity_decay * state[c, _OWN_ENERGY] + value * value + _FLOOR
                others = polarity_decay * state[c, _MIX_ENERGY] + mix * mix + _FLOOR
                state[c, _CROSS], state[c, _OWN_ENERGY], state[c, _MIX_ENERGY] = cross, own, others
                threshold = _INVERT_BELOW if state[c, _SIGN] > 0.0 else _RESTORE_ABOVE
                if cross * cross > threshold * threshold * own * others:
                    state[c, _SIGN] = math.copysign(1.0, cross)
            mix += state[c, _SIGN] * value
        mono[i] = mix / max(heard, 1.0)


@kernel
def _without_offset(sample: float, offset: float, decay: float) -> tuple[float, float]:
    """One step of a high-pass filter: its output, and the new offset."""
    value = sample - offset
    offset = decay * offset + ((1 - decay) * sample + _FLOOR)
    return value if abs(value) >= _SILENCE else 0.0, offset

"""Functionals of the learned contours: the mean and deviation of each."""

import numpy as np

from intone.contours.blocks import BlockCutter
from intone.contours.encoder import Encoder
from intone.features.tape import Tape
from intone.frames import Doubles, Floats
from intone.kernels import kernel

PREFIX = "learned"


def learned_names(encoder: Encoder) -> list[str]:
    return [f"{PREFIX}{i}_{kind}" for kind in ("mean", "std") for i in range(encoder.width)]


class LearnedSpan:
    """One utterance's way through the encoder."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cutter = BlockCutter()
        self._memory: list[Floats] = []
        self._sums = np.zeros((2, encoder.width))
        self._tokens = 0

    def extend(self, samples: Tape, start: int, end: int) -> Floats:
        """The functionals of the segment, then those of the utterance so far."""
        block = self._cutter.cut(samples.read(*self._cutter.samples_for(start, end)))
        contours, self._memory = self._encoder.run(block, self._memory)
        self._tokens += len(contours)
        return _moments(contours, self._sums, self._tokens)


@kernel
def _moments(contours: Floats, utterance_sums: Doubles, utterance_tokens: int) -> Floats:
    tokens, width = contours.shape
    sums = np.zeros((2, width))
    for token in range(tokens):
        for i in range(width):
            sums[0, i] += contours[token, i]
            sums[1, i] += np.float64(contours[token, i]) ** 2
    values = np.empty(4 * width, np.float32)
    for i in range(width):
        utterance_sums[0, i] += sums[0, i]
        utterance_sums[1, i] += sums[1, i]
    _write_moments(sums, tokens, values[: 2 * width])
    _write_moments(utterance_sums, utterance_tokens, values[2 * width :])
    return values


@kernel
def _write_moments(sums: Doubles, count: int, out: Floats) -> None:
    width = sums.shape[1]
    for i in range(width):
        mean = sums[0, i] / count
        out[i] = mean
        out[width + i] = np.sqrt(max(sums[1, i] / count - mean * mean, 0.0))

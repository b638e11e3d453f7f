"""The teacher: a larger Whisper's middle layers, which hear a whole clean clip at full rate."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from intone.contours.blocks import WINDOW_SAMPLES, BlockCutter
from intone.frames import FRAME_SAMPLES, Floats
from intone.training.encoder.network import WhisperLayers
from intone.training.encoder.tokens import TOKEN_SAMPLES, patches_of

_LENGTH_STEP = 32  # positions; few distinct shapes keep torch's kernels cached


class Teacher(WhisperLayers):
    """Averages the layers from `first` to `last`, counted from 1."""

    def __init__(self, repository: str, first: int, last: int) -> None:
        super().__init__(repository, last)
        self._first = first
        self.to(torch.bfloat16)

    @torch.no_grad()
    def forward(self, clips: Sequence[Floats]) -> list[Tensor]:
        """For each clip, a row for every 40 ms. Clips of like length waste the least."""
        tokens = [-(-len(clip) // TOKEN_SAMPLES) for clip in clips]
        length = -(-2 * max(tokens) // _LENGTH_STEP) * _LENGTH_STEP
        patches = np.concatenate([_patches(clip, length) for clip in clips])
        hidden = self.stem(torch.from_numpy(patches).bfloat16())
        hidden += self.positions[:length].repeat(len(clips), 1)
        slots = torch.arange(len(hidden))
        visible = torch.ones(len(clips), 1, 1, length, dtype=torch.bool)
        total = torch.zeros(hidden.shape)
        for number, layer in enumerate(self.layers, 1):
            hidden = layer(hidden, slots, visible)
            if number >= self._first:
                total += functional.layer_norm(hidden, hidden.shape[1:])
        rows = total.view(len(clips), -1, 2, self.width).mean(2).half()
        return [clip_rows[:count].clone() for clip_rows, count in zip(rows, tokens, strict=True)]


def _patches(clip: Floats, positions: int) -> Floats:
    # Padded so that each pair of positions is centred on one 40 ms of the clip.
    padded = np.zeros((2 * positions + 2) * FRAME_SAMPLES + WINDOW_SAMPLES, np.float32)
    padded[FRAME_SAMPLES + WINDOW_SAMPLES // 2 :][: len(clip)] = clip
    return patches_of(BlockCutter().cut(padded).mel, 2)

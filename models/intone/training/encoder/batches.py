"""Each step's batch: degraded speech as tokens, with what the teacher heard in the clean speech."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import Dataset

from intone.contours.blocks import CONTEXT_TOKENS, Block
from intone.frames import SAMPLE_RATE, Doubles, Floats, Ints
from intone.training.augment import World, excerpt
from intone.training.corpora import labels_by_corpus
from intone.training.encoder.lessons import Piece
from intone.training.encoder.network import Tokens
from intone.training.encoder.settings import Settings
from intone.training.encoder.tokens import TOKEN_SAMPLES, first_context, pack
from intone.training.sounds import synthetic

_CONTEXT_SAMPLES = 3 * SAMPLE_RATE  # about what one context holds
_CODEC_SHARE = 0.02  # a codec costs more time than all the rest
_SYNTHETIC_SHARE = 0.3


class Batch(NamedTuple):
    tokens: Tokens
    targets: Tensor  # (tokens, the teacher's columns)
    is_speech: Tensor  # (clips,)
    truth: Tensor  # (clips, labels): one-hot, or zero where nothing was acted
    possible: Tensor  # (clips, labels): those of the clip's corpus


@dataclass(frozen=True)
class Batches(Dataset[Batch]):
    """A batch depends on its step alone, so a run can resume anywhere."""

    pieces: Sequence[Piece]
    targets: Sequence[Tensor]
    other_sounds: Sequence[Floats]
    world: World
    settings: Settings

    @cached_property
    def labels(self) -> list[str]:
        return sorted({piece.clip.label for piece in self.pieces})

    def __getitem__(self, step: int) -> Batch:
        rng, size = np.random.default_rng([self.settings.seed, step]), self.settings.batch_tokens
        world = replace(self.world, driving=step >= self.settings.steps)
        drawn: list[tuple[list[Block], Tensor, Piece | None]] = []
        while sum(len(targets) for _, targets, _ in drawn) < size:
            is_other = rng.random() < self.settings.other_sound_share
            example = (self._other_sound if is_other else self._speech)(world, rng)
            if example[0]:
                drawn.append(example)
        contexts, targets, pieces = zip(*drawn, strict=True)
        # Cut to one size, since torch prepares its matrix kernels anew for each shape.
        patches, slots, blocks = pack(contexts)
        blocks.view(-1)[slots[size:]] = CONTEXT_TOKENS
        acted = [piece.clip if piece and not piece.everyday else None for piece in pieces]
        return Batch(
            Tokens(patches[:size], slots[:size], blocks),
            torch.cat(targets)[:size],
            torch.tensor([piece is not None for piece in pieces]),
            torch.tensor([[c is not None and c.label == x for x in self.labels] for c in acted]),
            torch.tensor(
                [[not c or x in self._labels_of[c.corpus] for x in self.labels] for c in acted]
            ),
        )

    def _speech(self, world: World, rng: Generator) -> tuple[list[Block], Tensor, Piece]:
        index = int(np.searchsorted(self._cumulative_odds, rng.random()))
        piece = self.pieces[index]
        skipped = rng.integers(max(len(piece.samples) - _CONTEXT_SAMPLES, 0) // TOKEN_SAMPLES + 1)
        clean = piece.samples[skipped * TOKEN_SAMPLES :][:_CONTEXT_SAMPLES]
        blocks, centres = self._hear(clean, world, rng)
        rows = self.targets[index]
        places = torch.from_numpy(skipped + centres / TOKEN_SAMPLES - 0.5).clamp(0, len(rows) - 1)
        below, above = rows[places.floor().long()].float(), rows[places.ceil().long()].float()
        return blocks, below.lerp(above, places.frac().float()[:, None]), piece

    def _other_sound(self, world: World, rng: Generator) -> tuple[list[Block], Tensor, None]:
        length = round(rng.uniform(SAMPLE_RATE, _CONTEXT_SAMPLES))
        if not self.other_sounds or rng.random() < _SYNTHETIC_SHARE:
            sound = synthetic(length, rng)
        else:
            odds = np.sqrt([len(sound) for sound in self.other_sounds])
            sound = excerpt(
                self.other_sounds[rng.choice(len(odds), p=odds / odds.sum())], length, rng
            )
        blocks, centres = self._hear(sound, world, rng)
        return blocks, torch.zeros(len(centres), self.targets[0].shape[1]), None

    def _hear(self, clean: Floats, world: World, rng: Generator) -> tuple[list[Block], Ints]:
        """The blocks of a degraded copy, and where in `clean` each token lies."""
        sound = clean
        if rng.random() < self.settings.degraded_share:
            sound = world.degrade(clean, rng, codec_share=_CODEC_SHARE)
        blocks, centres = first_context(sound)
        return blocks, centres * len(clean) // len(sound)

    @cached_property
    def _labels_of(self) -> dict[str, set[str]]:
        return labels_by_corpus([piece.clip for piece in self.pieces])

    @cached_property
    def _cumulative_odds(self) -> Doubles:
        counts, share = (
            Counter(piece.everyday for piece in self.pieces),
            self.settings.everyday_share,
        )
        odds = [(share if p.everyday else 1 - share) / counts[p.everyday] for p in self.pieces]
        cumulative: Doubles = np.cumsum(odds)
        return cumulative / float(cumulative[-1])

"""Audio as the encoder's input, cut by the same code that cuts a live stream."""

from collections.abc import Sequence

import numpy as np
import torch

from intone.audio.ingest import joined
from intone.contours.blocks import (
    CONTEXT_TOKENS,
    MEL_BANDS,
    TOKEN_FRAMES,
    WINDOW_SAMPLES,
    Block,
    BlockCutter,
)
from intone.features.extractor import Extractor
from intone.features.listener import Listener, VoicedSegment
from intone.features.tape import Tape
from intone.frames import FRAME_SAMPLES, FRAMES_PER_S, SAMPLE_RATE, Floats, Ints
from intone.training.encoder.network import PATCH_FRAMES, Tokens

TOKEN_SAMPLES = TOKEN_FRAMES * FRAME_SAMPLES


def voiced_spans(samples: Floats) -> list[tuple[int, int]]:
    """The voiced segments of audio that has been through `Ingest`, in frames."""
    listener = Listener(Extractor([]))
    return [
        (round(item.start * FRAMES_PER_S), round(item.end * FRAMES_PER_S))
        for item in listener.push(samples) + listener.finish()
        if isinstance(item, VoicedSegment)
    ]


def first_context(samples: Floats) -> tuple[list[Block], Ints]:
    """As many of a clip's blocks as one context holds, and the sample at each token's centre."""
    samples, cutter, tape = joined([(samples, SAMPLE_RATE)]), BlockCutter(), Tape(0)
    tape.append(samples, 0)
    blocks: list[Block] = []
    centres: list[int] = []
    for span in voiced_spans(samples):
        start, end = cutter.samples_for(*span)
        block = cutter.cut(tape.read(start, end))
        if blocks and not block.position:
            break
        blocks.append(block)
        first = start + (WINDOW_SAMPLES + TOKEN_SAMPLES) // 2
        centres += range(first, first + block.tokens * TOKEN_SAMPLES, TOKEN_SAMPLES)
    return blocks, np.array(centres, np.int64)


def patches_of(mel: Floats, stride: int) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(mel, (PATCH_FRAMES, MEL_BANDS))[::stride, 0]


def pack(contexts: Sequence[list[Block]]) -> Tokens:
    blocks = np.full((len(contexts), CONTEXT_TOKENS), CONTEXT_TOKENS)
    patches = []
    for row, context in enumerate(contexts):
        for number, block in enumerate(context):
            blocks[row, block.position : block.position + block.tokens] = number
            patches.append(patches_of(block.mel, TOKEN_FRAMES))
    slots = np.flatnonzero(blocks < CONTEXT_TOKENS)
    return Tokens(*map(torch.from_numpy, (np.concatenate(patches), slots, blocks)))

"""The encoder in torch: the stem and first layers of Whisper's, at half its frame rate."""

from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from intone.contours.blocks import CONTEXT_TOKENS, MEL_BANDS

HEAD_WIDTH = 64
KERNEL = 3  # both of the stem's convolutions
PATCH_FRAMES = 2 * KERNEL - 1  # the mel frames that one token sees

_LAYER_NAMES = {
    "attention_norm": "self_attn_layer_norm",
    "attention_out": "self_attn.out_proj",
    "feed_norm": "final_layer_norm",
    "feed_in": "fc1",
    "feed_out": "fc2",
}


class Tokens(NamedTuple):
    """Several contexts, end to end. Only attention sees them as rows, so no padding is computed."""

    patches: Tensor  # (tokens, PATCH_FRAMES, MEL_BANDS)
    slots: Tensor  # (tokens,): the context's row * CONTEXT_TOKENS + the token's position
    blocks: Tensor  # (rows, CONTEXT_TOKENS): each slot's block, and a larger number where empty


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.feed_in = nn.Linear(width, 4 * width)
        self.feed_out = nn.Linear(4 * width, width)

    def forward(self, hidden: Tensor, slots: Tensor, visible: Tensor) -> Tensor:
        projected = self.attention_in(self.attention_norm(hidden))
        count, length = visible.shape[0], visible.shape[-1]
        rows = projected.new_zeros(count * length, projected.shape[1])
        rows = rows.index_copy_(0, slots, projected)
        by_head = rows.view(count, length, 3, -1, HEAD_WIDTH).transpose(1, 3)
        queries, keys, values = by_head.unbind(2)
        attended = functional.scaled_dot_product_attention(queries, keys, values, visible)
        attended = attended.transpose(1, 2).reshape(len(rows), -1).index_select(0, slots)
        mixed: Tensor = hidden + self.attention_out(attended)
        fed: Tensor = self.feed_out(functional.gelu(self.feed_in(self.feed_norm(mixed))))
        return mixed + fed


class WhisperLayers(nn.Module):
    """The stem and first `depth` layers of a pretrained Whisper encoder."""

    positions: Tensor

    def __init__(self, repository: str, depth: int) -> None:
        super().__init__()
        stored = load_file(hf_hub_download(repository, "model.safetensors"))
        whisper = {name.removeprefix("model.encoder."): value for name, value in stored.items()}
        self.width = len(whisper["conv1.bias"])
        self.stem_in = nn.Linear(KERNEL * MEL_BANDS, self.width)
        self.stem_out = nn.Linear(KERNEL * self.width, self.width)
        self.layers = nn.ModuleList(Layer(self.width) for _ in range(depth))
        first, second = (whisper[f"conv{i}.weight"].transpose(1, 2).flatten(1) for i in (1, 2))
        state = {
            # Whisper reads (log power + 4) / 4, which folds into its first weights.
            "stem_in.weight": first / 4,
            "stem_in.bias": whisper["conv1.bias"] + first.sum(1),
            "stem_out.weight": second,
            "stem_out.bias": whisper["conv2.bias"],
        }
        for layer in (f"layers.{index}" for index in range(depth)):
            whisper[f"{layer}.self_attn.k_proj.bias"] = torch.zeros(self.width)
            for part in ("weight", "bias"):
                state[f"{layer}.attention_in.{part}"] = torch.cat(
                    [whisper[f"{layer}.self_attn.{role}_proj.{part}"] for role in "qkv"]
                )
                for ours, theirs in _LAYER_NAMES.items():
                    state[f"{layer}.{ours}.{part}"] = whisper[f"{layer}.{theirs}.{part}"]
        self.load_state_dict(state)
        self.register_buffer("positions", whisper["embed_positions.weight"], persistent=False)

    def stem(self, patches: Tensor) -> Tensor:
        windows = patches.unfold(1, KERNEL, 1).transpose(2, 3).flatten(2)
        return functional.gelu(self.stem_out(functional.gelu(self.stem_in(windows)).flatten(1)))


class Network(WhisperLayers):
    def __init__(self, repository: str, depth: int) -> None:
        super().__init__(repository, depth)
        self.positions = self.positions[: 2 * CONTEXT_TOKENS : 2].contiguous()
        # A few of Whisper's channels dwarf the rest, until each is standardised.
        self.balance = nn.BatchNorm1d(self.width, affine=False, momentum=0.02)

    def forward(self, tokens: Tokens) -> Tensor:
        """The contours, (tokens, width)."""
        hidden = self.stem(tokens.patches) + self.positions[tokens.slots % CONTEXT_TOKENS]
        visible = tokens.blocks[:, None, None, :] <= tokens.blocks[:, None, :, None]
        for layer in self.layers:
            hidden = layer(hidden, tokens.slots, visible)
        normal = functional.layer_norm(hidden, hidden.shape[1:])
        contours: Tensor = self.balance(normal)
        return contours.float()

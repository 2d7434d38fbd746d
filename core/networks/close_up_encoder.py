"""Runs SAM2's image encoder, Hiera, on close-ups that are smaller than its windows of attention.

Hiera pads such a picture to a whole window, and would then spend two fifths of its work on the padding.
"""

import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional as F

from .device import attend

if TYPE_CHECKING:
    from sam2.modeling.backbones.hieradet import Hiera, MultiScaleBlock


def encode_close_ups(trunk: "Hiera", pictures: Tensor) -> list[Tensor]:
    """Returns what `trunk(pictures)` does for square pictures: each stage's (n, channels, h, w) features."""
    tokens = trunk.patch_embed(pictures)
    tokens = tokens + trunk._get_pos_embed(tokens.shape[1:3])
    levels = []
    for number, block in enumerate(trunk.blocks):
        tokens = _run_block(block, tokens)
        if number in trunk.stage_ends:
            levels.append(tokens.permute(0, 3, 1, 2))
    return levels


def _run_block(block: "MultiScaleBlock", tokens: Tensor) -> Tensor:
    """Runs a block on (n, side, side, channels) tokens."""
    side = tokens.shape[1]
    # A window size of 0 stands for the whole picture.
    window = min(block.window_size or side, side)
    if side % window:
        return block(tokens)
    normed = block.norm1(tokens)
    shortcut = tokens if block.dim == block.dim_out else _pooled(block, block.proj(normed))

    across = side // window
    windows = normed.unflatten(2, (across, window)).unflatten(1, (across, window)).transpose(2, 3).flatten(0, 2)
    attended = _attend_in_windows(block, windows).unflatten(0, (-1, across, across)).transpose(2, 3)
    tokens = shortcut + attended.reshape(shortcut.shape)
    return tokens + block.mlp(block.norm2(tokens))


def _attend_in_windows(block: "MultiScaleBlock", windows: Tensor) -> Tensor:
    """Runs a block's attention on (n, side, side, channels) windows, which may be smaller than its own.

    The tokens that would pad them are all 0. So one stands for all, and attention counts it that many times.
    """
    side = windows.shape[1]
    tokens = windows.flatten(1, 2)
    log_counts = None
    if side < block.window_size:
        tokens = F.pad(tokens, (0, 0, 0, 1))
        log_counts = F.pad(tokens.new_zeros(1, side**2), (0, 1), value=math.log(block.window_size**2 - side**2))
    attention = block.attn
    queries, keys, values = attention.qkv(tokens).chunk(3, dim=2)
    queries = _pooled(block, queries[:, : side**2].unflatten(1, (side, side)))

    def by_head(part: Tensor) -> Tensor:
        return part.unflatten(2, (attention.num_heads, -1)).transpose(1, 2)

    attended = attend(by_head(queries.flatten(1, 2)), by_head(keys), by_head(values), log_counts)
    return attention.proj(attended.transpose(1, 2).flatten(2)).unflatten(1, queries.shape[1:3])


def _pooled(block: "MultiScaleBlock", tokens: Tensor) -> Tensor:
    """Halves the tokens' side if the block is the first of a stage."""
    if not block.pool:
        return tokens
    rows = torch.maximum(tokens[:, 0::2], tokens[:, 1::2])
    return torch.maximum(rows[:, :, 0::2], rows[:, :, 1::2])

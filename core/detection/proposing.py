"""Runs the prompter over a wall picture of any size."""

import itertools
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional as F
from torchvision.ops import box_iou, nms

from .. import boxes as bx
from ..arrays import Pixels
from .candidates import Candidates
from .device import Device
from .overlaps import without_overlaps
from .prompter import ALIGN, STRIDE, Prompter
from .weights import fold_batch_norms, load_weights, read_weights

TILE = 960
#: Context around each tile. A window belongs to the tile that holds its centre, and is seen whole from there.
HALO = 64
LOWEST_SCORE = 0.08


class Proposer:
    def __init__(self, weights_folder: Path, device: Device) -> None:
        network, path = Prompter(), weights_folder / "prompter.safetensors"
        load_weights(network, read_weights(path), path)
        fold_batch_norms(network)
        self._network, self._device = device.place(network), device

    def propose(self, picture: Pixels) -> Candidates:
        """`picture` is RGBA at the prompter's scale."""
        found = Candidates.none()
        for top, left in itertools.product(*(range(0, side, TILE) for side in picture.shape[:2])):
            x, y = max(left - HALO, 0), max(top - HALO, 0)
            tile = picture[y : top + TILE + HALO, x : left + TILE + HALO]
            if not tile[..., 3].any():
                continue
            seen = self._in_tile(tile)
            boxes = seen.boxes + np.array([x, y, x, y])
            # Neighbouring tiles overlap by a cell, so that none of them disowns a window on their border.
            offset = bx.centres(boxes) - (left, top)
            owned = ((offset >= -STRIDE) & (offset < TILE + STRIDE)).all(axis=1)
            found += Candidates(boxes, seen.scores, seen.is_door)[owned]
        return found[without_overlaps(found.boxes, found.scores)]

    def _in_tile(self, tile: Pixels) -> Candidates:
        height, width = tile.shape[:2]
        with self._device.inference():
            padded = F.pad(self._device.tensor(tile[None]), (0, -width % ALIGN, 0, -height % ALIGN))
            logits, boxes = self._network(padded)
        on_wall = F.avg_pool2d(padded[:, 3], STRIDE)[0] > 127
        scores, kinds = logits[0].sigmoid().max(dim=0)
        likely = on_wall & (scores > LOWEST_SCORE / 2)
        scores, kinds, boxes = scores[likely], kinds[likely], boxes[0][likely]
        best = nms(boxes, scores, 0.35)
        best = best[scores[best] > LOWEST_SCORE]
        # Every cell that agrees on a window has a vote on its edges.
        votes = (box_iou(boxes[best], boxes) > 0.6) * scores.square()
        voted = votes @ boxes / votes.sum(dim=1, keepdim=True)
        table = torch.column_stack([voted, scores[best], kinds[best]]).cpu().numpy().astype(float)
        return Candidates(table[:, :4], table[:, 4], table[:, 5] == 1)

"""Runs the prompter over wall pictures of any size."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from ..geometry.nms import non_max_suppression
from ..networks.device import Device
from ..networks.prompter import ALIGN, STRIDE, Prompter
from ..networks.weights import WithoutRandomWeights, fold_batch_norms, load_weights, read_weights
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels
from ..util.progress import Progress, no_progress
from .candidates import Candidates

TILE = 960
#: Context around each tile. A window belongs to the tile that holds its centre, and is seen whole from there.
HALO = 64
LOWEST_SCORE = 0.08
BATCH_PIXELS = 100_000
#: Cells whose boxes overlap this well see the same window, and at the second value they agree on it.
SAME, AGREEING = 0.35, 0.6


@dataclass(frozen=True)
class _Tile:
    picture: int
    #: The box that it owns, and the top left corner of its pixels, which include the halo.
    owned: Boxes
    corner: tuple[int, int]
    pixels: Pixels

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.pixels.shape[:2]
        return height + -height % ALIGN, width + -width % ALIGN


def _spans(side: int) -> Iterator[tuple[int, int]]:
    """The last tile also owns a rest that its halo would show anyway."""
    return itertools.pairwise([*range(0, max(side - HALO, 1), TILE), side])


def _tiles(number: int, picture: Pixels) -> Iterator[_Tile]:
    for (top, bottom), (left, right) in itertools.product(*map(_spans, picture.shape[:2])):
        x, y = max(left - HALO, 0), max(top - HALO, 0)
        pixels = picture[y : bottom + HALO, x : right + HALO]
        if pixels[top - y : bottom - y, left - x : right - x, 3].any():
            # Beside a stepped or gabled wall, much of a tile is empty.
            x0, y0, width, height = cv2.boundingRect(np.ascontiguousarray(pixels[..., 3]))
            x1, y1 = x0 + width + ALIGN, y0 + height + ALIGN
            x0, y0 = (max(start // ALIGN - 1, 0) * ALIGN for start in (x0, y0))
            yield _Tile(number, np.array([left, top, right, bottom]), (x + x0, y + y0), pixels[y0:y1, x0:x1])


def _voted(cells: Floats) -> Candidates:
    """`cells` has a row for each: its box, its score and its kind."""
    cells = cells[cells[:, 4] > LOWEST_SCORE / 2].astype(float)
    boxes, scores = cells[:, :4], cells[:, 4]
    best = cv2.dnn.NMSBoxes(np.hstack([boxes[:, :2], bx.sizes(boxes)]), scores, LOWEST_SCORE, SAME)
    if not len(best):
        return Candidates.none()
    # Every cell that agrees on a window has a vote on its edges. Their middles cannot be further apart than this.
    reach = bx.sizes(boxes[best]).max(axis=1) * (1 / AGREEING - 1) / 2
    near = KDTree(bx.centres(boxes), balanced_tree=False).query_ball_point(bx.centres(boxes[best]), reach, p=np.inf)
    counts, voters = np.array([len(some) for some in near]), np.concatenate(near)
    votes = (bx.iou(boxes[best].repeat(counts, axis=0), boxes[voters]) > AGREEING) * scores[voters] ** 2
    starts = np.cumsum(counts) - counts
    voted = np.add.reduceat(votes[:, None] * boxes[voters], starts) / np.add.reduceat(votes, starts)[:, None]
    return Candidates(voted, scores[best], cells[best, 5] == 1)


class Proposer:
    def __init__(self, weights_folder: Path, device: Device) -> None:
        with WithoutRandomWeights():
            network, path = Prompter(), weights_folder / "prompter.safetensors"
        load_weights(network, read_weights(path), path)
        fold_batch_norms(network)
        self._network, self._device = device.place(network), device
        device.narrow(network.trunk)

    def propose(self, picture: Pixels) -> Candidates:
        """`picture` is RGBA at the prompter's scale."""
        return self.propose_on_each([picture])[0]

    def propose_on_each(self, pictures: Sequence[Pixels], progress: Progress = no_progress) -> list[Candidates]:
        tiles = [tile for number, picture in enumerate(pictures) for tile in _tiles(number, picture)]
        shapes = [tile.shape for tile in tiles]
        tables = self._device.run(self._cells, tiles, shapes, [h * w / BATCH_PIXELS for h, w in shapes], progress)
        seen = {index: _voted(table) for index, table in tables}
        found = [Candidates.none() for _ in pictures]
        for index, tile in enumerate(tiles):
            boxes = seen[index].boxes + tile.corner * 2
            # Neighbouring tiles overlap by a cell, so that none of them disowns a window on their border.
            middles = bx.centres(boxes)
            owned = ((middles >= tile.owned[:2] - STRIDE) & (middles < tile.owned[2:] + STRIDE)).all(axis=1)
            found[tile.picture] += Candidates(boxes, seen[index].scores, seen[index].is_door)[owned]
        return [some[non_max_suppression(some.boxes, some.scores)] for some in found]

    def _cells(self, tiles: Sequence[_Tile]) -> Tensor:
        padded = np.zeros((len(tiles), *tiles[0].shape, 4), np.uint8)
        for slot, tile in zip(padded, tiles, strict=True):
            slot[: tile.pixels.shape[0], : tile.pixels.shape[1]] = tile.pixels
        rgba = self._device.tensor(padded)
        logits, boxes = self._network(rgba)
        window, door = logits.unbind(1)
        scores = torch.maximum(window, door).sigmoid() * (F.avg_pool2d(rgba[:, 3], STRIDE) > 127)
        return torch.cat([boxes, scores[..., None], (door > window)[..., None]], dim=3).flatten(1, 2)

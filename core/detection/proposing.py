"""Runs the prompter over wall pictures of any size, in tiles, and turns its cells into candidates."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from ..facade.facade_map import FacadeMap
from ..geometry.nms import non_max_suppression
from ..networks.device import Device
from ..networks.prompter import ALIGN, KINDS, STRIDE, MapClass, load_prompter
from ..networks.weights import fold_batch_norms
from ..shapes import boxes as bx
from ..util.arrays import Bools, Floats, Ints, Pixels
from ..util.progress import Progress, no_progress
from .candidates import Candidates

#: The side of a tile, in pixels.
TILE = 960
#: Context around each tile. A window belongs to the tile that holds its centre, and is seen whole from there.
HALO = 96
#: No window fits where the wall holds no square of this many pixels. It is half a metre.
SMALLEST_WINDOW = 7
#: The pixels of one batch on the processor.
BATCH_PIXELS = 100_000
#: A box that scores less is no candidate, even for the confidence slider.
LOWEST_SCORE = 0.08
#: The map sees some windows that no cell scores. So a cell scores at least this share of its chance of being window.
MAP_SCORE_SHARE = 0.18
#: Cells whose boxes have this IoU see the same window.
SAME_WINDOW_IOU = 0.35
#: With this IoU they agree on it, and each has a vote on its edges.
AGREEING_IOU = 0.6
#: The columns of the table in which a cell comes back from the device.
_BOX = slice(0, 4)
_SCORE = 4
_KIND = 5
_MAP = slice(6, None)


@dataclass(frozen=True)
class Proposal:
    """What the prompter makes of one wall."""

    candidates: Candidates
    facade_map: FacadeMap


@dataclass(frozen=True)
class _Tile:
    """A part of a wall's picture that goes through the network in one piece."""

    picture_number: int
    #: The box of the picture that it answers for.
    owned: Ints
    #: The top left corner of its pixels, which include the halo.
    corner: Ints
    pixels: Pixels

    @property
    def padded_shape(self) -> tuple[int, int]:
        height, width = self.pixels.shape[:2]
        return height + -height % ALIGN, width + -width % ALIGN


def _spans(is_wall: Bools) -> Iterator[tuple[int, int]]:
    """Divides one axis of a picture among tiles, and leaves out the stretches without wall that exceed a halo."""
    positions = np.flatnonzero(is_wall)
    for run in np.split(positions, np.flatnonzero(np.diff(positions) > HALO) + 1):
        if len(run):
            start = int(run[0])
            end = int(run[-1]) + 1
            # The last tile also owns a rest that its halo would show anyway.
            yield from itertools.pairwise([*range(start, max(end - HALO, start + 1), TILE), end])


def _tiles(picture_number: int, picture: Pixels) -> Iterator[_Tile]:
    """Cuts a picture into tiles, without the space beside a gable, or between the scraps of a scanned wall."""
    smallest = np.ones((SMALLEST_WINDOW, SMALLEST_WINDOW), np.uint8)
    has_room = cv2.morphologyEx(np.ascontiguousarray(picture[..., 3]), cv2.MORPH_OPEN, smallest, borderValue=0)
    for top, bottom in _spans(has_room.any(axis=1)):
        for left, right in _spans(has_room[top:bottom].any(axis=0)):
            x, y, width, height = cv2.boundingRect(has_room[top:bottom, left:right])
            if not width:
                continue
            owned = np.array([left + x, top + y, left + x + width, top + y + height])
            x0, y0, x1, y1 = _with_halo(owned, has_room)
            yield _Tile(picture_number, owned=owned, corner=np.array([x0, y0]), pixels=picture[y0:y1, x0:x1])


def _with_halo(owned: Ints, has_room: Pixels) -> Ints:
    """Returns a tile's box grown by as much of the halo as shows any wall. Its corner lies on the coarsest grid."""
    x0, y0, x1, y1 = np.maximum(owned + np.array([-1, -1, 1, 1]) * HALO, 0)
    x, y, width, height = cv2.boundingRect(has_room[y0:y1, x0:x1])
    corner = np.array([x0 + x, y0 + y])
    return np.concatenate([corner // ALIGN * ALIGN, corner + np.array([width, height])])


def _vote(cells: Floats) -> Candidates:
    """Keeps the best cell of each opening (NMS), and moves its edges to the mean of the cells that agree with it."""
    cells = cells[cells[..., _SCORE] > LOWEST_SCORE / 2].astype(float)
    boxes = cells[:, _BOX]
    scores = cells[:, _SCORE]
    best = cv2.dnn.NMSBoxes(np.hstack([boxes[:, :2], bx.sizes(boxes)]), scores, LOWEST_SCORE, SAME_WINDOW_IOU)
    if not len(best):
        return Candidates.concatenate([])

    # The middles of two boxes that agree cannot be further apart than this.
    reach = bx.sizes(boxes[best]).max(axis=1) * (1 / AGREEING_IOU - 1) / 2
    tree = KDTree(bx.centres(boxes), balanced_tree=False)
    nearby = tree.query_ball_point(bx.centres(boxes[best]), reach, p=np.inf)
    counts = np.array([len(cells_near) for cells_near in nearby])
    voters = np.concatenate(nearby)
    agrees = bx.iou(boxes[best].repeat(counts, axis=0), boxes[voters]) > AGREEING_IOU
    votes = agrees * scores[voters] ** 2
    starts = np.cumsum(counts) - counts
    voted = np.add.reduceat(votes[:, None] * boxes[voters], starts) / np.add.reduceat(votes, starts)[:, None]
    return Candidates(boxes=voted, scores=scores[best], kinds=cells[best, _KIND].astype(int))


def _owned_candidates(tile: _Tile, cells: Floats) -> Candidates:
    """Returns the candidates whose middles the tile owns, in its picture's pixels."""
    found = _vote(cells)
    found = replace(found, boxes=found.boxes + np.tile(tile.corner, 2))
    middles = bx.centres(found.boxes)
    # Neighbouring tiles overlap by a cell, so that none of them disowns a window on their border.
    is_owned = (middles >= tile.owned[:2] - STRIDE) & (middles < tile.owned[2:] + STRIDE)
    return found[is_owned.all(axis=1)]


def _cell_counts(pixels: Ints) -> Ints:
    """Returns the number of cells that it takes to cover so many pixels."""
    return (pixels + STRIDE - 1) // STRIDE


def _paste_map(tile: _Tile, cells: Floats, chances: Floats) -> None:
    """Copies the part of the map that the tile owns into its picture's `chances`."""
    corner = tile.corner // STRIDE
    x0, y0 = np.maximum(tile.owned[:2] // STRIDE, corner)
    x1, y1 = np.minimum(_cell_counts(tile.owned[2:]), corner + cells.shape[1::-1])
    chances[y0:y1, x0:x1] = cells[y0 - corner[1] : y1 - corner[1], x0 - corner[0] : x1 - corner[0], _MAP]


def without_overlaps(found: Candidates) -> Ints:
    """Returns the indices that NMS leaves. A balcony stands before its windows, so it competes only with its like."""
    is_balcony = found.are("balcony")
    groups = [np.flatnonzero(is_balcony), np.flatnonzero(~is_balcony)]
    return np.sort(
        np.concatenate([group[non_max_suppression(found.boxes[group], found.scores[group])] for group in groups])
    )


class Proposer:
    """The prompter, loaded on a device. Its pictures are RGBA at `PIXELS_PER_METRE`, with alpha marking the wall."""

    def __init__(self, weights_folder: Path, device: Device) -> None:
        network = load_prompter(weights_folder / "prompter.safetensors")
        fold_batch_norms(network)
        self._network = device.place(network)
        self._device = device
        device.narrow(network.trunk)

    def propose(self, picture: Pixels) -> Candidates:
        """Returns the candidates in one picture."""
        [proposal] = self.propose_many([picture])
        return proposal.candidates

    def propose_many(self, pictures: Sequence[Pixels], progress: Progress = no_progress) -> list[Proposal]:
        """Returns the candidates and the map of each picture. The tiles of all of them share batches."""
        tiles = [tile for number, picture in enumerate(pictures) for tile in _tiles(number, picture)]
        shapes = [tile.padded_shape for tile in tiles]
        costs = [height * width / BATCH_PIXELS for height, width in shapes]
        maps = [np.zeros((*_cell_counts(np.array(p.shape[:2])), len(MapClass)), np.float16) for p in pictures]
        by_tile: dict[int, Candidates] = {}
        for index, cells in self._device.run(self._cells, tiles, shapes, costs, progress):
            by_tile[index] = _owned_candidates(tiles[index], cells)
            _paste_map(tiles[index], cells, maps[tiles[index].picture_number])

        by_picture: list[list[Candidates]] = [[] for _ in pictures]
        for index, tile in enumerate(tiles):
            by_picture[tile.picture_number].append(by_tile[index])
        proposals = []
        for parts, chances in zip(by_picture, maps, strict=True):
            found = Candidates.concatenate(parts)
            proposals.append(Proposal(found[without_overlaps(found)], FacadeMap(chances)))
        return proposals

    def _cells(self, tiles: Sequence[_Tile]) -> Tensor:
        """Runs the network on tiles of one shape, and returns (n, rows, columns) rows of the cells' table."""
        padded = np.zeros((len(tiles), *tiles[0].padded_shape, 4), np.uint8)
        for slot, tile in zip(padded, tiles, strict=True):
            slot[: tile.pixels.shape[0], : tile.pixels.shape[1]] = tile.pixels
        rgba = self._device.tensor(padded)
        prediction = self._network(rgba)
        wall_share = F.avg_pool2d(rgba[:, 3], STRIDE) / 255
        chances = prediction.map_logits.softmax(dim=1).permute(0, 2, 3, 1) * wall_share.ceil()[..., None]
        scores_by_kind = prediction.score_logits.sigmoid()
        window_scores = scores_by_kind[:, KINDS.index("window")]
        window_scores.clamp_(min=MAP_SCORE_SHARE * chances[..., MapClass.WINDOW])
        scores, kinds = scores_by_kind.max(dim=1)
        scores = scores * wall_share.round()
        return torch.cat([prediction.boxes, scores[..., None], kinds[..., None], chances], dim=3)

"""Runs the prompter over wall pictures of any size, in tiles, and turns its cells into candidates."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..facade.facade_map import FacadeMap
from ..geometry.nms import non_max_suppression
from ..networks.device import Device
from ..networks.prompter import STRIDE, MapClass, load_prompter
from ..networks.weights import fold_batch_norms
from ..shapes import boxes as bx
from ..util.arrays import Floats, Ints, Pixels
from ..util.progress import Progress, no_progress, sub_progress
from .candidates import Candidates
from .cells import BOX, KIND, MAP, SCORE, read_tiles
from .second_opinion import SecondOpinion
from .tiling import Tile, cut_into_tiles

#: The share of the progress that stands for the prompter, and not for the second opinion.
FIRST_READING_SHARE = 0.6
#: A box that scores less is no candidate, even for the confidence slider.
LOWEST_SCORE = 0.08
#: Cells whose boxes have this IoU see the same window.
SAME_WINDOW_IOU = 0.35
#: With this IoU they agree on it, and each has a vote on its edges.
AGREEING_IOU = 0.6


@dataclass(frozen=True)
class Proposal:
    """What the prompter makes of one wall."""

    candidates: Candidates
    facade_map: FacadeMap


def _vote(cells: Floats) -> Candidates:
    """Keeps the best cell of each opening (NMS), and moves its edges to the mean of the cells that agree with it."""
    cells = cells[cells[..., SCORE] > LOWEST_SCORE / 2].astype(float)
    boxes = cells[:, BOX]
    scores = cells[:, SCORE]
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
    return Candidates(boxes=voted, scores=scores[best], kinds=cells[best, KIND].astype(int))


def _owned_candidates(tile: Tile, cells: Floats) -> Candidates:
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


def _paste_map(tile: Tile, cells: Floats, chances: Floats) -> None:
    """Copies the part of the map that the tile owns into its picture's `chances`."""
    corner = tile.corner // STRIDE
    x0, y0 = np.maximum(tile.owned[:2] // STRIDE, corner)
    x1, y1 = np.minimum(_cell_counts(tile.owned[2:]), corner + cells.shape[1::-1])
    chances[y0:y1, x0:x1] = cells[y0 - corner[1] : y1 - corner[1], x0 - corner[0] : x1 - corner[0], MAP]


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

    def propose_many(
        self,
        pictures: Sequence[Pixels],
        progress: Progress = no_progress,
        second_opinion: SecondOpinion | None = None,
        too_coarse: Container[int] = (),
    ) -> list[Proposal]:
        """Returns the candidates and the map of each picture. The tiles of all of them share batches.

        Args:
            second_opinion: Is asked about the tiles of which the prompter is unsure.
            too_coarse: The numbers of the pictures on which no second opinion would see more.
        """
        tiles = [tile for number, picture in enumerate(pictures) for tile in cut_into_tiles(number, picture)]
        first_progress = sub_progress(progress, 0, FIRST_READING_SHARE)
        readings = read_tiles(self._network, self._device, tiles, first_progress)
        if second_opinion:
            second_progress = sub_progress(progress, FIRST_READING_SHARE, 1)
            readings = second_opinion.revise(tiles, readings, too_coarse, second_progress)
        maps = [np.zeros((*_cell_counts(np.array(p.shape[:2])), len(MapClass)), np.float16) for p in pictures]
        by_tile: dict[int, Candidates] = {}
        for index, cells in readings:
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

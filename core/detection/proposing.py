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
from ..networks.quick_prompter import QuickPrompter
from ..shapes import boxes as bx
from ..util.arrays import Bools, Floats, Ints, Pixels
from ..util.progress import Progress, no_progress, sub_progress
from .candidates import NO_CANDIDATES, Candidates
from .cells import BOX, KIND, MAP, SCORE, read_on_sheets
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
#: Two boxes are the same if the shifts of their opposite edges add up to less than this share of their side.
SAME_BOX_SHARE = 0.15


@dataclass(frozen=True)
class Proposal:
    """What the prompter makes of one wall."""

    candidates: Candidates
    facade_map: FacadeMap


def _is_outdone(cells: Floats) -> Bools:
    """Tells which cells have a neighbour with the same box and a higher score. NMS, which is slow, can skip those."""
    x0, y0, x1, y1, scores = np.ascontiguousarray(np.moveaxis(cells[..., : SCORE + 1], -1, 0))
    is_outdone = np.zeros(scores.shape, bool)
    for one, other in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        is_same = abs(x0[one] - x0[other]) + abs(x1[one] - x1[other]) < SAME_BOX_SHARE * (x1[one] - x0[one])
        is_same &= abs(y0[one] - y0[other]) + abs(y1[one] - y1[other]) < SAME_BOX_SHARE * (y1[one] - y0[one])
        is_outdone[one] |= is_same & (scores[one] < scores[other])
        is_outdone[other] |= is_same & (scores[other] < scores[one])
    return is_outdone


def _vote(cells: Floats) -> Candidates:
    """Keeps the best cell of each opening (NMS), and moves its edges to the mean of the cells that agree with it."""
    if cells[..., SCORE].max() <= LOWEST_SCORE:
        return NO_CANDIDATES
    is_voter = cells[..., SCORE] > LOWEST_SCORE / 2
    leaders = np.flatnonzero(~_is_outdone(cells)[is_voter])
    cells = cells[is_voter].astype(float)
    boxes = cells[:, BOX]
    scores = cells[:, SCORE]
    rectangles = np.hstack([boxes[leaders, :2], bx.sizes(boxes[leaders])])
    best = leaders[np.array(cv2.dnn.NMSBoxes(rectangles, scores[leaders], LOWEST_SCORE, SAME_WINDOW_IOU), dtype=int)]
    if not len(best):
        return NO_CANDIDATES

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


def cell_counts(pixels: Ints) -> Ints:
    """Returns the number of cells that it takes to cover so many pixels."""
    return (pixels + STRIDE - 1) // STRIDE


def _blank_map(picture: Pixels) -> Floats:
    """Returns a picture's (rows, columns, classes) chances, all 0. Each class lies in one piece, to be read quickly."""
    planes = np.zeros((len(MapClass), *cell_counts(np.array(picture.shape[:2]))), np.float32)
    return np.moveaxis(planes, 0, -1)


def _paste_map(tile: Tile, cells: Floats, chances: Floats) -> None:
    """Copies the part of the map that the tile owns into its picture's `chances`."""
    corner = tile.corner // STRIDE
    x0, y0 = np.maximum(tile.owned[:2] // STRIDE, corner)
    x1, y1 = np.minimum(cell_counts(tile.owned[2:]), corner + cells.shape[1::-1])
    chances[y0:y1, x0:x1] = cells[y0 - corner[1] : y1 - corner[1], x0 - corner[0] : x1 - corner[0], MAP]


def without_overlaps(found: Candidates) -> Ints:
    """Returns the indices that NMS leaves. A balcony stands before its windows, so it competes only with its like."""
    is_balcony = found.are("balcony")
    is_kept = np.ones(len(found), bool)
    for rivals in (np.flatnonzero(is_balcony), np.flatnonzero(~is_balcony)):
        if len(rivals) > 1:
            is_kept[rivals] = False
            is_kept[rivals[non_max_suppression(found.boxes[rivals], found.scores[rivals])]] = True
    return np.flatnonzero(is_kept)


class Proposer:
    """The prompter, loaded on a device. Its pictures are RGBA at `PIXELS_PER_METRE`, with alpha marking the wall."""

    def __init__(self, weights_folder: Path, device: Device) -> None:
        self._network = QuickPrompter(load_prompter(weights_folder / "prompter.safetensors"), device)
        self._device = device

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
        """Returns the candidates and the map of each picture. The tiles of all of them share sheets.

        Args:
            second_opinion: Is asked about the tiles of which the prompter is unsure.
            too_coarse: The numbers of the pictures on which no second opinion would see more windows.
        """
        tiles = [tile for number, picture in enumerate(pictures) for tile in cut_into_tiles(number, picture)]
        first_progress = sub_progress(progress, 0, FIRST_READING_SHARE)
        readings = read_on_sheets(self._network, self._device, tiles, first_progress)
        if second_opinion:
            second_progress = sub_progress(progress, FIRST_READING_SHARE, 1)
            readings = second_opinion.revise(tiles, readings, too_coarse, second_progress)
        maps = [_blank_map(picture) for picture in pictures]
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

"""Turns many opinions on a picture's facades into one box for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import nms

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints

#: Boxes that overlap by this IoU are votes for one facade.
VOTE_IOU = 0.55
#: The IoU for NMS of the voted facades. Neighbouring facades hardly overlap.
FACADE_NMS_IOU = 0.4
#: A cell with a lower score puts no box up for the vote, nor does one whose box has this IoU with a better cell's.
LOWEST_CELL_SCORE = 0.15
SAME_CELL_BOX_IOU = 0.7


@dataclass(frozen=True)
class Detections:
    """Boxes of one class, best first."""

    #: (n, 4) in the picture's pixels.
    boxes: Boxes
    #: (n,) from 0 to 1.
    scores: Floats

    def __getitem__(self, chosen: Bools | Ints) -> "Detections":
        return Detections(boxes=self.boxes[chosen], scores=self.scores[chosen])


@dataclass(frozen=True)
class Cells:
    """The dense head's answers from any number of passes, in the picture's pixels. Every array has a row for each."""

    centres: Floats
    boxes: Boxes
    scores: Floats


def vote_by_passes(passes: Sequence[Detections]) -> Detections:
    """Fuses the passes by box voting: a box becomes the weighted mean of its like, and scores their mean per pass."""
    boxes = np.concatenate([found.boxes for found in passes])
    scores = np.concatenate([found.scores for found in passes])
    votes = np.where(bx.iou(boxes[:, None], boxes[None]) > VOTE_IOU, scores, 0)
    totals = votes.sum(axis=1)
    voted = Detections(boxes=votes @ boxes / totals[:, None], scores=(totals / len(passes)).clip(0, 1))
    return _best_of(voted, FACADE_NMS_IOU)


def vote_by_cells(cells: Cells) -> Detections:
    """Returns the boxes that the cells agree on. One scores the mean vote of the cells inside it."""
    offered = Detections(boxes=cells.boxes, scores=cells.scores)[cells.scores > LOWEST_CELL_SCORE]
    boxes = _best_of(offered, SAME_CELL_BOX_IOU).boxes
    votes = np.where(bx.iou(boxes[:, None], cells.boxes[None]) > VOTE_IOU, cells.scores, 0)
    boxes = votes @ cells.boxes / votes.sum(axis=1, keepdims=True)
    is_inside = ((cells.centres > boxes[:, None, :2]) & (cells.centres < boxes[:, None, 2:])).all(axis=2)
    scores = (votes * is_inside).sum(axis=1) / is_inside.sum(axis=1).clip(1)
    return _best_of(Detections(boxes=boxes, scores=scores), FACADE_NMS_IOU)


def _best_of(found: Detections, most_iou: float) -> Detections:
    """Returns, best first, what is left when the weaker of two boxes with a higher IoU is dropped."""
    return found[nms(torch.from_numpy(found.boxes), torch.from_numpy(found.scores), most_iou).numpy()]

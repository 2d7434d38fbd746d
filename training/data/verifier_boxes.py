"""Picks the boxes of a training view that the verifier learns from, and works out the right answers for them."""

import numpy as np
from numpy.random import Generator

from ...core.detection.candidates import Candidates
from ...core.facade.facade_map import GLASS, box_means
from ...core.facade.mullions import PANE_HEIGHTS, PANE_WIDTHS
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.prompter import KINDS, MapClass
from ...core.networks.verifier import Question
from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Boxes, Floats
from ..synthetic.painting import chance
from .crops import possible_glass, random_negatives
from .sample import ANY_CLASS, Label, Sample, class_bits

#: A box shows one whole opening from the first IoU with it, and does not under the second.
HIT_IOU = 0.55
MISS_IOU = 0.42
#: A box shows glass from the first share of it, and none under the second.
GLASS_SHARE = 0.7
NO_GLASS_SHARE = 0.2
#: Nothing is taught where the labels leave more than this share of a box open.
OPEN_SHARE = 0.3
#: A surer candidate that touches no label is likelier a window that the labels forgot, if the wall has any.
SUREST_MISTAKE = 0.7
#: Pixels. A narrower box is a sliver that the view's edge has left.
NARROWEST = 3
#: The spread of the errors that are added to a label's edges, as a share of its sides.
EDGE_ERROR = 0.07


def pick_boxes(rng: Generator, wall: Sample, found: Candidates) -> Boxes:
    """Returns a few of the prompter's hits and mistakes, of the labelled openings, and of boxes that are made wrong."""
    found = found[np.argsort(found.scores)]
    windows = wall.boxes_of(Label.WINDOW)
    is_window = answers(wall, found.boxes)[:, Question.WINDOW]
    is_forgotten = ~bx.overlap(found.boxes[:, None], possible_glass(wall)[None]).any(axis=1)
    is_forgotten &= (found.scores > SUREST_MISTAKE) & (len(windows) > 0)
    picked = [
        found.boxes[is_window == 1][:1],
        rng.permutation(found.boxes[is_window == 1])[:1],
        _jittered(rng, rng.permutation(windows)[:2]),
        found.boxes[(is_window == 0) & found.are("window") & ~is_forgotten][-2:],
        found.boxes[~found.are("window")][-1:],
        _jittered(rng, rng.permutation(wall.boxes_of(Label.DOOR, Label.BALCONY))[:1]),
        _pane(rng, wall),
    ]
    if len(windows) and chance(rng, 0.4):
        picked.append(_wrongly_divided(rng, windows))
    if chance(rng, 0.3):
        picked.append(random_negatives(rng, wall, rng.uniform(9, 45, (1, 2))))
    boxes = bx.clipped(np.concatenate(picked), *wall.image.shape[1::-1])
    return boxes[bx.sizes(boxes).min(axis=1) > NARROWEST]


def _jittered(rng: Generator, boxes: Boxes) -> Boxes:
    """Returns boxes whose edges are as far off as the prompter's are on walls that it has not learnt from."""
    return boxes + rng.normal(0, EDGE_ERROR, boxes.shape) * np.tile(bx.sizes(boxes), 2)


def _pane(rng: Generator, wall: Sample) -> Boxes:
    """Returns a box of a pane's size in the wall's glazing, or none if it has no glazing."""
    glazing = rng.permutation(wall.boxes_of(Label.GLAZING))[:1]
    usual = np.array([PANE_WIDTHS.usual, PANE_HEIGHTS.usual]) * PIXELS_PER_METRE
    size = np.minimum(usual * rng.uniform(0.7, 1.5, 2), bx.sizes(glazing))
    corner = glazing[:, :2] + rng.random(2) * (bx.sizes(glazing) - size)
    return np.hstack([corner, corner + size])


def _wrongly_divided(rng: Generator, windows: Boxes) -> Boxes:
    """Returns one box, which is a part of a window, or takes in a window and its nearest neighbour."""
    window = windows[rng.integers(len(windows))]
    if len(windows) > 1 and chance(rng, 0.5):
        distances = np.linalg.norm(bx.centres(windows) - bx.centres(window), axis=1)
        return bx.bounds(windows[np.argsort(distances)[:2]].reshape(-1, 2))[None]
    size = bx.sizes(window) * (rng.uniform(0.25, 0.42), rng.uniform(0.7, 1))
    corner = window[:2] + rng.random(2) * (bx.sizes(window) - size)
    return np.append(corner, corner + size)[None]


def answers(wall: Sample, boxes: Boxes) -> Floats:
    """Returns, for each box and each `Question`, 1 for yes, 0 for no, and NaN where the labels do not tell."""

    def share_of(is_meant: Bools) -> Floats:
        return box_means(is_meant.view(np.uint8), boxes)

    bits = wall.class_map
    table = np.full((len(boxes), len(Question)), np.nan)
    is_unlabelled = {
        Label.WINDOW: (bits == ANY_CLASS) | (bits == class_bits(MapClass.GLAZING)),
        Label.DOOR: (bits & class_bits(MapClass.DOOR) > 0) & (bits != class_bits(MapClass.DOOR)),
        Label.BALCONY: (bits & class_bits(MapClass.BALCONY) > 0) & (bits != class_bits(MapClass.BALCONY)),
    }
    for column, label in enumerate(map(Label, range(len(KINDS)))):
        iou = bx.iou(boxes[:, None], wall.boxes_of(label)[None]).max(axis=1, initial=0)
        table[(iou < MISS_IOU) & (share_of(is_unlabelled[label]) < OPEN_SHARE), column] = 0
        table[iou > HIT_IOU, column] = 1
    glass_bits = class_bits(*GLASS)
    table[share_of(bits & glass_bits > 0) < NO_GLASS_SHARE, Question.GLASS] = 0
    table[share_of(bits | glass_bits == glass_bits) > GLASS_SHARE, Question.GLASS] = 1
    return table


def right_shifts(wall: Sample, boxes: Boxes) -> Floats:
    """Returns how far each box's edges are from its opening's, in shares of its sides, or NaN if it shows none."""
    openings = wall.boxes_of(Label.WINDOW, Label.DOOR, Label.BALCONY)
    if not len(openings):
        return np.full(boxes.shape, np.nan)
    iou = bx.iou(boxes[:, None], openings[None])
    shifts = (openings[iou.argmax(axis=1)] - boxes) / np.tile(bx.sizes(boxes), 2)
    return np.where(iou.max(axis=1, keepdims=True) > MISS_IOU, shifts, np.nan)

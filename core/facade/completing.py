"""Continues a wall's grid of windows behind trees and through deep shade."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.nms import non_max_suppression
from ..networks.prompter import MapClass
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints, Pixels, group_indices
from .facade_map import FacadeMap, box_means
from .grid import number_lines

#: Fewer windows of a type on a wall show no grid.
FEWEST_WINDOWS = 3
#: A place cannot be seen if this share of it is hidden or in deep shade.
UNSEEN_SHARE = 0.5
#: Under this grey level, and under this share of the level around the wall's windows, a pixel is in deep shade.
SHADE_LEVEL = 40
SHADE_SHARE = 0.55
#: A window is inferred only where this share of it, and of a margin around it, lies on the wall.
ON_WALL_SHARE = 0.99
MARGIN_FACTOR = 1.3
#: Lines of windows are evenly spaced if each gap is within this share of a whole number of steps.
STEP_SLACK = 0.15


@dataclass(frozen=True)
class InferredWindows:
    """Windows that a wall's grid calls for."""

    boxes: Boxes
    #: For each, a window of its type that was seen.
    models: Ints


def complete_grid(picture: Pixels, facade_map: FacadeMap, boxes: Boxes, type_of: Ints) -> InferredWindows:
    """Finds the empty places in the rows and columns of each type at which the picture shows nothing of the wall.

    Args:
        boxes: The wall's windows, in the picture's pixels.
        type_of: The type of each.
    """
    places = [np.zeros((0, 4))]
    models = [np.zeros(0, int)]
    rows = _continued_lines(boxes, axis=1, extent=picture.shape[0]) if len(boxes) else np.zeros(0)
    for members in sorted(group_indices(type_of), key=len, reverse=True):
        if len(members) >= FEWEST_WINDOWS:
            columns = _continued_lines(boxes[members], axis=0, extent=picture.shape[1])
            middles = np.array(list(itertools.product(columns, rows)))
            places.append(bx.around(middles, np.median(bx.sizes(boxes[members]), axis=0)))
            models.append(np.full(len(middles), members[0]))
    candidates = np.concatenate(places)
    if not len(candidates):
        return InferredWindows(boxes=candidates, models=models[0])

    with_margin = bx.around(bx.centres(candidates), MARGIN_FACTOR * bx.sizes(candidates))
    is_inside = (bx.clipped(with_margin, picture.shape[1], picture.shape[0]) == with_margin).all(axis=1)
    is_on_wall = is_inside & (box_means(picture[..., 3] / np.float32(255), with_margin) > ON_WALL_SHARE)
    is_unseen = box_means(_unseen(picture, facade_map, boxes), with_margin) > UNSEEN_SHARE
    wanted = np.flatnonzero(is_on_wall & is_unseen)
    # The windows that were seen come first, and then the commonest type's places.
    everything = np.concatenate([boxes, candidates[wanted]])
    survivors = non_max_suppression(everything, -np.arange(len(everything), dtype=float), 0.0)
    kept = wanted[survivors[survivors >= len(boxes)] - len(boxes)]
    return InferredWindows(boxes=candidates[kept], models=np.concatenate(models)[kept])


def _continued_lines(boxes: Boxes, axis: int, extent: int) -> Floats:
    """Returns where the boxes' columns (axis 0) or rows (axis 1) lie. Evenly spaced ones go on over the whole wall."""
    middles = bx.centres(boxes)[:, axis]
    sizes = bx.sizes(boxes)[:, axis]
    lines = np.array([np.median(middles[members]) for members in group_indices(number_lines(middles, sizes))])
    gaps = np.diff(lines)
    if not len(gaps) or np.median(gaps) < np.median(sizes):
        return lines
    step = np.sort(gaps)[(len(gaps) - 1) // 2]
    steps = np.round(gaps / step)
    if (abs(gaps / step - steps) > STEP_SLACK).any() or not steps.all():
        return lines
    between = np.interp(np.arange(steps.sum() + 1), np.cumsum([0, *steps]), lines)
    before = np.arange(lines[0] - step, 0, -step)
    after = np.arange(lines[-1] + step, extent, step)
    return np.concatenate([before, between, after])


def _unseen(picture: Pixels, facade_map: FacadeMap, windows: Boxes) -> Floats:
    """Returns each pixel's chance of being hidden, or 1 where it lies in deep shade."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY).astype(np.float32)
    lit_level = np.median(box_means(grey, bx.around(bx.centres(windows), 2 * bx.sizes(windows))))
    is_shaded = grey < min(SHADE_LEVEL, SHADE_SHARE * lit_level)
    return np.maximum(facade_map.enlarged((MapClass.HIDDEN,), picture.shape), is_shaded)

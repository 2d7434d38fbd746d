"""Outlines the window at a point that the user gave."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry.nms import non_max_suppression
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats
from .loaded_networks import Networks
from .mask_shapes import mask_box, stretched
from .outlining import Prompt
from .refining import NO_CORRECTION, correct_types
from .type_samples import Sighting
from .wall_picture import WallPicture

#: Pixels on each side of a point that are looked at: the widest window and its neighbours.
SURROUNDINGS = 96
#: SAM2 sees the surroundings at this size.
CLOSE_UP = 288
#: A mask that is larger than this many pixels both ways has run on over the wall.
LARGEST = 4.5 * PIXELS_PER_METRE


def find_at_point(wall: WallPicture, point: Floats, networks: Networks) -> Outline | None:
    """Returns the window at a point, both in the picture's pixels. The user vouches for it, so it is not verified."""
    x, y = np.maximum(point - SURROUNDINGS, 0).astype(int)
    surroundings = wall.pixels[y : y + 2 * SURROUNDINGS, x : x + 2 * SURROUNDINGS]
    # One point often gives SAM2 a single pane, or the whole wall; the prompter knows what a window is.
    found = networks.proposer.propose(surroundings)
    boxes = found.boxes + np.array([x, y, x, y])
    holds_point = ((boxes[:, :2] <= point) & (point <= boxes[:, 2:])).all(axis=1) & ~found.are("balcony")
    if holds_point.any():
        box = boxes[holds_point][found.scores[holds_point].argmax()]
        correction = correct_types({0: [Sighting(wall, box)]}, networks).get(0, NO_CORRECTION)
        return Outline(stretched(correction.shape, correction.apply(box)), score=1.0)
    outlined = _box_from_sam(wall, point, networks)
    return None if outlined is None else Outline(bx.corners(outlined), score=1.0)


def _box_from_sam(wall: WallPicture, point: Floats, networks: Networks) -> Boxes | None:
    """Returns the box of what SAM2 outlines from the point alone, if that can be a window."""
    area = bx.around(point, np.full(2, 2.0 * SURROUNDINGS))
    prompt = Prompt(pixels=wall.close_up(area, CLOSE_UP, CLOSE_UP), side=CLOSE_UP, points=np.full((1, 2), CLOSE_UP / 2))
    [logits] = networks.outliner.masks([prompt])
    is_inside = cv2.resize(logits, (CLOSE_UP, CLOSE_UP), interpolation=cv2.INTER_LINEAR) > 0
    if not is_inside.any():
        return None
    box = mask_box(is_inside) * (2 * SURROUNDINGS / CLOSE_UP) + np.tile(area[:2], 2)
    return box if bx.sizes(box).min() <= LARGEST else None


def add_at_points(
    wall: WallPicture, points: Sequence[Floats], known: Sequence[Outline], networks: Networks
) -> list[Outline]:
    """Returns a window at each point where one shows, and those of `known` that none of these covers."""
    found = [find_at_point(wall, point, networks) for point in points]
    clicked = [outline for outline in found if outline is not None]
    if not clicked:
        return list(known)
    outlines = [*clicked, *known]
    boxes = np.array([bx.bounds(outline.points) for outline in outlines])
    scores = np.array([outline.score for outline in outlines])
    return [outlines[index] for index in non_max_suppression(boxes, scores)]

"""One-point prompts on a rectified wall."""

from collections.abc import Sequence

import numpy as np

from ..geometry.nms import non_max_suppression
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Floats, Pixels
from .loaded_networks import Networks
from .mask_shapes import mask_box
from .refining import Refinement

#: Pixels around a click that are looked at: the widest window and its neighbours.
SURROUNDINGS = 96
LARGEST = 4.5 * PIXELS_PER_METRE


def find_at_point(picture: Pixels, density: float, spot: Floats, networks: Networks) -> Outline | None:
    """The user says that a window is there, so no verifier is asked."""
    x, y = corner = np.maximum(spot - SURROUNDINGS, 0).astype(int)
    picture, spot = picture[y : y + 2 * SURROUNDINGS, x : x + 2 * SURROUNDINGS], spot - corner
    # One point often gives SAM2 a single pane, or the whole wall; the prompter knows what a window is.
    proposed = networks.proposer.propose(picture).boxes
    holders = proposed[((proposed[:, :2] <= spot) & (spot <= proposed[:, 2:])).all(axis=1)]
    if len(holders):
        refinement = Refinement(density, holders[:1], np.zeros(1, int))
        boxes, shapes = refinement.corrected(*networks.outliner.from_boxes([(picture, refinement.prompts)]))
        return Outline(shapes.get(0, bx.corners(boxes[0])) + corner, 1.0)
    [mask] = networks.outliner.from_points(picture, spot[None])
    box = mask_box(mask)
    # A mask that runs on over the wall is no window.
    return None if box is None or bx.sizes(box).min() > LARGEST else Outline(bx.corners(box) + corner, 1.0)


def with_clicks(
    picture: Pixels, density: float, spots: Sequence[Floats], known: Sequence[Outline], networks: Networks
) -> list[Outline]:
    """`known` and a window at each spot."""
    outlines = [*filter(None, (find_at_point(picture, density, spot, networks) for spot in spots)), *known]
    boxes = np.array([bx.bounds(outline.points) for outline in outlines]).reshape(-1, 4)
    return [outlines[index] for index in non_max_suppression(boxes, np.array([o.score for o in outlines]))]

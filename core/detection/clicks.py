"""One-point prompts on a rectified wall."""

from collections.abc import Sequence

import numpy as np

from .. import boxes as bx
from ..arrays import Floats, Pixels
from ..stopwatch import Stopwatch
from .candidates import Outline
from .networks import Networks
from .overlaps import without_overlaps
from .refining import SAM_AGREES, SAM_SHARE
from .shapes import mask_box


def find_at_points(
    picture: Pixels, points: Sequence[Floats], known: Sequence[Outline], networks: Networks, stopwatch: Stopwatch
) -> list[Outline]:
    """`known` and a window at each point. The user says that one is there, so no verifier is asked."""
    if not points:
        return list(known)
    spots = np.array(points)
    with stopwatch.stage("prompter"):
        proposed = networks.proposer.propose(picture).boxes
    with stopwatch.stage("sam2"):
        masks = networks.outliner.from_points(picture, spots)
    outlines = []
    for spot, mask in zip(spots, masks, strict=True):
        # One point often gives SAM2 a single pane, or the whole wall; the prompter knows what a window is.
        holders = proposed[((proposed[:, :2] <= spot) & (spot <= proposed[:, 2:])).all(axis=1)]
        box = mask_box(mask)
        if len(holders):
            agrees = box is not None and bx.iou(box, holders[0]) > SAM_AGREES
            box = holders[0] + SAM_SHARE * (box - holders[0]) if agrees else holders[0]
        if box is not None:
            outlines.append(Outline(bx.corners(box), 1.0))
    outlines += known
    boxes = np.array([bx.bounds(outline.points) for outline in outlines]).reshape(-1, 4)
    return [outlines[index] for index in without_overlaps(boxes, np.array([o.score for o in outlines]))]

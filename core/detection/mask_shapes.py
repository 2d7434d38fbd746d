"""From a SAM2 mask to a rectangle, or to the shape of a round or arched window."""

import cv2
import numpy as np

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats
from .outlining import Mask

#: The mask's logits are smooth, so enlarging them places its edge between their samples.
ENLARGE = 6
#: The side of a corner, as a share of the mask's shorter side, and how much of it a square corner fills at least.
CORNER = 0.2
SQUARE_CORNER = 0.3


def _inside(mask: Mask) -> Bools:
    return cv2.resize(mask.logits, None, fx=ENLARGE, fy=ENLARGE, interpolation=cv2.INTER_LINEAR) > 0


def _span(inside: Bools, least_share: float) -> Boxes:
    """The columns and rows that are at least `least_share` as full as the fullest."""
    filled = [
        np.flatnonzero(profile >= least_share * profile.max()) for profile in (inside.sum(axis=0), inside.sum(axis=1))
    ]
    return np.array([filled[0][0], filled[1][0], filled[0][-1] + 1, filled[1][-1] + 1])


def _in_picture(mask: Mask, points: Floats) -> Floats:
    return points * mask.step / ENLARGE + mask.corner


def mask_box(mask: Mask) -> Boxes | None:
    """The rectangle that the mask fills, unmoved by ragged edges and blurred corners."""
    inside = _inside(mask)
    return _in_picture(mask, _span(inside, 0.25).reshape(2, 2)).ravel() if inside.any() else None


def curved_outline(mask: Mask) -> Floats | None:
    """The mask's outline if it is round or arched: convex, symmetric, and without either top corner."""
    inside = _inside(mask)
    if not inside.any():
        return None
    x0, y0, x1, y1 = _span(inside, 0.05)
    shape = np.ascontiguousarray(inside[y0:y1, x0:x1])
    side = max(round(CORNER * min(shape.shape)), 1)
    if max(shape[:side, :side].mean(), shape[:side, -side:].mean()) > SQUARE_CORNER:
        return None
    # A rough rectangle gives itself away by being lopsided or dented.
    hull = cv2.convexHull(cv2.findNonZero(shape.view(np.uint8)))
    if (shape & shape[:, ::-1]).sum() < 0.93 * shape.sum() or shape.sum() < 0.95 * cv2.contourArea(hull):
        return None
    if max(shape[-side:, :side].mean(), shape[-side:, -side:].mean()) <= SQUARE_CORNER:
        # Without any corner it is an ellipse, and the lumps are the mask's own.
        turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        return _in_picture(
            mask, (x0, y0) + (np.column_stack([np.cos(turns), np.sin(turns)]) + 1) / 2 * (x1 - x0, y1 - y0)
        )
    points = cv2.approxPolyDP(hull, 0.012 * min(shape.shape), closed=True)[:, 0]
    return _in_picture(mask, points + np.array([x0, y0]) + 0.5)


def refitted(outline: Floats, old: Boxes, new: Boxes) -> Floats:
    """The outline moved and stretched as `old` becomes `new`."""
    return (outline - old[:2]) * bx.sizes(new) / bx.sizes(old) + new[:2]

"""Corrects the prompter's boxes with SAM2's masks."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints
from .mask_shapes import curved_outline, mask_box
from .outlining import TILE, Mask

#: SAM2 outlines this many of a group. Its box counts this much against the prompter's, if they overlap this well.
OUTLINED_PER_GROUP = 4
SAM_SHARE = 0.5
SAM_AGREES = 0.65
#: Blur rounds the corners of any window that is fewer texels across.
TEXELS_FOR_A_SHAPE = 16


class Refinement:
    """Chooses which of a wall's boxes SAM2 is asked about, and carries its answers over to their look-alikes."""

    def __init__(self, density: float, boxes: Boxes, leader: Ints) -> None:
        self._density, self._boxes = density, boxes
        # Members that stand close together, in the tile with most windows, cost the encoder least.
        middles = bx.centres(boxes)
        _, tile_of, crowd = np.unique(middles // TILE, axis=0, return_inverse=True, return_counts=True)
        tile_of = tile_of.ravel()
        order = np.lexsort((abs(middles % TILE - TILE / 2).max(axis=1), tile_of, -crowd[tile_of], leader))
        self._groups = np.split(order, np.flatnonzero(np.diff(leader[order])) + 1)
        self._asked = np.concatenate([group[:OUTLINED_PER_GROUP] for group in self._groups])
        self.prompts = boxes[self._asked]

    def corrected(self, answered: Sequence[Mask]) -> tuple[Boxes, dict[int, Floats]]:
        """The boxes as SAM2 corrects them, and the outlines of those that are not rectangles."""
        boxes, masks = self._boxes, dict(zip(self._asked.tolist(), answered, strict=True))
        # One mask can stand for hundreds of look-alikes.
        shape_of = cache(lambda index: curved_outline(masks[index]))
        shows_its_shape = bx.sizes(boxes).min(axis=1) * self._density / PIXELS_PER_METRE >= TEXELS_FOR_A_SHAPE
        corrected, shapes = boxes.copy(), {}
        for group in self._groups:
            answers = {i: box for i in group[:OUTLINED_PER_GROUP].tolist() if (box := mask_box(masks[i])) is not None}
            answers = {i: box for i, box in answers.items() if bx.iou(box, boxes[i]) > SAM_AGREES}
            if not answers:
                continue
            corrected[group] += SAM_SHARE * np.median([box - boxes[i] for i, box in answers.items()], axis=0)
            for index in group[shows_its_shape[group]].tolist():
                nearest = index if index in masks else next(iter(answers))
                if nearest in answers and (shape := shape_of(nearest)) is not None:
                    shapes[index], corrected[index] = shape, bx.bounds(shape) + boxes[index] - boxes[nearest]
        return corrected, shapes

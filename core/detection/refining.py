"""Asks SAM2 about a few samples of a type, and turns its masks into one correction for all of the type's boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats
from ..util.progress import Progress, no_progress
from .loaded_networks import Networks
from .mask_shapes import CURVE_FILL, RECTANGLE, RECTANGLE_FILL, fit_shape, mask_box
from .outlining import Prompt
from .type_samples import Sighting

#: A close-up's side in pixels. The window fills the middle of it, and leaves this share of its own size on each side.
CLOSE_UP = 128
MARGIN = 0.5
#: A close-up with fewer texels across is enlarged by SRIM.
SHARP_TEXELS = 64
#: Masks are enlarged to this side, since their smooth logits place an edge between their samples.
MASK_SIDE = 256
#: SAM2 counts only if its box has this IoU with the prompter's. Otherwise it has outlined a pane, or the wall.
AGREEING_IOU = 0.65
#: How far an edge moves from the prompter's towards SAM2's.
SAM_SHARE = 0.35
#: SAM2 leaves most of the frame out. On the validation walls, its edges must move by these shares of a window's sides.
FRAME_SHARES = np.array([-0.02, -0.02, 0.02, 0.035])
#: Blur rounds the corners of any window that is fewer texels across. SAM2 then cannot tell its shape, and draws its
#: edges no better than the other networks have.
TEXELS_FOR_AN_OUTLINE = 13
_UNIT_BOX = np.array([0.0, 0, 1, 1])


@dataclass(frozen=True)
class Correction:
    """What SAM2 makes of a type."""

    #: The new box of each of its windows, in shares of the old one from its top left corner.
    relative_box: Boxes
    #: Its outline in the unit square.
    shape: Floats

    def apply(self, boxes: Boxes) -> Boxes:
        """Returns the corrected boxes."""
        return np.tile(boxes[..., :2], 2) + self.relative_box * np.tile(bx.sizes(boxes), 2)


NO_CORRECTION = Correction(relative_box=_UNIT_BOX, shape=RECTANGLE)


def correct_types(
    samples_by_type: Mapping[int, Sequence[Sighting]], networks: Networks, progress: Progress = no_progress
) -> dict[int, Correction]:
    """Returns a correction for each type that has samples which are sharp enough."""
    prompts_by_type = {
        number: [_prompt(sample) for sample in samples if sample.texels_across >= TEXELS_FOR_AN_OUTLINE]
        for number, samples in samples_by_type.items()
    }
    all_prompts = [prompt for prompts in prompts_by_type.values() for prompt in prompts]
    # A network is loaded only if it has work.
    masks = iter(networks.outliner.masks(all_prompts, progress) if all_prompts else [])
    return {
        number: _correction([next(masks) for _ in prompts]) for number, prompts in prompts_by_type.items() if prompts
    }


def _prompt(sample: Sighting) -> Prompt:
    """Stretches a window and its margin to a square, so that the masks of all samples lie on top of each other."""
    with_margin = bx.around(bx.centres(sample.box), (1 + 2 * MARGIN) * bx.sizes(sample.box))
    corners = (np.array([[0.0, 0], [1, 1]]) + MARGIN) / (1 + 2 * MARGIN) * CLOSE_UP
    pixels = sample.wall.close_up(with_margin, CLOSE_UP, CLOSE_UP)
    texels = np.round(bx.sizes(with_margin) * sample.wall.density / PIXELS_PER_METRE).astype(int)
    if texels.min() < SHARP_TEXELS:
        # SRIM sharpens only what it is given at the texture's own size.
        pixels = cv2.resize(pixels, texels.clip(max=SHARP_TEXELS).tolist(), interpolation=cv2.INTER_AREA)
    return Prompt(pixels=pixels, side=CLOSE_UP, points=corners)


def _relative(box: Boxes) -> Boxes:
    """Turns a box in an enlarged mask's pixels into shares of the box that was prompted."""
    return box / MASK_SIDE * (1 + 2 * MARGIN) - MARGIN


def _correction(masks: Sequence[Floats]) -> Correction:
    """Averages the masks that agree with the prompter, and fits a box and a shape to the result."""
    agreeing = []
    for logits in masks:
        enlarged = cv2.resize(logits, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_LINEAR)
        if enlarged.max() > 0 and bx.iou(_relative(mask_box(enlarged > 0)), _UNIT_BOX) > AGREEING_IOU:
            agreeing.append(expit(enlarged) - 0.5)
    is_inside = np.sum(agreeing, axis=0) > 0
    if not is_inside.any():
        return NO_CORRECTION
    shape = fit_shape(is_inside)
    outlined = _relative(mask_box(is_inside, RECTANGLE_FILL if shape is None else CURVE_FILL))
    with_frame = outlined + FRAME_SHARES
    return Correction(_UNIT_BOX + SAM_SHARE * (with_frame - _UNIT_BOX), RECTANGLE if shape is None else shape)

"""Paints the walls and roofs of generated city blocks, from pictures of facades and of scenery."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats, Ints, Pixels
from ..data import degrade
from ..data.sample import Label, Sample
from .painting import chance, grain, grey, pick

ROOF_SIDE = 96
ROOF_COLOURS = {(170, 95, 70): 0.3, (105, 70, 60): 0.15, (115, 118, 125): 0.35, (200, 198, 190): 0.2}


def piece_of(skin: Sample, start: Ints, size: Ints) -> Sample:
    """Cuts a wall out of a facade that is mirrored without end. `start` counts pixels from its bottom left corner."""
    period = np.array(skin.image.shape[1::-1])
    top_left = np.array([start[0], period[1] - start[1] - size[1]])
    shift = np.column_stack([np.eye(2), -top_left])
    image = cv2.warpAffine(skin.image, shift, size.tolist(), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)

    first_copy = top_left // period
    copy_counts = (top_left + size) // period - first_copy + 1
    copies = (first_copy + np.indices(copy_counts.tolist()).reshape(2, -1).T)[:, None, None]
    corners = skin.boxes_of(Label.WINDOW).reshape(-1, 2, 2)
    copied = copies * period + np.where(copies % 2, period - corners, corners) - top_left
    boxes = bx.bounds(copied).reshape(-1, 4)
    inside = bx.clipped(boxes, *size)
    windows = inside[bx.areas(inside) > bx.areas(boxes) / 2]
    return replace(Sample.of(image), boxes=windows, labels=np.full(len(windows), Label.WINDOW))


def as_flown(rng: Generator, wall: Sample, brightness: float, scenery: Sequence[Pixels], roof: Pixels) -> Sample:
    """Returns a wall as an aerial photograph shows it: in its own light, perhaps with a shadow or a tree on it."""
    height, width = wall.image.shape[:2]
    rgb = wall.image[..., :3].astype(np.float32) * brightness
    if chance(rng, 0.25):
        # The photograph does not fit the model exactly, so some of the roof lands on the wall.
        strip = int(rng.uniform(0, 0.1) * height) + 1
        rgb[:strip] = cv2.resize(roof, (width, strip))
    if chance(rng, 0.25):
        side = rng.choice([0, width])
        reach = abs(side - width * rng.uniform(0.1, 1.5))
        outline = np.array([[side, height * rng.uniform(-0.5, 0.7)], [side, height], [reach, height]])
        in_shadow = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), outline.astype(np.int32), (1,))
        rgb[in_shadow > 0] *= rng.uniform(0.3, 0.7)
    lit = replace(wall, image=cv2.cvtColor(rgb.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA))
    return degrade.obstruct(rng, lit, scenery) if chance(rng, 0.15) else lit


def blind_wall(rng: Generator, size: Ints, colour: Floats, scenery: Sequence[Pixels]) -> Sample:
    """Returns a wall without windows: a plain one, or a party wall that shows the neighbour's roof."""
    width, height = size.tolist()
    if scenery and chance(rng, 0.6):
        return Sample.of(degrade.smear(rng, scenery[rng.integers(len(scenery))], width, height))
    stains = 1 + rng.uniform(0.01, 0.08) * grain(rng, (height, width), rng.uniform(2, 20), rng.uniform(4, 40))
    return Sample.of((colour * stains[..., None]).clip(0, 255).astype(np.uint8))


def random_roof(rng: Generator, scenery: Sequence[Pixels]) -> Pixels:
    """Returns the picture of a roof: a photographed one, or courses of tiles."""
    if scenery and chance(rng, 0.6):
        return cv2.resize(scenery[rng.integers(len(scenery))], (ROOF_SIDE, ROOF_SIDE))
    shape = (ROOF_SIDE, ROOF_SIDE)
    courses = rng.uniform(0, 0.12) * grain(rng, shape, rng.uniform(2, 12), 1.5) + 0.04 * grain(rng, shape, 20, 20)
    colour = np.array(pick(rng, ROOF_COLOURS)) * grey(rng, 0.6, 1.2)
    return (colour * (1 + courses[..., None])).clip(0, 255).astype(np.uint8)

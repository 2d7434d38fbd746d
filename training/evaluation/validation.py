"""Walls with labels that no network is trained on. Settings are chosen by these, never by the test buildings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.detection.wall_picture import WallPicture, resample
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.prompter import MapClass
from ...core.util.arrays import Boxes, Pixels
from ..data import degrade
from ..data.datasets import LabelledWall
from ..data.sample import Sample, class_bits
from ..data.wall_stream import SYNTHETIC_OVERSAMPLING
from ..synthetic.facades import random_facade

#: Training draws from other seeds.
SEED = 987_654


def as_wall_picture(wall: LabelledWall) -> WallPicture:
    """Returns a labelled wall as detection takes it. Each is a building of its own."""
    picture = WallPicture(pixels=wall.sample.image, density=wall.density, building=id(wall))
    sharp = wall.sharp_image
    if sharp is None:
        return picture
    zoom = np.tile(np.divide(sharp.shape[1::-1], wall.sample.image.shape[1::-1]), 2)

    def render(box: Boxes, width: int, height: int) -> Pixels:
        return resample(sharp, box * zoom, width, height)

    return replace(picture, render=render)


def generated_walls(count: int, texel: float) -> list[LabelledWall]:
    """Generates facades with exact labels, seen at `texel` metres a texel."""
    zoom = max(SYNTHETIC_OVERSAMPLING, round(1.5 / texel / PIXELS_PER_METRE))
    walls = []
    for number in range(count):
        rng = np.random.default_rng([SEED, 0, number])
        clean = random_facade(rng, 20, 16, zoom * PIXELS_PER_METRE)
        pixels_per_texel = texel * zoom * PIXELS_PER_METRE
        seen = degrade.photograph(rng, clean, (pixels_per_texel, pixels_per_texel))
        walls.append(LabelledWall(seen.resized(1 / zoom), str(number), density=1 / texel, sharp_image=seen.image))
    return walls


def degraded(walls: Sequence[LabelledWall], scenery: Sequence[Pixels] = ()) -> list[LabelledWall]:
    """Makes clean walls look aerial, at 7 to 20 cm a texel, and hides a part of every third one."""
    results = []
    for number, wall in enumerate(walls):
        rng = np.random.default_rng([SEED, 1, number])
        texel = rng.uniform(0.07, 0.2)
        sample = wall.sample if number % 3 else degrade.obstruct(rng, wall.sample, scenery)
        pixels_per_texel = texel * PIXELS_PER_METRE
        sample = degrade.photograph(rng, degrade.relight(rng, sample), (pixels_per_texel, pixels_per_texel))
        results.append(LabelledWall(sample, wall.building, density=min(1 / texel, wall.density), is_aerial=True))
    return results


def party_walls(count: int, scenery: Sequence[Pixels]) -> list[LabelledWall]:
    """Makes walls that show only a neighbour's roof or trees, in which any window is a false one."""
    side = round(16 * PIXELS_PER_METRE)
    walls = []
    for number in range(count):
        rng = np.random.default_rng([SEED, 2, number])
        picture = degrade.smear(rng, scenery[number % len(scenery)], side, side)
        walls.append(LabelledWall(Sample.of(picture, background=class_bits(MapClass.HIDDEN)), str(number)))
    return walls

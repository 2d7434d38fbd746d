"""A generated street of textured houses whose true glass is known, with trees, roofs and deep shade on their walls."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ...core.formats.pictures import encode_png
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.model import Building, Texture
from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Floats, Pixels
from ..data.degrade import photograph, smear
from ..data.sample import Label, Sample
from .facades import random_facade
from .glass_facades import curtain_wall, ribbon_facade
from .painting import chance, grain, pick

#: Metres from one house to the next, which leaves each standing free.
PLOT_WIDTH = 30
_PAINTERS = {random_facade: 0.8, ribbon_facade: 0.1, curtain_wall: 0.1}
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])


@dataclass(frozen=True)
class House:
    """A generated house, and the truth about it."""

    building: Building
    #: The glazed share of its walls, hidden or not.
    ratio: float
    #: The share of its walls behind trees and roofs, or in deep shade.
    covered_share: float


def generate_street(
    folder: Path, count: int, seed: int, covered_share: float, scenery: Sequence[Pixels] = ()
) -> list[House]:
    """Generates houses, and writes their textures into `folder`.

    Args:
        covered_share: Of all the walls' area. Single walls have from none to twice as much.
        scenery: Aerial pictures of trees and roofs. Half of what stands before the walls is cut from them.
    """
    houses = []
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        width, depth, height = rng.integers((11, 9, 9), (22, 14, 20)).tolist()
        walls = _paint_walls(rng, [width, depth, width, depth], height)
        covers = [_cover(rng, wall.image[..., :3], rng.uniform(0, 2 * covered_share), scenery) for wall in walls]
        atlas = _photographed(rng, np.hstack([wall.image[..., :3] for wall in walls]))
        path = folder / f"house_{number}.png"
        path.write_bytes(encode_png(atlas))
        plan = bx.corners(np.array([0, 0, width, depth])) + np.array([number * PLOT_WIDTH, 0])
        house = House(
            building=_box(plan, height, Texture(path.name, path)),
            ratio=float(np.hstack([_glass(wall) for wall in walls]).mean()),
            covered_share=float(np.hstack(covers).mean()),
        )
        houses.append(house)
    return houses


def _paint_walls(rng: Generator, widths: Sequence[int], height: int) -> list[Sample]:
    """Paints a house's walls in one style. It has no loggias or shop fronts, whose glass has no exact measure."""
    paint = pick(rng, _PAINTERS)
    while True:
        style_seed = rng.integers(2**32)
        walls = [paint(np.random.default_rng(style_seed), width, height, PIXELS_PER_METRE) for width in widths]
        if not any(len(wall.boxes_of(Label.UNSURE)) for wall in walls):
            return walls


def _glass(wall: Sample) -> Bools:
    is_glass = np.zeros(wall.image.shape[:2], bool)
    for x0, y0, x1, y1 in wall.boxes_of(Label.WINDOW, Label.GLAZING).round().astype(int):
        is_glass[y0:y1, x0:x1] = True
    return is_glass


def _cover(rng: Generator, rgb: Pixels, share: float, scenery: Sequence[Pixels]) -> Bools:
    """Paints trees or a shadow over this share of a wall, in place, and returns where."""
    height, width = rgb.shape[:2]
    if chance(rng, 0.35):
        is_covered = _lowest(_below_a_roof_line(rng, height, width), share)
        # Little light is left in deep shade, and the haze before it is blue.
        cover = rgb * rng.uniform(0.04, 0.22) + rng.uniform(8, 30) * np.array([0.7, 1, 1.3])
    else:
        is_covered = _lowest(_within_crowns(rng, height, width), share)
        is_cut_out = bool(scenery) and chance(rng, 0.5)
        cover = smear(rng, scenery[rng.integers(len(scenery))], width, height) if is_cut_out else _leaves(rng, rgb)
    rgb[is_covered] = cover.clip(0, 255)[is_covered]
    return is_covered


def _lowest(values: Floats, share: float) -> Bools:
    return values < np.quantile(values, share)


def _below_a_roof_line(rng: Generator, height: int, width: int) -> Floats:
    """Returns each pixel's height above a slanting line."""
    y, x = np.indices((height, width))
    return -y + x * rng.uniform(-1.2, 1.2)


def _within_crowns(rng: Generator, height: int, width: int) -> Floats:
    """Returns each pixel's ragged distance from the nearest of a few trees."""
    y, x = np.indices((height, width))
    middles = rng.uniform((0, 0.55), (1, 0.95), (rng.integers(1, 4), 2)) * (width, height)
    distances = np.min([np.hypot(x - across, 0.8 * (y - down)) for across, down in middles], axis=0)
    return distances + 6 * grain(rng, (height, width), 14, 14) + 3 * grain(rng, (height, width), 4, 4)


def _leaves(rng: Generator, like: Pixels) -> Floats:
    """Draws foliage in summer's or autumn's colours."""
    light = np.exp(0.25 * grain(rng, like.shape, 2, 2) + 0.3 * grain(rng, like.shape, 7, 7))
    hue = np.array([rng.uniform(0.55, 1.1), 1, rng.uniform(0.4, 0.8)])
    return light[..., None] * hue * rng.uniform(45, 115)


def _photographed(rng: Generator, rgb: Pixels) -> Pixels:
    """Blurs a picture to between 8 and 14 texels a metre, with noise and JPEG's faults."""
    texel = rng.uniform(1, 1.75)
    return cv2.cvtColor(photograph(rng, Sample.of(rgb), (texel, texel)).image, cv2.COLOR_RGBA2RGB)


def _box(plan: Floats, height: float, texture: Texture) -> Building:
    """Returns a house with a bare flat roof, whose walls lie side by side in its texture."""
    vertices = np.concatenate([np.column_stack([plan, np.full(4, z)]) for z in (0, height)])
    lengths = np.linalg.norm(np.roll(plan, -1, axis=0) - plan, axis=1)
    u_edges = np.cumsum([0, *lengths]) / lengths.sum()
    triangles = [np.array([side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4])[_HALVES] for side in range(4)]
    uvs = [bx.corners(np.array([u_edges[side], 0, u_edges[side + 1], 1]))[_HALVES] for side in range(4)]
    return Building(
        name=texture.path.stem,
        vertices=vertices,
        triangles=np.concatenate([*triangles, _HALVES + 4]),
        uvs=np.concatenate([*uvs, np.zeros((2, 3, 2))]),
        textures=(texture,),
        texture_of=np.array([0] * 8 + [-1] * 2),
    )

"""Finds the windows that show the same texels, as those of a game's building or of a repeating texture do."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Texture
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints
from .surface import Surface, apply_maps

#: Two windows are compared if their middles lie within this share of their size in the texture.
_NEAR_SHARE = 0.25
#: A twin's box overlaps the first window's by this much (IoU), so that one crop for both is hardly larger.
_LEAST_OVERLAP = 0.5
#: Texels by which two windows may differ at any of the places that are compared.
_SAME_TEXEL = 0.5
#: Those places, as shares of a window's box. They keep off its very edge, beyond which other texels may begin.
_PLACES = np.array([(x, y) for x in np.linspace(0.02, 0.98, 5) for y in np.linspace(0.02, 0.98, 5)])


@dataclass(frozen=True)
class Twin:
    """A window that shows what another one does."""

    #: The other one's index.
    first: int
    #: (3, 2): takes [x, y, 1] on this window's wall to the place on the other's wall that shows the same texel.
    to_first: Floats


def find_twins(surfaces: Sequence[Surface], boxes: Boxes) -> dict[int, Twin]:
    """Returns, by its index, each window that is the twin of an earlier one. That one is no twin itself.

    Args:
        surfaces: Each window's wall.
        boxes: Each window's bounds on it, in metres.
    """
    rows = _rows_at_middles(surfaces, boxes)
    to_uv = np.array([surface.to_uv[row] for surface, row in zip(surfaces, rows, strict=True)]).reshape(-1, 3, 2)
    showing = defaultdict(list)
    for index in np.flatnonzero(np.linalg.det(to_uv[:, :2])).tolist():
        showing[_texture_at(surfaces[index], rows[index])].append(index)

    # SciPy is slow to load, and a report alone needs no twins.
    from scipy.spatial import KDTree

    twins: dict[int, Twin] = {}
    for texture, indices in showing.items():
        size = surfaces[indices[0]].store.size(texture)
        middles = apply_maps(to_uv[indices], bx.centres(boxes[indices]))
        texels = (middles % 1 if texture.extension == "REPEAT" else middles) * size
        sides = np.linalg.norm(to_uv[indices, :2] * size, axis=2) * bx.sizes(boxes[indices])
        radii = _NEAR_SHARE * sides.min(axis=1)
        tree = KDTree(texels)
        for number in np.flatnonzero(tree.query_ball_point(texels, radii, return_length=True) > 1).tolist():
            first = indices[number]
            if first in twins:
                continue
            for other in sorted(tree.query_ball_point(texels[number], radii[number])):
                index = indices[other]
                if index <= first or index in twins:
                    continue
                repeats = (middles[number] - middles[other]).round() * (texture.extension == "REPEAT")
                to_first = _through_texture(to_uv[index], repeats, to_uv[first])
                if _is_twin(surfaces[index], boxes[index], to_first, surfaces[first], boxes[first]):
                    twins[index] = Twin(first=first, to_first=to_first)
    return twins


def _rows_at_middles(surfaces: Sequence[Surface], boxes: Boxes) -> Ints:
    """Returns the row of its surface that lies under each window's middle."""
    on_wall = defaultdict(list)
    for index, surface in enumerate(surfaces):
        on_wall[surface].append(index)
    rows = np.zeros(len(boxes), int)
    for surface, indices in on_wall.items():
        rows[indices] = surface.row_nearest(bx.centres(boxes[indices]))
    return rows


def _texture_at(surface: Surface, row: int) -> Texture:
    texture: Texture = surface.building.textures[surface.texture_of[row]]
    return texture


def _through_texture(to_uv: Floats, repeats: Floats, first_to_uv: Floats) -> Floats:
    """Returns the affine map from one wall into its texture, on by whole repeats, and out onto another wall."""
    from_uv = np.linalg.inv(first_to_uv[:2])
    shifted: Floats = np.vstack([to_uv[:2], to_uv[2] + repeats - first_to_uv[2]])
    return np.dot(shifted, from_uv)


def _is_twin(surface: Surface, box: Boxes, to_first: Floats, first_surface: Surface, first_box: Boxes) -> bool:
    """Returns whether a window shows, all over, the texels that a map finds on another window and around it."""
    is_same_place = surface is first_surface and bx.overlap(box, first_box) > 0
    if is_same_place or bx.iou(bx.bounds(apply_maps(to_first, bx.corners(box))), first_box) < _LEAST_OVERLAP:
        return False
    points = box[:2] + _PLACES * bx.sizes(box)
    first_points = apply_maps(to_first, points)
    rows = surface.row_nearest(points)
    first_rows = first_surface.row_nearest(first_points)
    textures = {_texture_at(surface, row) for row in set(rows.tolist())}
    textures |= {_texture_at(first_surface, row) for row in set(first_rows.tolist())}
    if len(textures) > 1:
        return False
    [texture] = textures
    differences = apply_maps(surface.to_uv[rows], points) - apply_maps(first_surface.to_uv[first_rows], first_points)
    if texture.extension == "REPEAT":
        differences -= differences.round()
    return bool((abs(differences) * surface.store.size(texture) <= _SAME_TEXEL).all())

"""Finds the images that a building repeats over its walls, each of which needs reading only once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..model import Texture
from ..shapes.triangles import triangle_bounds
from ..util.arrays import Bools, Floats, Ints, Pixels
from .sampling import mipmap_levels
from .scale import PIXELS_PER_METRE
from .surface import Surface
from .textures import TextureStore

#: Pixels by which a pattern's picture goes on around one repeat, so that a window on its edge is seen whole.
MARGIN = 96
#: Faces share a pattern if they stretch the image alike within this factor, which the networks hardly notice.
STRETCH_SLACK = 1.2
#: A face that shears or turns the image by more than this many radians is read as it is.
MOST_SKEW = 0.02
#: The shortest and the longest side of a repeat, in pixels.
SHORTEST_PERIOD = 8
LONGEST_PERIOD = 4096
#: A pattern is worth reading if its faces have this many times the area of its picture.
LEAST_SAVING = 2
#: A face reaches over an image's edge if it does so by this share of the image.
EDGE_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Pattern:
    """One repeat of an image, upright and at about the size that it has on the walls."""

    #: RGBA, with `MARGIN` on each side.
    pixels: Pixels
    #: The width and the height of the repeat, in pixels.
    period: Ints
    #: Texels a metre.
    density: float


@dataclass(frozen=True)
class _Faces:
    """Triangles that show one image upright. Each array has a row for each."""

    surface_of: Ints
    rows: Ints
    #: (n, 2): the pixels along the wall and up it after which the image repeats.
    periods: Floats
    #: In pixels.
    areas: Floats
    #: Whether it reaches over the image's edge. An atlas has no such face, and its parts are not each other's context.
    wraps: Bools


def find_patterns(surfaces: Sequence[Surface]) -> dict[Surface, dict[Pattern, Ints]]:
    """Returns, for those of one building's walls that show patterns, the rows of the triangles that show each."""
    found: dict[Surface, dict[Pattern, Ints]] = defaultdict(dict)
    building = surfaces[0].building
    texture_of = np.concatenate([surface.texture_of for surface in surfaces])
    wraps = _wraps(np.concatenate([surface.uvs for surface in surfaces]))
    for index in np.unique(texture_of[wraps]).tolist():
        texture = building.textures[index]
        if texture.extension != "REPEAT":
            continue
        faces = _upright_faces(surfaces, index)
        for period, members in _sort_by_stretch(faces):
            pattern = _render(surfaces[0].store, texture, period)
            for number in np.unique(faces.surface_of[members]).tolist():
                found[surfaces[number]][pattern] = faces.rows[members & (faces.surface_of == number)]
    return dict(found)


def _wraps(uvs: Floats) -> Bools:
    """Tells which of (n, 3, 2) triangles reach over their image's edge."""
    lowest, highest = triangle_bounds(uvs)
    return (np.floor(lowest + EDGE_TOLERANCE) < np.floor(highest - EDGE_TOLERANCE)).any(axis=1)


def _upright_faces(surfaces: Sequence[Surface], texture: int) -> _Faces:
    """Returns the triangles that show a texture upright, or mirrored from left to right."""
    rows = [np.flatnonzero(surface.texture_of == texture) for surface in surfaces]
    pairs = list(zip(surfaces, rows, strict=True))
    to_uv = np.concatenate([surface.to_uv[own] for surface, own in pairs])
    per_metre = np.column_stack([abs(to_uv[:, 0, 0]), to_uv[:, 1, 1]])
    skews = abs(np.column_stack([to_uv[:, 1, 0], to_uv[:, 0, 1]]))
    is_in_range = (per_metre > PIXELS_PER_METRE / LONGEST_PERIOD) & (per_metre < PIXELS_PER_METRE / SHORTEST_PERIOD)
    is_upright = (is_in_range & (skews < MOST_SKEW * per_metre)).all(axis=1)
    return _Faces(
        surface_of=np.repeat(np.arange(len(surfaces)), [len(own) for own in rows])[is_upright],
        rows=np.concatenate(rows)[is_upright],
        periods=PIXELS_PER_METRE / per_metre[is_upright],
        areas=np.concatenate([surface.areas[own] for surface, own in pairs])[is_upright] * PIXELS_PER_METRE**2,
        wraps=_wraps(np.concatenate([surface.uvs[own] for surface, own in pairs])[is_upright]),
    )


def _sort_by_stretch(faces: _Faces) -> list[tuple[Ints, Bools]]:
    """Returns each period that is worth a pattern, with its faces. The largest face that is left sets the next one."""
    groups = []
    is_left = np.ones(len(faces.rows), bool)
    while (is_left & faces.wraps).any():
        period = faces.periods[np.argmax(faces.areas * (is_left & faces.wraps))]
        members = is_left & (abs(np.log(faces.periods / period)) < np.log(STRETCH_SLACK)).all(axis=1)
        if faces.areas[members].sum() >= LEAST_SAVING * (period + 2 * MARGIN).prod():
            groups.append((np.round(period).astype(int), members))
        is_left &= ~members
    return groups


def _render(store: TextureStore, texture: Texture, period: Ints) -> Pattern:
    """Renders an image so that it repeats after this width and height."""
    across, down = ((np.arange(-MARGIN, side + MARGIN, dtype=np.float32) + 0.5) / side for side in period.tolist())
    u, v = np.meshgrid(across, 1 - down)
    texels_per_pixel = store.size(texture) / period
    [level] = mipmap_levels(texels_per_pixel.min(keepdims=True)).tolist()
    pixels = cv2.cvtColor(store.sample(texture, level, u, v), cv2.COLOR_RGB2RGBA)
    return Pattern(pixels=pixels, period=period, density=float(np.sqrt(texels_per_pixel.prod()) * PIXELS_PER_METRE))

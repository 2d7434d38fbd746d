"""What correcting windows by hand needs from the textures. Outlines are (n, 3), in the world."""

from collections.abc import Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..detection.template_matching import features_of, matches
from ..errors import InputError
from ..geometry.crops import write_crops
from ..geometry.placing import place
from ..geometry.rectify import fill_holes, rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.wall_lookup import nearest_surfaces, surfaces_under
from ..geometry.wall_set import WallSet
from ..model import Outline, Window
from ..shapes import boxes as bx
from ..shapes.on_wall import SAME_WALL, Tolerance
from ..util.arrays import Floats

#: A move in a perspective view can carry a window this many metres off its wall.
PULL_BACK = Tolerance(turn=SAME_WALL.turn, depth=5.0)
#: Metres of wall around an example that are matched with it.
CONTEXT = 0.55
#: Square metres of wall above which it is searched at half the resolution.
LARGE = 3000
_known: WeakKeyDictionary[Surface, dict[float, Floats]] = WeakKeyDictionary()


def _walls(wall_set: WallSet) -> dict[Surface, int]:
    return wall_set.legible(wall_set.buildings[0])


def wall_at(wall_set: WallSet, point: Floats, towards: Floats) -> Surface:
    """Of those that face `towards`, if that is not zero."""
    surfaces = [surface for surface in _walls(wall_set) if surface.wall.axes[2] @ towards >= 0]
    if (index := nearest_surfaces(surfaces, point[None])[0]) < 0:
        raise InputError("There is no textured wall there; choose a place on a facade.")
    return surfaces[index]


def lay(
    wall_set: WallSet, outlines: Sequence[Floats], folder: Path, *, trim: bool, share: bool
) -> tuple[list[Window | None], list[Path]]:
    """Each outline as a window with its crop, or None if it is off the walls. Untrimmed, it becomes its rectangle."""
    numbers = _walls(wall_set)
    surfaces, placed = list(numbers), {}
    for index, under in enumerate(surfaces_under(surfaces, outlines, PULL_BACK).tolist()):
        if under >= 0:
            surface = surfaces[under]
            flat = surface.flatten(outlines[index])
            flat = flat if trim else bx.corners(bx.bounds(flat))
            if window := place(surface, [Outline(flat, 1)], numbers[surface], trim=trim)[0]:
                placed[index] = surface, window
    windows, pages = write_crops(list(placed.values()), folder, share=share)
    laid = dict(zip(placed, windows, strict=True))
    return [laid.get(index) for index in range(len(outlines))], pages


def _features(surface: Surface, scale: float) -> Floats:
    known = _known.setdefault(surface, {})
    if scale not in known:
        known[scale] = features_of(fill_holes(rectify_wall(surface, scale)))
    return known[scale]


def similar(wall_set: WallSet, outline: Floats, likeness: float, *, everywhere: bool) -> list[Floats]:
    """The outline, moved to each place on its wall or its building that looks like it."""
    surfaces = list(_walls(wall_set))
    if (under := surfaces_under(surfaces, [outline])[0]) < 0:
        raise InputError("This window is not on a textured wall; choose another one as the example.")
    home = surfaces[under]
    flat = home.flatten(outline)
    middle, size = bx.centres(bx.bounds(flat)), np.ptp(flat, axis=0)
    searched = [surface for surface in surfaces if surface.building is home.building] if everywhere else [home]
    is_large = sum(surface.wall.size.prod() for surface in searched) > LARGE
    scale = PIXELS_PER_METRE / (2 if is_large and size.min() > 1.2 else 1)
    features = _features(home, scale)
    spot = middle * (1, -1) * scale + (0, len(features)) - 0.5
    margin = round(CONTEXT * scale)
    example = cv2.getRectSubPix(features, (np.round(size * scale).astype(int) + 2 * margin).tolist(), spot.tolist())
    if example[..., 0].std() < 0.002:
        raise InputError("The wall under this window is blank; choose one that shows on the texture as the example.")
    found = []
    for surface in searched:
        if (surface.wall.size >= size).all():
            features = _features(surface, scale)
            middles = (matches(features, example, margin, likeness) - (0, len(features))) * (1, -1) / scale
            middles = middles[surface.row_at(middles) >= 0]
            open_air = wall_set.occluders.sees_the_sky(
                surface.wall.to_world(middles) + 0.2 * surface.wall.axes[2], surface.wall.axes[2]
            )
            found += list(surface.wall.to_world(middles[open_air, None] + flat - middle))
    return found

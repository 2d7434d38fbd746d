"""What correcting windows by hand needs from the textures.

The building that is edited is the first of the wall set. The others are its `adjoining` meshes, onto which a
window can cross. Points and outlines are in the world, and an outline is (n, 3).
"""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from ..detection.template_matching import features_of, is_blank, matches
from ..errors import InputError
from ..geometry.crops import write_crops
from ..geometry.placing import place
from ..geometry.rectify import fill_holes, rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface
from ..geometry.textures import TextureStore
from ..geometry.wall_lookup import nearest_surfaces, surfaces_under
from ..geometry.wall_set import WallSet
from ..model import Building, Outline, Window
from ..shapes import boxes as bx
from ..shapes.on_wall import SAME_WALL, Tolerance
from ..shapes.rings import Rings
from ..util.arrays import Floats, group_indices

#: A move in a perspective view can carry a window several metres off its wall.
PULL_BACK = Tolerance(turn=SAME_WALL.turn, depth=5.0)
#: Metres of wall around an example that are matched with it.
CONTEXT = 0.55
#: Walls of more square metres than this are searched at half the resolution, to keep the answer quick,
LARGE_AREA = 3000
#: unless the example has a side of fewer metres, and would then be only a few pixels across.
SMALL_WINDOW = 1.2
#: A match is tested for being hidden this many metres in front of the wall's plane, clear of the wall's own relief.
RELIEF_CLEARANCE = 0.2
#: A window whose sides change by fewer metres than this was not cut.
SAME_SIZE = 0.02
#: Each surface's pictures for matching, by their scale. They last as long as the cached wall set does.
_feature_cache: WeakKeyDictionary[Surface, dict[float, Floats]] = WeakKeyDictionary()


class LaidWindow(NamedTuple):
    """A window that has no crop yet, and the surface to cut that from."""

    surface: Surface
    window: Window


def _edited_walls(wall_set: WallSet) -> dict[Surface, int]:
    """Returns the legible walls of the edited building alone, with their numbers."""
    return wall_set.legible(wall_set.buildings[0])


def _edited_surfaces(wall_set: WallSet) -> list[Surface]:
    """Returns the edited building's walls, each extended over the adjoining buildings that it continues into."""
    return wall_set.joined_walls.surfaces_over(_edited_walls(wall_set))


def wall_at(wall_set: WallSet, point: Floats, towards: Floats) -> Surface:
    """Returns the wall at a point.

    Args:
        towards: Points at the viewer. Walls that face away from it are passed over. It may be zero.
    """
    surfaces = [surface for surface in _edited_surfaces(wall_set) if surface.wall.normal @ towards >= 0]
    [index] = nearest_surfaces(surfaces, point[None])
    if index < 0:
        raise InputError("There is no textured wall there; choose a place on a facade.")
    return surfaces[index]


def lay(wall_set: WallSet, outlines: Sequence[Floats], *, trim: bool) -> list[LaidWindow | None]:
    """Lays outlines on the walls under them. One that is off the building's walls gives None.

    Args:
        trim: For new windows: each keeps its shape, and is cut where its wall ends. Otherwise they are windows that
            the user has moved: each becomes its bounding rectangle, and is pulled back to its wall from further away.
    """
    surfaces = _edited_surfaces(wall_set)
    surface_of = surfaces_under(surfaces, outlines, SAME_WALL if trim else PULL_BACK)
    laid: list[LaidWindow | None] = [None] * len(outlines)
    for indices in group_indices(surface_of):
        if surface_of[indices[0]] < 0:
            continue
        surface = surfaces[surface_of[indices[0]]]
        on_surface = {index: outlines[index] for index in indices.tolist()}
        for index, window in _lay_on(wall_set, surface, on_surface, trim=trim).items():
            laid[index] = LaidWindow(surface=surface, window=window)
    return laid


def lay_on_building(
    building: Building, adjoining: Sequence[Building], outlines: Sequence[Floats], store: TextureStore
) -> list[LaidWindow | None]:
    """Lays new windows as `lay` does, but finds the walls of the adjoining meshes only if one crosses onto them."""
    if not building.textures:
        return [None] * len(outlines)
    laid = lay(WallSet([building], store=store), outlines, trim=True)
    if not adjoining or _are_whole(laid, outlines):
        return laid
    return lay(WallSet([building], adjoining=adjoining, store=store), outlines, trim=True)


def _are_whole(laid: Sequence[LaidWindow | None], outlines: Sequence[Floats]) -> bool:
    """Tells whether every outline was laid without losing any of its width or height."""
    sizes = [(one.window.width, one.window.height) if one else (0, 0) for one in laid]
    rings = Rings(outlines)
    return np.allclose(sizes, rings.sizes(rings.axes()), atol=SAME_SIZE)


def crop(laid: Sequence[LaidWindow | None], folder: Path, *, share: bool) -> tuple[list[Window | None], list[Path]]:
    """Writes the windows' crops into `folder`. Returns the windows with their pages and UVs, and the pages' files.

    Args:
        share: Pack the crops on atlas pages.
    """
    on_walls = {index: window for index, window in enumerate(laid) if window is not None}
    cropped, pages = write_crops(list(on_walls.values()), folder, share=share)
    window_of = dict(zip(on_walls, cropped, strict=True))
    return [window_of.get(index) for index in range(len(laid))], pages


def _lay_on(wall_set: WallSet, surface: Surface, outlines: dict[int, Floats], *, trim: bool) -> dict[int, Window]:
    """Places outlines on one surface. Returns, under the same keys, those that are partly on the edited building."""
    flat_outlines = []
    for outline in outlines.values():
        points = surface.flatten(outline)
        flat_outlines.append(Outline(points=points if trim else bx.corners(bx.bounds(points)), score=1))
    joined_walls = wall_set.joined_walls
    placed = place(surface, flat_outlines, joined_walls.number_of(surface), trim=trim)
    fitting = {key: window for key, window in zip(outlines, placed, strict=True) if window is not None}

    edited_walls = _edited_walls(wall_set)
    handed_over = joined_walls.hand_over(surface, list(fitting.values()), preferred=edited_walls)
    return {key: window for key, (wall, window) in zip(fitting, handed_over, strict=True) if wall in edited_walls}


def similar(wall_set: WallSet, outline: Floats, likeness: float, *, everywhere: bool) -> list[Floats]:
    """Returns the outline, moved to each place whose texture looks like that under it.

    Args:
        likeness: The lowest correlation, from 0 to 1, that counts as a match.
        everywhere: Search every wall of the building, and not only the outline's.
    """
    surfaces = _edited_surfaces(wall_set)
    [index] = surfaces_under(surfaces, [outline])
    if index < 0:
        raise InputError("This window is not on a textured wall; choose another one as the example.")
    example_surface = surfaces[index]
    searched = [example_surface]
    if everywhere:
        # In a tile, the building is the one that the example is on.
        searched = [surface for surface in surfaces if surface.building is example_surface.building]

    points = example_surface.flatten(outline)
    box = bx.bounds(points)
    size = bx.sizes(box)
    is_large = sum(surface.wall.size.prod() for surface in searched) > LARGE_AREA
    scale = PIXELS_PER_METRE / 2 if is_large and size.min() > SMALL_WINDOW else PIXELS_PER_METRE
    margin = round(CONTEXT * scale)
    example = _cut_example(_features(example_surface, scale), box, scale, margin)
    if is_blank(example):
        raise InputError("The wall under this window is blank; choose one that shows on the texture as the example.")

    found: list[Floats] = []
    for surface in searched:
        if (surface.wall.size < size).any():
            continue
        features = _features(surface, scale)
        middles_in_pixels = matches(features, example, margin, likeness)
        middles = (middles_in_pixels - (0, len(features))) * (1, -1) / scale
        for middle in _on_edited_building(wall_set, surface, middles, size):
            found.append(surface.wall.to_world(points - bx.centres(box) + middle))
    return found


def _features(surface: Surface, scale: float) -> Floats:
    """Returns the wall's picture for matching, at `scale` pixels a metre."""
    by_scale = _feature_cache.setdefault(surface, {})
    if scale not in by_scale:
        by_scale[scale] = features_of(fill_holes(rectify_wall(surface, scale)))
    return by_scale[scale]


def _cut_example(features: Floats, box: Floats, scale: float, margin: int) -> Floats:
    """Returns the piece of a wall's features under a box in its metres, with `margin` pixels around it."""
    # OpenCV counts from the middle of the top left pixel.
    middle = bx.centres(box) * (1, -1) * scale + (0, len(features)) - 0.5
    size = np.round(bx.sizes(box) * scale).astype(int) + 2 * margin
    return cv2.getRectSubPix(features, size.tolist(), middle.tolist())


def _on_edited_building(wall_set: WallSet, surface: Surface, middles: Floats, size: Floats) -> list[Floats]:
    """Returns the (n, 2) middles at which a window of this size is visible, and mostly the edited building's."""
    middles = middles[surface.row_at(middles) >= 0]
    normal = surface.wall.normal
    middles = middles[
        wall_set.occluders.sees_the_sky(surface.wall.to_world(middles) + RELIEF_CLEARANCE * normal, normal)
    ]
    edited_walls = _edited_walls(wall_set)
    holders = wall_set.joined_walls.holders(surface, bx.around(middles, size))
    return list(itertools.compress(middles, [holder.wall in edited_walls for holder in holders]))

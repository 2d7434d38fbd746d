"""Views of a building from the front of each main facade, with the boxes that the model gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import find_objects

from ..geometry.camera import Camera, render
from ..geometry.surface import Surface
from ..geometry.textures import TextureStore
from ..model import Building, Wall
from ..settings import ViewSettings
from ..shapes import boxes as bx
from ..shapes.triangles import signed_areas
from ..util.arrays import Boxes, Floats, Ints, Pixels

#: A main facade has sides of this many metres, which is one storey,
SHORTEST_SIDE_M = 3.0
#: and this share of the area of its building's largest.
LEAST_AREA_SHARE = 0.2

#: The picture is this much larger than the facade, so that its edges and some of its neighbours show.
FRAME = 1.45
#: The camera stays this many times the view's height away. Closer, the perspective is unlike a 3D map's.
LEAST_DISTANCE = 2
#: A level camera would never reach its altitude, so its distance is worked out for at least this slope.
LEAST_SLOPE = 0.02
#: Metres that a building may reach from its middle into the view.
BUILDING_REACH_M = 60
#: The backdrop is this many times as deep as it reaches to each side. Anything further back is above the frame.
BACKDROP_DEPTH = 4

#: A wall is labelled if it faces the camera to within about 55°, of which this is the cosine,
LEAST_FACING = 0.57
#: if this share of it shows,
LEAST_SHOWN = 0.35
#: and if its sides measure this share of the picture's width, so that it is not a sliver.
LEAST_SIZE = 0.05
#: A wall that runs out of the picture counts as at most this many times its box, so that it can still be labelled.
MOST_CUT_OFF = 1.5


class FacadeBoxes(NamedTuple):
    """Where a wall and its windows show in a view, in pixels."""

    box: Boxes
    #: (n, 4).
    windows: Boxes


@dataclass(frozen=True)
class View:
    """A rendered picture, and the walls that show well enough in it to be labelled."""

    picture: Pixels
    facades: dict[Wall, FacadeBoxes]


def main_facades(surfaces: Sequence[Surface]) -> Iterator[tuple[int, Wall]]:
    """Yields the number and the wall of each of a building's surfaces that deserves a view of its own."""
    largest_area = max((surface.areas.sum() for surface in surfaces), default=0)
    for number, surface in enumerate(surfaces):
        if surface.wall.is_roof:
            continue
        if surface.wall.size.min() >= SHORTEST_SIDE_M and surface.areas.sum() >= LEAST_AREA_SHARE * largest_area:
            yield number, surface.wall


def camera_for(wall: Wall, ground: float, settings: ViewSettings) -> Camera:
    """Returns a 4:3 camera that looks down at the wall's middle from its front.

    It stands at the settings' altitude above the height `ground`, unless that would bring it too close.
    """
    tilt = np.radians(settings.tilt)
    target = wall.to_world(wall.size / 2)
    outward = wall.axes[2, :2] / np.hypot(*wall.axes[2, :2])
    towards_camera = np.append(outward * np.cos(tilt), np.sin(tilt))

    picture_height = settings.width * 3 // 4
    wall_width, wall_height = wall.size
    view_height_m = FRAME * max(wall_height, wall_width * picture_height / settings.width)
    rise = ground + settings.altitude - target[2]
    distance = max(rise / max(np.sin(tilt), LEAST_SLOPE), LEAST_DISTANCE * view_height_m)
    return Camera.aimed(target, towards_camera, distance, view_height_m, (settings.width, picture_height))


def backdrop(wall: Wall, camera: Camera, buildings: Sequence[Building], middles: Floats) -> list[Building]:
    """Returns the buildings beside and behind a wall, given their (n, 3) middles. Those in front would hide it."""
    sideways, _, in_front = wall.axes @ (middles - wall.to_world(wall.size / 2)).T
    view_width_m = np.linalg.norm(camera.position - wall.origin) * camera.size[0] / camera.focal_length
    reach = view_width_m + BUILDING_REACH_M
    is_behind = (in_front < 0) & (in_front > -BACKDROP_DEPTH * reach)
    return [buildings[index] for index in np.flatnonzero(is_behind & (abs(sideways) < reach))]


def take_view(
    walls_of: Mapping[Building, Sequence[Wall]],
    windows_of: Mapping[Wall, Sequence[Floats]],
    camera: Camera,
    store: TextureStore,
) -> View:
    """Renders buildings, and works out the boxes of their walls and windows.

    Args:
        walls_of: The buildings to render, each with the walls that may be labelled.
        windows_of: Each wall's window outlines, (n, 3) in world space.
        camera: What looks at them.
        store: Holds the buildings' textures.
    """
    picture, triangle_at = render(list(walls_of), camera, store)
    walls, wall_numbers = _number_facing_walls(walls_of, camera)
    wall_at = wall_numbers[triangle_at]
    facades = {}
    for number, region in enumerate(find_objects(wall_at), start=1):
        if region is None:
            continue
        wall = walls[number - 1]
        rows, columns = region
        box = np.array([columns.start, rows.start, columns.stop, rows.stop], dtype=float)
        shown_pixels = int((wall_at[region] == number).sum())
        if _shows_well(wall, box, shown_pixels, camera):
            windows = _window_boxes(windows_of.get(wall, ()), camera, wall_at, number)
            facades[wall] = FacadeBoxes(box=box, windows=windows)
    return View(picture=picture, facades=facades)


def _number_facing_walls(walls_of: Mapping[Building, Sequence[Wall]], camera: Camera) -> tuple[list[Wall], Ints]:
    """Returns the walls that face the camera, and for each rendered triangle its wall's place among them, from 1.

    A steep roof is no facade. It gets 0, as all other triangles do. So does one more entry at the end, which answers
    for the -1 of a pixel that shows nothing.
    """
    walls = []
    numbers = np.zeros(sum(len(building.triangles) for building in walls_of) + 1, int)
    first_triangle = 0
    for building, building_walls in walls_of.items():
        for wall in building_walls:
            if not wall.is_roof and -wall.normal @ camera.axes[2] > LEAST_FACING:
                walls.append(wall)
                numbers[first_triangle + wall.triangles] = len(walls)
        first_triangle += len(building.triangles)
    return walls, numbers


def _shows_well(wall: Wall, box: Boxes, shown_pixels: int, camera: Camera) -> bool:
    """Returns whether enough of a wall shows, inside `box`, for a detector to be taught it."""
    box_area = float(bx.areas(box))
    projected_area = abs(signed_areas(camera.project(wall.to_world(wall.corners)))).sum()
    whole_area = np.clip(projected_area, box_area, MOST_CUT_OFF * box_area)
    return bool(shown_pixels >= LEAST_SHOWN * whole_area and bx.sizes(box).min() >= LEAST_SIZE * camera.size[0])


def _window_boxes(outlines: Sequence[Floats], camera: Camera, wall_at: Ints, wall_number: int) -> Boxes:
    """Returns the boxes of those of a wall's windows whose centres show. `wall_at` has each pixel's wall number."""
    if not outlines:
        return np.zeros((0, 4))
    # A tower has thousands, so all are projected at once.
    points = camera.project(np.concatenate(outlines))
    starts = np.cumsum([0, *map(len, outlines[:-1])])
    boxes = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
    centres = bx.centres(boxes)
    is_in_picture = ((centres >= 0) & (centres < camera.size)).all(axis=1)
    x, y = centres[is_in_picture].astype(int).T
    is_unhidden = wall_at[y, x] == wall_number
    return bx.clipped(boxes[is_in_picture][is_unhidden], *camera.size)

"""Views of a building from the front of each main facade, with the boxes that the model gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects

from ..geometry.camera import Camera, render
from ..geometry.surface import Surface, signed_areas
from ..geometry.textures import TextureStore
from ..model import Building, Wall
from ..settings import ViewSettings
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels

#: A main facade has sides of this many metres, and this share of the area of the building's largest.
SHORTEST_SIDE, LEAST_SHARE = 3.0, 0.2
#: The picture is this much larger than the facade.
FRAME = 1.45
#: A wall is labelled if it faces the camera to within about 55°, this much of it shows, and it is not a sliver.
FACING, LEAST_SHOWN, LEAST_SIZE = 0.57, 0.35, 0.05


@dataclass(frozen=True)
class View:
    picture: Pixels
    #: The walls that show, each with its box and the boxes of its windows.
    facades: dict[Wall, tuple[Boxes, Boxes]]


def main_facades(surfaces: Sequence[Surface]) -> Iterator[tuple[int, Wall]]:
    largest = max((surface.areas.sum() for surface in surfaces), default=0)
    for number, surface in enumerate(surfaces):
        if surface.wall.size.min() >= SHORTEST_SIDE and surface.areas.sum() >= LEAST_SHARE * largest:
            yield number, surface.wall


def camera_for(wall: Wall, ground: float, settings: ViewSettings) -> Camera:
    """It looks down at the wall's middle by the tilt, from the altitude if that leaves it a fair distance."""
    tilt, (width, height), target = np.radians(settings.tilt), wall.size, wall.to_world(wall.size / 2)
    away = np.append(wall.axes[2, :2] / np.hypot(*wall.axes[2, :2]) * np.cos(tilt), np.sin(tilt))
    size = settings.width, settings.width * 3 // 4
    span = FRAME * max(height, width * size[1] / size[0])
    distance = (ground + settings.altitude - target[2]) / max(np.sin(tilt), 0.02)
    return Camera.aimed(target, away, max(distance, 2 * span), span, size)


def backdrop(wall: Wall, camera: Camera, buildings: Sequence[Building], middles: Floats) -> list[Building]:
    """The buildings beside and behind a wall. Those before it would stand in the way."""
    local = (middles - wall.to_world(wall.size / 2)) @ wall.axes.T
    reach = np.linalg.norm(camera.position - wall.origin) * camera.size[0] / camera.focal_length + 60
    wanted = (local[:, 2] < 0) & (abs(local[:, 0]) < reach) & (local[:, 2] > -4 * reach)
    return [buildings[index] for index in np.flatnonzero(wanted)]


def take_view(
    walls_of: Mapping[Building, Sequence[Wall]],
    windows_of: Mapping[Wall, Sequence[Floats]],
    camera: Camera,
    store: TextureStore,
) -> View:
    picture, triangle_at = render(list(walls_of), camera, store)
    starts = np.cumsum([0, *(len(building.triangles) for building in walls_of)])
    # The last entry answers for the pixels that show no triangle.
    walls, wall_of = list[Wall](), np.zeros(starts[-1] + 1, int)
    for start, own in zip(starts, walls_of.values(), strict=False):
        for wall in (wall for wall in own if -wall.axes[2] @ camera.axes[2] > FACING):
            walls.append(wall)
            wall_of[start + wall.triangles] = len(walls)
    wall_at = wall_of[triangle_at]
    facades = {}
    for number, (wall, where) in enumerate(zip(walls, find_objects(wall_at), strict=False), start=1):
        if where is None:
            continue
        box = np.array([where[1].start, where[0].start, where[1].stop, where[0].stop], dtype=float)
        shown = (wall_at[where] == number).sum()
        whole = min(abs(signed_areas(camera.project(wall.to_world(wall.corners)))).sum(), 1.5 * bx.areas(box))
        if shown < LEAST_SHOWN * max(whole, bx.areas(box)) or bx.sizes(box).min() < LEAST_SIZE * camera.size[0]:
            continue
        boxes = np.reshape([bx.bounds(camera.project(outline)) for outline in windows_of.get(wall, ())], (-1, 4))
        boxes = boxes[((bx.centres(boxes) >= 0) & (bx.centres(boxes) < camera.size)).all(axis=1)]
        x, y = bx.centres(boxes).astype(int).T
        facades[wall] = box, bx.clipped(boxes[wall_at[y, x] == number], *camera.size)
    return View(picture, facades)

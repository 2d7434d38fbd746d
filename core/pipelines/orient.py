"""Settles which way up a model lies by where its windows are: walls have them, and roofs do not."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..detection.proposing import Proposer
from ..geometry.camera import Camera, render
from ..geometry.facets import is_steep
from ..geometry.pose import enough_to_stand
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.textures import TextureStore
from ..model import Building
from ..shapes.outlines import unit_vectors
from ..shapes.triangles import triangle_area_normals
from ..util.arrays import Floats

#: So many places are looked at first, and so many if those leave doubt. Most of a city's walls may be blind.
_VIEW_COUNTS = (6, 18)
#: With fewer windows than this in either pose, a few skylights could decide.
_PLENTY_OF_WINDOWS = 12
#: Pixels along a view's side: about three storeys, and still only milliseconds for the network.
_VIEW_SIDE = 160
#: Metres from the camera to the wall, far enough for the view to be nearly orthographic.
_CAMERA_DISTANCE = 200
#: Triangles further than this many metres from the wall's plane are left out, so that none hides it.
_WALL_DEPTH = 1
#: Only windows that the network is fairly sure of count, since roof tiles give weak ones.
_LEAST_SCORE = 0.6


def count_windows_by_pose(
    buildings: Sequence[Building], standing: Floats, lying: Floats, proposer: Proposer, store: TextureStore
) -> list[int]:
    """Counts the windows that only the standing pose puts on a wall, and those that only the lying one does.

    The first count stops as soon as it settles the choice.
    """
    for view_count in _VIEW_COUNTS:
        lying_windows = sum(_windows_only_when(buildings, lying, standing, proposer, store, view_count))
        standing_windows = 0
        for count in _windows_only_when(buildings, standing, lying, proposer, store, view_count):
            standing_windows += count
            if standing_windows >= max(enough_to_stand(lying_windows), _PLENTY_OF_WINDOWS):
                return [standing_windows, lying_windows]
        if lying_windows >= _PLENTY_OF_WINDOWS:
            break
    return [standing_windows, lying_windows]


def _windows_only_when(
    buildings: Sequence[Building], pose: Floats, other: Floats, proposer: Proposer, store: TextureStore, view_count: int
) -> Iterator[int]:
    """Yields the count of windows in each of a few places that are wall under `pose`, and not under the `other`."""
    posed = [replace(building, vertices=building.vertices @ pose.T) for building in buildings]
    area_normals = np.nan_to_num(triangle_area_normals(np.concatenate([building.corners() for building in posed])))
    normals = unit_vectors(area_normals)
    # Into the axes of the other pose.
    other_normals = unit_vectors(normals @ pose @ other.T)
    is_textured = np.concatenate([building.texture_of for building in posed]) >= 0
    is_disputed = is_textured & is_steep(normals) & ~is_steep(other_normals)
    areas = np.where(is_disputed, np.linalg.norm(area_normals, axis=1), 0)
    if not areas.any():
        return

    # The places are spread evenly over the disputed area.
    positions = (np.arange(view_count) + 0.5) / view_count * areas.sum()
    first_triangles = np.cumsum([0, *(len(building.triangles) for building in posed)])
    for triangle in np.searchsorted(np.cumsum(areas), positions):
        owner = np.searchsorted(first_triangles, triangle, "right") - 1
        yield _windows_around(posed[owner], triangle - first_triangles[owner], normals[triangle], proposer, store)


def _windows_around(building: Building, triangle: int, normal: Floats, proposer: Proposer, store: TextureStore) -> int:
    """Renders the wall around one triangle from the front, and counts the windows in that view."""
    middle = building.vertices[building.triangles[triangle]].mean(axis=0)
    span = _VIEW_SIDE / PIXELS_PER_METRE
    offsets = building.vertices - middle
    first, second, third = (abs(offsets @ normal) < _WALL_DEPTH)[building.triangles.T]
    in_plane = np.flatnonzero(first & second & third)
    corners = offsets[building.triangles[in_plane]]
    is_near = ((corners.min(axis=1) < span) & (corners.max(axis=1) > -span)).all(axis=1)
    wall = building.only(in_plane[is_near])

    camera = Camera.aimed(middle, normal, _CAMERA_DISTANCE, span, (_VIEW_SIDE, _VIEW_SIDE))
    rgb, seen = render([wall], camera, store)
    alpha = np.where(seen >= 0, 255, 0).astype(np.uint8)
    proposals = proposer.propose(np.dstack([rgb, alpha]))
    return int((proposals.scores > _LEAST_SCORE).sum())

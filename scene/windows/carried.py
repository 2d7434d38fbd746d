"""Carries the places where the user removed a window through an export, so that a search of that file leaves them free.

They travel as one custom property of the building. Importers shift, scale and turn a mesh's own coordinates, so the
places are measured from the corner of its bounding box.
"""

import json
from dataclasses import replace

import numpy as np
from bpy.types import Mesh, Object

from ...core.formats.report import window_id
from ...core.shapes.on_wall import SAME_WALL
from ...core.shapes.outlines import transformed
from ...core.shapes.rings import Rings
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.coordinates import to_metres
from .history import DECIMALS, Entry, read_history, write_history
from .nearest import NearestTriangles, triangles_of
from .searched import with_every_part

REMOVED_PLACES = "windowsmith_removed"
_FORMAT = 1
#: An export is in metres, so this keeps the millimetres.
_DECIMALS = 3
#: An export has Y up. Some importers leave its vertices so, and others turn them to have Z up.
_IMPORTERS_TURNS = (np.eye(3), np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]))


def carried_properties(building: Object, mesh: Mesh, to_mesh: Floats) -> dict[str, str]:
    """Returns the properties that an exported building needs besides its own. As a rule there are none.

    Args:
        mesh: The building's mesh as it will be written, in metres and with Y up.
        to_mesh: The 4 x 4 matrix from the building's own coordinates to that mesh's.
    """
    places = read_history(building).vacated_places()
    if not places or not mesh.polygons:
        return {}
    points = triangles_of(mesh).reshape(-1, 3)
    from_corner = [transformed(to_mesh, place) - points.min(axis=0) for place in places]
    stored = {
        "format": _FORMAT,
        "size": np.ptp(points, axis=0).round(_DECIMALS).tolist(),
        "places": [place.round(_DECIMALS).tolist() for place in from_corner],
    }
    return {REMOVED_PLACES: json.dumps(stored, separators=(",", ":"))}


def adopt_carried_places(building: Object) -> None:
    """Moves the places that an imported building carries into its history, as windows that the user removed."""
    try:
        stored = json.loads(building[REMOVED_PLACES])
        if stored["format"] != _FORMAT or not mesh_of(building).polygons:
            return
        size = np.array(stored["size"], float).reshape(3)
        rings = Rings([np.array(place, float).reshape(-1, 3) for place in stored["places"] if place])
    except (ValueError, KeyError, TypeError):
        # The text is not ours, or was damaged. It stays as the user's own property.
        return
    history = with_every_part(building, read_history(building))
    taken = history.ids()
    entries = {}
    for corners in _on_building(rings, size, building):
        entries[window_id(building.name, corners.mean(axis=0), taken)] = Entry(corners.round(DECIMALS).tolist())
    write_history(building, replace(history.with_found(entries, {}), removed=history.removed.union(entries)))
    del building[REMOVED_PLACES]


def _on_building(rings: Rings, size: Floats, building: Object) -> list[Floats]:
    """Returns places in a building's own coordinates, turned whichever way puts them nearest to its surface."""
    if not (len(rings) and size.any() and np.isfinite(size).all() and np.isfinite(rings.points).all()):
        return []
    triangles = triangles_of(mesh_of(building))
    points = triangles.reshape(-1, 3)
    extent = np.ptp(points, axis=0)
    scale = np.linalg.norm(extent) / np.linalg.norm(size)
    building_to_metres = to_metres(building)
    surface = NearestTriangles(transformed(building_to_metres, triangles))

    def placed(turn: Floats) -> Floats:
        return points.min(axis=0) + scale * (rings.points @ turn.T - np.minimum(turn @ size, 0))

    def distances(turn: Floats) -> Floats:
        return surface.find(transformed(building_to_metres, placed(turn)))[1]

    def misfit(turn: Floats) -> float:
        return float(np.linalg.norm(abs(turn @ size) - extent / scale) + distances(turn).mean())

    turn = min(_IMPORTERS_TURNS, key=misfit)
    nearest, _ = rings.bounds(distances(turn))
    # One that lies on no wall shows that the mesh was remodelled since the export.
    return [place for place, gap in zip(rings.split(placed(turn)), nearest, strict=True) if gap < SAME_WALL.depth]

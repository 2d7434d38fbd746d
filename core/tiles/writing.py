"""Writes windows as a tileset of 3D Tiles 1.1, in which each is a feature that a viewer can pick and style."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..formats.checked_json import JsonObject
from ..formats.gltf_container import METADATA
from ..formats.gltf_data import Gltf
from ..formats.report import ReportedBuilding, ReportedWindow
from ..geometry.pose import TURNS
from ..shapes.outlines import axes_facing, normal_of
from ..util.arrays import Floats
from ..util.atomic import write_json
from ..util.names import valid_text

#: Metres by which a window stands off its wall, so that the wall does not show through it from afar.
LIFT = 0.05
#: A tile ends at this many windows, or at a building that is so many metres from its first. So a viewer loads only
#: what is in sight, and float32 keeps a tenth of a millimetre.
TILE_WINDOWS = 20_000
TILE_REACH = 1000.0
#: Metres of error without the windows. Viewers then load them from about 3 km, where one is under a pixel wide.
_GEOMETRIC_ERROR = 50.0
#: The floor or the type of a window that has none.
_NO_NUMBER = -1
_MATERIAL = {
    "pbrMetallicRoughness": {"baseColorFactor": [0.0, 0.55, 1.0, 0.6], "metallicFactor": 0},
    "alphaMode": "BLEND",
    "extensions": {"KHR_materials_unlit": {}},
}
_TEXT = {"type": "STRING"}
_FRACTION = {"type": "SCALAR", "componentType": "FLOAT64"}
_NUMBER = {"type": "SCALAR", "componentType": "INT32", "noData": _NO_NUMBER}
#: Each is a field of `ReportedWindow`, except for the building.
_PROPERTIES: dict[str, JsonObject] = {
    "id": _TEXT,
    "building": _TEXT,
    "kind": _TEXT,
    "width": _FRACTION,
    "height": _FRACTION,
    "score": _FRACTION,
    "floor": _NUMBER,
    "column": _NUMBER,
    "type": _NUMBER,
}


@dataclass(frozen=True)
class _Feature:
    """A window that waits for its tile."""

    building: str
    window: ReportedWindow
    #: (t, 3, 3) in the tileset's coordinates.
    corners: Floats


class TilesetWriter:
    """Takes buildings one at a time, and holds only one tile's windows in memory.

    Args:
        folder: A new folder, for `tileset.json` and its tiles.
        to_tileset: Converts (n, 3) points of the report. None if they are right as they are.
    """

    def __init__(self, folder: Path, to_tileset: Callable[[Floats], Floats] | None = None) -> None:
        folder.mkdir()
        self._folder = folder
        self._to_tileset = to_tileset
        self._waiting: list[_Feature] = []
        #: For each tile that is written, the lowest and the highest corner of its bounding box.
        self._boxes: list[Floats] = []

    def add(self, building: ReportedBuilding) -> None:
        """Adds a building's windows."""
        for window in building.windows:
            outline = np.array(window.outline)
            corners = _lifted_triangles(self._to_tileset(outline) if self._to_tileset else outline)
            if not len(corners):
                continue
            is_far = self._waiting and np.linalg.norm(corners[0, 0] - self._waiting[0].corners[0, 0]) > TILE_REACH
            if is_far or len(self._waiting) == TILE_WINDOWS:
                self._write_tile()
            self._waiting.append(_Feature(building=building.name, window=window, corners=corners))

    def finish(self) -> None:
        """Writes the last tile, and `tileset.json`."""
        if self._waiting:
            self._write_tile()
        all_corners = np.vstack(self._boxes or [np.zeros((1, 3))])
        root = {"boundingVolume": _volume_around(all_corners), "geometricError": _GEOMETRIC_ERROR, "refine": "ADD"}
        children = [
            {"boundingVolume": _volume_around(box), "geometricError": 0, "content": {"uri": f"{number}.glb"}}
            for number, box in enumerate(self._boxes)
        ]
        if children:
            root["children"] = children
        tileset = {"asset": {"version": "1.1"}, "geometricError": 2 * _GEOMETRIC_ERROR, "root": root}
        write_json(self._folder / "tileset.json", tileset)

    def _write_tile(self) -> None:
        """Writes the waiting windows as a GLB."""
        points = np.concatenate([feature.corners for feature in self._waiting]).reshape(-1, 3)
        (self._folder / f"{len(self._boxes)}.glb").write_bytes(_tile_model(self._waiting, points).to_glb())
        self._boxes.append(np.array([points.min(axis=0), points.max(axis=0)]))
        self._waiting = []


def _lifted_triangles(outline: Floats) -> Floats:
    """Returns an outline as (t, 3, 3) triangles that face outward, a little in front of it."""
    axes = axes_facing(normal_of(outline - outline[0]))
    flat = (outline - outline[0]) @ axes[:2].T
    if not np.isfinite(flat).all():
        return np.zeros((0, 3, 3))
    shape = shapely.make_valid(shapely.Polygon(flat), method="structure", keep_collapsed=False)
    triangles = shapely.orient_polygons(shapely.get_parts(shapely.constrained_delaunay_triangles(shape)))
    flat_corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    # An outline on a scan is not flat, so its foremost corner sets the depth.
    depth = ((outline - outline[0]) @ axes[2]).max() + LIFT
    return outline[0] + flat_corners @ axes[:2] + depth * axes[2]


def _volume_around(points: Floats) -> JsonObject:
    """Returns a bounding volume along the axes. It is never flat, which some viewers cannot handle."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    half_axes = np.diag((high - low) / 2 + LIFT)
    return {"box": [*((low + high) / 2).tolist(), *half_axes.ravel().tolist()]}


def _tile_model(features: list[_Feature], points: Floats) -> Gltf:
    """Returns windows as one primitive with a feature for each. `points` are all their triangles' corners."""
    gltf = Gltf({"asset": {"version": "2.0", "generator": "Windowsmith"}, "scene": 0, "scenes": [{"nodes": [0]}]})
    y_up_points = points @ TURNS["y"]
    centre = y_up_points.mean(axis=0).round()
    numbers = np.repeat(np.arange(len(features)), [3 * len(feature.corners) for feature in features])
    feature_ids = {"featureCount": len(features), "attribute": 0, "propertyTable": 0}
    primitive = {
        "attributes": {
            "POSITION": gltf.add_accessor((y_up_points - centre).astype(np.float32)),
            "_FEATURE_ID_0": gltf.add_accessor(numbers.astype(np.float32)[:, None]),
        },
        "material": gltf.add("materials", _MATERIAL),
        "extensions": {"EXT_mesh_features": {"featureIds": [feature_ids]}},
    }
    gltf.add("nodes", {"mesh": gltf.add("meshes", {"primitives": [primitive]}), "translation": centre.tolist()})
    columns = {name: _add_column(gltf, name, features) for name in _PROPERTIES}
    metadata = {
        "schema": {"id": "windowsmith", "version": "1", "classes": {"window": {"properties": _PROPERTIES}}},
        "propertyTables": [{"class": "window", "count": len(features), "properties": columns}],
    }
    gltf.model["extensions"] = {METADATA: metadata}
    gltf.model["extensionsUsed"] = ["EXT_mesh_features", METADATA, "KHR_materials_unlit"]
    return gltf


def _add_column(gltf: Gltf, name: str, features: list[_Feature]) -> JsonObject:
    """Stores one property of every feature, and returns where it is."""
    values = [feature.building if name == "building" else getattr(feature.window, name) for feature in features]
    if _PROPERTIES[name] is _FRACTION:
        return {"values": gltf.add_view(np.array(values, "<f8").tobytes())}
    if _PROPERTIES[name] is _NUMBER:
        numbers = [_NO_NUMBER if value is None else value for value in values]
        return {"values": gltf.add_view(np.array(numbers, "<i4").tobytes())}
    texts = [valid_text(value).encode() for value in values]
    offsets = np.cumsum([0, *map(len, texts)]).astype("<u4")
    return {"values": gltf.add_view(b"".join(texts)), "stringOffsets": gltf.add_view(offsets.tobytes())}

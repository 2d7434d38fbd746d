"""Brings the records of releases 0.1.0 and 0.2.0 up to date, and starts records for windows that have none.

A history of format 1 holds each window's name, its corners, and a `look`: one digest of its material's nodes followed
by one of its image. It has no anchors, says nothing of properties or UVs, and does not say which walls were searched.
Those are worked out here from what the file shows. In doubt a window counts as the user's, and a wall as unsearched.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Material, Mesh, Object

from ...core.shapes.affine import consensus_map
from ...core.shapes.on_wall import UNDER_WINDOW, is_on_wall
from ...core.shapes.outlines import rectangle_of, transformed
from ...core.shapes.rings import Rings
from ...core.shapes.triangles import triangle_areas, triangle_normals
from ...core.util.arrays import Bools, Floats
from ..context import mesh_of
from ..custom_properties import properties_of
from ..mesh_arrays import read_array
from ..read.colour_source import colour_source
from ..read.coordinates import rebase_pose, to_metres
from .anchors import anchor_new_faces
from .changes import ChangeDetector
from .crop_materials import DIGEST_LENGTH, shading_digest
from .fingerprints import (
    STRUCTURE,
    Fingerprinter,
    custom_properties,
    describe_material,
    is_same_material,
    only_material,
)
from .history import DECIMALS, Entry, History, ensure_key, has_history, read_history, stored_texts, write_history
from .measuring import corners_in_building, outlines_in_building, transform_outlines
from .nearest import NearestTriangles, face_of_each_triangle, triangles_of
from .ownership import building_of, group_by_building
from .properties import BUILDING_KEY, MARK, REJECTED, has_key, id_of, kind_of, offset_of, write_key
from .rebasing import is_drifting, rebased
from .searched import is_steep, mesh_as_searched, textured_faces, with_every_part, with_searched_faces

#: The custom properties that those releases gave a window which nobody had touched.
_MADE_PROPERTIES = {MARK, REJECTED, BUILDING_KEY, "id", "kind", "wall", "width", "height", "score", "offset", "part"}
#: A crop of its own reaches this many pixels past its window at most: the gutter, and the rounding up.
_WIDEST_MARGIN = 3.5
#: UVs that are this close to an upright rectangle's have not been turned or bent.
_UV_ROUNDING = 1e-3
#: A run that searched this share of the textured walls' area searched them all; the rest is hidden by neighbours.
_WHOLE_BUILDING = 0.6
#: Metres by which a drift must bring the recorded windows closer to the walls, to be believed.
_CLOSER_BY = 0.05


@dataclass(frozen=True)
class _OldEntry:
    """What an entry of format 1 holds besides the corners."""

    name: str
    shading: str
    image: str


def _old_entries(building: Object) -> dict[str, _OldEntry]:
    """Returns the latest entry of format 1 for each id."""
    entries = {}
    for text in stored_texts(building).values():
        stored = json.loads(text)
        if stored["format"] != 1:
            continue
        for key, entry in stored["windows"].items():
            look = str(entry.get("look", ""))
            name = str(entry.get("name", ""))
            entries[key] = _OldEntry(name=name, shading=look[:DIGEST_LENGTH], image=look[DIGEST_LENGTH:])
    return entries


def windows_to_migrate(buildings: Sequence[Object], windows: Sequence[Object]) -> dict[Object, list[Object]]:
    """Returns the windows of each outdated building. They carry no key, so loose ones are recognised by their ids."""
    windows_of = group_by_building(windows)
    loose = {id_of(obj): obj for obj in windows if not has_key(obj) and building_of(obj) is None}
    found = {}
    for building in buildings:
        recognised = [loose.pop(key) for key in read_history(building).ids() & loose.keys()]
        found[building] = [*windows_of[building], *recognised]
    return found


def migrate(building: Object, windows: Sequence[Object]) -> None:
    """Gives a building whose history has no parts, or that has windows and no history, a whole one."""
    history = read_history(building)
    old_entries = _old_entries(building)
    was_searched = has_history(building)
    if old_entries and not windows:
        # Those releases started afresh then. A deletion of all windows cannot be told from a copy without them.
        history = History()
        was_searched = False

    drift = _drift_shown_by_windows(building, windows, history)
    if is_drifting(drift):
        history = rebased(building, windows, history, drift)
        rebase_pose(building, drift)
    anchor_new_faces(mesh_of(building), np.linalg.inv(drift))
    history = with_every_part(building, history)
    history = _with_fingerprints(building, windows, history, old_entries)
    history = _with_present_places(building, windows, history)

    with mesh_as_searched(building) as mesh:
        faces = _faces_searched(building, mesh, windows, history, was_searched=was_searched)
        history = with_searched_faces(history, building, mesh, faces)
    write_history(building, history)
    for window in windows:
        write_key(window, ensure_key(building))


def _drift_shown_by_windows(building: Object, windows: Sequence[Object], history: History) -> Floats:
    """Returns the 4 x 4 matrix by which the building's coordinates changed while it had no anchors."""
    recorded = []
    present = []
    for window in windows:
        entry = history.entry(id_of(window))
        corners = corners_in_building(window, building)
        if entry is not None and len(entry.corners) == len(corners) > 0 and not window.hide_viewport:
            recorded.append(np.array(entry.corners))
            present.append(corners)
    if not recorded:
        return np.eye(4)
    drift = consensus_map(np.concatenate(recorded), np.concatenate(present))
    middles = np.array([corners.mean(axis=0) for corners in recorded])
    building_to_metres = to_metres(building)
    drifted = transformed(building_to_metres @ drift, middles)
    unchanged = transformed(building_to_metres, middles)
    if abs(drifted - unchanged).max() < _CLOSER_BY:
        return np.eye(4)

    # The user may have moved the windows instead. Then the records still lie on the walls as they are.
    walls = NearestTriangles(transformed(building_to_metres, triangles_of(mesh_of(building))))
    _, distances_if_drifted = walls.find(drifted)
    _, distances_if_not = walls.find(unchanged)
    return drift if distances_if_drifted.mean() + _CLOSER_BY < distances_if_not.mean() else np.eye(4)


def _with_fingerprints(
    building: Object, windows: Sequence[Object], history: History, old_entries: Mapping[str, _OldEntry]
) -> History:
    """Returns the history with full entries for the windows that show no sign of a change."""

    def with_image(entries: Mapping[str, Entry]) -> dict[str, Entry]:
        updated = dict(entries)
        for key in updated.keys() & old_entries.keys():
            updated[key] = replace(updated[key], image=old_entries[key].image)
        return updated

    found = with_image(history.found)
    fingerprinter = Fingerprinter()
    inspector = _Inspector(building, windows, fingerprinter)
    for window in windows:
        key = id_of(window)
        if key in found and key in old_entries and inspector.looks_as_made(window, old_entries[key]):
            found[key] = replace(fingerprinter.entry_for(window, building), corners=found[key].corners)
    materials = {**history.materials, **fingerprinter.materials}
    return replace(history, found=found, edited=with_image(history.edited), materials=materials)


def _with_present_places(building: Object, windows: Sequence[Object], history: History) -> History:
    """Returns the history with the windows that were moved and never refitted recorded where they are.

    Otherwise Duplicate, Append or Join would look like a new move, and lay them back on their walls.
    """
    changes = ChangeDetector(building, history=history)
    edited = dict(history.edited)
    id_counts = Counter(id_of(window) for window in windows)
    for window in windows:
        entry = history.entry(id_of(window))
        # Blender may have misplaced the hidden ones, and the recorded place tells an original from its duplicate.
        if entry is None or window.hide_viewport or id_counts[id_of(window)] > 1:
            continue
        if not changes.has_moved(window, entry):
            continue
        corners = corners_in_building(window, building).round(DECIMALS).tolist()
        edited[id_of(window)] = replace(entry, corners=corners, has_stale_crop=True)
    return replace(history, edited=edited)


def _settings_besides_inputs(settings: Mapping[str, str]) -> dict[str, str]:
    """Returns the settings that a crop's material took over from its wall's, and that `shading_digest` leaves out."""
    return {
        path: value
        for path, value in settings.items()
        if path != STRUCTURE and "/inputs/" not in path and not path.endswith(("/extension", "/image"))
    }


class _Inspector:
    """Looks for the changes to a window that format 1 kept no digest of."""

    def __init__(self, building: Object, windows: Sequence[Object], fingerprinter: Fingerprinter) -> None:
        self._building = building
        self._fingerprinter = fingerprinter
        offsets = Counter(offset_of(window) for window in windows)
        self._usual_offset = max(offsets, key=lambda offset: offsets[offset], default=0.0)
        walls = [slot.material for slot in building.material_slots if slot.material and colour_source(slot.material)]
        self._wall_shadings = {shading_digest(material) for material in walls}
        self._wall_settings = [_settings_besides_inputs(describe_material(material)) for material in walls]
        self._verdicts: dict[tuple[Material, str], bool] = {}

    def looks_as_made(self, window: Object, entry: _OldEntry) -> bool:
        """Returns whether a window's properties, material and UVs are what those releases would have made."""
        if not custom_properties(window).keys() <= _MADE_PROPERTIES or offset_of(window) != self._usual_offset:
            return False
        if properties_of(window).get("kind") != kind_of(window) or not entry.name.startswith(kind_of(window)):
            return False
        material = only_material(window)
        if material is None or not entry.image or self._fingerprinter.material_of(window).image != entry.image:
            return False
        if (material, entry.shading) not in self._verdicts:
            self._verdicts[material, entry.shading] = self._is_material_as_made(window, material, entry.shading)
        return self._verdicts[material, entry.shading] and self._are_uvs_as_made(window, material)

    def _is_material_as_made(self, window: Object, material: Material, recorded_shading: str) -> bool:
        # The recorded digest differs between versions of Blender, but the wall's is taken in this one.
        if shading_digest(material) not in (recorded_shading, *self._wall_shadings):
            return False
        is_animated = material.animation_data or (material.node_tree and material.node_tree.animation_data)
        if is_animated or custom_properties(material):
            return False
        settings = _settings_besides_inputs(self._fingerprinter.material_of(window).settings)
        return any(is_same_material(settings, wall) for wall in self._wall_settings)

    def _are_uvs_as_made(self, window: Object, material: Material) -> bool:
        """Returns whether the UVs show an upright part of the image; all of it, if no other window shares it."""
        mesh = mesh_of(window)
        if len(mesh.polygons) != 1 or len(mesh.uv_layers) != 1:
            return False
        uvs = read_array(mesh.uv_layers[0].uv, "vector", np.float32, 2)
        corners = corners_in_building(window, self._building)[list(mesh.polygons[0].vertices)]
        outline = transformed(to_metres(self._building), corners)
        is_mirrored = np.linalg.det(to_metres(self._building)) < 0
        rectangle, axes = rectangle_of(outline[::-1] if is_mirrored else outline)
        flat = (outline - rectangle[0]) @ axes[:2].T
        low = uvs.min(axis=0)
        high = uvs.max(axis=0)
        upright = low + flat / flat.max(axis=0).clip(1e-9) * (high - low)
        if abs(uvs - upright).max() > _UV_ROUNDING or low.min() < 0 or high.max() > 1:
            return False

        source = colour_source(material)
        assert source is not None
        image = source.image
        is_atlas = image.name.startswith("windows_")
        return is_atlas or bool((np.maximum(low, 1 - high) * image.size[:] <= _WIDEST_MARGIN).all())


def _faces_searched(
    building: Object, mesh: Mesh, windows: Sequence[Object], history: History, *, was_searched: bool
) -> Bools:
    """Returns all textured faces if the whole building was searched, and else those in the planes of its windows."""
    is_textured = textured_faces(building, mesh)
    face_of = face_of_each_triangle(mesh)
    building_to_metres = to_metres(building)
    triangles = transformed(building_to_metres, triangles_of(mesh))
    normals = triangle_normals(triangles)
    is_wall = is_textured[face_of] & is_steep(triangles)
    # Release 0.1.0 kept no area, and had no button to search a part.
    is_whole = not history.wall_area or history.wall_area >= _WHOLE_BUILDING * triangle_areas(triangles[is_wall]).sum()
    if was_searched and is_whole:
        return is_textured

    outlines = []
    for window in windows:
        outlines += outlines_in_building(window, building)
    rings = Rings(transform_outlines(building_to_metres, outlines))
    window_normals = rings.normals()
    window_middles = rings.middles(rings.axes())
    # Windows that share a plane, to a decimetre, are tested once.
    planes = np.column_stack([window_normals.round(2), np.einsum("nd,nd->n", window_middles, window_normals).round(1)])
    _, one_for_each_plane = np.unique(planes, axis=0, return_index=True)

    middles = triangles.mean(axis=1)
    faces = np.zeros(len(is_textured), bool)
    for row in one_for_each_plane:
        in_plane = is_on_wall(
            middles, normals, window_middles[row], window_normals[row], UNDER_WINDOW, either_side=True
        )
        faces[face_of[in_plane]] = True
    return faces

"""The one test of whether the user has changed a window.

A window is the user's if anything about it differs from what Windowsmith made: its place, its mesh and that mesh's
attributes, its UVs, material, image, names, properties, settings, modifiers, constraints, animation, parent or
children. A new run leaves such a window alone, the Confidence slider does not hide it, and exports include it.

Selecting a window, hiding it with H and moving it to another collection do not change it.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from operator import attrgetter

import bpy
import numpy as np
from bpy.types import ID, Object

from ...core.shapes.affine import float32_rounding
from ...core.util.arrays import Floats
from ..context import mesh_of
from ..read.colour_source import colour_source
from ..read.coordinates import to_metres
from .fingerprints import (
    Fingerprinter,
    custom_properties,
    is_same_material,
    only_material,
    plain_value,
    setting_names,
    state_digest,
)
from .history import Entry, History, read_history
from .measuring import corners_in_building
from .names import has_given_name
from .properties import id_of, is_confirmed, is_rejected

#: Metres. A window none of whose corners has moved further is where it was.
UNMOVED = 1e-3
#: The attributes of a mesh as it is made. Those that start with a dot are Blender's own, such as the selection.
_MADE_ATTRIBUTES = frozenset({"position", "sharp_face", "UVMap", "material_index"})
#: Before Blender 4.4, seams were such an attribute too.
_SEAMS = ".uv_seam"
#: An object's settings that say where it is, which its corners tell better, and those that are tested apart.
_NOT_SETTINGS = frozenset(
    {
        "location",
        "rotation_euler",
        "rotation_quaternion",
        "rotation_axis_angle",
        "scale",
        "dimensions",
        "matrix_world",
        "matrix_local",
        "matrix_basis",
        "matrix_parent_inverse",
        "parent_vertices",
        "empty_image_offset",
        "hide_viewport",
        "hide_render",
    }
)
_INNER_SETTINGS = (
    "display.show_shadows",
    "lineart.usage",
    "light_linking.receiver_collection",
    "light_linking.blocker_collection",
    "use_fake_user",
    "asset_data",
    "animation_data",
    "rigid_body",
    "rigid_body_constraint",
    "instance_collection",
)


def prepare_new_window(obj: Object) -> None:
    """Gives a new object the settings in which a window differs from any other."""
    # A pane 5 mm off the wall would draw a thin shadow around itself.
    obj.visible_shadow = False


class _ObjectSettings:
    """Reads every setting of an object in two calls, since there are about seventy of them."""

    def __init__(self) -> None:
        names = [name for name in setting_names(Object, ID) if name not in _NOT_SETTINGS]
        arrays = [name for name in names if getattr(Object.bl_rna.properties[name], "is_array", False)]
        self._read_arrays = attrgetter(*arrays)
        self._read_others = attrgetter(*(name for name in names if name not in arrays), *_INNER_SETTINGS)
        # An object outside the file shows what this version of Blender starts with.
        with bpy.data.temp_data() as scratch:  # type: ignore[attr-defined]
            new = scratch.objects.new("window", scratch.meshes.new("window"))
            prepare_new_window(new)
            self._as_made = self._read(new)

    def _read(self, obj: Object) -> tuple[object, object]:
        return self._read_others(obj), [values[:] for values in self._read_arrays(obj)]

    def are_as_made(self, obj: Object) -> bool:
        return self._read(obj) == self._as_made


_object_settings = cache(_ObjectSettings)


def _is_object_changed(window: Object) -> bool:
    """Returns whether a window's object has another name, other settings or any additions."""
    is_hidden_by_slider = is_rejected(window)
    if window.hide_viewport != is_hidden_by_slider or window.hide_render != is_hidden_by_slider:
        return True
    if window.modifiers or window.constraints or window.vertex_groups:
        return True
    if window.field and window.field.type != "NONE":
        return True
    if any(slot.link != "DATA" for slot in window.material_slots):
        return True
    return not has_given_name(window) or not _object_settings().are_as_made(window)


def _is_mesh_changed(window: Object) -> bool:
    """Returns whether a window's mesh has another name, is shaded smooth or has any additions."""
    mesh = mesh_of(window)
    if mesh.is_editmode or mesh.shape_keys or mesh.animation_data or mesh.has_custom_normals:
        return True
    extra_attributes = set(mesh.attributes.keys()) - _MADE_ATTRIBUTES
    if any(name == _SEAMS or not name.startswith(".") for name in extra_attributes):
        return True
    if len(mesh.polygons) != 1 or mesh.polygons[0].use_smooth:
        return True
    return bool(custom_properties(mesh)) or not has_given_name(mesh)


def is_at(corners: Floats, recorded: Iterable[Iterable[float]], building_to_metres: Floats, slack: float = 0) -> bool:
    """Returns whether a window's corners are the recorded ones. Both are in the building's own coordinates."""
    recorded_corners = np.array(recorded)
    if corners.shape != recorded_corners.shape:
        return False
    shifts = (corners - recorded_corners) @ building_to_metres[:3, :3].T
    return bool(abs(shifts).max(initial=0) <= UNMOVED + slack)


class ChangeDetector:
    """Tells which windows of one building the user has changed. It is for one operation, as it remembers what it saw.

    Args:
        parents: The objects that have children. Finding them takes a pass over the file, so detectors can share it.
    """

    def __init__(self, building: Object, parents: set[Object] | None = None, history: History | None = None) -> None:
        self._building = building
        self._parents = parents
        self._history = history or read_history(building)
        self._to_metres = to_metres(building)
        self._fingerprinter = Fingerprinter()
        self._renamed_materials: dict[int, bool] = {}

    @cached_property
    def _rounding(self) -> float:
        """Returns by how many metres float32 may be off, which matters for a mesh that lies far from its origin."""
        scale = float(np.linalg.norm(self._to_metres[:3, :3], 2))
        return scale * float32_rounding(np.array(plain_value(self._building.bound_box)))

    def has_moved(self, window: Object, entry: Entry) -> bool:
        """Returns whether any corner of a window is no longer where an entry has it."""
        return not is_at(corners_in_building(window, self._building), entry.corners, self._to_metres, self._rounding)

    def is_changed(self, window: Object) -> bool:
        """Returns whether the user made or kept a window, or changed anything about it."""
        return self._is_changed_itself(window) or self._is_material_changed(window)

    def is_changed_while_hidden(self, window: Object) -> bool:
        """Returns `is_changed` for a window that the slider hides.

        A change to a material that it shares was meant for the windows in view, and does not bring this one back.
        """
        material = only_material(window)
        if material is not None and material.users > 1:
            return self._is_changed_itself(window)
        return self.is_changed(window)

    def _is_changed_itself(self, window: Object) -> bool:
        window_id = id_of(window)
        entry = self._history.found.get(window_id)
        if entry is None or window_id in self._history.edited or is_confirmed(window):
            return True
        if self._parents is None:
            self._parents = objects_with_children()
        if window.parent != self._building or window in self._parents:
            return True
        if _is_object_changed(window) or _is_mesh_changed(window):
            return True
        return state_digest(window) != entry.state or self.has_moved(window, entry)

    def _is_material_changed(self, window: Object) -> bool:
        entry = self._history.found[id_of(window)]
        material = only_material(window)
        if material is None:
            return bool(entry.material or mesh_of(window).materials)
        fingerprint = self._fingerprinter.material_of(window)
        if fingerprint.image != entry.image:
            return True
        if material.session_uid not in self._renamed_materials:
            source = colour_source(material)
            is_named_as_made = source and has_given_name(material) and has_given_name(source.image)
            self._renamed_materials[material.session_uid] = not is_named_as_made
        if self._renamed_materials[material.session_uid]:
            return True
        if fingerprint.digest == entry.material:
            return False
        as_made = self._history.materials.get(entry.material)
        return as_made is None or not is_same_material(fingerprint.settings, as_made)


def objects_with_children() -> set[Object]:
    """Returns every parent in the file. Blender's own `children` makes a pass over the file for each object."""
    return {obj.parent for obj in bpy.data.objects if obj.parent}

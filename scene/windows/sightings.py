"""Remembers each building as Blender last showed it, to tell exactly what a Join has absorbed.

The file alone cannot always tell: linked duplicates share their anchors, and a building that was appended or copied
since the last repair is not in the archive yet. Blender updates the scene before and after each operator, in scripts
too, so the buildings are seen on both sides of a Join. Nothing here changes the file, or is stored in it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object

from ...core.shapes.affine import float32_rounding
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..context import current_scene, mesh_of
from ..mesh_arrays import read_array
from ..read.coordinates import stored_pose, world_matrix
from . import archive
from .anchors import face_labels, first_face_label, is_anchored
from .history import stored_texts
from .origins import imports_carried_by
from .ownership import ancestors_of, group_by_parent, is_building, is_building_with_key
from .properties import has_key, is_window, key_of

#: Scene units. Join leaves a face where it was, but for rounding.
_SAME_PLACE = 1e-3


@dataclass(frozen=True)
class Sighting:
    """An anchored building as it was last seen."""

    session_uid: int
    face_count: int
    #: The anchor and the number of its first face, and where that lay in the scene.
    first_label: tuple[int, int]
    first_centre: Floats
    #: Its records when it was first seen, unless the archive had them. They list no anchors.
    records: archive.Archived | None
    #: By anchor, the buildings of a city model that it then consisted of.
    imports: Mapping[int, archive.Imported]
    #: The buildings that were joined into it, by the index that the first face of each has in its mesh.
    absorbed: Mapping[int, "Sighting"]


class Sightings:
    """The buildings that were seen since the file was opened. Objects are known by their session UIDs."""

    def __init__(self) -> None:
        self._buildings: dict[int, Sighting] = {}
        #: For each window, the building that it was last seen below.
        self._building_above: dict[int, int] = {}
        self._absorbed_uids: set[int] = set()

    def forget(self) -> None:
        """Drops all that was seen."""
        self._buildings.clear()
        self._building_above.clear()
        self._absorbed_uids.clear()

    def absorbed_by(self, host: Object) -> Mapping[int, Sighting]:
        """Returns the buildings that were seen to be joined into a mesh, by the index of their first faces."""
        sighting = self._buildings.get(host.session_uid)
        return {} if sighting is None else sighting.absorbed

    def absorbed_parent(self, window: Object) -> int | None:
        """Returns the building that a window was last seen below, if a Join has absorbed that."""
        building = self._building_above.get(window.session_uid)
        return building if building in self._absorbed_uids else None

    def see_windows(self, windows: Iterable[Object]) -> None:
        """Notes which building each window is below. For one that is below none, the last one stays noted."""
        for siblings in group_by_parent(windows).values():
            above = [obj.session_uid for obj in ancestors_of(siblings[0]) if is_building_with_key(obj)]
            if above:
                self._building_above.update({window.session_uid: above[0] for window in siblings})

    def see_buildings(self, objects: Iterable[Object], *, with_windows: bool = False) -> None:
        """Notes where the anchored buildings among some objects are, and what has just been joined into them.

        Args:
            with_windows: Whether they may have windows that Blender has not reported, as a new building always may.
        """
        grown = []
        has_newcomers = False
        for obj in filter(_can_be_seen, objects):
            before = self._buildings.get(obj.session_uid)
            sighting = _sighting_of(obj, before)
            self._buildings[obj.session_uid] = sighting
            self._absorbed_uids.discard(obj.session_uid)
            has_newcomers |= before is None
            earlier_count = 0 if before is None else before.face_count
            if sighting.face_count > earlier_count:
                grown.append((obj, earlier_count))
        if has_newcomers or with_windows:
            # Blender does not report the hidden windows that came with them.
            self.see_windows(filter(is_window, bpy.data.objects))
        vanished = self._vanished_by_label() if grown else {}
        if vanished:
            for host, earlier_count in grown:
                self._note_join(host, earlier_count, vanished)

    def _vanished_by_label(self) -> dict[tuple[int, int], list[Sighting]]:
        """Returns the buildings that have left the scene, by the labels of their first faces."""
        in_scene = set(read_array(current_scene().objects, "session_uid", np.int32).tolist())
        vanished: dict[tuple[int, int], list[Sighting]] = {}
        for uid, sighting in self._buildings.items():
            if uid not in in_scene:
                vanished.setdefault(sighting.first_label, []).append(sighting)
        return vanished

    def _note_join(self, host: Object, earlier_count: int, vanished: Mapping[tuple[int, int], list[Sighting]]) -> None:
        """Looks for the vanished buildings among a mesh's new faces. Join keeps the faces of each in their order."""
        mesh = mesh_of(host)
        labels = face_labels(mesh)
        host_sighting = self._buildings[host.session_uid]
        absorbed = dict(host_sighting.absorbed)
        # The first face is the host's own, even if the host has not been seen before.
        next_free_face = max(earlier_count, 1)
        for face in np.flatnonzero(np.isin(labels.numbers, [number for _, number in vanished])).tolist():
            candidates = vanished.get((int(labels.anchors[face]), int(labels.numbers[face])), [])
            position = _position_at(candidates, _centre_in_scene(host, face)) if candidates else None
            if face < next_free_face or position is None:
                continue
            sighting = candidates.pop(position)
            absorbed[face] = sighting
            for inner_face, inner in sighting.absorbed.items():
                absorbed[face + inner_face] = inner
            next_free_face = face + sighting.face_count
            del self._buildings[sighting.session_uid]
            self._absorbed_uids.add(sighting.session_uid)
        self._buildings[host.session_uid] = replace(host_sighting, absorbed=absorbed)


sightings = Sightings()


def _can_be_seen(obj: Object) -> bool:
    """Returns whether an object is a building with anchored faces. In Edit Mode, Blender hands out no attributes."""
    if not is_building(obj):
        return False
    mesh = mesh_of(obj)
    return not mesh.is_editmode and len(mesh.polygons) > 0 and is_anchored(mesh)


def _centre_in_scene(building: Object, face: int) -> Floats:
    return transformed(world_matrix(building), np.array(mesh_of(building).polygons[face].center))


def _position_at(candidates: Sequence[Sighting], centre: Floats) -> int | None:
    """Returns the position in a list of the first building whose first face lay at a point, or None."""
    for position, candidate in enumerate(candidates):
        if abs(candidate.first_centre - centre).max() <= _SAME_PLACE + float32_rounding(centre):
            return position
    return None


def _sighting_of(building: Object, before: Sighting | None) -> Sighting:
    """Describes a building as it now is. Undo may have taken back Joins that were seen before."""
    face_count = len(mesh_of(building).polygons)
    absorbed_before = {} if before is None else before.absorbed
    return Sighting(
        session_uid=building.session_uid,
        face_count=face_count,
        first_label=first_face_label(mesh_of(building)),
        first_centre=_centre_in_scene(building, 0),
        records=_unarchived_records(building) if before is None else before.records,
        imports=imports_carried_by(building) if before is None else before.imports,
        absorbed={face: inner for face, inner in absorbed_before.items() if face < face_count},
    )


def _unarchived_records(building: Object) -> archive.Archived | None:
    """Returns a building's records, or None if it has none or they are in the archive under its session UID."""
    if not has_key(building) or archive.is_noted_in_this_session(key_of(building), building):
        return None
    return archive.Archived(
        key=key_of(building), name=building.name, anchors=(), texts=stored_texts(building), pose=stored_pose(building)
    )

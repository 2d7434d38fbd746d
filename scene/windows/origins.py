"""Leads from a building as it now is back to the buildings of the city model that it was imported from."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field

import numpy as np
from bpy.types import Mesh, Object

from ...core.util.arrays import Floats, Ints
from ..context import mesh_of
from ..custom_properties import properties_of
from ..read.coordinates import full_name
from . import archive
from .anchors import UNANCHORED, Block, anchor_new_faces, blocks_of, face_labels, first_face_label, readable_mesh
from .measuring import corners_in_building
from .nearest import NearestTriangles, face_of_each_triangle, triangles_of

#: The custom property that links an imported building to its city model. `importing.city` writes and reads it.
CITY_LINK = "_windowsmith_city"
#: The custom property that lists the imported buildings which were joined into one. Append does not bring the archive.
_JOINED_IMPORTS = "_windowsmith_joined"
_FORMAT = 1


@dataclass(frozen=True)
class SourceBuilding:
    """One imported building within an object."""

    #: Its id in the city model.
    name: str
    #: The text of its link to that model, or "".
    link: str
    #: The 4 x 4 matrix from the object's own coordinates to those that this building had when it was imported.
    to_imported: Floats
    #: The numbers that its faces had then. A copy has the same ones, and a piece that was separated has others.
    face_numbers: frozenset[int]
    windows: list[Object] = field(default_factory=list)


def _imported_as(building: Object) -> archive.Imported:
    return archive.Imported(name=full_name(building), link=str(properties_of(building).get(CITY_LINK, "")))


def mark_imported(building: Object) -> None:
    """Anchors a building as it stands, and notes its id and its link to a city model if it has them by now."""
    mesh = mesh_of(building)
    anchor_new_faces(mesh)
    if CITY_LINK in properties_of(building) and mesh.polygons:
        anchor = int(face_labels(mesh).anchors[0])
        if archive.load_import(anchor) is None:
            archive.store_import(anchor, _imported_as(building))


def imports_carried_by(building: Object) -> dict[int, archive.Imported]:
    """Returns, by anchor, the imported buildings that an anchored object's own properties say it consists of."""
    imports = {}
    # As a rule the property is absent. If it is damaged, the archive of this file may still know.
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        stored = json.loads(building[_JOINED_IMPORTS])
        if stored["format"] == _FORMAT:
            imports = {int(anchor): archive.Imported(**fields) for anchor, fields in stored["imports"].items()}
    if CITY_LINK in properties_of(building):
        anchor, _ = first_face_label(mesh_of(building))
        imports[anchor] = _imported_as(building)
    return imports


def archive_imports(imports: Mapping[int, archive.Imported]) -> None:
    """Adds imported buildings to the archive under their anchors, unless it has them."""
    for anchor, imported in imports.items():
        if anchor != UNANCHORED and archive.load_import(anchor) is None:
            archive.store_import(anchor, imported)


def note_joined_imports(building: Object, blocks: Sequence[Block]) -> None:
    """Lists on a building the imported buildings that were joined into it, if there are any."""
    imports = {}
    for block in blocks[1:]:
        imported = archive.load_import(block.anchor)
        if imported is not None:
            imports[block.anchor] = asdict(imported)
    if imports:
        building[_JOINED_IMPORTS] = json.dumps({"format": _FORMAT, "imports": imports})


def _source_of(block: Block, imported: archive.Imported, face_numbers: Ints) -> SourceBuilding:
    return SourceBuilding(
        name=imported.name,
        link=imported.link,
        to_imported=np.linalg.inv(block.rest_to_mesh),
        face_numbers=frozenset(face_numbers[block.faces].tolist()),
    )


def _faces_under(building: Object, mesh: Mesh, windows: Sequence[Object]) -> list[int]:
    """Returns the face that is nearest to the middle of each window."""
    middles = [corners_in_building(window, building).mean(axis=0) for window in windows]
    triangles, _ = NearestTriangles(triangles_of(mesh)).find(np.array(middles))
    return face_of_each_triangle(mesh)[triangles].tolist()


def windows_by_source(building: Object, windows: Sequence[Object]) -> list[SourceBuilding]:
    """Divides a building's windows among the imported buildings that it consists of. As a rule that is one: itself."""
    with readable_mesh(building) as mesh:
        blocks = blocks_of(mesh)
        if not blocks:
            return []
        face_numbers = face_labels(mesh).numbers
        origins = [_source_of(blocks[0], _imported_as(building), face_numbers)]
        # Faces of unknown origin, such as those that the user modelled, go with the first.
        origin_of_face = np.zeros(len(mesh.polygons), int)
        for block in blocks[1:]:
            imported = archive.load_import(block.anchor)
            if imported is not None:
                origin_of_face[block.faces] = len(origins)
                origins.append(_source_of(block, imported, face_numbers))

        if len(origins) == 1:
            origins[0].windows.extend(windows)
        else:
            for window, face in zip(windows, _faces_under(building, mesh, windows), strict=True):
                origins[origin_of_face[face]].windows.append(window)
    return origins

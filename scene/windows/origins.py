"""Leads from a building as it now is back to the buildings of the city model that it was imported from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Mesh, Object

from ...core.util.arrays import Floats
from ..context import mesh_of
from ..custom_properties import properties_of
from ..read.coordinates import full_name
from . import archive
from .anchors import Block, anchor_new_faces, blocks_of, face_labels, readable_mesh
from .measuring import corners_in_building
from .nearest import NearestTriangles, face_of_each_triangle, triangles_of

#: The custom property that links an imported building to its city model. `importing.city` writes and reads it.
CITY_LINK = "_windowsmith_city"


@dataclass(frozen=True)
class Origin:
    """One imported building within an object."""

    #: Its id in the city model.
    name: str
    #: The text of its link to that model, or "".
    link: str
    #: The 4 x 4 matrix from the object's own coordinates to those that this building had when it was imported.
    to_imported: Floats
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


def _origin_of(block: Block, imported: archive.Imported) -> Origin:
    return Origin(name=imported.name, link=imported.link, to_imported=np.linalg.inv(block.rest_to_mesh))


def _faces_under(building: Object, mesh: Mesh, windows: Sequence[Object]) -> list[int]:
    """Returns the face that is nearest to the middle of each window."""
    middles = [corners_in_building(window, building).mean(axis=0) for window in windows]
    triangles, _ = NearestTriangles(triangles_of(mesh)).find(np.array(middles))
    return face_of_each_triangle(mesh)[triangles].tolist()


def by_origin(building: Object, windows: Sequence[Object]) -> list[Origin]:
    """Divides a building's windows among the imported buildings that it consists of. As a rule that is one: itself."""
    with readable_mesh(building) as mesh:
        blocks = blocks_of(mesh)
        if not blocks:
            return []
        origins = [_origin_of(blocks[0], _imported_as(building))]
        # Faces of unknown origin, such as those that the user modelled, go with the first.
        origin_of_face = np.zeros(len(mesh.polygons), int)
        for block in blocks[1:]:
            imported = archive.load_import(block.anchor)
            if imported is not None:
                origin_of_face[block.faces] = len(origins)
                origins.append(_origin_of(block, imported))

        if len(origins) == 1:
            origins[0].windows.extend(windows)
        else:
            for window, face in zip(windows, _faces_under(building, mesh, windows), strict=True):
                origins[origin_of_face[face]].windows.append(window)
    return origins

"""Hidden attributes that tie a building's records to its mesh, and not to its object's coordinates.

Apply Transform, Set Origin and Join all rewrite a mesh's vertices, but carry other attributes along unchanged. So an
anchored mesh keeps a second copy of each vertex, its *rest position*. The map from the rest positions to the present
ones then tells what Blender has done. Faces that were anchored together share a random number, their *anchor*, which
tells the parts of a joined mesh apart.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from bpy.types import Mesh, Object

from ...core.shapes.affine import consensus_map
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Bools, Floats, Ints
from ..context import mesh_of
from ..mesh_arrays import attribute_values, read_array, vertex_positions
from . import archive

# The leading dot hides an attribute from Blender's interface and from its exporters. Join fills them with 0 for a mesh
# that has none, so the numbers count from 1.
ANCHOR = ".windowsmith_anchor"
_FACE_NUMBER = ".windowsmith_face"
_REST_POSITION = ".windowsmith_rest"
_VERTEX_NUMBER = ".windowsmith_vertex"
#: The anchor of faces that have none.
UNANCHORED = 0


@dataclass(frozen=True)
class FaceLabels:
    """What identifies each face of a mesh. The pieces of a face that was split keep its labels."""

    anchors: Ints
    numbers: Ints


@dataclass(frozen=True)
class Block:
    """Faces that were anchored together and have stayed together."""

    anchor: int
    #: For each face of the mesh, whether it is in the block.
    faces: Bools
    #: The 4 x 4 matrix from its rest positions to the mesh's present coordinates.
    rest_to_mesh: Floats


def is_anchored(mesh: Mesh) -> bool:
    """Returns whether a mesh has all the hidden attributes."""
    attributes = mesh.attributes
    return all(name in attributes for name in (ANCHOR, _FACE_NUMBER, _REST_POSITION, _VERTEX_NUMBER))


@contextmanager
def readable_mesh(obj: Object) -> Iterator[Mesh]:
    """Lends an object's own mesh. In Edit Mode, where Blender hands out no attributes, it lends a copy."""
    if not mesh_of(obj).is_editmode:
        yield mesh_of(obj)
        return
    try:
        yield obj.to_mesh()
    finally:
        obj.to_mesh_clear()


def _read_ints(mesh: Mesh, name: str) -> Ints:
    return read_array(attribute_values(mesh, name), "value", np.int32)


def _read_rest_positions(mesh: Mesh) -> Floats:
    return read_array(attribute_values(mesh, _REST_POSITION), "vector", np.float32, 3).astype(float)


def _write_ints(mesh: Mesh, name: str, domain: Literal["POINT", "FACE"], values: Ints) -> None:
    if name not in mesh.attributes:
        mesh.attributes.new(name, "INT", domain)
    attribute_values(mesh, name).foreach_set("value", values.astype(np.int32))


def face_labels(mesh: Mesh) -> FaceLabels:
    """Returns each face's labels. A mesh that cannot be anchored, such as a linked one, is numbered as it stands."""
    if is_anchored(mesh):
        return FaceLabels(anchors=_read_ints(mesh, ANCHOR), numbers=_read_ints(mesh, _FACE_NUMBER))
    count = len(mesh.polygons)
    return FaceLabels(anchors=np.full(count, UNANCHORED), numbers=np.arange(1, count + 1))


def first_face_label(mesh: Mesh) -> tuple[int, int]:
    """Returns the anchor and the number of an anchored mesh's first face, without reading the others."""
    return attribute_values(mesh, ANCHOR)[0].value, attribute_values(mesh, _FACE_NUMBER)[0].value


@dataclass(frozen=True)
class _Corners:
    """The face and the vertex of each corner of a mesh."""

    faces: Ints
    vertices: Ints

    @staticmethod
    def of(mesh: Mesh) -> "_Corners":
        corner_counts = read_array(mesh.polygons, "loop_total", np.int32)
        faces = np.repeat(np.arange(len(corner_counts)), corner_counts)
        return _Corners(faces=faces, vertices=read_array(mesh.loops, "vertex_index", np.int32))

    def vertices_of(self, faces: Bools) -> Ints:
        """Returns the vertices that some faces use, each once."""
        return np.flatnonzero(np.bincount(self.vertices[faces[self.faces]]))


def _new_anchor() -> int:
    return 1 + secrets.randbelow(np.iinfo(np.int32).max)


def anchor_new_faces(mesh: Mesh, mesh_to_rest: Floats | None = None) -> None:
    """Gives the faces that have no anchor a new one. A linked mesh, and one in Edit Mode, are left as they are.

    Args:
        mesh_to_rest: The 4 x 4 matrix that gives the rest positions. By default they are the present ones.
    """
    if mesh.library or mesh.is_editmode:
        return
    labels = face_labels(mesh)
    is_new = labels.anchors == UNANCHORED
    if not is_new.any():
        return

    rest = vertex_positions(mesh)
    if mesh_to_rest is not None:
        rest = transformed(mesh_to_rest, rest)
    if not is_new.all():
        anchored_vertices = _Corners.of(mesh).vertices_of(~is_new)
        rest[anchored_vertices] = _read_rest_positions(mesh)[anchored_vertices]

    if _REST_POSITION not in mesh.attributes:
        mesh.attributes.new(_REST_POSITION, "FLOAT_VECTOR", "POINT")
    attribute_values(mesh, _REST_POSITION).foreach_set("vector", rest.astype(np.float32).ravel())
    _write_ints(mesh, _VERTEX_NUMBER, "POINT", np.arange(1, len(rest) + 1))
    _write_ints(mesh, _FACE_NUMBER, "FACE", np.where(is_new, np.cumsum(is_new), labels.numbers))
    _write_ints(mesh, ANCHOR, "FACE", np.where(is_new, _new_anchor(), labels.anchors))
    mesh.update_tag()


def give_new_anchor(mesh: Mesh, block: Block) -> int:
    """Gives a block an anchor of its own, and returns that. Its face numbers, rest positions and origin stay."""
    anchor = _new_anchor()
    _write_ints(mesh, ANCHOR, "FACE", np.where(block.faces, anchor, _read_ints(mesh, ANCHOR)))
    mesh.update_tag()
    imported = archive.load_import(block.anchor)
    if imported is not None:
        archive.store_import(anchor, imported)
    return anchor


def renumber_vertices(mesh: Mesh) -> None:
    """Numbers an anchored mesh's vertices in order again, so that the next Join shows as a drop in their numbers."""
    in_order = np.arange(1, len(mesh.vertices) + 1)
    if not np.array_equal(_read_ints(mesh, _VERTEX_NUMBER), in_order):
        _write_ints(mesh, _VERTEX_NUMBER, "POINT", in_order)


def _joined_pieces(mesh: Mesh, corners: _Corners) -> Ints:
    """Returns, for each face, which of the meshes that were joined it comes from.

    Anchors cannot tell, since a building may be joined with its own copy. But Join puts one mesh's vertices after the
    other's, so their numbers start over where each begins.
    """
    numbers = _read_ints(mesh, _VERTEX_NUMBER)
    if len(mesh.polygons) == 0:
        return np.zeros(0, int)
    first_corners = read_array(mesh.polygons, "loop_start", np.int32)
    lowest = np.minimum.reduceat(corners.vertices, first_corners)
    highest = np.maximum.reduceat(corners.vertices, first_corners)
    # Modelling also adds vertices with low numbers, but faces connect those to the older ones.
    faces_opened = np.bincount(lowest + 1, minlength=len(numbers) + 1)
    faces_closed = np.bincount(highest + 1, minlength=len(numbers) + 1)
    is_bridged = np.cumsum(faces_opened - faces_closed)[:-1] > 0
    starts_over = (np.diff(numbers, prepend=0) < 0) | (numbers == 1)
    return np.cumsum(starts_over & ~is_bridged)[lowest]


def _faces_of_blocks(mesh: Mesh, corners: _Corners) -> list[Bools]:
    """Returns which faces each block has. Pieces that were separated and joined again are one block.

    They share an anchor, as a copy does with its original, but no face number.
    """
    labels = face_labels(mesh)
    groups = (_joined_pieces(mesh, corners).astype(np.int64) << 32) + labels.anchors
    _, first_faces = np.unique(groups, return_index=True)
    blocks: list[Bools] = []
    latest_with_anchor: dict[int, Bools] = {}
    for first in np.sort(first_faces):
        faces = groups == groups[first]
        anchor = int(labels.anchors[first])
        latest = latest_with_anchor.get(anchor)
        if latest is not None and not np.isin(labels.numbers[faces], labels.numbers[latest]).any():
            latest[faces] = True
        else:
            blocks.append(faces)
            latest_with_anchor[anchor] = faces
    return blocks


def unanchor_copied_faces(mesh: Mesh) -> None:
    """Takes the anchor from faces that repeat an earlier face of their block, as those of an applied Mirror do.

    They have its labels and rest positions, but are new walls. The pieces of a split face differ in their corners.
    """
    if mesh.library or not is_anchored(mesh):
        return
    labels = face_labels(mesh)
    if len(np.unique((labels.anchors.astype(np.int64) << 32) + labels.numbers)) == len(labels.numbers):
        return
    corners = _Corners.of(mesh)
    # Summed as whole numbers, the corners of a face give exactly the same in any order.
    rest_bits = _read_rest_positions(mesh).astype(np.float32).view(np.int32).astype(np.int64)
    first_corners = read_array(mesh.polygons, "loop_start", np.int32)
    rest_sums = np.add.reduceat(rest_bits[corners.vertices], first_corners)
    block_of_face = np.zeros(len(labels.numbers), int)
    for number, faces in enumerate(_faces_of_blocks(mesh, corners)):
        block_of_face[faces] = number

    _, originals = np.unique(np.column_stack([block_of_face, labels.numbers, rest_sums]), axis=0, return_index=True)
    anchors = np.full(len(labels.anchors), UNANCHORED)
    anchors[originals] = labels.anchors[originals]
    if not np.array_equal(anchors, labels.anchors):
        _write_ints(mesh, ANCHOR, "FACE", anchors)
        mesh.update_tag()


def blocks_of(mesh: Mesh) -> list[Block]:
    """Returns a mesh's blocks in the order of their faces, so that the one it had before any Join comes first."""
    if not is_anchored(mesh):
        return [Block(anchor=UNANCHORED, faces=np.ones(len(mesh.polygons), bool), rest_to_mesh=np.eye(4))]
    anchors = _read_ints(mesh, ANCHOR)
    corners = _Corners.of(mesh)
    rest = _read_rest_positions(mesh)
    positions = vertex_positions(mesh)

    blocks = []
    for faces in _faces_of_blocks(mesh, corners):
        vertices = corners.vertices_of(faces)
        anchor = int(anchors[faces.argmax()])
        rest_to_mesh = np.eye(4) if anchor == UNANCHORED else consensus_map(rest[vertices], positions[vertices])
        blocks.append(Block(anchor=anchor, faces=faces, rest_to_mesh=rest_to_mesh))
    return blocks

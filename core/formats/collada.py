"""Reads COLLADA 1.4 with pycollada. Blender 5 has no importer for it."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

import collada
import numpy as np
from collada.geometry import Geometry
from collada.material import Map
from collada.polylist import Polylist
from collada.primitive import Primitive
from collada.scene import GeometryNode, MaterialNode, MatrixTransform, Node, NodeNode, TranslateTransform
from collada.triangleset import TriangleSet
from lxml import etree

from ..errors import InputError
from ..limits import MOST_INSTANCES, check_triangle_count
from ..shapes.outlines import translation
from ..util.arrays import Floats
from ..util.locating import locate
from .converted import MeshPiece, NamedMesh

#: For each `up_axis`, the rows that become X, Y and Z.
_TURNS = {
    "Z_UP": np.eye(3),
    "Y_UP": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "X_UP": np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]),
}
#: What SketchUp calls the one node that holds a whole model.
_WRAPPER_NAMES = ("SketchUp", "Model")
#: pycollada describes a primitive's input as a tuple, with the number of its set and its source at these places.
_INPUT_SET = 3
_INPUT_SOURCE = 4


def read_collada(path: Path, find_image: Callable[[str], Path] | None = None) -> list[NamedMesh]:
    """Returns a building for each node at the top of the scene.

    Args:
        find_image: Finds the file that an image's address means, if it does not simply lie by the model.
    """
    document = _load(path)
    to_metres = np.eye(4)
    to_metres[:3, :3] = _TURNS[document.assetInfo.upaxis] * (document.assetInfo.unitmeter or 1)
    reader = _SceneReader(path.name, find_image or (lambda address: locate_uri(address, [path.parent])))
    scene = document.scene or next(iter(document.scenes), None)
    meshes = []
    for node in scene.nodes if scene else ():
        name = node.xmlnode.get("name") or node.id
        if pieces := list(reader.pieces_below(node, to_metres)):
            meshes.append(NamedMesh(name=name if name and name not in _WRAPPER_NAMES else path.stem, pieces=pieces))
    return meshes


def locate_uri(uri: str, folders: list[Path]) -> Path:
    """Returns the file that a URI means, which exporters may or may not have percent-encoded."""
    address = uri.strip().removeprefix("file://")
    # file:///C:/walls has a slash before its drive.
    if address[2:3] == ":":
        address = address.removeprefix("/")
    as_written = locate(address, folders)
    return as_written if as_written.is_file() else locate(unquote(address), folders)


def parse_xml(data: bytes, name: str) -> etree._Element:
    """Returns the root of a COLLADA or KML file. Nothing that the file points to is loaded."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f'The XML of "{name}" is broken ({error.msg}); download or export it again.') from error
    if root.getroottree().docinfo.doctype:
        raise InputError(f'"{name}" has a DOCTYPE, which its format does not use; remove that and its entities.')
    return root


def _load(path: Path) -> collada.Collada:
    """Parses a file. Cameras, lights and animation are dropped first, so that a fault in them costs nothing."""
    root = parse_xml(path.read_bytes(), path.name)
    unused = ("library_cameras", "library_lights", "library_animations", "instance_camera", "instance_light")
    etree.strip_elements(root, *(f"{{*}}{tag}" for tag in unused))
    try:
        return collada.Collada(io.BytesIO(etree.tostring(root)))
    except (collada.DaeError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        # pycollada meets some faults of a file with Python's own errors. None of our code runs in this block.
        raise InputError(f'"{path.name}" cannot be read as COLLADA 1.4 ({error}); export the model again.') from error


def _exact_numbers(element: etree._Element) -> Floats:
    """Reads an element's numbers again. pycollada holds them as float32, which rounds map coordinates."""
    return np.array((element.text or "").split(), dtype=float)


def _matrix_of(node: Node) -> Floats:
    """Returns the product of a node's transforms."""
    matrix = np.eye(4)
    for transform in node.transforms:
        if isinstance(transform, MatrixTransform):
            matrix = matrix @ _exact_numbers(transform.xmlnode).reshape(4, 4)
        elif isinstance(transform, TranslateTransform):
            matrix = matrix @ translation(_exact_numbers(transform.xmlnode))
        else:
            matrix = matrix @ transform.matrix
    return matrix


def _colour_map(binding: MaterialNode | None) -> Map | None:
    """Returns the texture that gives a material its colour. Unlit scans have it as their emission."""
    if binding is None:
        return None
    effect = binding.target.effect
    maps = [colour for colour in (effect.diffuse, effect.emission, effect.ambient) if isinstance(colour, Map)]
    return maps[0] if maps else None


def _uvs_of(primitive: Primitive, binding: MaterialNode | None, colour: Map | None) -> Floats | None:
    """Returns the UV of each corner, from the set that the material binds to its texture, or else the first."""
    if not primitive.texcoordset:
        return None
    sets = [texcoords[_INPUT_SET] for texcoords in primitive.sources["TEXCOORD"]]
    number = 0
    if binding is not None and colour is not None:
        for name, _, bound_set in binding.inputs:
            if name == colour.texcoord and bound_set in sets:
                number = sets.index(bound_set)
    return primitive.texcoordset[number][primitive.texcoord_indexset[number].ravel(), :2]


class _SceneReader:
    """Walks down a scene's nodes, and counts what their instances come to."""

    def __init__(self, file_name: str, find_image: Callable[[str], Path]) -> None:
        self._file_name = file_name
        self._find_image = find_image
        self._node_count = 0
        self._triangle_count = 0
        self._positions: dict[etree._Element, Floats] = {}

    def pieces_below(self, top: Node, to_metres: Floats) -> Iterator[MeshPiece]:
        """Yields the faces of a node and of all that it holds or instances, in their places."""
        waiting = [(top, to_metres)]
        while waiting:
            node, matrix = waiting.pop()
            self._node_count += 1
            if self._node_count > MOST_INSTANCES:
                raise InputError(f'"{self._file_name}" has over {MOST_INSTANCES:,} instances; split it into pieces.')
            if isinstance(node, NodeNode):
                waiting.append((node.node, matrix))
            elif isinstance(node, Node):
                inner_matrix = matrix @ _matrix_of(node)
                waiting += [(child, inner_matrix) for child in reversed(node.children)]
            elif isinstance(node, GeometryNode):
                for piece in self._pieces_of(node.geometry, node.materials):
                    self._triangle_count += piece.triangle_count
                    check_triangle_count(self._triangle_count, self._file_name)
                    yield piece.moved(matrix)

    def _pieces_of(self, geometry: Geometry, bindings: list[MaterialNode]) -> Iterator[MeshPiece]:
        """Yields a piece for each of a geometry's sets of faces. Lines are left out."""
        binding_by_symbol = {binding.symbol: binding for binding in bindings}
        for primitive in geometry.primitives:
            if not isinstance(primitive, TriangleSet | Polylist) or len(primitive) == 0:
                continue
            binding = binding_by_symbol.get(primitive.material)
            colour = _colour_map(binding)
            address = colour.sampler.surface.image.path if colour else None
            is_triangles = isinstance(primitive, TriangleSet)
            yield MeshPiece(
                vertices=self._positions_of(primitive),
                corners=primitive.vertex_index.ravel(),
                face_sizes=np.full(len(primitive), 3) if is_triangles else np.array(primitive.vcounts),
                uvs=_uvs_of(primitive, binding, colour),
                image=self._find_image(address) if address else None,
            )

    def _positions_of(self, primitive: Primitive) -> Floats:
        """Returns the (v, 3) vertices that a primitive points into."""
        array = primitive.sources["VERTEX"][0][_INPUT_SOURCE].xmlnode.find("{*}float_array")
        if array not in self._positions:
            self._positions[array] = _exact_numbers(array).reshape(-1, 3)
        return self._positions[array]

"""The lists of vertices, texture vertices and textures that a CityJSON export's geometries point into."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from ..model import Texture
from ..util.arrays import Floats, Ints
from ..util.json_stream import Encoded, StreamedArray
from .frame import Frame
from .images import ExportedImages
from .json_reading import CityJson
from .json_structure import JsonObject, shown_textures, surface_paths, vertex_rings
from .model import Polygon, wrap_mode_of

#: One object's vertices, as they are stored, with their indices. Its geometries share them, so that a solid closes.
KnownVertices: TypeAlias = dict[tuple[int, ...], int]
#: A thousandth of a texel, even on an atlas of 8,192.
_UV_DECIMALS = 7
#: So many rows are turned into text at once.
_ROWS_AT_ONCE = 10_000


class Tables:
    """The lists of one export. They start as those of the input, if that is CityJSON, and grow with each geometry."""

    def __init__(self, frame: Frame, images: ExportedImages, source: CityJson | None) -> None:
        self._frame = frame
        self._images = images
        self._source = source
        self._scale = frame.step
        self._translate: Floats | None = None
        self._vertices: list[Ints] = []
        self._uvs: list[Floats] = []
        self._texture_entries: list[JsonObject] = []
        self._texture_numbers: dict[Texture, int] = {}
        #: The textures that some written surface shows, by their numbers.
        self._shown: dict[int, Texture] = {}
        if source:
            self._start_from(source)
        self._vertex_count = sum(map(len, self._vertices))
        self._uv_count = sum(map(len, self._uvs))

    def _start_from(self, source: CityJson) -> None:
        """Takes over the input's lists. Centimetres become millimetres, or windows would leave their walls' planes."""
        rounding_error = 1e-6
        missing_decimals = np.ceil(np.log10(source.scale / self._frame.step) - rounding_error).clip(0)
        self._scale = source.scale / 10**missing_decimals
        self._translate = source.translate
        self._vertices.append(np.round(source.vertices * 10**missing_decimals).astype(np.int64))
        self._uvs.append(source.uvs)
        self._texture_entries = list(source.textures)
        self._texture_numbers = {source.texture(number): number for number in range(len(source.textures))}

    def note_source_textures(self, geometry: JsonObject) -> None:
        """Notes which of the input's textures a geometry shows that is written as it was."""
        assert self._source
        for _, number in shown_textures(geometry):
            self._shown[number] = self._source.texture(number)

    def vertices_of(self, geometry: JsonObject) -> KnownVertices:
        """Returns the vertices that one of the input's geometries uses."""
        indices = []
        for path in surface_paths(geometry):
            for ring in vertex_rings(geometry, path, len(self._vertices[0])):
                indices += ring
        rows = self._vertices[0][indices].tolist()
        return {tuple(row): index for row, index in zip(rows, indices, strict=True)}

    def add_vertices(self, polygons: Sequence[Polygon], known: KnownVertices) -> dict[Polygon, list[list[int]]]:
        """Returns each polygon's rings as indices. Vertices that are not `known` are added, there too."""
        points = self._frame.to_file(np.concatenate([ring for polygon in polygons for ring in polygon.rings]))
        if self._translate is None:
            self._translate = np.floor(points[0])
        stored = np.round((points - self._translate) / self._scale).astype(np.int64)
        rows = [tuple(row) for row in stored.tolist()]
        new_rows = [row for row in dict.fromkeys(rows) if row not in known]
        known.update((row, self._vertex_count + offset) for offset, row in enumerate(new_rows))
        self._vertices.append(np.array(new_rows, np.int64).reshape(-1, 3))
        self._vertex_count += len(new_rows)
        indices = (known[row] for row in rows)
        rings_of: dict[Polygon, list[list[int]]] = {polygon: [] for polygon in polygons}
        for polygon in polygons:
            for ring in polygon.rings:
                rings_of[polygon].append([next(indices) for _ in ring])
        return rings_of

    def add_texture_references(self, polygon: Polygon, theme: str) -> list[list[int | None]]:
        """Returns a polygon's entry in a theme's values, and adds what that points to."""
        if not polygon.texture or polygon.theme != theme:
            return [[None]]
        number = self._number_of(polygon.texture)
        references: list[list[int | None]] = []
        for uvs in polygon.uvs:
            references.append([number, *range(self._uv_count, self._uv_count + len(uvs))])
            self._uvs.append(uvs.round(_UV_DECIMALS))
            self._uv_count += len(uvs)
        return references

    def _number_of(self, texture: Texture) -> int:
        """Returns the number of a texture that is shown, adding it if it is new."""
        if texture not in self._texture_numbers:
            self._texture_numbers[texture] = len(self._texture_entries)
            self._texture_entries.append({"wrapMode": wrap_mode_of(texture)})
        number = self._texture_numbers[texture]
        self._shown[number] = texture
        return number

    def transform(self) -> JsonObject:
        """Returns the file's `transform`."""
        translate = np.zeros(3) if self._translate is None else self._translate
        return {"scale": self._scale.tolist(), "translate": translate.tolist()}

    def textures(self) -> list[JsonObject]:
        """Returns the file's `textures`, and copies the images of those that are shown."""
        entries = list(self._texture_entries)
        for number, texture in self._shown.items():
            address = self._images.address(texture)
            image_type = "PNG" if address.lower().endswith(".png") else "JPG"
            entries[number] = entries[number] | {"type": image_type, "image": address}
        return entries

    def vertices(self) -> StreamedArray:
        """Returns the file's `vertices`."""
        return StreamedArray(rows_as_text(self._vertices, "[%d,%d,%d]"))

    def texture_vertices(self) -> StreamedArray:
        """Returns the file's `vertices-texture`."""
        return StreamedArray(rows_as_text(self._uvs, "[%r,%r]"))


def rows_as_text(arrays: Sequence[Floats | Ints], row_format: str) -> Iterator[Encoded]:
    """Yields the rows of some arrays as JSON, many at a time."""
    for array in arrays:
        for start in range(0, len(array), _ROWS_AT_ONCE):
            rows = array[start : start + _ROWS_AT_ONCE].tolist()
            yield Encoded(",".join(row_format % tuple(row) for row in rows))

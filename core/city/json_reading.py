"""Reads CityJSON 1.1 and 2.0. Objects wait on disk; only the vertices stay in memory."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO

import ijson
import numpy as np

from ..errors import InputError
from ..model import Texture
from ..util.arrays import Floats
from ..util.locating import locate
from .disk_table import DiskTable
from .frame import Frame, Sample
from .json_structure import (
    JsonObject,
    SurfacePath,
    checked_indices,
    expect,
    lod_of,
    optional,
    required,
    shell_at,
    shown_textures,
    surface_geometries,
    surface_paths,
    texture_values,
    value_at,
    vertex_rings,
)
from .model import (
    FEWEST_RING_POINTS,
    LARGEST_COORDINATE,
    WRAP_MODES,
    CityObject,
    Geometry,
    Opening,
    Polygon,
    SemanticSurface,
    damage_error,
)
from .themes import Themes
from .unique_ids import UniqueIds

BUILDING_TYPES = ("Building", "BuildingPart")
#: The members that may be too large to parse whole, and the one that holds such a member.
_LARGE_MEMBERS = ("CityObjects", "vertices", "appearance", "vertices-texture")
#: The members of a window's semantic object that are not its attributes.
_STRUCTURAL_MEMBERS = ("type", "parent", "children", "id")
#: How many vertices show where a file lies.
_SAMPLED_VERTICES = 8


class _Semantics:
    """What the surfaces of one geometry mean."""

    def __init__(self, geometry: JsonObject, listing: int) -> None:
        semantics = optional(geometry, "semantics", dict)
        self._values = semantics.get("values")
        entries = [expect(entry, dict, "a semantic surface") for entry in optional(semantics, "surfaces", list)]
        self._count = len(entries)
        self._surfaces: dict[int, SemanticSurface] = {}
        self._openings: dict[int, Opening] = {}
        # A window may name its wall, or only be named by it.
        self._parents: dict[int, int] = {}
        for number, entry in enumerate(entries):
            surface_type = required(entry, "type", str)
            for child in checked_indices(optional(entry, "children", list), self._count, "semantic surfaces"):
                self._parents[child] = number
            if isinstance(entry.get("parent"), int):
                self._parents[number] = entry["parent"]
            if surface_type in ("Window", "Door"):
                attributes = {name: value for name, value in entry.items() if name not in _STRUCTURAL_MEMBERS}
                self._openings[number] = Opening(str(entry.get("id", "")), surface_type.lower(), attributes)
            else:
                self._surfaces[number] = SemanticSurface(surface_type, number, listing, str(entry.get("id", "")))

    def applied_to(self, polygon: Polygon, path: SurfacePath) -> Polygon:
        """Returns a polygon with its surface, or with its opening and the wall that holds that."""
        value = value_at(self._values, path)
        if value is None:
            return polygon
        [number] = checked_indices([value], self._count, "semantic surfaces")
        if number in self._surfaces:
            return replace(polygon, surface=self._surfaces[number])
        wall = self._surfaces.get(self._parents.get(number, -1))
        return replace(polygon, surface=wall, opening=self._openings[number])


class CityJson:
    """A CityJSON file.

    Args:
        up, unit: As for `Frame`.
        theme: As for `Themes`.
        folder: Where its images' addresses start, if that is not the file's own folder.
    """

    def __init__(
        self, path: Path, up: str = "auto", unit: str = "auto", theme: str = "", *, folder: Path | None = None
    ) -> None:
        self.path = path
        image_folder = folder or path.parent
        self.folder: Path | None = image_folder
        #: The small members of the root, and those of its appearance.
        self.header: JsonObject = {}
        self.appearance: JsonObject = {}
        self._read_small_members()
        if self.header.get("type") != "CityJSON" or self.header.get("version") not in ("1.1", "2.0"):
            raise InputError("This is not CityJSON 1.1 or 2.0; upgrade it with cjio.")
        transform = required(self.header, "transform", dict)
        self.scale = _three_numbers(transform, "scale")
        self.translate = _three_numbers(transform, "translate")
        #: (v, 3) as they are stored, before the transform.
        self.vertices = self._read_rows("vertices", width=3)
        self.uvs = self._read_rows("appearance.vertices-texture", width=2)
        if not ((self.scale > 0).all() and (abs(self._positions(slice(None))) < LARGEST_COORDINATE).all()):
            raise damage_error("its 'transform' leads to no place on Earth")
        self.textures = [expect(entry, dict, "a texture") for entry in optional(self.appearance, "textures", list)]
        self.texture = cache(self._texture)
        self._image_path = cache(lambda address: locate(address, [image_folder]))

        self.objects: DiskTable[JsonObject] = DiskTable()
        self._themes = Themes(theme)
        self._read_objects()
        self.warnings = self._themes.rank(self._image_path)
        system_name = optional(optional(self.header, "metadata", dict), "referenceSystem", str)
        self.frame = Frame(system_name, self._sample(), up, unit)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        """Yields the file after any byte order mark, and turns the parser's errors into a refusal."""
        with self.path.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            try:
                yield file
            except (ijson.JSONError, UnicodeDecodeError) as error:
                first_line = str(error).partition("\n")[0].partition("\\n")[0]
                raise InputError(
                    f"The JSON is broken or not UTF-8 ({first_line}); download or export it again."
                ) from error

    def _read_small_members(self) -> None:
        """Fills `header` and `appearance`."""
        holders = {"": self.header, "appearance": self.appearance}
        with self._opened() as file:
            names = [(at, name) for at, event, name in ijson.parse(file) if event == "map_key" and at in holders]
        for at, name in names:
            if name not in _LARGE_MEMBERS:
                with self._opened() as file:
                    prefix = f"{at}.{name}" if at else name
                    holders[at][name] = next(ijson.items(file, prefix, use_float=True), None)

    def _read_rows(self, prefix: str, width: int) -> Floats:
        """Returns a list of lists of numbers as an (n, width) array."""
        refusal = damage_error(f"'{prefix}' is no list of {width} numbers each")
        with self._opened() as file:
            numbers = ijson.items(file, f"{prefix}.item.item", use_float=True)
            try:
                rows = np.fromiter(numbers, float).reshape(-1, width)
            except UnicodeDecodeError:
                raise
            except (ValueError, TypeError) as error:
                raise refusal from error
        if not np.isfinite(rows).all():
            raise refusal
        return rows

    def _read_objects(self) -> None:
        """Puts the city objects on disk, and notes the themes of the buildings. A repeated id gets a number."""
        ids = UniqueIds()
        repeated: DiskTable[JsonObject] = DiskTable()
        with self._opened() as file:
            for key, value in ijson.kvitems(file, "CityObjects", use_float=True):
                entry = expect(value, dict, f'the object "{key}"')
                if required(entry, "type", str) in BUILDING_TYPES:
                    self._note_themes(entry)
                table = self.objects if ids.claim(key) else repeated
                table.add(key, entry)
        for key, entry in repeated.items():
            self.objects.add(ids.take(key), entry)

    def _note_themes(self, entry: JsonObject) -> None:
        """Tells `_themes` which images a building's themes use."""
        for geometry in surface_geometries(entry):
            for theme, number in dict.fromkeys(shown_textures(geometry)):
                self._themes.add(theme, self.texture(number).name)

    def _positions(self, indices: list[int] | slice) -> Floats:
        """Returns some vertices in the file's reference system."""
        return self.vertices[indices] * self.scale + self.translate

    def _sample(self) -> Sample | None:
        """Returns the first vertices, with the rings of the first building that has any."""
        if not len(self.vertices):
            return None
        rings = []
        for _, entry in self.objects.items():
            geometries = surface_geometries(entry) if entry["type"] in BUILDING_TYPES else []
            if geometries:
                for path in surface_paths(geometries[0]):
                    rings += vertex_rings(geometries[0], path, len(self.vertices))
                break
        points = self._positions(slice(_SAMPLED_VERTICES))
        return Sample(points=points, rings=[self._positions(ring) for ring in rings if ring])

    def _texture(self, number: int) -> Texture:
        """Returns one of the file's textures."""
        checked_indices([number], len(self.textures), "textures")
        entry = self.textures[number]
        address = required(entry, "image", str)
        extension = WRAP_MODES.get(optional(entry, "wrapMode", str), "REPEAT")
        return Texture(name=address, path=self._image_path(address), extension=extension)

    def _textured(self, polygon: Polygon, references_by_theme: dict[str, object]) -> Polygon:
        """Returns a polygon with the texture of its best theme, among those that cover all its rings.

        Args:
            references_by_theme: For each ring, the texture's number and then an index into `uvs` for each point.
        """
        wanted_lengths = [len(ring) + 1 for ring in polygon.rings]
        covering = {}
        for theme, references in references_by_theme.items():
            rings = [ring for ring in expect(references or [], list, "a surface's texture") if isinstance(ring, list)]
            lengths = [len(ring) for ring in rings if len(ring) > FEWEST_RING_POINTS]
            if lengths == wanted_lengths:
                covering[theme] = [ring for ring in rings if len(ring) > FEWEST_RING_POINTS]
        best = self._themes.best_of(covering)
        if best is None:
            return polygon
        uvs = [self.uvs[checked_indices(ring[1:], len(self.uvs), "texture vertices")] for ring in covering[best]]
        [number] = checked_indices(covering[best][0][:1], len(self.textures), "textures")
        return polygon.with_file_texture(self.texture(number), uvs, best)

    def _geometry(self, geometry: JsonObject, listing: int) -> Geometry:
        """Returns a geometry in metres, without the rings that have too few points."""
        semantics = _Semantics(geometry, listing)
        themes = texture_values(geometry)
        polygons = []
        for path in surface_paths(geometry):
            rings = vertex_rings(geometry, path, len(self.vertices))
            if not rings or len(rings[0]) < FEWEST_RING_POINTS:
                continue
            points = [self.frame.to_metres(self._positions(ring)) for ring in rings if len(ring) >= FEWEST_RING_POINTS]
            polygon = semantics.applied_to(Polygon(points, shell=shell_at(path), key=path), path)
            references = {theme: value_at(values, path) for theme, values in themes.items()}
            polygons.append(self._textured(polygon, references))
        return Geometry(lod=int(lod_of(geometry)), polygons=polygons, lod_name=str(geometry["lod"]))

    def object_from(self, key: str, entry: JsonObject, parent: str = "") -> CityObject:
        """Returns a building or a part. Its geometries are in the order of `surface_geometries`."""
        geometries = [self._geometry(geometry, listing) for listing, geometry in enumerate(surface_geometries(entry))]
        return CityObject(id=key, geometries=geometries, attributes=optional(entry, "attributes", dict), parent=parent)

    def families(self) -> Iterator[list[CityObject]]:
        """Yields each building with its parts. A part that no building lists counts as a building."""
        seen = UniqueIds()
        for wanted_type in BUILDING_TYPES:
            for key, entry in self.objects.items():
                if entry["type"] == wanted_type and seen.claim(key):
                    yield self._family_of(key, entry, seen)

    def _family_of(self, key: str, entry: JsonObject, seen: UniqueIds) -> list[CityObject]:
        """Returns a building and all the parts below it that have not been `seen`."""
        family = [self.object_from(key, entry)]
        waiting = list(optional(entry, "children", list))
        while waiting:
            child = expect(waiting.pop(0), str, "a child's id")
            part = self.objects.get(child)
            if part and part["type"] == "BuildingPart" and seen.claim(child):
                family.append(self.object_from(child, part, parent=key))
                waiting += optional(part, "children", list)
        return family


def _three_numbers(transform: JsonObject, name: str) -> Floats:
    """Returns a transform's scale or translation."""
    values = required(transform, name, list)
    if [isinstance(value, int | float) for value in values] != [True, True, True]:
        raise damage_error(f"'{name}' is not three numbers")
    return np.array(values, dtype=float)

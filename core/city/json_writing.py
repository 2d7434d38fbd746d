"""Writes CityJSON 2.0: the input with LoD3 added, or one made from another format."""

import copy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..util.atomic import atomic_write
from ..util.json_stream import StreamedObject, write_json_stream
from .converting import convertible_geometries
from .images import ExportedImages
from .json_reading import BUILDING_TYPES, CityJson
from .json_structure import JsonObject, expect, geometries_of, optional, surface_geometries, value_at
from .json_tables import KnownVertices, Tables
from .model import (
    SEARCHED_ATTRIBUTE,
    City,
    CityObject,
    Geometry,
    Lod3,
    Lod3Source,
    Opening,
    Polygon,
    SemanticSurface,
)
from .reference_systems import epsg_code

#: For textures whose file gives their theme no name.
DEFAULT_THEME = "rgbTexture"


class _SemanticList:
    """The semantic surfaces of one written geometry.

    Args:
        inherited: Those of the input's geometry that it is made from, which keep their numbers and attributes.
    """

    def __init__(self, inherited: list[JsonObject]) -> None:
        self.entries = copy.deepcopy(inherited)
        self._has_inherited = bool(inherited)
        self._numbers: dict[SemanticSurface | Opening, int] = {}

    def number_of_surface(self, surface: SemanticSurface) -> int:
        """Returns a surface's place in the list, adding it if need be."""
        if self._has_inherited and surface.listing is not None:
            return surface.number
        if surface not in self._numbers:
            self._numbers[surface] = len(self.entries)
            self.entries.append({"type": surface.type})
        return self._numbers[surface]

    def number_for(self, polygon: Polygon) -> int | None:
        """Returns the place of a polygon's opening, or else of its surface; None if it has neither."""
        wall = self.number_of_surface(polygon.surface) if polygon.surface else None
        opening = polygon.opening
        if opening is None:
            return wall
        if opening not in self._numbers:
            self._numbers[opening] = len(self.entries)
            entry = opening.attributes | {"type": opening.kind.title()}
            if opening.id:
                entry["id"] = opening.id
            if wall is not None:
                entry["parent"] = wall
                self.entries[wall]["children"] = [*optional(self.entries[wall], "children", list), len(self.entries)]
            self.entries.append(entry)
        return self._numbers[opening]


class _Nesting:
    """How some polygons are nested in a written geometry: as a flat list, by shell, or by solid and shell."""

    def __init__(self, polygons: list[Polygon]) -> None:
        self.polygons = polygons
        self._solids = Geometry(lod=0, polygons=polygons).solids()
        self.type = {0: "MultiSurface", 1: "Solid"}.get(len(self._solids), "CompositeSolid")

    def values(self, value_of: Callable[[Polygon], object]) -> Sequence[object]:
        """Returns a value for each polygon, nested as the boundaries are."""
        if not self._solids:
            return [value_of(polygon) for polygon in self.polygons]
        by_solid = []
        for shells in self._solids:
            by_solid.append([list(map(value_of, shell)) for shell in shells])
        return by_solid[0] if len(by_solid) == 1 else by_solid


def _nestings_of(geometry: Geometry) -> list[_Nesting]:
    """Returns a geometry's solids, and apart from them what bounds none. One CityJSON geometry cannot hold both."""
    in_solids = [polygon for polygon in geometry.polygons if polygon.shell]
    loose = [polygon for polygon in geometry.polygons if not polygon.shell]
    return [_Nesting(polygons) for polygons in (in_solids, loose) if polygons]


class _GeometryWriter:
    """Turns the geometries of one object into JSON.

    Args:
        source: The input's geometry that they are made from, if the input is CityJSON. Its semantic surfaces and its
            materials carry over.
    """

    def __init__(self, tables: Tables, source: JsonObject | None = None) -> None:
        self._tables = tables
        self._source = source or {}
        self._known: KnownVertices = tables.vertices_of(source) if source else {}

    def write(self, geometry: Geometry, unsearched_walls: Sequence[SemanticSurface] = ()) -> list[JsonObject]:
        """Returns one JSON geometry, or two where some polygons bound a solid and others do not."""
        return [self._write(nesting, geometry.lod, unsearched_walls) for nesting in _nestings_of(geometry)]

    def _write(self, nesting: _Nesting, lod: int, unsearched_walls: Sequence[SemanticSurface]) -> JsonObject:
        """Returns one JSON geometry."""
        rings_of = self._tables.add_vertices(nesting.polygons, self._known)
        written: JsonObject = {"type": nesting.type, "lod": str(lod), "boundaries": nesting.values(rings_of.get)}
        semantics = _SemanticList(optional(optional(self._source, "semantics", dict), "surfaces", list))
        values = nesting.values(semantics.number_for)
        for wall in unsearched_walls:
            number = semantics.number_of_surface(wall)
            semantics.entries[number][SEARCHED_ATTRIBUTE] = False
        if semantics.entries:
            written["semantics"] = {"surfaces": semantics.entries, "values": values}
        themes = dict.fromkeys(polygon.theme for polygon in nesting.polygons if polygon.texture)
        if themes:
            written["texture"] = {theme or DEFAULT_THEME: self._texture_of(nesting, theme) for theme in themes}
        if materials := optional(self._source, "material", dict):
            written["material"] = {theme: _material_of(nesting, material) for theme, material in materials.items()}
        return written

    def _texture_of(self, nesting: _Nesting, theme: str) -> JsonObject:
        """Returns one theme's texture references."""
        return {"values": nesting.values(lambda polygon: self._tables.add_texture_references(polygon, theme))}


def _material_of(nesting: _Nesting, source_material: object) -> JsonObject:
    """Returns one theme's materials, where each polygon has that of the one that it was cut from."""
    material = expect(source_material, dict, "a material theme")
    if "value" in material:
        return material

    def number_for(polygon: Polygon) -> object:
        return value_at(material.get("values"), polygon.key) if isinstance(polygon.key, tuple) else None

    return {"values": nesting.values(number_for)}


def _add_lod3(entry: JsonObject, writer: _GeometryWriter, lod3: Lod3) -> None:
    """Adds the new LoD3 and its attributes to a city object."""
    entry["geometry"] += writer.write(lod3.geometry, lod3.unsearched_walls)
    entry["attributes"] = optional(entry, "attributes", dict) | lod3.attributes


def _enriched_objects(city: CityJson, tables: Tables, lod3_of: Lod3Source) -> Iterator[tuple[str, JsonObject]]:
    """Yields all the input's objects by their ids, with LoD3 added to its buildings."""
    templates = optional(optional(city.header, "geometry-templates", dict), "templates", list)
    for key, entry in city.objects.items():
        for geometry in geometries_of(entry):
            if geometry.get("type") == "GeometryInstance" and geometry.get("template") in range(len(templates)):
                tables.note_source_textures(expect(templates[int(geometry["template"])], dict, "a template"))
            tables.note_source_textures(geometry)
        if entry["type"] in BUILDING_TYPES:
            obj = city.object_from(key, entry)
            if lod3 := lod3_of(obj):
                source = surface_geometries(entry)[obj.geometries.index(obj.geometry_to_search)]
                _add_lod3(entry, _GeometryWriter(tables, source), lod3)
        yield key, entry


def _new_entry(obj: CityObject, tables: Tables, lod3_of: Lod3Source) -> JsonObject:
    """Returns the JSON of a building or a part from another format."""
    writer = _GeometryWriter(tables)
    entry: JsonObject = {"type": "Building", "attributes": obj.attributes, "geometry": []}
    for geometry in convertible_geometries(obj):
        entry["geometry"] += writer.write(geometry)
    if lod3 := lod3_of(obj):
        _add_lod3(entry, writer, lod3)
    return entry


def _converted_objects(city: City, tables: Tables, lod3_of: Lod3Source) -> Iterator[tuple[str, JsonObject]]:
    """Yields the buildings and parts of a city that is not CityJSON, by their ids."""
    for building, *parts in city.families():
        entry = _new_entry(building, tables, lod3_of)
        if parts:
            entry["children"] = [part.id for part in parts]
        yield building.id, entry
        for part in parts:
            yield part.id, _new_entry(part, tables, lod3_of) | {"type": "BuildingPart", "parents": [building.id]}


def _root_members(city: City, images: ExportedImages, lod3_of: Lod3Source) -> Iterator[tuple[str, object]]:
    """Yields the members of the file's root. The tables come after the objects, whose writing fills them."""
    source = city if isinstance(city, CityJson) else None
    tables = Tables(city.frame, images, source)
    yield "type", "CityJSON"
    yield "version", "2.0"
    if source:
        yield from (member for member in source.header.items() if member[0] not in ("type", "version", "transform"))
        yield "CityObjects", StreamedObject(_enriched_objects(source, tables, lod3_of))
    else:
        if city.frame.crs and (code := epsg_code(city.frame.crs)):
            yield "metadata", {"referenceSystem": f"https://www.opengis.net/def/crs/EPSG/0/{code}"}
        yield "CityObjects", StreamedObject(_converted_objects(city, tables, lod3_of))
    yield "transform", tables.transform()
    yield "vertices", tables.vertices()
    appearance: JsonObject = dict(source.appearance) if source else {}
    appearance["textures"] = tables.textures()
    appearance["vertices-texture"] = tables.texture_vertices()
    yield "appearance", StreamedObject(appearance.items())


def write_cityjson(city: City, path: Path, images: ExportedImages, lod3_of: Lod3Source) -> None:
    """Writes a city, one object at a time, with whatever `lod3_of` gives for each."""
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        write_json_stream(file, StreamedObject(_root_members(city, images, lod3_of)))
        file.write("\n")

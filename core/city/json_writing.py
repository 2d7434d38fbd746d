"""Writes CityJSON 2.0: the input with LoD3 added, or one made from another format."""

import copy
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..model import Texture
from ..util.arrays import Floats
from ..util.files import atomic_write
from .frame import Frame
from .images import Images
from .json_reading import CityJson, per_surface, surfaces_of
from .model import WRAP_MODES, City, CityObject, Lod3, Lod3Source, Polygon


class _Tables:
    """The lists that geometries point into."""

    def __init__(self, frame: Frame, images: Images) -> None:
        self._frame, self._images = frame, images
        self.scale, self.translate = frame.step, np.zeros(3)
        self.vertices: list[Floats] = []
        self.uvs: list[Floats] = []
        self.textures: list[dict[str, Any]] = []
        self._texture_numbers: dict[Texture, int] = {}
        self._vertex_count = self._uv_count = 0

    def start_from(self, city: CityJson) -> None:
        # A file in centimetres is rewritten in millimetres, or the windows would leave their walls' planes.
        finer = 10 ** np.ceil(np.log10(city.scale / self._frame.step) - 1e-6).clip(0)
        self.scale, self.translate = city.scale / finer, city.translate
        self.vertices, self.uvs = [np.round(city.vertices * finer).astype(np.int64)], [city.uvs]
        self._vertex_count, self._uv_count = len(city.vertices), len(city.uvs)
        for number, entry in enumerate(city.appearance.get("textures", ())):
            self._texture_numbers[city.texture(number)] = number
            self.textures.append(entry | {"image": self._images.address(city.texture(number))})

    def _texture(self, texture: Texture) -> int:
        if texture not in self._texture_numbers:
            self._texture_numbers[texture], address = len(self.textures), self._images.address(texture)
            wrap = next(mode for mode, extension in WRAP_MODES.items() if extension == texture.extension)
            self.textures.append(
                {"type": "PNG" if address.endswith(".png") else "JPG", "image": address, "wrapMode": wrap}
            )
        return self._texture_numbers[texture]

    def _painted(self, polygon: Polygon) -> list[list[int | None]]:
        if not polygon.texture:
            return [[None]]
        rings: list[list[int | None]] = []
        for uvs in polygon.uvs:
            rings.append([self._texture(polygon.texture), *range(self._uv_count, self._uv_count + len(uvs))])
            self.uvs.append(uvs.round(7))
            self._uv_count += len(uvs)
        return rings

    def geometry(
        self, lod: int, polygons: Sequence[Polygon], is_solid: bool, theme: str, known: dict[tuple[int, ...], int]
    ) -> dict[str, Any]:
        """`known` holds the object's vertices so far, which are used again."""
        points = self._frame.to_file(np.concatenate([ring for polygon in polygons for ring in polygon.rings]))
        if not self.vertices:
            self.translate = np.floor(points[0])
        rows = list(map(tuple, np.round((points - self.translate) / self.scale).astype(np.int64).tolist()))
        new = [row for row in dict.fromkeys(rows) if row not in known]
        known |= {row: self._vertex_count + number for number, row in enumerate(new)}
        self.vertices.append(np.array(new, np.int64).reshape(-1, 3))
        self._vertex_count += len(new)
        indices = (known[row] for row in rows)
        surfaces = [[[next(indices) for _ in ring] for ring in polygon.rings] for polygon in polygons]
        geometry: dict[str, Any] = {
            "type": "Solid" if is_solid else "MultiSurface",
            "lod": str(lod),
            "boundaries": _nested(surfaces, is_solid),
        }
        if any(polygon.texture for polygon in polygons):
            geometry["texture"] = {theme: {"values": _nested(list(map(self._painted, polygons)), is_solid)}}
        return geometry


def _nested(values: list[Any], is_solid: bool) -> list[Any]:
    return [values] if is_solid else values


def _add_lod3(
    tables: _Tables, entry: dict[str, Any], source: dict[str, Any], lod3: Lod3, known: dict[Any, int], is_solid: bool
) -> None:
    surfaces = copy.deepcopy(source.get("semantics", {}).get("surfaces", []))
    polygons, meanings = [], []
    for polygon, openings in lod3.panels:
        wall = polygon.surface if polygon.surface >= 0 else len(surfaces)
        surfaces += [{"type": polygon.kind}] * (polygon.surface < 0)
        polygons.append(polygon)
        meanings.append(wall)
        for opening in openings:
            surfaces[wall].setdefault("children", []).append(len(surfaces))
            polygons.append(opening.polygon)
            meanings.append(len(surfaces))
            surfaces.append({"type": opening.kind.title(), "parent": wall, "id": opening.id, **opening.attributes})
    geometry = tables.geometry(3, polygons, is_solid, next(iter(source["texture"])), known)
    geometry["semantics"] = {"surfaces": surfaces, "values": _nested(meanings, is_solid)}
    for theme, material in source.get("material", {}).items():
        listed = per_surface(source, material.get("values"))
        values = {"values": _nested([listed[polygon.key] for polygon in polygons], is_solid)}
        geometry.setdefault("material", {})[theme] = material if "value" in material else values
    entry["geometry"].append(geometry)
    entry["attributes"] = (entry.get("attributes") or {}) | {k: v for k, v in lod3.attributes.items() if v is not None}


def _enriched(city: CityJson, tables: _Tables, lod3_of: Lod3Source) -> Iterator[tuple[str, Any]]:
    for key, entry in city.objects.items():
        if entry["type"] in ("Building", "BuildingPart") and (lod3 := lod3_of(obj := city.object_from(key, entry))):
            source = surfaces_of(entry)[[geometry is obj.best for geometry in obj.geometries].index(True)]
            used = [index for rings in per_surface(source, source["boundaries"]) for ring in rings for index in ring]
            known = dict(zip(map(tuple, tables.vertices[0][used].tolist()), used, strict=True))
            _add_lod3(tables, entry, source, lod3, known, obj.best.is_solid)
        yield key, entry


def _entry(obj: CityObject, tables: _Tables, lod3_of: Lod3Source) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "type": "BuildingPart" if obj.parent else "Building",
        "attributes": obj.attributes,
        "geometry": [],
    }
    known: dict[tuple[int, ...], int] = {}
    for geometry in (geometry for geometry in obj.geometries if geometry.lod < 4 and geometry.polygons):
        written = tables.geometry(geometry.lod, geometry.polygons, geometry.is_solid, "rgbTexture", known)
        if kinds := {polygon.surface: polygon.kind for polygon in geometry.polygons if polygon.surface >= 0}:
            surfaces = [{"type": kinds.get(number, "WallSurface")} for number in range(max(kinds) + 1)]
            meanings = [polygon.surface if polygon.surface >= 0 else None for polygon in geometry.polygons]
            written["semantics"] = {"surfaces": surfaces, "values": _nested(meanings, geometry.is_solid)}
        entry["geometry"].append(written)
        if geometry is obj.best and (lod3 := lod3_of(obj)):
            _add_lod3(tables, entry, written, lod3, known, geometry.is_solid)
    return entry


def _converted(city: City, tables: _Tables, lod3_of: Lod3Source) -> Iterator[tuple[str, Any]]:
    for building, *parts in city.families():
        yield building.id, _entry(building, tables, lod3_of) | ({"children": [p.id for p in parts]} if parts else {})
        yield from ((part.id, _entry(part, tables, lod3_of) | {"parents": [building.id]}) for part in parts)


def _write_rows(file: IO[str], tables: Sequence[Floats]) -> None:
    blocks = (table[start : start + 10_000] for table in tables for start in range(0, len(table), 10_000))
    file.write("[")
    file.writelines("," * bool(number) + _text(block.tolist())[1:-1] for number, block in enumerate(blocks))
    file.write("]")


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def write_cityjson(city: City, path: Path, images: Images, lod3_of: Lod3Source) -> None:
    tables, header, appearance = _Tables(city.frame, images), dict[str, Any](), dict[str, Any]()
    if isinstance(city, CityJson):
        tables.start_from(city)
        header, appearance, objects = city.header, city.appearance, _enriched(city, tables, lod3_of)
    else:
        objects = _converted(city, tables, lod3_of)
        if code := city.frame.crs and city.frame.crs.to_epsg():
            header = {"metadata": {"referenceSystem": f"https://www.opengis.net/def/crs/EPSG/0/{code}"}}
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.write('{"type":"CityJSON","version":"2.0","CityObjects":{')
        file.writelines(f"{',' * bool(n)}\n{_text(key)}:{_text(entry)}" for n, (key, entry) in enumerate(objects))
        header = header | {"transform": {"scale": tables.scale.tolist(), "translate": tables.translate.tolist()}}
        file.write(f"}},\n{_text({key: header[key] for key in header if key not in ('type', 'version')})[1:-1]}")
        file.write(',\n"vertices":')
        _write_rows(file, tables.vertices)
        file.write(f',\n"appearance":{_text(appearance | {"textures": tables.textures})[:-1]},\n"vertices-texture":')
        _write_rows(file, tables.uvs)
        file.write("}}\n")

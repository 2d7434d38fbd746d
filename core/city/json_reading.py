"""Reads CityJSON 1.1 and 2.0. Objects wait on disk; only the vertices stay in memory."""

import codecs
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import ijson
import numpy as np

from ..errors import InputError
from ..model import Texture
from ..util.arrays import Floats
from ..util.files import locate
from .disk_table import DiskTable
from .frame import Frame
from .model import WRAP_MODES, CityObject, Geometry, Polygon

#: How many lists lie around a geometry's surfaces.
DEPTHS = {"MultiSurface": 1, "CompositeSurface": 1, "Solid": 2, "MultiSolid": 3, "CompositeSolid": 3}


def per_surface(geometry: dict[str, Any], values: Any) -> list[Any]:
    """One entry for each surface, from lists that nest as the boundaries do. A null stands for all below it."""
    pairs = [(geometry["boundaries"], values)]
    for _ in range(DEPTHS[geometry["type"]]):
        pairs = [
            pair
            for outer, own in pairs
            for pair in zip(outer, itertools.chain(own or (), itertools.repeat(None)), strict=False)
        ]
    return [value for _, value in pairs]


def lod_of(geometry: dict[str, Any]) -> int:
    return int(float(geometry["lod"]))


class CityJson:
    def __init__(self, path: Path) -> None:
        self.path, self.objects = path, DiskTable()
        with self._opened() as file:
            keys = [
                (at, key) for at, event, key in ijson.parse(file) if event == "map_key" and at in ("", "appearance")
            ]
        large = ("CityObjects", "vertices", "appearance", "vertices-texture")
        #: Everything but the objects and the two lists of vertices.
        self.header = {key: self._value(key) for at, key in keys if not at and key not in large}
        self.appearance = {key: self._value(f"{at}.{key}") for at, key in keys if at and key not in large}
        if self.header.get("type") != "CityJSON" or self.header.get("version") not in ("1.1", "2.0"):
            raise InputError("This is not CityJSON 1.1 or 2.0; upgrade it with cjio.")
        self.vertices, self.uvs = self._table("vertices", 3), self._table("appearance.vertices-texture", 2)
        with self._opened() as file:
            for key, value in ijson.kvitems(file, "CityObjects", use_float=True):
                self.objects.add(key, value)
        self.scale, self.translate = (np.array(self.header["transform"][key], float) for key in ("scale", "translate"))
        sample = self.vertices[:8] * self.scale + self.translate
        self.frame = Frame(self.header.get("metadata", {}).get("referenceSystem", ""), sample if len(sample) else None)
        self.texture = cache(self._texture)

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as file:
            file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
            try:
                yield file
            except (ijson.JSONError, UnicodeDecodeError) as error:
                cause = str(error).partition("\n")[0].partition("\\n")[0]
                raise InputError(f"The JSON is broken or not UTF-8 ({cause}); download or export it again.") from error

    def _value(self, prefix: str) -> Any:
        with self._opened() as file:
            return next(ijson.items(file, prefix, use_float=True))

    def _table(self, prefix: str, width: int) -> Floats:
        with self._opened() as file:
            return np.fromiter(ijson.items(file, f"{prefix}.item.item", use_float=True), float).reshape(-1, width)

    def _texture(self, number: int) -> Texture:
        entry = self.appearance["textures"][number]
        path = locate(entry["image"], [self.path.parent])
        return Texture(entry["image"], path, WRAP_MODES.get(entry.get("wrapMode"), "REPEAT"))

    def _geometry(self, geometry: dict[str, Any]) -> Geometry:
        semantics = geometry.get("semantics", {})
        theme: dict[str, Any] = next(iter(geometry.get("texture", {}).values()), {})
        columns = (
            per_surface(geometry, one) for one in (geometry["boundaries"], semantics.get("values"), theme.get("values"))
        )
        polygons = []
        for key, (rings, surface, painted) in enumerate(zip(*columns, strict=True)):
            if not rings or min(map(len, rings)) < 3:
                continue
            points = [
                self.frame.to_metres(self.vertices[np.array(ring, int)] * self.scale + self.translate) for ring in rings
            ]
            number, kind = (-1, "") if surface is None else (surface, semantics["surfaces"][surface]["type"])
            if [len(ring or ()) - 1 for ring in painted or ()] == [len(ring) for ring in rings]:
                uvs = [self.uvs[np.array(ring[1:], int)] for ring in painted]
                polygons.append(Polygon(points, number, kind, self.texture(painted[0][0]), uvs, key))
            else:
                polygons.append(Polygon(points, number, kind, key=key))
        return Geometry(lod_of(geometry), polygons, geometry["type"] == "Solid" and len(geometry["boundaries"]) == 1)

    def object_from(self, key: str, entry: dict[str, Any], parent: str = "") -> CityObject:
        """Its geometries are in the order of `surfaces_of`."""
        return CityObject(key, list(map(self._geometry, surfaces_of(entry))), entry.get("attributes") or {}, parent)

    def families(self) -> Iterator[list[CityObject]]:
        for key, entry in self.objects.items():
            is_orphan = entry["type"] == "BuildingPart" and not any(map(self.objects.get, entry.get("parents", ())))
            if entry["type"] == "Building" or is_orphan:
                family, waiting = {key: self.object_from(key, entry)}, list(entry.get("children", ()))
                for child in waiting:
                    if child not in family and (part := self.objects.get(child)) and part["type"] == "BuildingPart":
                        family[child] = self.object_from(child, part, key)
                        waiting += part.get("children", ())
                yield list(family.values())


def surfaces_of(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """The geometries that are made of surfaces, finest first, so that LoD2.2 is preferred to 2.0."""
    geometries = (geometry for geometry in entry.get("geometry", ()) if geometry["type"] in DEPTHS)
    return sorted(geometries, key=lambda geometry: -float(geometry["lod"]))

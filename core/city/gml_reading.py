"""Reads CityGML 1.0, 2.0 and 3.0, one top-level member at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from lxml import etree

from ..errors import InputError
from ..model import Texture
from ..util.arrays import Floats
from ..util.files import locate
from .disk_table import DiskTable
from .frame import Frame
from .model import WRAP_MODES, CityObject, Geometry, Polygon

VERSIONS = {f"http://www.opengis.net/citygml/{version}.0": version for version in (1, 2, 3)}
HREF = "{http://www.w3.org/1999/xlink}href"
_POLYGONS = ("Polygon", "Triangle", "Rectangle", "PolygonPatch")


def name_of(element: Any) -> str:
    """Without the namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def id_of(element: Any) -> str | None:
    return element.get("{http://www.opengis.net/gml}id") or element.get("{http://www.opengis.net/gml/3.2}id")


def boundary_surfaces(feature: Any) -> list[Any]:
    holders = (child for child in feature if name_of(child) in ("boundedBy", "boundary"))
    return [surface for holder in holders for surface in holder if name_of(surface).endswith("Surface")]


def _numbers(element: Any) -> Floats:
    return np.array("".join(element.itertext(etree.Element)).replace(",", " ").split(), dtype=float)


def _ring(ring: Any) -> Floats:
    """With its closing point, if the file has one."""
    lists = list(ring.iter("{*}posList", "{*}pos", "{*}coordinates"))
    if not lists or lists[0].get("srsDimension") == "2":
        return np.zeros((0, 3))
    try:
        points = np.concatenate([_numbers(one) for one in lists]).reshape(-1, 3)
        if not (abs(points) < 1e9).all():
            raise ValueError
    except ValueError as error:
        raise InputError(f"The ring in line {ring.sourceline} is no list of 3D points; repair the file.") from error
    return points


def _polygons_in(element: Any, by_id: dict[str, Any], seen: set[Any], flip: bool = False) -> Iterator[tuple[Any, bool]]:
    """Through xlinks, each once, with whether it is used reversed."""
    if element is None or element in seen:
        return
    seen.add(element)
    if name_of(element) in _POLYGONS:
        yield element, flip
    elif name_of(element):
        flip ^= element.get("orientation") == "-"
        for child in [by_id.get(element.get(HREF).rpartition("#")[2])] if element.get(HREF) else element:
            yield from _polygons_in(child, by_id, seen, flip)


def _attributes(feature: Any) -> dict[str, Any]:
    """The plain and the generic ones, also from within sets."""
    found: dict[str, Any] = {}
    for child in feature:
        name = name_of(child)
        if name and not len(child) and (child.text or "").strip():
            found[name] = _typed(child.text.strip(), is_number=name in ("measuredHeight", "storeysAboveGround"))
        elif name.endswith(("Attribute", "AttributeSet")):
            for value in child.iter("{*}value"):
                holder = value.getparent()
                is_number = name_of(holder).lower().startswith(("int", "double", "measure"))
                found[holder.get("name") or holder.findtext("{*}name") or name] = _typed(value.text or "", is_number)
    return found


def _typed(text: str, is_number: bool) -> Any:
    try:
        return (
            (int(text) if text.strip().isdigit() else float(text)) if is_number and np.isfinite(float(text)) else text
        )
    except ValueError:
        return text


class CityGml:
    def __init__(self, path: Path) -> None:
        """Textures may stand anywhere in the file, so a first pass puts their coordinates on a shelf."""
        self.path, self.theme, self._textured = path, "", DiskTable()
        self._images: dict[str, Path] = {}
        system, sample = "", None
        for member in self.members():
            for texture in member.iter("{*}ParameterizedTexture") if name_of(member) else ():
                self._shelve(texture)
            if sample is None and name_of(member):
                system = next(iter(member.xpath(".//@srsName")), system)
                sample = next((ring for ring in map(_ring, member.iter("{*}LinearRing")) if len(ring)), None)
        self.frame = Frame(str(system), sample)

    def members(self) -> Iterator[Any]:
        """The root's children, each complete. Nothing that the file points to is ever loaded."""
        options = {"resolve_entities": False, "no_network": True, "load_dtd": False}
        try:
            with self.path.open("rb") as file:
                events = etree.iterparse(file, ("start", "end"), **options)
                _, self.root = next(events)
                self._check_root()
                for event, element in events:
                    if event == "end" and element.getparent() is self.root:
                        while self.root[0] is not element:
                            if self.root[0].tag is etree.Comment:
                                yield self.root[0]
                            del self.root[0]
                        yield element
                        element.clear()
        except etree.XMLSyntaxError as error:
            raise InputError(f"The XML is broken ({error.msg}); download or export the file again.") from error

    def _check_root(self) -> None:
        if self.root.getroottree().docinfo.doctype:
            raise InputError("The file has a DOCTYPE, which CityGML does not use; remove that and its entities.")
        if name_of(self.root) != "CityModel" or etree.QName(self.root).namespace not in VERSIONS:
            raise InputError("This is not CityGML 1.0, 2.0 or 3.0; convert it to one of them.")
        self.version = VERSIONS[etree.QName(self.root).namespace]

    def _shelve(self, texture: Any) -> None:
        appearance = next(texture.iterancestors("{*}Appearance"), None)
        self.theme = self.theme or (appearance is not None and appearance.findtext("{*}theme")) or ""
        image = (texture.findtext("{*}imageURI") or "").strip(), (texture.findtext("{*}wrapMode") or "wrap").strip()
        if not image[0] or texture.findtext("{*}isFront") in ("false", "0"):
            return
        for listed in texture.iter("{*}TexCoordList"):
            # 2.0 names each list's ring in an attribute, and 3.0 in elements after the lists.
            rings = iter([ring.text for ring in listed.iter("{*}ring")])
            for uvs in listed.iter("{*}textureCoordinates"):
                ring = (uvs.get("ring") or next(rings, None) or "").strip().rpartition("#")[2]
                self._textured.add(ring, [*image, uvs.text or ""])

    def image_path(self, address: str) -> Path:
        if address not in self._images:
            path = locate(address, [self.path.parent])
            self._images = {address: path if path.is_file() else locate(unquote(address), [self.path.parent])}
        return self._images[address]

    def _polygon(self, element: Any, flip: bool, surface: int, kind: str) -> Polygon | None:
        rings, uvs, texture = list[Floats](), [], None
        for ring in element.iter("{*}LinearRing"):
            points = _ring(ring)
            count = len(points) - int(len(points) > 0 and (points[0] == points[-1]).all())
            if count < 3:
                if not rings:
                    return None
                continue
            rings.append(self.frame.to_metres(points[:count])[:: -1 if flip else 1])
            if shelved := self._textured.get(id_of(ring)):
                address, wrap, text = shelved
                texture = texture or Texture(address, self.image_path(address), WRAP_MODES.get(wrap, "REPEAT"))
                values = np.array(text.split()[: 2 * count], dtype=float)
                if len(values) == 2 * count:
                    uvs.append(values.reshape(-1, 2)[:: -1 if flip else 1])
        if len(uvs) != len(rings):
            texture, uvs = None, []
        return Polygon(rings, surface, kind, texture, uvs, id_of(element)) if rings else None

    def objects_in(self, member: Any) -> list[tuple[Any, CityObject]]:
        """Each building and part in a member, with its element."""
        features = list(member.iter("{*}Building", "{*}BuildingPart")) if name_of(member) else []
        by_id = {key: element for element in member.iter(etree.Element) if (key := id_of(element))} if features else {}
        ids = {feature: id_of(feature) or f"building_{feature.sourceline}_{n}" for n, feature in enumerate(features)}
        objects = []
        for feature in features:
            holders = [*enumerate(boundary_surfaces(feature)), (-1, feature)]
            geometries = [geometry for lod in range(5) if (geometry := self._geometry(holders, lod, by_id)).polygons]
            parent = ids.get(next(feature.iterancestors("{*}Building"), None), "")
            objects.append((feature, CityObject(ids[feature], geometries, _attributes(feature), parent)))
        return objects

    def _geometry(self, holders: list[tuple[int, Any]], lod: int, by_id: dict[str, Any]) -> Geometry:
        polygons, seen, is_solid = [], set[Any](), False
        for number, holder in holders:
            for child in (child for child in holder if name_of(child).startswith(f"lod{lod}")):
                is_solid |= name_of(child).endswith("Solid")
                kind = name_of(holder) if number >= 0 else ""
                polygons += [self._polygon(*found, number, kind) for found in _polygons_in(child, by_id, seen)]
        return Geometry(lod, [polygon for polygon in polygons if polygon], is_solid)

    def families(self) -> Iterator[list[CityObject]]:
        return filter(None, ([obj for _, obj in self.objects_in(member)] for member in self.members()))

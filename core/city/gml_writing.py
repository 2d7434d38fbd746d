"""Writes CityGML: the input with LoD3 added, or version 3.0 made from another format."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ..model import Texture
from ..util.files import atomic_write
from .gml_elements import Maker, namespaces
from .gml_reading import CityGml, boundary_surfaces, name_of
from .images import Images
from .model import City, CityObject, Lod3, Lod3Source, Opening


def _stem(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _filling(make: Maker, opening: Opening, member: Any) -> Any:
    kind, figures = opening.kind.title(), dict(opening.attributes)
    path = make.either(f"bldg:opening/bldg:{kind}", f"con:fillingSurface/con:{kind}Surface")
    content = make("gml:name", figures.pop("name")), *make.attributes(figures), make.multi_surface(3, [member])
    return make(path, *content, id=opening.id)


def _add_lod3(make: Maker, feature: Any, surfaces: list[Any], obj: CityObject, lod3: Lod3) -> None:
    stem, keys = f"lod3_{_stem(obj.id)}", []
    coloured = {(t.text or "").strip(): t for m in feature.iter("{*}X3DMaterial") for t in m.iter("{*}target")}
    members: dict[Any, tuple[list[Any], list[Any]]] = {}
    for polygon, openings in lod3.panels:
        if polygon.surface < 0:
            make.insert(feature, boundary := make.boundary(polygon.kind))
        own, fillings = members.setdefault(surfaces[polygon.surface] if polygon.surface >= 0 else boundary[0], ([], []))
        member, key = make.polygon(polygon, stem)
        own.append(member)
        keys.append(key)
        if (target := coloured.get(f"#{polygon.key}")) is not None:
            target.addnext(make("app:target", f"#{key}"))
        for opening in openings:
            member, key = make.polygon(opening.polygon, stem)
            fillings.append(_filling(make, opening, member))
            keys.append(key)
    for surface, (own, fillings) in members.items():
        make.insert(surface, make.multi_surface(3, own))
        make.insert(surface, *fillings)
    if obj.best.is_solid:
        make.insert(feature, make.solid(3, map(make.link, keys)))
    make.insert(feature, *make.appearances())
    make.insert(feature, *make.attributes(lod3.attributes))


def _enriched(city: CityGml, make: Maker, images: Images, lod3_of: Lod3Source) -> Iterator[Any]:
    for member in city.members():
        objects = city.objects_in(member)
        for element in member.iter("{*}imageURI", "{*}measuredHeight") if name_of(member) else ():
            if name_of(element) == "measuredHeight":
                element.set("uom", element.get("uom", "m"))
            elif address := (element.text or "").strip():
                element.text = images.address(Texture(address, city.image_path(address)))
        for feature, obj in objects:
            if lod3 := lod3_of(obj):
                _add_lod3(make, feature, boundary_surfaces(feature), obj, lod3)
        yield member


def _feature(make: Maker, obj: CityObject, lod3_of: Lod3Source) -> Any:
    """Ids must be XML names, so the full one is also kept as the name."""
    key = obj.id if re.fullmatch(r"[A-Za-z_][\w.-]*", obj.id, re.ASCII) else f"building_{_stem(obj.id)}"
    feature = make("bldg:BuildingPart" if obj.parent else "bldg:Building", make("gml:name", obj.id), id=key)
    make.insert(feature, *make.attributes(obj.attributes))
    best, surfaces = obj.best, list[Any]()
    for polygon in best.polygons:
        surfaces += [None] * (polygon.surface + 1 - len(surfaces))
        if polygon.surface >= 0 and surfaces[polygon.surface] is None:
            make.insert(feature, boundary := make.boundary(polygon.kind))
            surfaces[polygon.surface] = boundary[0]
    for lod, geometry in ({g.lod: g for g in obj.geometries if g.lod < 4} | {best.lod: best}).items():
        members: dict[Any, list[Any]] = {}
        keys = []
        for polygon in geometry.polygons:
            member, key = make.polygon(polygon, f"lod{lod}_{_stem(obj.id)}")
            holder = surfaces[polygon.surface] if geometry is best and polygon.surface >= 0 else feature
            members.setdefault(holder, []).append(member)
            keys += [key] * (holder is not feature)
        # Version 3.0 has no LoD1 for a building but a solid.
        if lod > 0 and geometry.polygons and (geometry.is_solid or (lod == 1 and feature in members)):
            make.insert(feature, make.solid(lod, [*members.pop(feature, ()), *map(make.link, keys)]))
        for holder, own in members.items():
            make.insert(holder, make.multi_surface(lod, own))
    make.insert(feature, *make.appearances())
    if lod3 := lod3_of(obj):
        _add_lod3(make, feature, surfaces, obj, lod3)
    return feature


def _converted(city: City, make: Maker, lod3_of: Lod3Source) -> Iterator[Any]:
    for family in city.families():
        building, *parts = (_feature(make, obj, lod3_of) for obj in family)
        building.extend(make("bldg:buildingPart", part) for part in parts)
        for shape in building.iter("{*}MultiSurface", "{*}Solid") if city.frame.name else ():
            shape.set("srsName", city.frame.name)
        yield make("core:cityObjectMember", building)


def write_citygml(city: City, path: Path, images: Images, lod3_of: Lod3Source) -> None:
    if isinstance(city, CityGml):
        root, members = city.root, _enriched(city, Maker(city.version, city.frame, images, city.theme), images, lod3_of)
    else:
        make = Maker(3, city.frame, images, "rgbTexture")
        root, members = etree.Element(make("core:CityModel").tag, nsmap=namespaces(3)), _converted(city, make, lod3_of)
    with atomic_write(path) as partial, partial.open("wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.writelines(etree.tostring(note) + b"\n" for note in reversed(list(root.itersiblings(preceding=True))))
        with etree.xmlfile(file, encoding="utf-8") as xml, xml.element(root.tag, root.attrib, nsmap=root.nsmap):
            for member in members:
                xml.write("\n", member, with_tail=False)

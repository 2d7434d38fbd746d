"""Writes CityGML: the input with LoD3 added, or version 3.0 made from another format."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lxml import etree

from ..model import Texture
from ..util.atomic import atomic_write
from .converting import convertible_geometries
from .gml_elements import ElementMaker, WrittenPolygon, short_digest
from .gml_names import VERSION_3, Element, boundary_surfaces, id_of, name_of
from .gml_reading import CityGml
from .images import ExportedImages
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
    Shell,
)


class _FeatureWriter:
    """Adds geometries to the element of one building or part."""

    def __init__(self, maker: ElementMaker, feature: Element, obj: CityObject) -> None:
        self._maker = maker
        self._feature = feature
        self._digest = short_digest(obj.id)
        self._existing_surfaces = boundary_surfaces(feature)
        self._new_surfaces: dict[SemanticSurface, Element] = {}

    def _element_of(self, surface: SemanticSurface) -> Element:
        """Returns a thematic surface's element, which is added if the building does not have it yet."""
        if self._existing_surfaces and surface.listing is not None:
            return self._existing_surfaces[surface.number]
        if surface not in self._new_surfaces:
            boundary = self._maker.boundary(surface.type)
            self._maker.insert(self._feature, [boundary])
            self._new_surfaces[surface] = boundary[0]
        return self._new_surfaces[surface]

    def add_geometry(self, geometry: Geometry) -> dict[Polygon, WrittenPolygon]:
        """Writes each polygon in its opening or its surface, where a solid links to it, or else in the building."""
        maker = self._maker
        prefix = f"lod{geometry.lod}_{self._digest}"
        written = {polygon: maker.polygon(polygon, prefix) for polygon in geometry.polygons}
        by_holder: dict[Element, list[Element]] = {}
        by_opening: dict[Opening, list[Polygon]] = {}
        for polygon in geometry.polygons:
            if polygon.opening:
                by_opening.setdefault(polygon.opening, []).append(polygon)
            elif polygon.surface:
                by_holder.setdefault(self._element_of(polygon.surface), []).append(written[polygon].member)
            elif not polygon.shell:
                by_holder.setdefault(self._feature, []).append(written[polygon].member)
        for holder, members in by_holder.items():
            maker.insert(holder, [maker.multi_surface(geometry.lod, members)])
        for opening, polygons in by_opening.items():
            wall = polygons[0].surface
            filling = maker.multi_surface(geometry.lod, [written[polygon].member for polygon in polygons])
            holder = self._element_of(wall) if wall else self._feature
            maker.insert(holder, [maker.opening(opening, filling, in_a_wall=wall is not None)])
        self._add_solids(geometry, written)
        maker.insert(self._feature, maker.appearances())
        return written

    def _add_solids(self, geometry: Geometry, written: dict[Polygon, WrittenPolygon]) -> None:
        """Writes a geometry's solids, if it has any."""

        def member_for(polygon: Polygon) -> Element:
            is_written_elsewhere = polygon.opening or polygon.surface
            return self._maker.link(written[polygon].id) if is_written_elsewhere else written[polygon].member

        solids = []
        for shells in geometry.solids():
            solids.append([list(map(member_for, shell)) for shell in shells])
        if solids:
            self._maker.insert(self._feature, [self._maker.solid(geometry.lod, solids)])

    def add_lod3(self, lod3: Lod3) -> None:
        """Writes the new LoD3 and its attributes. Each polygon keeps the materials of the one that it was cut from."""
        material_targets: dict[str, list[Element]] = {}
        for material in self._feature.iter("{*}X3DMaterial"):
            for target in material.iter("{*}target"):
                material_targets.setdefault((target.text or "").strip(), []).append(target)
        for polygon, written in self.add_geometry(lod3.geometry).items():
            if not polygon.opening:
                for target in material_targets.get(f"#{polygon.key}", ()):
                    target.addnext(self._maker.text("app:target", f"#{written.id}"))
        for wall in lod3.unsearched_walls:
            self._maker.insert(self._element_of(wall), self._maker.attributes({SEARCHED_ATTRIBUTE: False}))
        self._maker.insert(self._feature, self._maker.attributes(lod3.attributes))


def _copy_images(city: CityGml, member: Element, images: ExportedImages) -> None:
    """Copies the images that a member lays on surfaces, and points their imageURIs to the copies."""
    for texture in city.shown_textures(member):
        for uri in texture.iterchildren("{*}imageURI"):
            if address := (uri.text or "").strip():
                uri.text = images.address(Texture(name=address, path=city.image_path(address)))


def _enriched_children(city: CityGml, images: ExportedImages, lod3_of: Lod3Source) -> Iterator[Element]:
    """Yields all that the input's root holds, with LoD3 added to its buildings."""
    maker = ElementMaker(city.version, city.frame, images)
    for number, child in enumerate(city.children()):
        if name_of(child):
            objects = city.objects_in(number, child)
            _copy_images(city, child, images)
            # Published models often leave out this attribute, which the schema requires.
            for height in child.iter("{*}measuredHeight"):
                height.set("uom", height.get("uom", "m"))
            for feature, obj in objects.items():
                # The report knows a building by this id, also where the file's own is missing or repeated.
                if id_of(feature) != obj.id:
                    maker.set_id(feature, obj.id)
                if lod3 := lod3_of(obj):
                    _FeatureWriter(maker, feature, obj).add_lod3(lod3)
        yield child


def _one_geometry_per_lod(obj: CityObject) -> list[Geometry]:
    """Returns an object's geometries as CityGML 3.0 can hold them. CityJSON may have several at one level."""
    by_lod: dict[int, list[Geometry]] = {}
    for geometry in convertible_geometries(obj):
        by_lod.setdefault(geometry.lod, []).append(geometry)
    chosen = []
    for lod, geometries in sorted(by_lod.items()):
        main = max(geometries, key=lambda geometry: (geometry.has_windows, geometry.is_textured))
        polygons = list(main.polygons)
        # What bounds no solid, such as an overhang, stands in a geometry of its own in CityJSON.
        for other in geometries:
            if other is not main and other.lod_name == main.lod_name and bool(other.solids()) != bool(main.solids()):
                polygons += other.polygons
        if lod == 0:
            polygons = [replace(polygon, shell=None) for polygon in polygons]
        elif lod == 1:
            # A building of version 3.0 has no LoD1 but a solid.
            polygons = [replace(polygon, shell=polygon.shell or Shell(solid=0, number=0)) for polygon in polygons]
        chosen.append(Geometry(lod, polygons))
    return chosen


def _new_feature(maker: ElementMaker, obj: CityObject, lod3_of: Lod3Source) -> Element:
    """Returns the element of a building or a part. An id must be an XML name, so the full one is also its name."""
    feature = maker.element(
        "bldg:BuildingPart" if obj.parent else "bldg:Building",
        [maker.text("gml:name", obj.id), *maker.attributes(obj.attributes)],
        gml_id=maker.feature_id(obj.id, "building"),
    )
    writer = _FeatureWriter(maker, feature, obj)
    for geometry in _one_geometry_per_lod(obj):
        writer.add_geometry(geometry)
    if lod3 := lod3_of(obj):
        writer.add_lod3(lod3)
    return feature


def _converted_members(city: City, maker: ElementMaker, lod3_of: Lod3Source) -> Iterator[Element]:
    """Yields a member for each building of a city that is not CityGML."""
    for building, *parts in city.families():
        feature = _new_feature(maker, building, lod3_of)
        for part in parts:
            feature.append(maker.element("bldg:buildingPart", [_new_feature(maker, part, lod3_of)]))
        if city.frame.name:
            for shape in feature.iter("{*}MultiSurface", "{*}Solid", "{*}CompositeSolid"):
                shape.set("srsName", city.frame.name)
        yield maker.element("core:cityObjectMember", [feature])


def write_citygml(city: City, path: Path, images: ExportedImages, lod3_of: Lod3Source) -> None:
    """Writes a city, one member at a time, with whatever `lod3_of` gives for each object."""
    if isinstance(city, CityGml):
        root = city.root
        children = _enriched_children(city, images, lod3_of)
    else:
        maker = ElementMaker(VERSION_3, city.frame, images)
        root = maker.element("core:CityModel")
        children = _converted_members(city, maker, lod3_of)
    leading_comments = list(root.itersiblings(preceding=True))[::-1]
    with atomic_write(path) as partial, partial.open("wb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.writelines(etree.tostring(comment) + b"\n" for comment in leading_comments)
        with etree.xmlfile(file, encoding="utf-8") as xml, xml.element(root.tag, root.attrib, nsmap=root.nsmap):
            for child in children:
                xml.write("\n", child, with_tail=False)

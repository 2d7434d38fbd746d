"""Makes CityGML elements for any version, and puts them where the schema wants them."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from lxml import etree

from ..model import Texture
from ..util.arrays import Floats
from .frame import Frame
from .gml_names import HREF, VERSION_3, Element, name_of, namespaces
from .images import ExportedImages
from .model import WALL, Attributes, Opening, Polygon, wrap_mode_of
from .unique_ids import UniqueIds

#: The properties that may come before ours, in the order of the schemas. A building's and a surface's do not conflict.
_COMMON_ORDER = (
    "metaDataProperty description descriptionReference identifier name location "
    "creationDate terminationDate validFrom validTo externalReference generalizesTo relativeToTerrain relativeToWater "
    "relatedTo appearance genericAttribute genericAttributeSet "
    "stringAttribute intAttribute doubleAttribute dateAttribute uriAttribute measureAttribute "
)
_ORDER_BEFORE_VERSION_3 = _COMMON_ORDER + (
    "class function usage yearOfConstruction yearOfDemolition roofType measuredHeight storeysAboveGround "
    "storeysBelowGround storeyHeightsAboveGround storeyHeightsBelowGround lod0FootPrint lod0RoofEdge lod1Solid "
    "lod1MultiSurface lod1TerrainIntersection lod2Solid lod2MultiSurface lod2MultiCurve lod2TerrainIntersection "
    "outerBuildingInstallation interiorBuildingInstallation boundedBy lod3Solid lod3MultiSurface "
    "lod4MultiSurface opening"
)
_ORDER_IN_VERSION_3 = _COMMON_ORDER + (
    "dynamizer adeOfAbstractCityObject spaceType volume area boundary lod0Point lod0MultiSurface "
    "lod0MultiCurve lod1MultiSurface lod1Solid lod2Solid lod2MultiSurface lod2MultiCurve lod3Solid lod3MultiSurface "
    "pointCloud adeOfAbstractThematicSurface fillingSurface"
)
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_SURFACE_TYPES = (WALL, "RoofSurface", "GroundSurface", "OuterCeilingSurface", "OuterFloorSurface")
#: A thousandth of a texel, even on an atlas of 8,192.
_UV_DECIMALS = (7, 7)


def short_digest(text: str) -> str:
    """Returns twelve characters that stand for any text within an id."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _closed_ring_text(values: Floats, decimals: Iterable[int]) -> str:
    """Returns a ring's rows as one list of numbers, with the first row again at the end."""
    row_format = " ".join(f"%.{count}f" for count in decimals)
    rows = values.tolist()
    return " ".join(row_format % tuple(row) for row in [*rows, rows[0]])


@dataclass(frozen=True)
class WrittenPolygon:
    """A polygon's XML."""

    #: The gml:surfaceMember that holds it.
    member: Element
    id: str


class ElementMaker:
    """Makes the elements of one export."""

    def __init__(self, version: int, frame: Frame, images: ExportedImages) -> None:
        self._is_version_3 = version == VERSION_3
        self._frame = frame
        self._images = images
        self._namespaces = namespaces(version)
        self._order = (_ORDER_IN_VERSION_3 if self._is_version_3 else _ORDER_BEFORE_VERSION_3).split()
        self._geometry_prefix = "core" if self._is_version_3 else "bldg"
        # One decimal more than the frame's step, so that a hole stays in its wall's plane.
        self._decimals = (1 - np.log10(frame.step)).round().astype(int).tolist()
        self._polygon_numbers = itertools.count()
        self._feature_ids = UniqueIds()
        #: The textured polygons since the last call of `appearances`, with their ids, by theme and texture.
        self._textured: dict[str, dict[Texture, dict[str, Polygon]]] = {}

    def _tag(self, name: str) -> str:
        """Returns lxml's form of a name such as "gml:Polygon"."""
        prefix, local_name = name.split(":")
        return f"{{{self._namespaces[prefix]}}}{local_name}"

    def element(self, path: str, children: Iterable[Element] = (), gml_id: str = "") -> Element:
        """Returns nested elements from a path such as "gml:exterior/gml:LinearRing".

        The children and the id go to the innermost.
        """
        outer_name, *inner_names = path.split("/")
        outer = etree.Element(self._tag(outer_name), nsmap=self._namespaces)
        inner = outer
        for name in inner_names:
            inner = etree.SubElement(inner, self._tag(name))
        if gml_id:
            self.set_id(inner, gml_id)
        inner.extend(children)
        return outer

    def text(self, name: str, text: str, **attributes: str) -> Element:
        """Returns one element that holds a text, without the characters that XML cannot."""
        element = etree.Element(self._tag(name), attributes, nsmap=self._namespaces)
        element.text = _FORBIDDEN_IN_XML.sub("", text)
        return element

    def set_id(self, element: Element, gml_id: str) -> None:
        """Gives an element its gml:id."""
        element.set(self._tag("gml:id"), gml_id)

    def feature_id(self, wanted: str, kind: str) -> str:
        """Returns an id that no other new feature has: `wanted` if that is an XML name, else one from its digest."""
        return self._feature_ids.take(wanted if _XML_NAME.fullmatch(wanted) else f"{kind}_{short_digest(wanted)}")

    def insert(self, parent: Element, children: Sequence[Element]) -> None:
        """Inserts properties of one kind after the last one that the schema puts before them."""
        if not children:
            return
        earlier_names = self._order[: self._order.index(name_of(children[-1])) + 1]
        envelope_tag = self._tag("gml:boundedBy")
        # From the end, since a building with thousands of surfaces mostly gets one more after them.
        for existing in parent.iterchildren(etree.Element, reversed=True):
            is_standard = existing.tag.startswith("{http://www.opengis.net/")
            if existing.tag == envelope_tag or (is_standard and name_of(existing) in earlier_names):
                for child in reversed(children):
                    existing.addnext(child)
                return
        parent[:0] = children

    def polygon(self, polygon: Polygon, id_prefix: str) -> WrittenPolygon:
        """Returns a polygon's XML, and notes its texture for `appearances`."""
        polygon_id = f"{id_prefix}_{next(self._polygon_numbers)}"
        rings = []
        for number, ring in enumerate(polygon.rings):
            text = _closed_ring_text(self._frame.to_file(ring), self._decimals)
            positions = self.text("gml:posList", text, srsDimension="3")
            side = "gml:interior" if number else "gml:exterior"
            rings.append(self.element(f"{side}/gml:LinearRing", [positions], gml_id=f"{polygon_id}_{number}"))
        if polygon.texture:
            by_texture = self._textured.setdefault(polygon.theme, {})
            by_texture.setdefault(polygon.texture, {})[polygon_id] = polygon
        member = self.element("gml:surfaceMember/gml:Polygon", rings, gml_id=polygon_id)
        return WrittenPolygon(member=member, id=polygon_id)

    def link(self, polygon_id: str) -> Element:
        """Returns a surface member that points to a polygon written elsewhere."""
        member = self.element("gml:surfaceMember")
        member.set(HREF, f"#{polygon_id}")
        return member

    def multi_surface(self, lod: int, members: Iterable[Element]) -> Element:
        """Returns a property such as `lod3MultiSurface`."""
        return self.element(f"{self._geometry_prefix}:lod{lod}MultiSurface/gml:MultiSurface", members)

    def solid(self, lod: int, solids: list[list[list[Element]]]) -> Element:
        """Returns a property such as `lod3Solid`, from surface members by solid and by shell."""
        shell_name = "gml:Shell" if self._is_version_3 else "gml:CompositeSurface"
        elements = []
        for exterior, *cavities in solids:
            shells = [self.element(f"gml:exterior/{shell_name}", exterior)]
            shells += [self.element(f"gml:interior/{shell_name}", cavity) for cavity in cavities]
            elements.append(self.element("gml:Solid", shells))
        path = f"{self._geometry_prefix}:lod{lod}Solid"
        if len(elements) == 1:
            return self.element(path, elements)
        members = [self.element("gml:solidMember", [element]) for element in elements]
        return self.element(f"{path}/gml:CompositeSolid", members)

    def boundary(self, surface_type: str) -> Element:
        """Returns a building's property with an empty thematic surface in it. An unknown type becomes a wall."""
        if surface_type not in _SURFACE_TYPES:
            surface_type = WALL
        if self._is_version_3:
            return self.element(f"core:boundary/con:{surface_type}")
        return self.element(f"bldg:boundedBy/bldg:{surface_type}")

    def opening(self, opening: Opening, geometry: Element, *, in_a_wall: bool) -> Element:
        """Returns the property that holds a window or a door. Only version 3.0 can have one outside a wall."""
        kind = opening.kind.title()
        if not self._is_version_3:
            path = f"bldg:opening/bldg:{kind}"
        else:
            path = f"{'con:fillingSurface' if in_a_wall else 'core:boundary'}/con:{kind}Surface"
        attributes = dict(opening.attributes)
        name = self.text("gml:name", str(attributes.pop("name", opening.kind)))
        gml_id = self.feature_id(opening.id, opening.kind) if opening.id else ""
        return self.element(path, [name, *self.attributes(attributes), geometry], gml_id=gml_id)

    def attributes(self, values: Attributes) -> list[Element]:
        """Returns generic attributes. A value of None is left out, and a list or an object is written as JSON."""
        return [self._attribute(name, value) for name, value in values.items() if value is not None]

    def _attribute(self, name: str, value: object) -> Element:
        """Returns one generic attribute, of the type of its value."""
        if isinstance(value, bool | list | dict):
            value = json.dumps(value, ensure_ascii=False)
        kind = "string"
        if isinstance(value, int | float):
            kind = "int" if isinstance(value, int) else "double"
        value_element = self.text("gen:value", str(value))
        if self._is_version_3:
            path = f"core:genericAttribute/gen:{kind.title()}Attribute"
            return self.element(path, [self.text("gen:name", name), value_element])
        attribute = self.element(f"gen:{kind}Attribute", [value_element])
        attribute.set("name", _FORBIDDEN_IN_XML.sub("", name))
        return attribute

    def appearances(self) -> list[Element]:
        """Returns an appearance for each theme of the polygons made since the last call."""
        path = "core:appearance/app:Appearance" if self._is_version_3 else "app:appearance/app:Appearance"
        appearances = []
        for theme, by_texture in self._textured.items():
            children = [self.text("app:theme", theme)] if theme else []
            children += [self._texture(texture, polygons) for texture, polygons in by_texture.items()]
            appearances.append(self.element(path, children))
        self._textured = {}
        return appearances

    def _texture(self, texture: Texture, polygons: dict[str, Polygon]) -> Element:
        """Returns the surface data that lays one image on polygons, which are given by their ids."""
        children = [
            self.text("app:imageURI", self._images.address(texture)),
            self.text("app:wrapMode", wrap_mode_of(texture)),
        ]
        children += [self._texture_target(polygon_id, polygon.uvs) for polygon_id, polygon in polygons.items()]
        holder = "app:surfaceData" if self._is_version_3 else "app:surfaceDataMember"
        return self.element(f"{holder}/app:ParameterizedTexture", children)

    def _texture_target(self, polygon_id: str, uvs: list[Floats]) -> Element:
        """Returns the texture coordinates of one polygon's rings."""
        lists = [self.text("app:textureCoordinates", _closed_ring_text(ring, _UV_DECIMALS)) for ring in uvs]
        references = [f"#{polygon_id}_{number}" for number in range(len(uvs))]
        if self._is_version_3:
            rings = [self.text("app:ring", reference) for reference in references]
            coordinates = self.element("app:textureParameterization/app:TexCoordList", lists + rings)
            target = self.text("app:target", f"#{polygon_id}")
            return self.element("app:textureParameterization/app:TextureAssociation", [target, coordinates])
        for element, reference in zip(lists, references, strict=True):
            element.set("ring", reference)
        target = self.element("app:target/app:TexCoordList", lists)
        target.set("uri", f"#{polygon_id}")
        return target

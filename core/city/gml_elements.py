"""Makes CityGML elements for either version, and puts them where the schema wants them."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from lxml import etree

from ..model import Texture
from ..util.arrays import Floats
from .frame import Frame
from .gml_reading import HREF, name_of
from .images import Images
from .model import WRAP_MODES, Polygon

_ROOT = "http://www.opengis.net/citygml"
#: The properties that may come before ours, in the order of the schemas. The two versions' do not conflict.
_ORDER = (
    "metaDataProperty description descriptionReference identifier name location "
    "creationDate terminationDate validFrom validTo externalReference generalizesTo relativeToTerrain relativeToWater "
    "relatedTo appearance genericAttribute genericAttributeSet "
    "stringAttribute intAttribute doubleAttribute dateAttribute uriAttribute measureAttribute "
)
_ORDERS = {
    2: _ORDER + "class function usage yearOfConstruction yearOfDemolition roofType measuredHeight storeysAboveGround "
    "storeysBelowGround storeyHeightsAboveGround storeyHeightsBelowGround lod0FootPrint lod0RoofEdge lod1Solid "
    "lod1MultiSurface lod1TerrainIntersection lod2Solid lod2MultiSurface lod2MultiCurve lod2TerrainIntersection "
    "outerBuildingInstallation interiorBuildingInstallation boundedBy lod3Solid lod3MultiSurface "
    "lod4MultiSurface opening",
    3: _ORDER + "dynamizer adeOfAbstractCityObject spaceType volume area boundary lod0Point lod0MultiSurface "
    "lod0MultiCurve lod1MultiSurface lod1Solid lod2Solid lod2MultiSurface lod2MultiCurve lod3Solid lod3MultiSurface "
    "pointCloud adeOfAbstractThematicSurface fillingSurface",
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BOUNDARIES = ("WallSurface", "RoofSurface", "GroundSurface", "OuterCeilingSurface", "OuterFloorSurface")


def namespaces(version: int) -> dict[str, str]:
    modules = {"core": "", "bldg": "building/", "app": "appearance/", "gen": "generics/"}
    modules |= {"con": "construction/"} if version == 3 else {}
    gml = "http://www.opengis.net/gml" + "/3.2" * (version == 3)
    listed = {prefix: f"{_ROOT}/{module}{version}.0" for prefix, module in modules.items()}
    return listed | {"gml": gml, "xlink": "http://www.w3.org/1999/xlink"}


def _listed(values: Floats, decimals: Iterable[int]) -> str:
    """A closed ring."""
    layout = " ".join(f"%.{count}f" for count in decimals)
    return " ".join(layout % tuple(row) for row in np.vstack([values, values[:1]]).tolist())


class Maker:
    def __init__(self, version: int, frame: Frame, images: Images, theme: str) -> None:
        self.version, self._frame, self._images, self._theme = version, frame, images, theme
        self._namespaces, self._order = namespaces(version), _ORDERS[max(version, 2)].split()
        self._decimals = (1 - np.log10(frame.step)).round().astype(int).tolist()
        self._numbers = itertools.count()
        #: Since the last appearance: each texture with its polygons' ids and UVs.
        self._textured: dict[Texture, list[tuple[str, list[Floats]]]] = {}

    def __call__(self, path: str, *content: Any, id: str | None = None, **attributes: str) -> Any:
        """Nested elements from a path such as "gml:exterior/gml:LinearRing". All else goes to the innermost."""
        tags = [
            f"{{{self._namespaces[prefix]}}}{name}" for prefix, name in (step.split(":") for step in path.split("/"))
        ]
        outer = inner = etree.Element(tags[0], nsmap=self._namespaces)
        for tag in tags[1:]:
            inner = etree.SubElement(inner, tag)
        for name, value in ({f"{{{self._namespaces['gml']}}}id": id} if id else {}).items() | attributes.items():
            inner.set(name, _NOT_XML.sub("", value))
        for item in content:
            if isinstance(item, str):
                inner.text = _NOT_XML.sub("", item)
            else:
                inner.append(item)
        return outer

    def either(self, in_2: str, in_3: str) -> str:
        return in_2 if self.version < 3 else in_3

    def insert(self, parent: Any, *children: Any) -> None:
        """After the last property that the schema puts before them."""
        if not children:
            return
        earlier = self._order[: self._order.index(name_of(children[-1])) + 1]
        place = 0
        for index, child in enumerate(parent):
            name = name_of(child)
            is_envelope = name == "boundedBy" and child.tag.startswith(f"{{{self._namespaces['gml']}}}")
            if is_envelope or (name in earlier and child.tag.startswith("{http://www.opengis.net/")):
                place = index + 1
        parent[place:place] = children

    def polygon(self, polygon: Polygon, stem: str) -> tuple[Any, str]:
        """A surface member, and its polygon's id."""
        key = f"{stem}_{next(self._numbers)}"
        rings = [
            self(
                f"gml:{'interior' if number else 'exterior'}/gml:LinearRing",
                self("gml:posList", _listed(self._frame.to_file(ring), self._decimals), srsDimension="3"),
                id=f"{key}_{number}",
            )
            for number, ring in enumerate(polygon.rings)
        ]
        if polygon.texture:
            self._textured.setdefault(polygon.texture, []).append((key, polygon.uvs))
        return self("gml:surfaceMember/gml:Polygon", *rings, id=key), key

    def multi_surface(self, lod: int, members: Iterable[Any]) -> Any:
        return self(f"{self.either('bldg', 'core')}:lod{lod}MultiSurface/gml:MultiSurface", *members)

    def solid(self, lod: int, members: Iterable[Any]) -> Any:
        shell = self.either("gml:CompositeSurface", "gml:Shell")
        return self(f"{self.either('bldg', 'core')}:lod{lod}Solid/gml:Solid/gml:exterior/{shell}", *members)

    def link(self, key: str) -> Any:
        return self("gml:surfaceMember", **{HREF: f"#{key}"})

    def boundary(self, kind: str) -> Any:
        kind = kind if kind in _BOUNDARIES else "WallSurface"
        return self(self.either(f"bldg:boundedBy/bldg:{kind}", f"core:boundary/con:{kind}"))

    def attributes(self, values: Mapping[str, Any]) -> list[Any]:
        made = []
        for name, value in ((name, value) for name, value in values.items() if value is not None):
            kind = {int: "int", float: "double"}.get(type(value), "string")
            text = self("gen:value", str(value))
            if self.version < 3:
                made.append(self(f"gen:{kind}Attribute", text, name=name))
            else:
                made.append(self(f"core:genericAttribute/gen:{kind.title()}Attribute", self("gen:name", name), text))
        return made

    def appearances(self) -> list[Any]:
        """For the polygons made since the last call."""
        textures = []
        for texture, targets in self._textured.items():
            wrap = next(mode for mode, extension in WRAP_MODES.items() if extension == texture.extension)
            header = self("app:imageURI", self._images.address(texture)), self("app:wrapMode", wrap)
            path = self.either("app:surfaceDataMember", "app:surfaceData") + "/app:ParameterizedTexture"
            textures.append(self(path, *header, *(self._target(*target) for target in targets)))
        self._textured = {}
        theme = [self("app:theme", self._theme)] if self._theme else []
        return [self(self.either("app", "core") + ":appearance/app:Appearance", *theme, *textures)] if textures else []

    def _target(self, key: str, uvs: list[Floats]) -> Any:
        lists = [self("app:textureCoordinates", _listed(ring, (7, 7))) for ring in uvs]
        rings = [f"#{key}_{number}" for number in range(len(uvs))]
        if self.version == 3:
            listed = self("app:textureParameterization/app:TexCoordList", *lists, *(self("app:ring", r) for r in rings))
            return self("app:textureParameterization/app:TextureAssociation", self("app:target", f"#{key}"), listed)
        for listed, ring in zip(lists, rings, strict=True):
            listed.set("ring", ring)
        return self("app:target", self("app:TexCoordList", *lists), uri=f"#{key}")

"""The names and ids of CityGML's elements, in any of its versions."""

from collections.abc import Iterator
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

HREF = "{http://www.w3.org/1999/xlink}href"
#: The version that moved to GML 3.2, and rearranged surfaces, attributes and appearances.
VERSION_3 = 3
_GML_3_1 = "http://www.opengis.net/gml"
_GML_3_2 = "http://www.opengis.net/gml/3.2"
_ALL_IDS = etree.XPath(
    "descendant-or-self::*/@old:id | descendant-or-self::*/@new:id",
    namespaces={"old": _GML_3_1, "new": _GML_3_2},
    smart_strings=False,
)
_POLYGONS = ("Polygon", "Triangle", "Rectangle", "PolygonPatch")


def namespaces(version: int) -> dict[str, str]:
    """Returns the namespaces of the modules that Windowsmith writes, by their usual prefixes."""
    modules = {"core": "", "bldg": "building/", "app": "appearance/", "gen": "generics/"}
    if version == VERSION_3:
        modules["con"] = "construction/"
    by_prefix = {prefix: f"http://www.opengis.net/citygml/{module}{version}.0" for prefix, module in modules.items()}
    by_prefix["gml"] = _GML_3_2 if version == VERSION_3 else _GML_3_1
    by_prefix["xlink"] = "http://www.w3.org/1999/xlink"
    return by_prefix


def name_of(element: Element) -> str:
    """Returns an element's name without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def id_of(element: Element) -> str:
    """Returns an element's gml:id; empty if it has none."""
    return element.get(f"{{{_GML_3_1}}}id") or element.get(f"{{{_GML_3_2}}}id") or ""


def ids_in(element: Element) -> set[str]:
    """Returns the gml:ids of an element and of all below it."""
    return set(_ALL_IDS(element))


def elements_by_id(element: Element) -> dict[str, Element]:
    """Returns an element and all below it by their gml:ids."""
    return {id_of(inner): inner for inner in element.iter(etree.Element) if id_of(inner)}


def linked_id(reference: str | None) -> str:
    """Returns the id that a reference such as "#wall_1" points to."""
    return (reference or "").strip().rpartition("#")[2]


def is_polygon(element: Element) -> bool:
    """Returns whether an element is one face with rings."""
    return name_of(element) in _POLYGONS


def buildings_in(member: Element) -> list[Element]:
    """Returns the buildings and building parts below an element, each building before its parts."""
    return list(member.iter("{*}Building", "{*}BuildingPart"))


def property_values(feature: Element, *names: str) -> Iterator[Element]:
    """Yields the elements that a feature holds in properties of these names."""
    for child in feature:
        if name_of(child) in names:
            yield from child.iterchildren(etree.Element)


def boundary_surfaces(feature: Element) -> list[Element]:
    """Returns a building's own walls, roofs and other thematic surfaces."""
    values = property_values(feature, "boundedBy", "boundary")
    return [value for value in values if name_of(value).endswith("Surface")]

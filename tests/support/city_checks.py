"""Reads written city models without Windowsmith's own readers, and checks what no schema can.

No package that installs here ships the CityGML or CityJSON schemas. They are used where the data folder is present.
The structure is checked here in any case: ids, links, indices, the nesting of CityJSON, and the order of properties.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import jsonschema
import numpy as np
import shapely
from lxml import etree

from windowsmith.core.shapes.outlines import axes_facing, normal_of

SCHEMAS = Path(os.environ.get("WINDOWSMITH_DATA", Path(__file__).parents[3] / "shared" / "data")) / "schemas"
HREF = "{http://www.w3.org/1999/xlink}href"
OPENINGS = ("Window", "Door")
#: A building's or a surface's properties that Windowsmith writes, in the order that the standards give them.
PROPERTY_ORDER = {
    "before 3.0": ["name", "lod2Solid", "boundedBy", "lod3Solid", "lod3MultiSurface", "opening"],
    "3.0": ["name", "appearance", "boundary", "lod2Solid", "lod3Solid", "lod3MultiSurface", "fillingSurface"],
}
_CJIO = """
import sys
from cjio import cityjson
model = cityjson.reader(open(sys.argv[1], encoding="utf-8"))
assert model.get_info(long=True) and model.calculate_bbox()
"""


@dataclass
class Face:
    rings: list
    #: Such as "WallSurface" or "Window"; empty without a meaning.
    type: str = ""
    #: The same for all faces of one window.
    window: object = None
    is_textured: bool = False


@dataclass
class Written:
    """One building or part of a written file."""

    attributes: dict = field(default_factory=dict)
    #: By LoD: all the faces, and the rings of each shell of the solids.
    faces: dict = field(default_factory=lambda: {lod: [] for lod in range(5)})
    shells: dict = field(default_factory=lambda: {lod: [] for lod in range(5)})
    unsearched_walls: int = 0

    def shells_or_faces(self, lod):
        """Returns the rings of each shell or, without a solid, those of all faces as one shell."""
        return self.shells[lod] or [[ring for face in self.faces[lod] for ring in face.rings]]

    def windows(self):
        """Returns the faces of each window or door of its LoD3."""
        by_window = {}
        for face in self.faces[3]:
            if face.type in OPENINGS:
                by_window.setdefault(face.window, []).append(face)
        return list(by_window.values())


@cache
def _xml_schema(version):
    return etree.XMLSchema(file=str(SCHEMAS / "citygml" / f"citygml-{version}.xsd"))


def schema_errors(path):
    """Returns the official schemas' complaints. CityGML 1.0 is checked as 2.0, which only added to it."""
    if not SCHEMAS.is_dir():
        return set()
    if path.suffix == ".json":
        schema = json.loads((SCHEMAS / "cityjson" / "cityjson.min.schema.json").read_bytes())
        errors = jsonschema.Draft7Validator(schema).iter_errors(json.loads(path.read_bytes()))
        return {error.message[:300] for error in errors}
    root = etree.fromstring(re.sub(rb"(citygml/(\w+/)?)1\.0", rb"\g<1>2.0", path.read_bytes()))
    schema = _xml_schema(etree.QName(root).namespace[-3:])
    schema.validate(root)
    return {error.message for error in schema.error_log}


def assert_cjio_reads(path):
    # In a process of its own, because importing cjio makes `json` round every float.
    subprocess.run([sys.executable, "-c", _CJIO, path], check=True)


def _name(element):
    return etree.QName(element).localname


def _id(element):
    return next(iter(element.xpath("@*[local-name()='id']")), None)


def _gml_rings(polygon):
    rings = [np.array(positions.text.split(), float).reshape(-1, 3) for positions in polygon.iter("{*}posList")]
    assert all((ring[0] == ring[-1]).all() for ring in rings)
    return [ring[:-1] for ring in rings]


def _gml_shell(element, by_id, is_reversed=False):
    """Returns the rings below an element, following links and orientations."""
    if _name(element) == "Polygon":
        return [ring[::-1] if is_reversed else ring for ring in _gml_rings(element)]
    is_reversed ^= element.get("orientation") == "-"
    children = [by_id[element.get(HREF)[1:]]] if element.get(HREF) else element.iterchildren(etree.Element)
    return [ring for child in children for ring in _gml_shell(child, by_id, is_reversed)]


def _check_gml_structure(tree, ids):
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in tree.xpath("//@*[local-name()='href' or name()='ring']")} <= set(ids)
    order = PROPERTY_ORDER["3.0" if tree.getroot().tag.endswith("3.0}CityModel") else "before 3.0"]
    for feature in tree.iter("{*}Building", "{*}BuildingPart", "{*}WallSurface"):
        properties = [child for child in feature.iterchildren(etree.Element) if child.find("{*}Envelope") is None]
        places = [order.index(_name(child)) for child in properties if _name(child) in order]
        assert places == sorted(places)


def _read_gml(path):
    tree = etree.parse(path)
    by_id = {_id(element): element for element in tree.xpath("//*[@*[local-name()='id']]")}
    _check_gml_structure(tree, tree.xpath("//@*[local-name()='id']"))
    textured_rings = {*tree.xpath("//@ring"), *(ring.text for ring in tree.iter("{*}ring"))}
    buildings = {feature: Written() for feature in tree.iter("{*}Building", "{*}BuildingPart")}
    for element in tree.iter(etree.Element):
        feature = next(element.iterancestors("{*}Building", "{*}BuildingPart"), None)
        if feature is None:
            continue
        building = buildings[feature]
        if match := re.fullmatch(r"lod(\d)(Solid|MultiSurface)", _name(element)):
            holder = element.getparent()
            face_type = "" if holder is feature else _name(holder).replace("WindowSurface", "Window")
            for polygon in element.iter("{*}Polygon"):
                is_textured = f"#{_id(polygon.find('*/*'))}" in textured_rings
                building.faces[int(match[1])].append(Face(_gml_rings(polygon), face_type, holder, is_textured))
            for solid in element.iter("{*}Solid"):
                building.shells[int(match[1])] += [_gml_shell(shell, by_id) for shell in solid]
        elif _name(element) == "value":
            attribute = element.getparent()
            name = attribute.get("name") or attribute.findtext("{*}name")
            owner = next(attribute.iterancestors("{*}Building", "{*}BuildingPart", "{*}WallSurface"))
            if owner is feature:
                building.attributes[name] = element.text
            elif name == "windowsmith_searched":
                building.unsearched_walls += 1
    return {_id(feature): building for feature, building in buildings.items()}


def _by_shell(geometry, nested):
    """Returns lists that nest as a geometry's boundaries do, as a list of shells."""
    if geometry["type"] == "CompositeSolid":
        return [shell for solid in nested for shell in solid]
    return nested if geometry["type"] == "Solid" else [nested]


def _by_surface(geometry, nested):
    counts = [len(shell) for shell in _by_shell(geometry, geometry["boundaries"])]
    if nested is None:
        return [None] * sum(counts)
    assert [len(shell) for shell in _by_shell(geometry, nested)] == counts
    return [value for shell in _by_shell(geometry, nested) for value in shell]


def _json_faces(geometry, vertices, appearance):
    meanings = geometry.get("semantics", {}).get("surfaces", [])
    for number, meaning in enumerate(meanings):
        assert all(meanings[child]["parent"] == number for child in meaning.get("children", ()))
    values = _by_surface(geometry, geometry.get("semantics", {}).get("values"))
    themes = [_by_surface(geometry, theme["values"]) for theme in geometry.get("texture", {}).values()]
    for index, rings in enumerate(_by_surface(geometry, geometry["boundaries"])):
        textures = [theme[index] for theme in themes if theme[index] != [[None]]]
        for references in textures:
            assert [len(ring) for ring in references] == [len(ring) + 1 for ring in rings]
            assert all(ring[0] < len(appearance["textures"]) for ring in references)
            assert all(max(ring[1:]) < len(appearance["vertices-texture"]) for ring in references)
        meaning = {} if values[index] is None else meanings[values[index]]
        window = meaning.get("id", values[index])
        yield Face([vertices[ring] for ring in rings], meaning.get("type", ""), window, bool(textures))


def _read_json(path):
    model = json.loads(path.read_bytes())
    assert (model["type"], model["version"]) == ("CityJSON", "2.0")
    assert all(type(number) is int for vertex in model["vertices"] for number in vertex)
    vertices = np.array(model["vertices"]) * model["transform"]["scale"] + model["transform"]["translate"]
    buildings = {}
    for key, entry in model["CityObjects"].items():
        assert all(key in model["CityObjects"][child]["parents"] for child in entry.get("children", ()))
        building = buildings[key] = Written(attributes=entry.get("attributes", {}))
        for geometry in entry.get("geometry", ()):
            lod = int(geometry["lod"][0])
            building.faces[lod] += _json_faces(geometry, vertices, model["appearance"])
            meanings = geometry.get("semantics", {}).get("surfaces", [])
            building.unsearched_walls += sum(meaning.get("windowsmith_searched") is False for meaning in meanings)
            if "Solid" in geometry["type"]:
                for shell in _by_shell(geometry, geometry["boundaries"]):
                    building.shells[lod].append([vertices[ring] for surface in shell for ring in surface])
    return buildings


def read_written(path):
    """Returns each building and part by its id, after checking the file's structure."""
    return _read_json(path) if path.suffix == ".json" else _read_gml(path)


def image_addresses(path):
    if path.suffix == ".json":
        return [texture["image"] for texture in json.loads(path.read_bytes())["appearance"]["textures"]]
    return [uri.text for uri in etree.parse(path).iter("{*}imageURI")]


def open_edges(rings):
    """Returns the edges that no other edge runs back along. A closed shell has none."""
    edges = Counter()
    for ring in rings:
        points = [tuple(point) for point in ring.tolist()]
        edges.update(zip(points, points[1:] + points[:1], strict=True))
    backward = Counter({(end, start): count for (start, end), count in edges.items()})
    return set(edges - backward)


def flat_shape(rings):
    axes = axes_facing(normal_of(rings[0]))[:2]
    exterior, *holes = [(ring - rings[0][0]) @ axes.T for ring in rings]
    return shapely.Polygon(exterior, holes)


def outline_of(faces, to_metres=lambda points: points):
    """Returns the outline of a window's faces, which is their hull if there are several."""
    rings = [to_metres(face.rings[0]) for face in faces]
    if len(rings) == 1:
        return rings[0]
    axes = axes_facing(normal_of(rings[0]))[:2]
    hull = shapely.multipoints((np.concatenate(rings) - rings[0][0]) @ axes.T).convex_hull
    return rings[0][0] + np.array(shapely.orient_polygons(hull).exterior.coords)[:-1] @ axes


def _assert_valid(rings):
    shape = flat_shape(rings)
    assert shape.is_valid
    assert not any(hole.is_ccw or hole.distance(shape.exterior) < 0.001 for hole in shape.interiors)
    depths = [abs((ring - rings[0].mean(axis=0)) @ normal_of(rings[0])).max() for ring in rings]
    assert max(depths) < depths[0] + 0.003


def assert_real_openings(path, to_metres=lambda points: points):
    """Every window fills a hole exactly, and LoD3 covers what LoD2 does. Returns the windows' outlines."""
    assert all((path.parent / address).is_file() for address in image_addresses(path))
    buildings = [building for building in read_written(path).values() if building.faces[3]]
    wall_edges = open_edges([])
    for building in buildings:
        wall_edges |= open_edges(ring for face in building.faces[3] if face.type not in OPENINGS for ring in face.rings)
    outlines = []
    areas = {2: 0, 3: 0}
    for building in buildings:
        for faces in building.windows():
            assert all(face.is_textured for face in faces)
            rim = open_edges(ring for face in faces for ring in face.rings)
            assert {(end, start) for start, end in rim} <= wall_edges
            outlines.append(outline_of(faces, to_metres))
        for face in building.faces[3]:
            if len(face.rings) > 1:
                _assert_valid([to_metres(ring) for ring in face.rings])
        for lod in areas:
            areas[lod] += sum(flat_shape(list(map(to_metres, face.rings))).area for face in building.faces[lod])
    assert abs(areas[2] - areas[3]) < 0.01 + 1e-4 * areas[2]
    return outlines


def assert_closed_stays_closed(path):
    """Each building whose LoD2 is closed has as many closed shells at LoD3, if it has an LoD3. Returns their number."""
    checked = 0
    for building in read_written(path).values():
        before = building.shells_or_faces(2)
        if building.faces[3] and not any(map(open_edges, before)):
            assert building.shells[3] or not building.shells[2]
            assert [open_edges(shell) for shell in building.shells_or_faces(3)] == [set() for _ in before]
            checked += 1
    return checked

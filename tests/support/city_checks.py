"""Reads written city models without Windowsmith's own readers, and checks what no schema can."""

import json
import subprocess
import sys
from functools import cache

import jsonschema
import numpy as np
import shapely
from lxml import etree

from windowsmith.core.shapes.outlines import axes_facing, normal_of

_CJIO = """
import sys
from cjio import cityjson
model = cityjson.reader(open(sys.argv[1], encoding="utf-8"))
assert model.get_info(long=True) and model.calculate_bbox()
"""


@cache
def _schema(data, version):
    return etree.XMLSchema(file=str(data / "schemas" / "citygml" / f"citygml-{version}.xsd"))


def schema_errors(path, data):
    if path.suffix == ".json":
        schema = json.loads((data / "schemas" / "cityjson" / "cityjson.min.schema.json").read_bytes())
        return {
            error.message[:300]
            for error in jsonschema.Draft7Validator(schema).iter_errors(json.loads(path.read_bytes()))
        }
    tree = etree.parse(path)
    schema = _schema(data, etree.QName(tree.getroot()).namespace[-3:])
    schema.validate(tree)
    return {error.message for error in schema.error_log}


def _rings(polygon):
    return [np.array(one.text.split(), float).reshape(-1, 3)[:-1] for one in polygon.iter("{*}posList")]


def gml_walls(path):
    """For each surface with LoD3: its LoD2 polygons, its LoD3 polygons and its windows, all as lists of rings."""
    tree = etree.parse(path)
    ids = tree.xpath("//@*[local-name()='id']")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in tree.xpath("//@*[local-name()='href' or name()='ring']")} <= set(ids)
    assert all((path.parent / image.text).is_file() for image in tree.iter("{*}imageURI"))
    painted = {*tree.xpath("//@ring"), *(ring.text for ring in tree.iter("{*}ring"))}
    for surface in tree.iter("{*}WallSurface", "{*}RoofSurface"):
        fillings = [p for window in surface.iter("{*}Window", "{*}WindowSurface") for p in window.iter("{*}Polygon")]
        assert all(f"#{key}" in painted for p in fillings for key in p.xpath("*/*/@*[local-name()='id']"))
        old, new = (surface.findall(f"{{*}}lod{lod}MultiSurface//{{*}}Polygon") for lod in (2, 3))
        if new:
            yield tuple(list(map(_rings, some)) for some in (old, new, fillings))


def json_walls(path):
    # In a process of its own, because importing cjio makes `json` round every float.
    subprocess.run([sys.executable, "-c", _CJIO, path], check=True)
    model = json.loads(path.read_bytes())
    vertices = np.array(model["vertices"]) * model["transform"]["scale"] + model["transform"]["translate"]
    assert all((path.parent / texture["image"]).is_file() for texture in model["appearance"]["textures"])

    def surfaces(geometry):
        lists = (
            geometry["boundaries"],
            geometry["semantics"]["values"],
            next(iter(geometry["texture"].values()))["values"],
        )
        return list(zip(*(one[0] if geometry["type"] == "Solid" else one for one in lists), strict=True))

    for entry in model["CityObjects"].values():
        by_lod = {geometry["lod"][0]: geometry for geometry in entry.get("geometry", ())}
        for number, meaning in enumerate(by_lod["3"]["semantics"]["surfaces"] if "3" in by_lod else ()):
            children = meaning.get("children", [])
            assert all(by_lod["3"]["semantics"]["surfaces"][child]["parent"] == number for child in children)
            for rings, value, uvs in surfaces(by_lod["3"]):
                assert value not in children or [len(ring) + 1 for ring in rings] == list(map(len, uvs))
            if meaning["type"] != "Window":
                wanted = ("2", [number]), ("3", [number]), ("3", children)
                yield tuple(
                    [[vertices[ring] for ring in rings] for rings, value, _ in surfaces(by_lod[lod]) if value in values]
                    for lod, values in wanted
                )


def _flat(rings):
    local = [(ring - rings[0][0]) @ axes_facing(normal_of(rings[0])).T for ring in rings]
    return shapely.Polygon(local[0][:, :2], [ring[:, :2] for ring in local[1:]]), local


def assert_real_openings(path, to_metres=lambda points: points):
    """Returns the windows' outlines."""
    outlines = []
    for wall in (json_walls if path.suffix == ".json" else gml_walls)(path):
        old, new, windows = ([[to_metres(ring) for ring in rings] for rings in some] for some in wall)
        holes = [ring for rings in new for ring in rings[1:]]
        assert len(holes) == len(windows) + sum(len(rings) - 1 for rings in old)
        for rings in (rings for rings in new if len(rings) > 1):
            shape, (exterior, *interiors) = _flat(rings)
            assert shape.is_valid
            assert not any(ring.is_ccw or ring.distance(shape.exterior) < 0.01 for ring in shape.interiors)
            assert all(abs(ring[:, 2]).max() < abs(exterior[:, 2]).max() + 0.003 for ring in interiors)
        for [ring] in windows:
            assert any(hole.shape == ring.shape and np.allclose(hole[::-1], ring, rtol=0, atol=1e-6) for hole in holes)
            outlines.append(ring)
        areas = [sum(_flat(rings)[0].area for rings in some) for some in (old, new + windows)]
        assert abs(areas[0] - areas[1]) < 0.01 + 1e-4 * areas[0]
    return outlines

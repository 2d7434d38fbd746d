"""Reads the COLLADA models that a KML file places on the map."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyproj
from lxml import etree
from scipy.spatial.transform import Rotation

from ..errors import InputError
from ..limits import check_triangle_count
from ..util.arrays import Floats
from ..util.unpacked import is_with_model
from .collada import locate_uri, parse_xml, read_collada
from .converted import NamedMesh

#: The EPSG codes of the UTM zones on WGS 84 are these plus the zone's number.
_NORTHERN_ZONES = 32600
_SOUTHERN_ZONES = 32700
#: UTM ends about here.
_HIGHEST_LATITUDE = 85
_LARGEST_LONGITUDE = 180


@dataclass(frozen=True)
class PlacedModels:
    """The buildings of a KML file, in the UTM zone of the first."""

    meshes: list[NamedMesh]
    crs: str
    #: The COLLADA files.
    sources: list[Path]


def read_kml(path: Path) -> PlacedModels:
    """Reads every `Model` with its location, orientation and scale. Only local files are opened."""
    models = list(parse_xml(path.read_bytes(), path.name).iter("{*}Model"))
    if not models:
        raise InputError("The KML file places no COLLADA model; give the file that holds the textured buildings.")
    crs = _utm_zone(*_location(models[0]))
    projection = pyproj.Proj(crs)
    meshes = []
    sources = []
    triangle_count = 0
    for model in models:
        source = _linked_file(model, path)
        sources.append(source)
        matrix = _placement(model, projection)
        parts = _read_with_aliases(source, model, path)
        for part in parts:
            triangle_count += sum(piece.triangle_count for piece in part.pieces)
            check_triangle_count(triangle_count, path.name)
            name = _placemark_name(model) if len(parts) == 1 else ""
            meshes.append(NamedMesh(name=name or part.name, pieces=[piece.moved(matrix) for piece in part.pieces]))
    return PlacedModels(meshes=meshes, crs=crs, sources=list(dict.fromkeys(sources)))


def _text(element: etree._Element, path: str) -> str:
    """Returns the text at a path such as "Link/href", in whichever version's namespace."""
    return (element.findtext("/".join(f"{{*}}{step}" for step in path.split("/"))) or "").strip()


def _number(model: etree._Element, path: str, default: float = 0) -> float:
    """Returns the number at a path below a `Model`."""
    text = _text(model, path)
    try:
        number = float(text or default)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f'The KML file has "{text}" as a model\'s {path}; write a number there.')
    return number


def _location(model: etree._Element) -> tuple[float, float]:
    """Returns a model's longitude and latitude."""
    longitude = _number(model, "Location/longitude")
    latitude = _number(model, "Location/latitude")
    if abs(longitude) > _LARGEST_LONGITUDE or abs(latitude) > _HIGHEST_LATITUDE:
        raise InputError(f"The KML file puts a model at longitude {longitude}, latitude {latitude}; correct that.")
    return longitude, latitude


def _utm_zone(longitude: float, latitude: float) -> str:
    """Returns the name of the UTM zone that a place lies in."""
    zone = int((longitude + 180) // 6) % 60 + 1
    return f"EPSG:{zone + (_NORTHERN_ZONES if latitude >= 0 else _SOUTHERN_ZONES)}"


def _placement(model: etree._Element, projection: pyproj.Proj) -> Floats:
    """Returns the 4 x 4 matrix from a model's own metres to the map."""
    longitude, latitude = _location(model)
    # The model faces true north, which is not quite the grid's.
    heading = _number(model, "Orientation/heading") - projection.get_factors(longitude, latitude).meridian_convergence
    clockwise = [_number(model, "Orientation/roll"), _number(model, "Orientation/tilt"), heading]
    rotation = Rotation.from_euler("yxz", np.negative(clockwise), degrees=True).as_matrix()
    # No terrain is at hand, so the ground is at height 0.
    is_on_the_ground = _text(model, "altitudeMode") in ("", "clampToGround", "clampToSeaFloor")
    matrix = np.eye(4)
    matrix[:3, :3] = rotation * [_number(model, f"Scale/{axis}", default=1) for axis in "xyz"]
    matrix[:2, 3] = projection(longitude, latitude)
    matrix[2, 3] = 0 if is_on_the_ground else _number(model, "Location/altitude")
    return matrix


def _linked_file(model: etree._Element, kml: Path) -> Path:
    """Returns the COLLADA file of a `Model`."""
    address = _text(model, "Link/href")
    file = locate_uri(address, [kml.parent])
    if file.suffix.lower() != ".dae" or not file.is_file() or not is_with_model(file, kml):
        raise InputError(f'The model "{address}" is no .dae file in the KML file\'s folder or below it; put it there.')
    return file


def _read_with_aliases(source: Path, model: etree._Element, kml: Path) -> list[NamedMesh]:
    """Reads a COLLADA file, whose images the `Model` may say are elsewhere."""
    aliases = {_text(alias, "sourceHref"): _text(alias, "targetHref") for alias in model.iter("{*}Alias")}

    @cache
    def find_image(address: str) -> Path:
        return locate_uri(aliases.get(address.strip()) or address, [source.parent, kml.parent])

    return read_collada(source, find_image)


def _placemark_name(model: etree._Element) -> str:
    """Returns the name of the placemark that holds a model; empty if it has none of its own."""
    names = [_text(placemark, "name") for placemark in model.iterancestors("{*}Placemark")]
    # SketchUp calls every placemark "Model".
    return names[0] if names and names[0] != "Model" else ""

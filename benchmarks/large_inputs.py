"""Generates inputs of any size from the demo house. Each `write_` function returns what to give `enrich`."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..core.city.mesh_city import MeshCity
from ..core.city.results import CityResults
from ..core.formats.pictures import encode_png, read_picture
from ..core.formats.wavefront import write_obj
from ..core.model import Building, Texture
from ..training.synthetic.demo_building import PARAPET, PIXELS_PER_METRE, STOREY

#: Copies of the house stand in rows of so many, and so many metres apart.
HOUSES_IN_A_ROW = 20
HOUSE_SPACING = 40
#: The width in metres of the house's first bay, and how far under the roof's edge its top storey's picture is cut.
BAY_WIDTH = 3.0
BAY_TOP = PARAPET - 0.2
#: Metres: the width and the height of the dense tower, and how rough its walls are.
TOWER_SIZE = 80
TOWER_ROUGHNESS = 0.02
TOWER_SIDES = 4
_UNIT_SQUARE = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])


def _copies(house: Building, count: int) -> list[Building]:
    """Returns houses in rows, each with a name of its own."""
    houses = []
    for number in range(count):
        row, column = divmod(number, HOUSES_IN_A_ROW)
        shift = HOUSE_SPACING * np.array([column, row, 0])
        houses.append(replace(house, name=f"house_{number}", vertices=house.vertices + shift))
    return houses


def _joined(name: str, parts: list[Building]) -> Building:
    """Returns one mesh of parts that have one texture each. Each part gets a material of its own."""
    triangles = []
    vertex_count = 0
    for part in parts:
        triangles.append(part.triangles + vertex_count)
        vertex_count += len(part.vertices)
    return Building(
        name=name,
        vertices=np.concatenate([part.vertices for part in parts]),
        triangles=np.concatenate(triangles),
        uvs=np.concatenate([part.uvs for part in parts]),
        textures=tuple(part.textures[0] for part in parts),
        texture_of=np.repeat(np.arange(len(parts)), [len(part.triangles) for part in parts]),
    )


def write_city(house: Building, folder: Path, count: int) -> Path:
    """Writes a CityGML file of `count` houses."""
    CityResults(MeshCity(_copies(house, count))).write(folder, "city", ["citygml"])
    return folder / "city.gml"


def write_files(house: Building, folder: Path, count: int) -> Path:
    """Writes `count` OBJ files of one house each."""
    for building in _copies(house, count):
        write_obj(building, folder / f"{building.name}.obj")
    return folder


def write_tile(house: Building, folder: Path, count: int) -> Path:
    """Writes one mesh of `count` houses that each have a material."""
    write_obj(_joined("tile", _copies(house, count)), folder / "tile.obj")
    return folder / "tile.obj"


def write_wall(house: Building, folder: Path, count: int) -> Path:
    """Writes one wall on which a bay of the house, with one window, repeats about `count` times."""
    top, bottom, right = (round(PIXELS_PER_METRE * metres) for metres in (BAY_TOP, BAY_TOP + STOREY, BAY_WIDTH))
    bay = folder / "bay.png"
    bay.write_bytes(encode_png(read_picture(house.textures[0].path)[top:bottom, :right]))
    uvs = _UNIT_SQUARE * np.sqrt(count)
    across, up = uvs.T
    wall = Building(
        name="wall",
        vertices=np.column_stack([across * BAY_WIDTH, np.zeros(len(uvs)), up * STOREY]),
        triangles=_HALVES,
        uvs=uvs[_HALVES],
        textures=(Texture(name="bay", path=bay),),
        texture_of=np.zeros(len(_HALVES), int),
    )
    write_obj(wall, folder / "wall.obj")
    return folder / "wall.obj"


def dense_tower(house: Building, folder: Path, cells: int = 354, texels: int = 8192) -> Building:
    """Returns a rough tower like a scan, by default of a million triangles. Its textures are written into `folder`.

    Args:
        cells: Each side is a grid of so many squares across and up.
        texels: The width and the height of each side's texture.
    """
    rng = np.random.default_rng(0)
    atlas = cv2.resize(read_picture(house.textures[0].path), (texels, texels))
    steps = np.linspace(0, 1, cells + 1)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    vertex_numbers = np.arange(len(grid)).reshape(cells + 1, cells + 1)
    bottom_lefts = vertex_numbers[:-1, :-1].reshape(-1, 1)
    squares = bottom_lefts + np.array([0, 1, cells + 2, cells + 1])
    triangles = squares[:, _HALVES].reshape(-1, 3)
    up = np.array([0, 0, 1])
    sides = []
    for number in range(TOWER_SIDES):
        angle = 2 * np.pi * number / TOWER_SIDES
        right = np.array([np.cos(angle), np.sin(angle), 0])
        on_wall = (grid - (0.5, 0)) * TOWER_SIZE
        outward = rng.normal(TOWER_SIZE / 2, TOWER_ROUGHNESS, len(grid))
        image = folder / f"{number}.jpg"
        cv2.imwrite(str(image), cv2.cvtColor(atlas, cv2.COLOR_RGB2BGR))
        side = Building(
            name=f"side_{number}",
            vertices=np.column_stack([on_wall, outward]) @ np.array([right, up, np.cross(right, up)]),
            triangles=triangles,
            uvs=grid[triangles],
            textures=(Texture(name=image.name, path=image),),
            texture_of=np.zeros(len(triangles), int),
        )
        sides.append(side)
    return _joined("tower", sides)

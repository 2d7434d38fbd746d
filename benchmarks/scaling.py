"""How time and memory grow with the input, on generated models; and a whole district of real tiles."""

import json
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..core.city.results import Results
from ..core.city.sources import MeshCity
from ..core.formats.pictures import encode_png, read_picture
from ..core.formats.wavefront import write_obj
from ..core.geometry.rectify import rectify_wall
from ..core.geometry.wall_set import WallSet
from ..core.model import Building, Texture
from ..core.util.process import tune_process
from ..training.synthetic.demo_building import generate_building
from .data import DATA
from .output import print_machine, print_table
from .running import measured

UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _copies(house: Building, count: int) -> list[Building]:
    places = (np.array([40 * (n % 20), 40 * (n // 20), 0]) for n in range(count))
    return [replace(house, name=f"house_{n}", vertices=house.vertices + place) for n, place in enumerate(places)]


def _city_file(house: Building, folder: Path, count: int) -> Path:
    Results(MeshCity(_copies(house, count))).write(folder, "city", ["citygml"])
    return folder / "city.gml"


def _files(house: Building, folder: Path, count: int) -> Path:
    for building in _copies(house, count):
        write_obj(building, folder / f"{building.name}.obj")
    return folder


def _one_wall(house: Building, folder: Path, count: int) -> Path:
    wall = house.only(np.array([0, 1]))
    bay = folder / "bay.png"
    bay.write_bytes(encode_png(read_picture(house.textures[0].path)[22:121, :96]))
    across, up = 10 * count**0.5, 10 * count**0.5
    uvs = UNIT_SQUARE[[[0, 1, 2], [0, 2, 3]]] * (across, up)
    vertices = (wall.vertices - wall.vertices[0]) * (across / 5, 1, up * 3.1 / 7.7)
    write_obj(replace(wall, vertices=vertices, uvs=uvs, textures=(Texture("bay", bay),)), folder / "wall.obj")
    return folder / "wall.obj"


def _materials(house: Building, folder: Path, count: int) -> Path:
    """One mesh of houses that each have a material."""
    houses = _copies(house, count)
    triangles = np.concatenate([house.triangles + n * len(house.vertices) for n in range(count)])
    vertices, uvs = np.concatenate([one.vertices for one in houses]), np.tile(house.uvs, (count, 1, 1))
    texture_of = np.repeat(np.arange(count), len(house.triangles))
    write_obj(Building("tile", vertices, triangles, uvs, house.textures * count, texture_of), folder / "tile.obj")
    return folder / "tile.obj"


def tenfold(house: Building) -> dict[str, dict[str, float]]:
    kinds: dict[str, tuple[Callable[[Building, Path, int], Path], int, list[str]]] = {
        "buildings in a CityGML file": (_city_file, 8, ["--export", "citygml"]),
        "files": (_files, 3, []),
        "materials in a mesh": (_materials, 3, ["--export", "fbx"]),
        "hundreds of windows on a wall": (_one_wall, 5, ["--export", "blend", "--crops", "atlas"]),
    }
    rows = {}
    for name, (make, count, options) in kinds.items():
        costs = []
        for size in (count, 10 * count):
            with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as output:
                costs.append(measured("enrich", make(house, Path(folder), size), "-o", output, *options))
        (small, small_peak), (large, large_peak) = costs
        row = {
            "s": small,
            "tenfold, s": large,
            "ratio": large / small,
            "peak GB": small_peak,
            "tenfold, GB": large_peak,
        }
        rows[f"{count} {name}"] = row
    return rows


def dense_mesh(house: Building, folder: Path) -> dict[str, float]:
    """A noisy tower of a million triangles, with an 8K texture on each side."""
    rng, cells = np.random.default_rng(0), 354
    atlas = cv2.resize(read_picture(house.textures[0].path), (8192, 8192))
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, cells + 1)] * 2), axis=-1).reshape(-1, 2)
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).reshape(-1, 1)
    faces = np.concatenate([corner + np.array([0, 1, cells + 2]), corner + np.array([0, cells + 2, cells + 1])])
    sides, textures = [], []
    for side in range(4):
        right = np.array([np.cos(side * np.pi / 2), np.sin(side * np.pi / 2), 0])
        local = np.column_stack([grid * 80 - (40, 0), rng.normal(40, 0.02, len(grid))])
        sides.append(local @ [right, (0, 0, 1), np.cross(right, (0, 0, 1))])
        cv2.imwrite(str(folder / f"{side}.jpg"), atlas)
        textures.append(Texture(str(side), folder / f"{side}.jpg"))
    triangles = np.concatenate([faces + side * len(grid) for side in range(4)])
    uvs, texture_of = np.tile(grid[faces], (4, 1, 1)), np.repeat(np.arange(4), len(faces))
    tower = Building("tower", np.concatenate(sides), triangles, uvs, (*textures,), texture_of)
    start = time.perf_counter()
    for surface in WallSet([tower]).legible(tower):
        rectify_wall(surface, 14)
    seconds = time.perf_counter() - start
    write_obj(tower, folder / "tower.obj")
    total, peak = measured("enrich", folder / "tower.obj", "-o", folder / "out")
    return {"triangles": len(triangles), "walls and rectifying, s": seconds, "enrich, s": total, "peak GB": peak}


def district() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as output:
        seconds, peak = measured("enrich", DATA / "models" / "shinjuku_tiles", "-o", output, "--workers", 2)
        reports = [json.loads(path.read_bytes())["buildings"] for path in Path(output).glob("*.windows.json")]
    windows = sum(len(building["windows"]) for buildings in reports for building in buildings)
    return {"seconds": seconds, "largest process, GB": peak, "windows": windows, "with windows": sum(map(len, reports))}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tenfold", "dense", "district"])
    parts = parser.parse_args().parts
    tune_process()
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        house = generate_building(Path(folder), storeys=2).building
        if "tenfold" in parts:
            print_table(tenfold(house))
        if "dense" in parts:
            print_table({"dense mesh": dense_mesh(house, Path(folder))})
    if "district" in parts:
        print_table({"shinjuku_tiles": district()})


if __name__ == "__main__":
    main()

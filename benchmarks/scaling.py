"""How time and memory grow with the input, on generated models; and a whole district of real tiles.

python -m windowsmith.benchmarks.scaling [--only tenfold dense district]
"""

import json
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core.formats.wavefront import write_obj
from ..core.geometry.rectify import rectify_wall
from ..core.geometry.scale import PIXELS_PER_METRE
from ..core.geometry.wall_set import WallSet
from ..core.model import Building
from ..core.util.process import tune_process
from ..training.synthetic.demo_building import generate_building
from .data import DATA
from .large_inputs import dense_tower, write_city, write_files, write_tile, write_wall
from .output import print_machine, print_table
from .running import Cost, measure_command

PARTS = ("tenfold", "dense", "district")
DISTRICT = DATA / "models" / "shinjuku_tiles"


@dataclass(frozen=True, kw_only=True)
class Growth:
    """One way in which an input can be large."""

    #: What there is more of.
    name: str
    #: Takes the house, a folder and a count, and returns the input's path.
    write: Callable[[Building, Path, int], Path]
    #: That of the smaller run.
    count: int
    options: tuple[str, ...] = ()


GROWTHS = (
    Growth(name="buildings in a CityGML file", write=write_city, count=8, options=("--export", "citygml")),
    Growth(name="files", write=write_files, count=3),
    Growth(name="materials in a mesh", write=write_tile, count=3, options=("--export", "fbx")),
    Growth(name="windows on a wall", write=write_wall, count=500, options=("--export", "blend", "--crops", "atlas")),
)


def cost_at(growth: Growth, house: Building, count: int) -> Cost:
    """Generates an input of this size, and runs `enrich` on it."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as output:
        model = growth.write(house, Path(folder), count)
        return measure_command(["enrich", model, "-o", output, *growth.options])


def tenfold_row(growth: Growth, house: Building) -> dict[str, float]:
    """Returns the cost of an input beside that of one ten times as large."""
    small = cost_at(growth, house, growth.count)
    large = cost_at(growth, house, 10 * growth.count)
    return {
        "s": small.seconds,
        "tenfold, s": large.seconds,
        "ratio": large.seconds / small.seconds,
        "peak GB": small.peak_gigabytes,
        "tenfold, GB": large.peak_gigabytes,
    }


def rectifying_seconds(building: Building) -> float:
    """Returns how long it takes to find a building's walls and to rectify them."""
    start = time.perf_counter()
    for surface in WallSet([building]).legible(building):
        rectify_wall(surface, PIXELS_PER_METRE)
    return time.perf_counter() - start


def dense_mesh_row(tower: Building, folder: Path) -> dict[str, float]:
    """Returns the cost of a dense mesh's geometry alone, and of the whole command. It writes into `folder`."""
    geometry_seconds = rectifying_seconds(tower)
    write_obj(tower, folder / "tower.obj")
    cost = measure_command(["enrich", folder / "tower.obj", "-o", folder / "out"])
    return {
        "triangles": len(tower.triangles),
        "walls and rectifying, s": geometry_seconds,
        "enrich, s": cost.seconds,
        "peak GB": cost.peak_gigabytes,
    }


def district_row(tiles: Path) -> dict[str, float]:
    """Returns the cost of a folder of models on two workers, and what was found in it."""
    window_counts = []
    with tempfile.TemporaryDirectory() as output:
        cost = measure_command(["enrich", tiles, "-o", output, "--workers", "2"])
        for report in Path(output).rglob("*.windows.json"):
            buildings = json.loads(report.read_bytes())["buildings"]
            window_counts += [len(building["windows"]) for building in buildings]
    return {
        "seconds": cost.seconds,
        "largest process, GB": cost.peak_gigabytes,
        "windows": sum(window_counts),
        "buildings with windows": sum(count > 0 for count in window_counts),
    }


def main() -> None:
    """Prints each row as soon as it is measured."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parts = parser.parse_args().only
    tune_process()
    print_machine()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        house = generate_building(folder, storeys=2).building
        if "tenfold" in parts:
            for growth in GROWTHS:
                print_table({f"{growth.count} {growth.name}": tenfold_row(growth, house)})
        if "dense" in parts:
            print_table({"dense mesh": dense_mesh_row(dense_tower(house, folder), folder)})
    if "district" in parts:
        print_table({DISTRICT.name: district_row(DISTRICT)})


if __name__ == "__main__":
    main()

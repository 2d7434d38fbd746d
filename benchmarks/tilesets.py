"""How time and memory grow with a tileset: enriches one, and then many copies of it side by side."""

import json
import os
import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from .data import DATA
from .output import print_machine, print_table
from .running import measure_command

#: Degrees of longitude from one copy to the next, which is about 2 km.
COPY_SPACING = 0.02


def write_copies(tileset: Path, folder: Path, count: int) -> Path:
    """Writes a tileset of `count` copies of one that is on the globe, each with files of its own. Returns its path."""
    bounds = {"sphere": [0, 0, 0, 7e6]}
    children = []
    for number in range(count):
        shutil.copytree(tileset.parent, folder / str(number))
        transform = np.eye(4)
        transform[:3, :3] = Rotation.from_euler("z", number * COPY_SPACING, degrees=True).as_matrix()
        child = {"boundingVolume": bounds, "geometricError": 1000, "transform": transform.T.ravel().tolist()}
        children.append(child | {"content": {"uri": f"{number}/{tileset.name}"}})
    root = {"boundingVolume": bounds, "geometricError": 1000, "refine": "ADD", "children": children}
    path = folder / "tileset.json"
    path.write_text(json.dumps({"asset": {"version": "1.0"}, "geometricError": 1000, "root": root}))
    return path


def _cpu_seconds_of_children() -> float:
    """Returns the processor time of the processes that have ended. Windows does not keep it, and gives 0."""
    times = os.times()
    return times.children_user + times.children_system


def measure_copies(tileset: Path, count: int) -> dict[str, float]:
    """Enriches so many copies of a tileset with `--export 3dtiles`, and returns a row of the table."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        copies = write_copies(tileset, folder / "copies", count)
        cpu_before = _cpu_seconds_of_children()
        cost = measure_command(["enrich", copies, "-o", folder / "out", "--export", "3dtiles"])
        cpu_seconds = _cpu_seconds_of_children() - cpu_before
        buildings = json.loads((folder / "out" / "copies.windows.json").read_bytes())["buildings"]
    return {
        "buildings": len(buildings),
        "windows": sum(len(building["windows"]) for building in buildings),
        "seconds": cost.seconds,
        "CPU seconds": cpu_seconds,
        "peak GB": cost.peak_gigabytes,
    }


def main() -> None:
    """Prints a row for each number of copies."""
    parser = ArgumentParser(description=__doc__)
    default = DATA / "tilesets" / "chuo" / "tileset.json"
    parser.add_argument("tileset", type=Path, nargs="?", default=default, help="the tileset.json of one on the globe")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], metavar="N", help="the sizes to measure")
    arguments = parser.parse_args()
    print_machine()
    print_table({f"{count} x": measure_copies(arguments.tileset, count) for count in arguments.copies})


if __name__ == "__main__":
    main()

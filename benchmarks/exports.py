"""What an FBX export adds to `enrich`, and how its time grows with the number of buildings.

python -m windowsmith.benchmarks.exports [--only tower buildings]
"""

import json
import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from ..training.synthetic.demo_building import STOREY, generate_building
from .data import DATA
from .large_inputs import BAY_WIDTH, HOUSE_SPACING, HOUSES_IN_A_ROW, write_wall
from .output import print_machine, print_table
from .running import measure_command

PARTS = ("tower", "buildings")
TOWER = DATA / "models" / "tower_594c" / "tower_594c.glb"
FLAT = ("--export", "fbx")
FRAMED = (*FLAT, "--detail", "framed", "--lit", "0.4", "--join")
#: The stages of a report that only an export needs.
EXPORT_STAGES = ("crops", "objects", "export")
BUILDING_COUNTS = (250, 2000)
#: Each small building is a wall of so many bays across and up.
BAYS = 2


def cost_of(model: Path, options: Sequence[str]) -> dict[str, float]:
    """Runs `enrich`, and returns the seconds of the whole command and of its export."""
    with tempfile.TemporaryDirectory() as output:
        cost = measure_command(["enrich", model, "-o", output, *options])
        [path] = Path(output).glob("*.windows.json")
        report = json.loads(path.read_bytes())
    added = sum(report["seconds"].get(stage, 0.0) for stage in EXPORT_STAGES)
    return {
        "windows": sum(len(building["windows"]) for building in report["buildings"]),
        "command, s": cost.seconds,
        "export, s": added,
        "export adds, %": 100 * added / (cost.seconds - added),
    }


def write_small_buildings(folder: Path, count: int) -> Path:
    """Writes an OBJ file of `count` objects that each have a material and a few windows."""
    # This leaves the picture of one bay in the folder.
    write_wall(generate_building(folder, storeys=2).building, folder, BAYS**2)
    corners = [(0, 0), (BAYS, 0), (BAYS, BAYS), (0, BAYS)]
    lines = ["mtllib small.mtl", *(f"vt {u} {v}" for u, v in corners)]
    for number in range(count):
        row, column = divmod(number, HOUSES_IN_A_ROW)
        lines += [f"o house_{number}", f"usemtl wall_{number}"]
        lines += [f"v {column * HOUSE_SPACING + u * BAY_WIDTH} {v * STOREY} {row * HOUSE_SPACING}" for u, v in corners]
        lines.append("f -4/1 -3/2 -2/3 -1/4")
    (folder / "small.mtl").write_text("".join(f"newmtl wall_{number}\nmap_Kd bay.png\n" for number in range(count)))
    (folder / "small.obj").write_text("\n".join(lines) + "\n")
    return folder / "small.obj"


def main() -> None:
    """Prints each table as soon as it is measured."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parts = parser.parse_args().only
    print_machine()
    if "tower" in parts:
        runs = {"no export": (), "FBX": FLAT, "FBX, framed, lit and joined": FRAMED}
        print_table({label: cost_of(TOWER, options) for label, options in runs.items()})
    if "buildings" in parts:
        rows = {}
        for count in BUILDING_COUNTS:
            with tempfile.TemporaryDirectory() as folder:
                model = write_small_buildings(Path(folder), count)
                rows[f"{count} buildings"] = cost_of(model, (*FLAT, "--up", "y", "--unit", "m"))
        print_table(rows)


if __name__ == "__main__":
    main()

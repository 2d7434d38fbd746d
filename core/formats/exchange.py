"""Buildings and findings as JSON and NumPy files: what Blender and the worker hand to each other."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from ..model import Building, Findings, Texture, Window
from ..util.files import write_json

BUILDING_ARRAYS = ("vertices", "triangles", "uvs", "texture_of", "batch_ids", "chosen", "searched")
#: Each with its number of columns.
_WINDOW_ARRAYS = {"outline": 3, "axes": 3, "uvs": 2}


def save_buildings(buildings: Sequence[Building], folder: Path) -> None:
    with (folder / "buildings.npy").open("wb") as file:
        for array in (getattr(building, name) for building in buildings for name in BUILDING_ARRAYS):
            np.save(file, array)
    listed = [
        {"name": building.name, "textures": [vars(t) | {"path": str(t.path)} for t in building.textures]}
        for building in buildings
    ]
    write_json(folder / "buildings.json", listed)


def load_buildings(folder: Path) -> list[Building]:
    """A texture's path may be relative to the folder, so that a saved building can travel."""
    with (folder / "buildings.npy").open("rb") as file:
        return [
            Building(
                name=entry["name"],
                textures=tuple(Texture(**t | {"path": folder / t["path"]}) for t in entry["textures"]),
                **{name: np.load(file) for name in BUILDING_ARRAYS},
            )
            for entry in json.loads((folder / "buildings.json").read_bytes())
        ]


def window_to_json(window: Window) -> dict[str, Any]:
    values = {field.name: getattr(window, field.name) for field in fields(Window)}
    # As bytes, since printing and parsing thousands of windows' numbers would hold Blender up.
    return values | {name: values[name].astype(float).tobytes().hex() for name in _WINDOW_ARRAYS}


def window_from_json(data: dict[str, Any]) -> Window:
    values: dict[str, Any] = {
        name: np.frombuffer(bytearray.fromhex(data[name])).reshape(-1, n) for name, n in _WINDOW_ARRAYS.items()
    }
    return Window(**data | values)


def findings_to_json(findings: Findings) -> dict[str, Any]:
    lists = {key: [list(map(window_to_json, own)) for own in getattr(findings, key)] for key in ("windows", "spares")}
    return vars(findings) | lists | {"pages": [str(page) for page in findings.pages]}


def findings_from_json(data: dict[str, Any]) -> Findings:
    windows, spares = (tuple(tuple(map(window_from_json, own)) for own in data[key]) for key in ("windows", "spares"))
    details = data["device"], data["seconds"], tuple(data["warnings"])
    return Findings(windows, tuple(map(Path, data["pages"])), *details, spares, tuple(data["wall_areas"]))

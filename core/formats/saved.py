"""Buildings and findings as JSON and .npy files: what Blender and the worker hand to each other."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..files import write_json
from ..model import Building, Findings, Texture, Window

_BUILDING_ARRAYS = ("vertices", "triangles", "uvs", "texture_of")
_WINDOW_ARRAYS = ("outline", "axes", "uvs")


def save_buildings(buildings: Sequence[Building], folder: Path) -> None:
    for number, building in enumerate(buildings):
        for name in _BUILDING_ARRAYS:
            np.save(folder / f"{number}.{name}.npy", getattr(building, name))
    listed = [
        {"name": building.name, "textures": [asdict(t) | {"path": str(t.path)} for t in building.textures]}
        for building in buildings
    ]
    write_json(folder / "buildings.json", listed)


def load_buildings(folder: Path) -> list[Building]:
    return [
        Building(
            name=entry["name"],
            textures=tuple(Texture(**texture | {"path": Path(texture["path"])}) for texture in entry["textures"]),
            **{name: np.load(folder / f"{number}.{name}.npy") for name in _BUILDING_ARRAYS},
        )
        for number, entry in enumerate(json.loads((folder / "buildings.json").read_bytes()))
    ]


def findings_to_json(findings: Findings) -> dict[str, Any]:
    def plain(window: Window) -> dict[str, Any]:
        return vars(window) | {name: getattr(window, name).tolist() for name in _WINDOW_ARRAYS}

    windows = [[plain(window) for window in building] for building in findings.windows]
    return vars(findings) | {"windows": windows, "pages": [str(page) for page in findings.pages]}


def findings_from_json(data: dict[str, Any]) -> Findings:
    windows = tuple(
        tuple(Window(**window | {name: np.array(window[name]) for name in _WINDOW_ARRAYS}) for window in building)
        for building in data["windows"]
    )
    return Findings(windows, tuple(map(Path, data["pages"])), data["device"], data["seconds"], tuple(data["warnings"]))

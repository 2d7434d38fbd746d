"""Writes buildings with their windows as they stand as CityGML or CityJSON."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.formats.report import ReportedWindow
from ...core.settings import Settings
from ...core.shapes.outlines import translation
from ...core.util.steps import Steps
from .. import engine
from ..importing.city import FORMAT, SOURCE
from ..read.buildings import read_buildings
from ..read.coordinates import full_name, scene_origin, scene_to_metres
from ..windows.objects import buildings_among, windows_by_building
from ..windows.reporting import describe_windows, transform_report


def source_of(buildings: Sequence[Any]) -> Path | None:
    """The city model that they were imported from."""
    sources: list[Any] = [json.loads(obj[SOURCE]) if SOURCE in obj else {"file": ""} for obj in buildings]
    if any(source.get("format", FORMAT) > FORMAT for source in sources):
        raise InputError("These buildings were imported by a newer Windowsmith; update the add-on.")
    if len({source["file"] for source in sources}) > 1:
        raise InputError("These buildings come from several files; select those of one, and export each in turn.")
    return Path(sources[0]["file"]) if sources and sources[0]["file"] else None


def export_city(
    objects: Sequence[Any], settings: Settings, folder: Path, name: str, kinds: Collection[str]
) -> Steps[dict[str, list[ReportedWindow]]]:
    """Returns the windows as they were trimmed to fit, in the model's own coordinates.

    Buildings from a city model are written as that file holds them, wherever they stand in the scene.
    """
    buildings, windows_of = buildings_among(objects), windows_by_building()
    described, meshes, back = dict[str, list[ReportedWindow]](), [], dict[str, Any]()
    if source := source_of(buildings):
        if not source.is_file():
            raise InputError(f"{source} is gone; put the imported file back there, since the export adds to it.")
        # The first of two copies of a building is the original.
        for obj in reversed(buildings):
            described |= describe_windows(
                full_name(obj), windows_of[obj], translation(json.loads(obj[SOURCE])["origin"])
            )
    else:
        by_uid = {obj.session_uid: own for obj, own in windows_of.items()}
        for snapshot in (yield from read_buildings(buildings, settings))[0]:
            to_map = translation((scene_to_metres(snapshot.pose) @ np.append(scene_origin(), 0))[:3])
            meshes.append(replace(snapshot.building, vertices=snapshot.building.vertices + to_map[:3, 3]))
            own = describe_windows(
                snapshot.building.name, by_uid.get(snapshot.session_uid, []), to_map @ snapshot.to_metres
            )
            described, back = described | own, back | dict.fromkeys(own, np.linalg.inv(scene_to_metres(snapshot.pose)))
    request = {key: list(map(vars, own)) for key, own in described.items()}
    with engine.job(meshes, settings) as job:
        target: dict[str, Any] = {"folder": str(folder), "name": name, "kinds": list(kinds)}
        answer = yield from job.run("write_city", source=source and str(source), windows=request, **target)
    written = {key: [ReportedWindow(**window) for window in answer.get(key, ())] for key in described}
    return {key: dict(transform_report({key: own}, back.get(key, np.eye(4))))[key] for key, own in written.items()}

"""The engine's tasks that carry city models into Blender and out again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...city.meshing import to_mesh
from ...city.sources import MeshCity, open_city, refusing_damage
from ...errors import InputError
from ...formats.exchange import load_buildings, save_buildings
from ...formats.report import ReportedWindow
from ...geometry.facets import welded
from ...geometry.tiles import split_tile
from ...pipelines.city import enrich_city, given
from ...util.progress import Progress


def read_city(request: dict[str, Any], folder: Path, progress: Progress) -> list[dict[str, Any]]:
    """Saves a mesh for each building and part, and returns what else is known of them."""
    progress(0, "Reading the city")
    meshes, listed = [], []
    with refusing_damage():
        for obj in (obj for family in open_city(Path(request["path"])).families() for obj in family):
            mesh, owner = to_mesh(obj.id, obj.best.polygons)
            if len(owner):
                vertex = welded(mesh.vertices, mesh.triangles)
                firsts = mesh.triangles.ravel()[np.unique(vertex, return_index=True)[1]]
                mesh = replace(mesh, vertices=mesh.vertices[firsts], triangles=vertex)
            meshes.append(mesh)
            kinds = [obj.best.polygons[index].kind for index in owner]
            listed.append({"parent": obj.parent, "attributes": obj.attributes, "kinds": kinds})
    if not any(len(mesh.triangles) for mesh in meshes):
        raise InputError("The file holds no building with surfaces; check that it is the city's building layer.")
    save_buildings(meshes, folder)
    return listed


def write_city(request: dict[str, Any], folder: Path, progress: Progress) -> dict[str, Any]:
    """From the `source` file, or else from the saved meshes. Returns the windows as they were written."""
    if request["source"]:
        city = open_city(Path(request["source"]))
    else:
        city = MeshCity([part for building in load_buildings(folder) for part in split_tile(building)])
    windows = {name: [ReportedWindow(**window) for window in own] for name, own in request["windows"].items()}
    if not request["source"]:
        windows = {obj.id: windows.get(obj.id, []) for [obj] in city.families()}
    results = enrich_city(city, given(windows), progress, survey=bool(request["kinds"]))
    written = {name: [vars(window) for window in own] for name, own in results.windows()}
    if lost := [name for name, own in windows.items() if own and name not in written]:
        raise InputError(f'"{lost[0]}" is no longer in the city model; import the file again.')
    results.write(Path(request["folder"]), request["name"], request["kinds"])
    return written

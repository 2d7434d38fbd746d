"""Makes the window objects of a run: all of them, or none."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from bpy.types import Object

from ...core.model import Findings, Window
from ...core.shapes.affine import consensus_map
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Bools
from ...core.util.steps import Step, Steps
from ..context import current_scene, mesh_of
from ..custom_properties import copy_of_properties
from ..mesh_arrays import vertex_positions
from ..read.coordinates import store_pose
from ..read.mesh import MeshSnapshot
from .changes import UNMOVED, ChangeDetector, objects_with_children
from .crop_materials import data_of
from .factory import Blueprint, Site, WindowFactory, link_windows, window_factory
from .history import DECIMALS, History, NearMiss, read_history, write_history
from .measuring import transform_outline, transform_outlines
from .names import free_names_by_kind
from .nearest import face_of_each_triangle
from .objects import windows_by_building
from .properties import id_of
from .rerun import Plan, lie_on, plan_run, respect_neighbours, untouched_windows
from .searched import mesh_as_searched, searched_triangles, with_every_part, with_searched_faces

MAKING = "Making windows"


@dataclass
class _BuildingRun:
    """What a run has found on one building, and has made ready for it."""

    site: Site
    history: History
    plan: Plan
    #: For each triangle, whether the run went over its image.
    searched: Bools
    near_misses: Sequence[Window]
    wall_area: float
    new: list[Blueprint] = field(default_factory=list)
    #: What untouched windows from an earlier run are to become. They stay as they are until the last step.
    replacements: dict[Object, Blueprint] = field(default_factory=dict)


def make_windows(
    snapshots: Sequence[MeshSnapshot], findings: Findings, offset: float, start: float, *, in_regions: bool
) -> Steps[list[Object]]:
    """Makes and updates the windows of the buildings that still exist, and returns those buildings.

    The scene changes only in the last step, so stopping earlier leaves it as it was.

    Args:
        start: The progress so far. It runs from there to 1.
        in_regions: Whether only parts of the textures were searched.
    """
    objects = {obj.session_uid: obj for obj in current_scene().objects}
    existing = windows_by_building(with_rejected=True)
    parents = objects_with_children()
    runs = []
    for number, snapshot in enumerate(snapshots):
        building = objects.get(snapshot.session_uid)
        if building is None or not snapshot.building.textures:
            continue
        site = Site(building, _in_present_coordinates(snapshot, building), offset)
        history = read_history(building)
        changes = ChangeDetector(building, parents, history)
        untouched = yield from untouched_windows(changes, existing[building], Step(start, MAKING))

        unreadable = findings.unreadable_textures[number] if findings.unreadable_textures else ()
        searched = _triangles_searched(snapshot, unreadable, in_regions=in_regions)
        # A run on selected faces, like one in regions, only adds windows.
        is_partial = in_regions or len(snapshot.building.chosen) > 0
        renewed = np.zeros_like(searched) if is_partial else searched
        run = _BuildingRun(
            site=site,
            history=history,
            plan=plan_run(site, history, existing[building], untouched, findings.windows[number], renewed),
            searched=searched,
            near_misses=findings.near_misses[number],
            wall_area=findings.wall_areas[number],
        )
        runs.append(run)
    respect_neighbours([run.plan for run in runs])

    with window_factory(findings.pages) as factory:
        quarter = (1 - start) / 4
        total = sum(len(run.plan.updates) for run in runs)
        names = free_names_by_kind()
        designing = itertools.chain.from_iterable(_design(run, factory, names) for run in runs)
        for done, _ in enumerate(designing, start=1):
            yield Step(start + 2 * quarter * done / total, MAKING)

        new = [blueprint for run in runs for blueprint in run.new]
        for done, _mesh in enumerate(factory.make_meshes(new), start=1):
            yield Step(start + quarter * (2 + done / len(new)), MAKING)
        made = {}
        for blueprint, obj in factory.make(new):
            made[blueprint] = obj
            yield Step(start + quarter * (3 + len(made) / len(new)), MAKING)
        _change_scene(runs, made, factory)
    return [run.site.building for run in runs]


def _in_present_coordinates(snapshot: MeshSnapshot, building: Object) -> MeshSnapshot:
    """Returns a snapshot whose matrix still holds if the user applied the building's transform during the run."""
    with mesh_as_searched(building) as mesh:
        positions = vertex_positions(mesh)
    as_read = snapshot.building.vertices
    if positions.shape != as_read.shape:
        return snapshot
    has_moved = abs(transformed(snapshot.to_metres, positions) - as_read).max(axis=1) > UNMOVED
    # Where only a few vertices have moved, the user has been modelling.
    if has_moved.sum() <= len(positions) / 2:
        return snapshot
    return replace(snapshot, to_metres=consensus_map(positions, as_read))


def _triangles_searched(snapshot: MeshSnapshot, unreadable_textures: Sequence[int], *, in_regions: bool) -> Bools:
    """Returns which triangles a run went over. One whose image is missing or damaged is not among them."""
    building = snapshot.building
    if in_regions:
        return np.zeros(len(building.triangles), bool)
    searched = ~np.isin(building.texture_of, [-1, *unreadable_textures])
    return searched & building.chosen if len(building.chosen) else searched


def _design(run: _BuildingRun, factory: WindowFactory, names: dict[str, Iterator[str]]) -> Iterator[None]:
    """Works out a building's windows, and makes their materials. It yields after each window."""
    taken = run.history.ids()
    for update in run.plan.updates:
        window = update.window
        earlier = update.earlier
        if earlier is None:
            run.new.append(factory.design(run.site, window, next(names[window.kind]), run.site.new_id(window, taken)))
        else:
            blueprint = factory.design(run.site, window, earlier.name, id_of(earlier))
            if not _is_already(earlier, blueprint, run.history):
                run.replacements[earlier] = blueprint
        yield


def _is_already(untouched: Object, blueprint: Blueprint, history: History) -> bool:
    """Returns whether a window was found again exactly as it is, as all are when the same search is repeated."""
    return history.found[blueprint.id] == blueprint.entry and copy_of_properties(untouched) == blueprint.properties


def _change_scene(runs: Sequence[_BuildingRun], made: Mapping[Blueprint, Object], factory: WindowFactory) -> None:
    """Removes the obsolete windows, updates and links the others, and writes the histories."""
    # First, since reading a modified mesh updates the scene, which takes long once windows have come and gone.
    histories = [_with_search(run).without({id_of(obj) for obj in run.plan.obsolete}) for run in runs]

    obsolete = [obj for run in runs for obj in run.plan.obsolete]
    replacements = {obj: blueprint for run in runs for obj, blueprint in run.replacements.items()}
    replaced = data_of(mesh_of(obj) for obj in [*obsolete, *replacements])
    if obsolete:
        bpy.data.batch_remove(obsolete)

    factory.remake(replacements)
    link_windows({run.site: [made[blueprint] for blueprint in run.new] for run in runs})
    for run, history in zip(runs, histories, strict=True):
        entries = {blueprint.id: blueprint.entry for blueprint in (*run.replacements.values(), *run.new)}
        store_pose(run.site.building, run.site.snapshot.pose)
        write_history(run.site.building, history.with_found(entries, factory.fingerprinter.materials))
    factory.remove_replaced(replaced)


def _with_search(run: _BuildingRun) -> History:
    """Returns a building's history with the faces that the run searched, its near misses and its wall area."""
    building = run.site.building
    history = with_every_part(building, run.history)
    with mesh_as_searched(building) as mesh:
        face_of = face_of_each_triangle(mesh)
        # If the user has modelled during the run, it is no longer known which faces those triangles were.
        searched = run.searched if len(face_of) == len(run.searched) else np.zeros(len(face_of), bool)
        searched_before = searched_triangles(building, mesh)
        faces = np.zeros(len(mesh.polygons), bool)
        faces[face_of[searched]] = True
        history = with_searched_faces(history, building, mesh, faces)

    if not searched.any():
        return history
    if not (searched_before & ~searched).any():
        return replace(history, near_misses=_near_misses(run), wall_area=round(run.wall_area, 2))

    # Some walls were searched only earlier. They keep their near misses, and count towards the area.
    old_outlines = transform_outlines(
        run.site.snapshot.to_metres, [np.array(old.corners) for old in history.near_misses]
    )
    is_outdated = lie_on(old_outlines, run.site.snapshot, searched)
    kept = [miss for miss, outdated in zip(history.near_misses, is_outdated, strict=True) if not outdated]
    share_new = (searched & ~searched_before).sum() / searched.sum()
    wall_area = history.wall_area + float(share_new) * run.wall_area
    return replace(history, near_misses=[*kept, *_near_misses(run)], wall_area=round(wall_area, 2))


def _near_misses(run: _BuildingRun) -> list[NearMiss]:
    """Returns the candidates that fell short of the confidence, in the building's own coordinates."""
    near_misses = []
    for window in run.near_misses:
        corners = transform_outline(run.site.placer.to_building, window.outline).round(DECIMALS).tolist()
        near_misses.append(
            NearMiss(kind=window.kind, score=round(window.score, 4), corners=corners, layout=window.layout)
        )
    return near_misses

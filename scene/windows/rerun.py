"""Decides what a new run does with the windows that a building has already."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...core.model import Window
from ...core.shapes.outlines import transformed
from ...core.shapes.same_window import best_matches, one_to_one_matches
from ...core.util.arrays import Bools, Floats
from ...core.util.steps import Step, Steps
from ..read.mesh import MeshSnapshot
from .changes import ChangeDetector
from .factory import Site
from .history import History
from .measuring import outlines_in_building, transform_outlines
from .nearest import NearestTriangles
from .properties import id_of, is_rejected


@dataclass(frozen=True)
class Update:
    """A window that was found, and the untouched object from an earlier run that is to become it, if there is one."""

    window: Window
    earlier: Object | None


@dataclass
class Plan:
    """What a run is to do on one building."""

    updates: list[Update]
    #: Untouched windows that the run should have found again, and did not.
    obsolete: list[Object]
    #: In metres, the places where the user has a window, or has moved or removed one. Nothing is made there.
    reserved: list[Floats]


def untouched_windows(changes: ChangeDetector, existing: Sequence[Object], progress: Step) -> Steps[dict[str, Object]]:
    """Returns the windows that the user has not changed, by id. It yields `progress` for each that it looks at."""
    untouched = {}
    for window in existing:
        yield progress
        is_changed = changes.is_changed_while_hidden(window) if is_rejected(window) else changes.is_changed(window)
        if not is_changed:
            untouched[id_of(window)] = window
    return untouched


def lie_on(outlines: Sequence[Floats], snapshot: MeshSnapshot, triangles: Bools) -> Bools:
    """Returns whether each outline, in metres, lies on one of some of a building's triangles."""
    if len(outlines) == 0 or triangles.all() or not triangles.any():
        return np.full(len(outlines), triangles.any())
    building = snapshot.building
    surface = NearestTriangles(building.vertices[building.triangles])
    nearest, _ = surface.find(np.array([outline.mean(axis=0) for outline in outlines]))
    return triangles[nearest]


def plan_run(
    site: Site,
    history: History,
    existing: Sequence[Object],
    untouched: dict[str, Object],
    found: Sequence[Window],
    renewed: Bools,
) -> Plan:
    """Pairs the windows that were found with the untouched ones. Whatever the user changed or removed stays so.

    Args:
        renewed: For each triangle, whether the run replaces the windows on it. Elsewhere it only adds windows.
    """
    # Matching takes its time even against nothing, and a city has thousands of buildings.
    if not (existing or history.found or history.edited):
        return Plan(updates=[Update(window, earlier=None) for window in found], obsolete=[], reserved=[])
    to_metres = site.snapshot.to_metres
    reserved = history.places(except_for=untouched)
    for obj in existing:
        if id_of(obj) not in untouched:
            reserved += outlines_in_building(obj, site.building)
    reserved = transform_outlines(to_metres, reserved)

    outlines = [window.outline for window in found]
    earlier = list(untouched.values())
    earlier_outlines = [transformed(to_metres, np.array(history.found[key].corners)) for key in untouched]
    if not renewed.any():
        is_new = best_matches(outlines, earlier_outlines + reserved, unordered=True) < 0
        updates = [Update(window, earlier=None) for window, new in zip(found, is_new, strict=True) if new]
        return Plan(updates=updates, obsolete=[], reserved=reserved)

    partners = one_to_one_matches(outlines, earlier_outlines, unordered=True).tolist()
    is_free = best_matches(outlines, reserved, unordered=True) < 0
    updates = []
    for window, partner, free in zip(found, partners, is_free, strict=True):
        if partner >= 0 or free:
            updates.append(Update(window, earlier=earlier[partner] if partner >= 0 else None))

    unpaired = sorted(set(range(len(earlier))) - set(partners))
    was_searched = lie_on([earlier_outlines[number] for number in unpaired], site.snapshot, renewed)
    obsolete = [earlier[number] for number, searched in zip(unpaired, was_searched, strict=True) if searched]
    return Plan(updates=updates, obsolete=obsolete, reserved=reserved)


def respect_neighbours(plans: Sequence[Plan]) -> None:
    """Drops the new windows at places that another building has reserved. A window can lie across two meshes."""
    reserved = []
    new = []
    for plan in plans:
        reserved += plan.reserved
        new += [update.window for update in plan.updates if update.earlier is None]
    if len(plans) == 1 or not reserved:
        return
    matches = best_matches([window.outline for window in new], reserved, unordered=True)
    blocked = {window for window, match in zip(new, matches, strict=True) if match >= 0}
    for plan in plans:
        plan.updates = [update for update in plan.updates if update.window not in blocked]

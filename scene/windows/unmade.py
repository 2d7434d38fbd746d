"""The windows of a run that gets no objects, since only a report or an export is wanted of it.

Blender takes longer to make thousands of objects, and to sort them into the scene, than an export takes to write them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from bpy.types import Object

from ...core.model import Findings, Window
from ..context import current_scene
from ..read.mesh import MeshSnapshot
from .factory import Blueprint, Site, WindowFactory
from .names import free_names_by_kind, name_order

#: The blueprints of all the windows that a run found, for each building that it searched.
UnmadeWindows: TypeAlias = Mapping[Object, Sequence[Blueprint]]


class NamedWindow(NamedTuple):
    """A window with the name and the id that its object would get."""

    window: Window
    name: str
    id: str


def name_windows(snapshots: Sequence[MeshSnapshot], findings: Findings, offset: float) -> dict[Site, list[NamedWindow]]:
    """Returns the windows of each textured building, which has had none before, in the order of their names."""
    objects = {obj.session_uid: obj for obj in current_scene().objects}
    names = free_names_by_kind()
    named_at = {}
    for snapshot, windows in zip(snapshots, findings.windows, strict=True):
        if snapshot.building.textures:
            site = Site(objects[snapshot.session_uid], snapshot, offset)
            with_ids = zip(windows, site.first_ids(windows), strict=True)
            named = [NamedWindow(window, next(names[window.kind]), window_id) for window, window_id in with_ids]
            named_at[site] = sorted(named, key=lambda window: name_order(window.name))
    return named_at


def design_windows(named_at: Mapping[Site, Sequence[NamedWindow]], pages: Sequence[Path]) -> UnmadeWindows:
    """Returns the windows' blueprints. Their materials and images stay in the open file, without users."""
    factory = WindowFactory(pages)
    return {
        site.building: [factory.design(site, named.window, named.name, named.id) for named in windows]
        for site, windows in named_at.items()
    }

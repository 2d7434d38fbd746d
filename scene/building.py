"""Makes the window objects of a run: all of them, or none."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from mathutils import Matrix

from ..core.engine.client import Steps
from ..core.errors import InputError
from ..core.model import Findings, Window
from . import rerun
from .ledger import Entry, write_ledger
from .materials import colour_source
from .reading import Reading
from .shading import belongings, crop_material, packed_image, remove_unused, shading_digest
from .windows import corners_in_building, label, window_mesh, windows_by_building


@dataclass(frozen=True)
class _Part:
    """A window that is ready but not yet in the scene."""

    window: Window
    id: str
    name: str
    mesh: Any
    place: Matrix
    look: str
    #: The object from an earlier run that it updates, if any.
    earlier: Any


class _Workshop:
    """Makes meshes, materials and images, and remembers them in case they must go again."""

    def __init__(self, findings: Findings) -> None:
        self.made: list[Any] = []
        self.looks = rerun.Looks()
        self._pages = findings.pages
        self._is_atlas = len(findings.pages) < sum(map(len, findings.windows))
        self._walls = {material.session_uid: material for material in bpy.data.materials}
        self._digests: dict[int, str] = {}
        self._images: dict[int, Any] = {}
        self._materials: dict[tuple[int, str], Any] = {}

    def mesh(self, reading: Reading, window: Window, name: str, offset: float) -> tuple[Any, Matrix]:
        mesh, place = window_mesh(window, offset, reading.to_metres)
        self.made.append(mesh)
        mesh.name = name
        mesh.materials.append(self._material(reading, window, f"windows_{window.page}" if self._is_atlas else name))
        return mesh, place

    def _material(self, reading: Reading, window: Window, name: str) -> Any:
        wall_uid = reading.materials[window.texture]
        if wall_uid not in self._digests:
            if colour_source(self._walls.get(wall_uid)) is None:
                raise InputError(f'A material of "{reading.building.name}" lost its image during the run; run again.')
            self._digests[wall_uid] = shading_digest(self._walls[wall_uid])
        if window.page not in self._images:
            self._images[window.page] = packed_image(self._pages[window.page], name)
            self.made.append(self._images[window.page])
        key = window.page, self._digests[wall_uid]
        if key not in self._materials:
            material = self._materials[key] = crop_material(self._walls[wall_uid], self._images[window.page], name)
            source = colour_source(material)
            self.made += [material, *(group.node_tree for group in (source.nodes[:-1] if source else ()))]
        return self._materials[key]


def _free_names(kind: str, taken: set[str]) -> Iterator[str]:
    return (name for number in itertools.count() if (name := f"{kind}_{number}") not in taken)


def build(
    readings: Sequence[Reading], findings: Findings, offset: float, start: float, *, add_only: bool = False
) -> Steps[list[Any]]:
    """Returns the buildings that still exist. The scene changes only in the last step.

    Its progress runs from `start` to 1.
    """
    objects = {obj.session_uid: obj for obj in bpy.context.scene.objects}
    existing = windows_by_building()
    jobs = []
    for reading, found in zip(readings, findings.windows, strict=True):
        if building := objects.get(reading.session_uid):
            jobs.append(
                (
                    reading,
                    building,
                    rerun.plan(building, existing[building], found, reading.to_metres, add_only=add_only),
                )
            )
            yield start, "Making windows", False
    obsolete = [obj for _, _, plan in jobs for obj in plan.obsolete]
    taken = set(bpy.data.objects.keys()) - {obj.name for obj in obsolete}
    names = {kind: _free_names(kind, taken) for kind in ("window", "door")}
    total, done = sum(len(plan.wanted) for _, _, plan in jobs), itertools.count(1)
    workshop = _Workshop(findings)
    try:
        parts: list[list[_Part]] = []
        for reading, _, plan in jobs:
            parts.append([])
            for window, window_id, earlier in plan.wanted:
                name = earlier.name if earlier else next(names[window.kind])
                mesh, place = workshop.mesh(reading, window, name, offset)
                parts[-1].append(_Part(window, window_id, name, mesh, place, workshop.looks.of(mesh), earlier))
                yield start + next(done) / total * (1 - start), "Making windows", False

        outgoing = obsolete + [part.earlier for some in parts for part in some if part.earlier]
        replaced = [block for obj in outgoing for block in belongings(obj.data)]
        bpy.data.batch_remove(obsolete)
        for (_, building, plan), some in zip(jobs, parts, strict=True):
            entries = {part.id: _attach(part, building, plan.kept.get(part.id), offset) for part in some}
            write_ledger(building, plan.kept | entries)
        remove_unused(replaced)
        # The data made for an updated window got a numbered name, because the old data still held the plain one.
        for block in workshop.made if replaced else ():
            if not isinstance(block, bpy.types.NodeTree) and block.name[-4:-3] == "." and block.name[-3:].isdigit():
                block.name = block.name[:-4]
    finally:
        remove_unused(workshop.made)
    return [building for _, building, _ in jobs]


def _attach(part: _Part, building: Any, before: Entry | None, offset: float) -> Entry:
    obj = part.earlier
    if obj is None:
        obj = bpy.data.objects.new(part.name, part.mesh)
        obj.parent = building
        own = [collection for collection in building.users_collection if not collection.library]
        (own[0] if own else bpy.context.scene.collection).objects.link(obj)
        # A pane 5 mm off the wall would draw a thin shadow around itself.
        obj.visible_shadow = False
    obj.data = part.mesh
    obj.matrix_parent_inverse, obj.matrix_basis = Matrix(), part.place
    label(obj, part.window, part.id, offset)
    return Entry(before.name if before else obj.name, corners_in_building(obj).round(6).tolist(), part.look)

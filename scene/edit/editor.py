"""Adds, reshapes and removes one building's windows by hand. Outlines are in metres, and every change is remembered."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import InputError
from ...core.formats.exchange import window_from_json
from ...core.formats.report import window_id
from ...core.model import Window
from ...core.settings import Settings
from ...core.shapes.outlines import rectangle_of, transformed
from ...core.util.arrays import Floats
from ...core.util.steps import run_blocking
from .. import engine
from ..read.coordinates import stored_pose, to_metres
from ..read.mesh import MeshReader, MeshSnapshot, read_array, render_uv_map, write_uvs
from ..windows.crop_materials import MaterialDigests, belongings, is_crop_intact, remove_unused
from ..windows.factory import WindowFactory, entry_for
from ..windows.history import EDITS, PROPERTY, Entry, read_history, write_history
from ..windows.index import index
from ..windows.objects import (
    CONFIRMED,
    WindowPlacer,
    collection_of,
    corners_in_building,
    free_names,
    has_given_name,
    label,
    outline_in_building,
    transform_outline,
)

#: More new crops than this share a page, unless the user wants one for each window.
FEW = 20
FLAT_WITHIN = 1e-3


class Editor:
    def __init__(self, building: Any) -> None:
        if building.library:
            raise InputError(f'"{building.name}" is linked from another file; make it local first.')
        self.building, self.to_metres = building, to_metres(building)
        self.settings = Settings.read_from(bpy.context.scene.windowsmith)
        self._history, self._edits = read_history(building), read_history(building, EDITS)

    @cached_property
    def snapshot(self) -> MeshSnapshot:
        snapshot = MeshReader().read(self.building).posed(stored_pose(self.building))
        if not snapshot.building.textures:
            raise InputError(snapshot.warnings[0])
        return snapshot

    def outline(self, obj: Any) -> Floats:
        return transform_outline(self.to_metres, outline_in_building(obj))

    def entry(self, obj: Any) -> Entry | None:
        return self._edits.windows.get(obj.get("id")) or self._history.windows.get(obj.get("id"))

    def ask(self, task: str, **request: Any) -> Any:
        with engine.job([self.snapshot.building], self.settings) as job:
            return run_blocking(job.run(task, **request))

    @contextmanager
    def _laid(self, outlines: Sequence[Floats], *, trim: bool) -> Iterator[tuple[list[Window | None], WindowFactory]]:
        share = self.settings.crops != "separate" and len(outlines) > FEW
        with engine.job([self.snapshot.building], self.settings) as job:
            answer = run_blocking(job.run("lay", outlines=[o.tolist() for o in outlines], trim=trim, share=share))
            windows = [window and window_from_json(window) for window in answer["windows"]]
            factory = WindowFactory(list(map(Path, answer["pages"])), sum(map(bool, windows)))
            try:
                yield windows, factory
            finally:
                remove_unused(factory.made)

    def _new_id(self, centre: Floats, taken: set[str]) -> str:
        return window_id(self.building.name, transformed(np.linalg.inv(self.to_metres), centre), taken)

    def _record(self, objects: Sequence[Any], looks: MaterialDigests, *, by_hand: bool = True) -> None:
        entries = {obj["id"]: entry_for(obj, looks) for obj in objects}
        if by_hand:
            self._edits = replace(self._edits, windows={**self._edits.windows, **entries})
        else:
            self._history = replace(self._history, windows={**self._history.windows, **entries})
        write_history(self.building, self._edits if by_hand else self._history, EDITS if by_hand else PROPERTY)
        for obj in objects:
            if by_hand:
                obj[CONFIRMED] = True
            index.touch(obj)

    def add(self, outlines: Sequence[Floats], kinds: Sequence[str], scores: Sequence[float] | None = None) -> list[Any]:
        """Returns those that fit on a wall. With `scores` they are the networks' work, and not the user's."""
        if not outlines:
            return []
        placer, collection, added = WindowPlacer(self.to_metres), collection_of(self.building), []
        taken, taken_names = {*self._history.windows, *self._edits.windows}, set(bpy.data.objects.keys())
        names = {kind: free_names(kind, taken_names) for kind in set(kinds)}
        # The engine sees this building alone, and may number its walls otherwise than a run among its neighbours did.
        walls = index.of(self.building).wall_numbers(outlines)
        with self._laid(outlines, trim=True) as (windows, factory):
            for window, kind, score, wall in zip(windows, kinds, scores or [1.0] * len(kinds), walls, strict=True):
                if window:
                    window, name = (
                        replace(window, kind=kind, score=score, wall=window.wall if wall is None else wall),
                        next(names[kind]),
                    )
                    obj = factory.new_window(name, self.building)
                    placer.shape(obj, window, self.settings.offset)
                    obj.data.materials.append(factory.material(self.snapshot, window, name))
                    label(
                        obj,
                        window,
                        self._new_id(window.centre, taken),
                        self.settings.offset,
                        self.snapshot.building.name,
                    )
                    collection.objects.link(obj)
                    added.append(obj)
            self._record(added, factory.looks, by_hand=scores is None)
        return added

    def refit(self, targets: Mapping[Any, Floats]) -> list[Any]:
        """Stretches each window to a rectangle, lays it on the wall there and cuts its crop again.

        Returns those that found a wall; the others stay as they are.
        """
        if not targets:
            return []
        placer, fitted, replaced = WindowPlacer(self.to_metres), [], []
        with self._laid(list(targets.values()), trim=False) as (windows, factory):
            for obj, window in zip(targets, windows, strict=True):
                if window:
                    replaced += belongings([obj.data])
                    self._fit(obj, window, placer, factory)
                    fitted.append(obj)
            self._record(fitted, factory.looks)
            remove_unused(replaced)
            factory.take_plain_names()
        return fitted

    def _fit(self, obj: Any, window: Window, placer: WindowPlacer, factory: WindowFactory) -> None:
        """The mesh keeps its faces, whatever the user has modelled."""
        (old, axes), new = rectangle_of(self.outline(obj)), window.outline
        points = transformed(self.to_metres, corners_in_building(obj))
        local = (points - old[0]) @ axes.T
        shares = local[:, :2] / np.maximum(((old[2] - old[0]) @ axes.T)[:2], 1e-9)
        # Depth that was modelled stays; a flat window goes back on its wall.
        is_flat = np.ptp(local[:, 2]) < FLAT_WITHIN
        depths = np.full(len(points), obj.get("offset", 0.0)) if is_flat else (points - new[0]) @ window.axes[2]
        points = new[0] + shares @ (new[[1, 3]] - new[0]) + depths[:, None] * window.axes[2]
        vertices, place = placer.seat(points, window.centre + depths.max() * window.axes[2], window.axes)
        was_mirrored = obj.matrix_parent_inverse.is_negative != obj.matrix_basis.is_negative
        if obj.data.users > 1:
            obj.data = obj.data.copy()
        mesh, entry = obj.data, self.entry(obj)
        mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
        if was_mirrored:
            mesh.flip_normals()
        obj.matrix_parent_inverse, obj.matrix_basis = Matrix(), place
        if mesh.uv_layers and is_crop_intact(mesh, entry.look if entry else "", factory.looks):
            uvs = window.uvs[0] + shares @ (window.uvs[[1, 3]] - window.uvs[0])
            loops = read_array(mesh.loops, "vertex_index", np.int32)
            write_uvs(mesh, render_uv_map(mesh), uvs[loops])
            mesh.materials[0] = factory.recropped(mesh.materials[0], window, obj.name)
        mesh.update()
        obj["width"], obj["height"] = round(window.width, 4), round(window.height, 4)
        if window.axes[2] @ axes[2] < 0.99 or "wall" not in obj:
            obj["wall"] = window.wall

    def adopt(self, copies: Sequence[Any]) -> None:
        """Gives duplicated windows ids and names of their own."""
        taken, names, entries = (
            {*self._history.windows, *self._edits.windows},
            set(bpy.data.objects.keys()),
            dict[str, Entry](),
        )
        for obj in copies:
            entry, obj["id"] = self.entry(obj), self._new_id(self.outline(obj).mean(axis=0), taken)
            # Until it is refitted, it shows the crop of the window that it came from.
            entries |= {obj["id"]: entry} if entry else {}
            if has_given_name(obj) and "." in obj.name:
                obj.name = next(free_names(obj.get("kind", "window"), names))
                names.add(obj.name)
            obj[CONFIRMED] = True
            index.touch(obj)
        self._edits = replace(self._edits, windows={**self._edits.windows, **entries})
        write_history(self.building, self._edits, EDITS)

    def confirm(self, objects: Sequence[Any]) -> None:
        """A new run, and the confidence slider, then leave them alone."""
        entries = {obj["id"]: entry for obj in objects if (entry := self.entry(obj))}
        self._edits = replace(self._edits, windows={**self._edits.windows, **entries})
        write_history(self.building, self._edits, EDITS)
        for obj in objects:
            obj[CONFIRMED] = True
            index.touch(obj)

    def take_spares(self, threshold: float) -> list[Any]:
        """Makes objects of the candidates that now reach the confidence, where nothing else is or was."""
        wanted = [spare for spare in self._history.spares if spare.score >= threshold]
        if not wanted:
            return []
        table, outlines = (
            index.of(self.building),
            [transform_outline(self.to_metres, np.array(s.corners)) for s in wanted],
        )
        removed = {**self._history.windows, **self._edits.windows}
        for key in table.ids:
            removed.pop(key, None)
        places = [transformed(self.to_metres, np.array(entry.corners)) for entry in removed.values()]
        free = table.under(outlines, np.ones(len(table.ids), bool)) < 0
        for place in places:
            middles = np.array([outline.mean(axis=0) for outline in outlines])
            free &= ~((middles > place.min(axis=0) - 0.3) & (middles < place.max(axis=0) + 0.3)).all(axis=1)
        self._history = replace(self._history, spares=[s for s in self._history.spares if s.score < threshold])
        chosen = np.flatnonzero(free).tolist()
        return self.add(
            *([values[i] for i in chosen] for values in (outlines, [s.kind for s in wanted], [s.score for s in wanted]))
        )


def remove(windows: Sequence[Any]) -> None:
    """With the data that only they use. Their ledger entries stay, so that a new run does not bring them back."""
    data = belongings(obj.data for obj in windows)
    bpy.data.batch_remove(windows)
    remove_unused(data)

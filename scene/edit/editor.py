"""Adds, reshapes and removes windows by hand. Outlines are in metres, and every change goes into the history."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.engine.tasks.edit import PlaceOutlines
from ...core.errors import InputError
from ...core.model import Building, Layout, Window, WindowKind
from ...core.shapes.same_window import best_matches
from ...core.util.arrays import Floats
from ...core.util.steps import run_blocking
from .. import engine
from ..context import mesh_of
from ..properties import scene_settings
from ..read.coordinates import to_metres
from ..read.mesh import MeshSnapshot
from ..windows.crop_materials import data_of
from ..windows.factory import Site, WindowFactory, link_windows, window_factory
from ..windows.history import Entry, read_history, write_history
from ..windows.index import index
from ..windows.measuring import outline_in_building, outlines_in_building, transform_outline, transform_outlines
from ..windows.names import free_names_by_kind
from ..windows.neighbourhood import Neighbourhood
from ..windows.properties import id_of, write_confirmed
from ..windows.repair import repair_if_unchecked
from ..windows.searched import with_every_part
from .grid_places import place_in_grid
from .refitting import fit_to

#: More new crops than this share an atlas page, unless the user wants an image for each window.
MOST_SEPARATE_CROPS = 20


@dataclass(frozen=True)
class _Draft:
    """A window that is yet to be laid on its wall."""

    outline: Floats
    kind: WindowKind
    score: float
    layout: Layout | None


def is_single_window(obj: Object) -> bool:
    """Returns whether a window's own mesh holds exactly one window, and not several that were joined, or none."""
    return len(outlines_in_building(obj, with_modifiers=False)) == 1


class Editor:
    """Edits the windows of one building. It is for one operation, as it reads the building and its history once."""

    def __init__(self, building: Object) -> None:
        if building.library:
            raise InputError(f'"{building.name}" is linked from another file; make it local first.')
        repair_if_unchecked(building)
        self.building = building
        self.to_metres = to_metres(building)
        self.settings = scene_settings()
        self._history = read_history(building)
        self._neighbourhood = Neighbourhood()

    @cached_property
    def snapshot(self) -> MeshSnapshot:
        """The building, upright in metres. Raises `InputError` if it has no texture to cut crops from."""
        snapshot = self._neighbourhood.snapshot_of(self.building)
        if not snapshot.building.textures:
            raise InputError(snapshot.warnings[0])
        return snapshot

    def adjoining(self, points: Floats) -> list[Building]:
        """Returns the other textured meshes near some points, which a window there may reach over onto."""
        return self._neighbourhood.adjoining(self.building, points)

    def outline(self, window: Object) -> Floats:
        """Returns a window's outline in metres."""
        return transform_outline(self.to_metres, outline_in_building(window, self.building))

    def entry(self, window: Object) -> Entry | None:
        """Returns what the history holds of a window from when its crop was last cut."""
        return self._history.entry(id_of(window))

    @contextmanager
    def _laid_on_walls(
        self, outlines: Sequence[Floats], *, trim: bool
    ) -> Iterator[tuple[list[Window | None], WindowFactory]]:
        """Has the engine lay outlines on the walls, and lends the windows with a factory. None is off the walls."""
        task = PlaceOutlines(
            building=self.snapshot.building,
            outlines=outlines,
            trim=trim,
            share_pages=self.settings.crops != "separate" and len(outlines) > MOST_SEPARATE_CROPS,
            adjoining=self.adjoining(np.concatenate(outlines)),
        )
        with engine.job_folder() as folder:
            placed = run_blocking(engine.run(task, folder=folder))
            with window_factory(placed.pages) as factory:
                yield placed.windows, factory

    def _record(self, entries: Mapping[str, Entry], factory: WindowFactory | None, *, by_hand: bool) -> None:
        """Writes entries into the history, as the user's work or as the networks'."""
        materials = factory.fingerprinter.materials if factory else {}
        if by_hand:
            history = self._history.with_edited(entries, materials)
        else:
            history = self._history.with_found(entries, materials)
        if not history.parts:
            history = with_every_part(self.building, history)
        write_history(self.building, history)
        self._history = read_history(self.building)

    def add(self, outlines: Sequence[Floats], kinds: Sequence[WindowKind]) -> list[Object]:
        """Makes the user's own windows, and returns those that fit on a wall."""
        if len(outlines) == 0:
            return []
        drafts = [
            _Draft(outline=outline, kind=kind, score=1.0, layout=None)
            for outline, kind in zip(outlines, kinds, strict=True)
        ]
        added = self._make(drafts, by_hand=True)
        place_in_grid(self.building, added)
        return added

    def _make(self, drafts: Sequence[_Draft], *, by_hand: bool) -> list[Object]:
        outlines = [draft.outline for draft in drafts]
        # The engine may number this building's walls otherwise than a run among its neighbours did.
        wall_numbers = index.of(self.building).wall_numbers(outlines)
        site = Site(self.building, self.snapshot, self.settings.offset)
        taken = self._history.ids()
        names = free_names_by_kind()
        blueprints = []
        with self._laid_on_walls(outlines, trim=True) as (windows, factory):
            for draft, laid, wall in zip(drafts, windows, wall_numbers, strict=True):
                if laid is None:
                    continue
                wall = laid.wall if wall is None else wall
                window = replace(laid, kind=draft.kind, score=draft.score, layout=draft.layout, wall=wall)
                blueprints.append(factory.design(site, window, next(names[window.kind]), site.new_id(window, taken)))
            made = dict(factory.make(blueprints))
            objects = [made[blueprint] for blueprint in blueprints]
            if objects:
                link_windows({site: objects})
                self._record({blueprint.id: blueprint.entry for blueprint in blueprints}, factory, by_hand=by_hand)
        if by_hand:
            for obj in objects:
                write_confirmed(obj)
        return objects

    def refit(self, targets: Mapping[Object, Floats]) -> list[Object]:
        """Stretches each window to a rectangle, lays it on the wall there and cuts its crop again.

        Returns those that found a wall. The others stay as they are.
        """
        for obj in targets:
            if not is_single_window(obj):
                raise InputError(f'"{obj.name}" holds several windows; separate it by loose parts first.')
        if not targets:
            return []
        site = Site(self.building, self.snapshot, self.settings.offset)
        fitted = []
        replaced = []
        with self._laid_on_walls(list(targets.values()), trim=False) as (windows, factory):
            for obj, window in zip(targets, windows, strict=True):
                if window is not None:
                    replaced += data_of([mesh_of(obj)])
                    fit_to(obj, window, site, factory, self.entry(obj))
                    write_confirmed(obj)
                    fitted.append(obj)
            entries = {id_of(obj): factory.fingerprinter.entry_for(obj, self.building) for obj in fitted}
            # A crop that the user painted on was left alone, and must be left alone the next time too.
            for obj in fitted:
                before = self.entry(obj)
                if before is not None and obj.active_material not in factory.made:
                    entries[id_of(obj)] = replace(entries[id_of(obj)], image=before.image)
            self._record(entries, factory, by_hand=True)
            factory.remove_replaced(replaced)
        place_in_grid(self.building, fitted)
        return fitted

    def confirm(self, windows: Sequence[Object]) -> None:
        """Marks windows as the user's, so that a new run and the Confidence slider leave them alone."""
        entries = {}
        for window in windows:
            write_confirmed(window)
            entry = self.entry(window)
            if entry is not None:
                entries[id_of(window)] = entry
        self._record(entries, None, by_hand=True)

    def take_near_misses(self, threshold: float) -> list[Object]:
        """Makes objects of the candidates that now reach the confidence, where no other window is or was."""
        near_misses = [miss for miss in self._history.near_misses if miss.score >= threshold]
        if not near_misses:
            return []
        outlines = transform_outlines(self.to_metres, [np.array(miss.corners) for miss in near_misses])
        places = transform_outlines(self.to_metres, self._history.places(except_for=()))
        occupied = index.of(self.building).outlines() + places
        is_free = best_matches(outlines, occupied, unordered=True) < 0
        drafts = [
            _Draft(outline=outline, kind=miss.kind, score=miss.score, layout=miss.layout)
            for miss, outline, free in zip(near_misses, outlines, is_free, strict=True)
            if free
        ]
        self._history = replace(
            self._history, near_misses=[miss for miss in self._history.near_misses if miss.score < threshold]
        )
        return self._make(drafts, by_hand=False) if drafts else []

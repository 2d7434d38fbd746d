"""Walks through the scene's buildings wall by wall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Context, Object

from ...core.engine.tasks.elevations import PlanElevations
from ...core.errors import InputError
from ...core.shapes.elevation import Elevation
from ...core.util.arrays import Floats
from ...core.util.steps import run_blocking
from .. import engine
from ..context import current_scene, current_view_layer
from ..read.coordinates import to_metres
from ..viewport import cutaway
from ..viewport.selection import active_building, buildings_with_results, select_only
from ..viewport.view import show_elevation
from ..windows.index import index
from .checked import is_checked
from .editor import Editor

#: Metres around a building within which another is looked at as one that may stand before its walls.
NEIGHBOURS_WITHIN = 8.0


@dataclass(frozen=True, eq=False)
class Stop:
    """Where a walk stands. It holds no Blender object, because the user may undo between two steps."""

    building_name: str
    session_uid: int
    #: The building's matrix when its views were planned.
    to_metres: Floats
    elevations: Sequence[Elevation]
    #: An index into `elevations`.
    place: int

    @property
    def elevation(self) -> Elevation:
        """The view at this stop."""
        return self.elevations[self.place]

    @property
    def caption(self) -> str:
        """A few words on how far the walk has come."""
        return f"Wall {self.place + 1} of {len(self.elevations)}"

    def building(self) -> Object | None:
        """Returns the building, unless it has been deleted, renamed or moved since."""
        building = current_scene().objects.get(self.building_name)
        if building is None or building.session_uid != self.session_uid:
            return None
        return building if np.allclose(to_metres(building), self.to_metres) else None


class Walk:
    """The user's way through the buildings that have been searched."""

    def __init__(self) -> None:
        self._stop: Stop | None = None

    def current_stop(self, context: Context) -> Stop | None:
        """Returns where the walk stands, unless the user has left it for another building.

        A view may show a neighbour's windows too. Correcting those does not leave the walk.
        """
        building = self._stop.building() if self._stop is not None else None
        if building is not None and (cutaway.is_any_cut() or building == active_building(context)):
            return self._stop
        return None

    def stop_in_view(self, context: Context) -> Stop | None:
        """Returns where the walk stands, if the viewport still faces that wall."""
        return self.current_stop(context) if cutaway.is_any_cut() else None

    def current_building(self, context: Context) -> Object | None:
        """Returns the building that the walk is on, or else the active one."""
        stop = self.current_stop(context)
        return active_building(context) if stop is None else stop.building()

    def leave(self) -> None:
        """Makes the next step start afresh, with the active building."""
        self._stop = None

    def step(self, context: Context, count: int) -> Stop | None:
        """Shows the next wall, or with -1 the one before. Past a building's ends, it goes to one that is not checked.

        Returns None if every building is checked.
        """
        stop = self.current_stop(context)
        if stop is not None and 0 <= stop.place + count < len(stop.elevations):
            return self._show(replace(stop, place=stop.place + count))
        building = self.current_building(context)
        if stop is None and building is not None and (first := _first_stop(building)):
            return self._show(first)
        return self.go_past(building, count)

    def go_past(self, building: Object | None, count: int = 1) -> Stop | None:
        """Shows the first wall of the next building that is not checked, or with -1 the last of the one before."""
        buildings = buildings_with_results()[::count]
        if not buildings:
            raise InputError("No building has been searched; select one and click Find Windows.")
        start = buildings.index(building) + 1 if building in buildings else 0
        for candidate in buildings[start:] + buildings[:start]:
            stop = None if is_checked(candidate) else _first_stop(candidate)
            if stop is not None:
                return self._show(stop if count > 0 else replace(stop, place=len(stop.elevations) - 1))
        self.leave()
        return None

    def _show(self, stop: Stop) -> Stop:
        building = stop.building()
        assert building is not None
        self._stop = stop
        # Nothing stays selected, so that no edit reaches a window that is out of view.
        select_only([])
        current_view_layer().objects.active = building
        show_elevation(building, stop.elevation)
        return stop


def _first_stop(building: Object) -> Stop | None:
    """Plans a building's views. Returns None if it has no textured wall in the open, or cannot be edited."""
    try:
        editor = Editor(building)
        mesh = editor.snapshot.building
    except InputError:
        return None
    reach = np.array([mesh.vertices.min(axis=0) - NEIGHBOURS_WITHIN, mesh.vertices.max(axis=0) + NEIGHBOURS_WITHIN])
    task = PlanElevations(building=mesh, windows=index.of(building).outlines(), neighbours=editor.adjoining(reach))
    elevations = run_blocking(engine.run(task))
    if not elevations:
        return None
    return Stop(
        building_name=building.name,
        session_uid=building.session_uid,
        to_metres=editor.to_metres,
        elevations=elevations,
        place=0,
    )


walk = Walk()

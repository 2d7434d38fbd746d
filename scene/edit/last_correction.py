"""Remembers the user's last correction, and what applying it would do on its wall, for the viewport to show."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object

from ...core.errors import InputError, WindowsmithError
from ...core.shapes.outlines import rectangle_of
from ...core.util.arrays import Floats
from ..context import redraw_editors
from ..status import status
from ..windows.index import index
from ..windows.properties import id_of
from ..windows.table import Table
from .corrections import Correction, Resizing
from .editor import Editor

#: Seconds from an edit to working out its preview. The edit itself is drawn first.
PAUSE = 0.05


@dataclass(frozen=True, eq=False)
class Preview:
    """What applying the last correction would do on its wall. Lengths are metres."""

    #: The building's windows when it was worked out.
    table: Table
    #: What it would do, such as "Remove 4 more"; empty if nothing.
    caption: str = ""
    #: (n, 4, 3): the windows that it would add or change, as they would be, or else those that it would remove.
    rectangles: Floats = field(default_factory=lambda: np.zeros((0, 4, 3)))
    removes: bool = False


class LastCorrection:
    """The one correction that Apply to Type would repeat."""

    def __init__(self) -> None:
        self._correction: Correction | None = None
        self._building_name = ""
        self._preview: Preview | None = None

    def note(self, building: Object, correction: Correction) -> None:
        """Makes a correction the last one."""
        self._correction = correction
        self._building_name = building.name
        self._preview = None

    def note_resizing(self, building: Object, window: Object) -> None:
        """Notes that a window is about to be resized, unless that goes on with the last correction."""
        last = self._correction
        if not (isinstance(last, Resizing) and last.window_id == id_of(window)):
            self.note(building, Resizing(window))

    def forget(self) -> None:
        """Leaves nothing to apply."""
        self._correction = None
        self._preview = None

    def building(self) -> Object | None:
        """Returns the corrected building, or None if there is no correction that still stands."""
        building = bpy.data.objects.get(self._building_name)
        if self._correction is None or building is None or building.session_uid != self._correction.building_uid:
            return None
        return building if self._correction.stands(index.of(building)) else None

    def apply(self, *, whole_building: bool) -> int:
        """Applies it, and returns how many windows that concerned."""
        building = self.building()
        if building is None or self._correction is None:
            raise InputError("There is no correction to apply; remove, resize, draw or reclassify a window first.")
        editor = Editor(building)
        plan = self._correction.plan(editor, whole_building=whole_building)
        plan.carry_out(editor)
        return plan.count

    def preview(self) -> Preview | None:
        """Returns the preview if it is ready. Otherwise it starts one, since drawing must not wait for the engine."""
        if not self.is_preview_due():
            return self._preview if self.building() in index.tables() else None
        if not bpy.app.timers.is_registered(_work_out_preview):
            bpy.app.timers.register(_work_out_preview, first_interval=PAUSE)
        return None

    def is_preview_due(self) -> bool:
        """Returns whether the corrected building's windows have changed since the preview was worked out."""
        building = self.building()
        if building is None or building not in index.tables():
            return False
        return self._preview is None or self._preview.table is not index.of(building)

    def work_out_preview(self) -> None:
        """Works out what `preview` returns."""
        building = self.building()
        if building is None or self._correction is None:
            return
        try:
            editor = Editor(building)
            plan = self._correction.plan(editor, whole_building=False)
        except (WindowsmithError, OSError):
            # Nobody has asked yet. Applying the correction will report the reason.
            self._preview = Preview(table=index.of(building))
            return
        reclassified = [editor.outline(window) for window in plan.reclassified]
        coming = [*plan.added, *plan.refitted.values(), *reclassified]
        outlines = coming or [editor.outline(window) for window in plan.removed]
        self._preview = Preview(
            table=index.of(building),
            caption=f"{self._correction.verb} {plan.count:,} more" if plan.count else "",
            rectangles=np.array([rectangle_of(outline)[0] for outline in outlines]),
            removes=not coming,
        )


last_correction = LastCorrection()


def _work_out_preview() -> float | None:
    """As a timer, it returns the seconds until it wants to be called again."""
    if status.running:
        return PAUSE
    if bpy.context.mode == "OBJECT":
        last_correction.work_out_preview()
        redraw_editors()
    return None

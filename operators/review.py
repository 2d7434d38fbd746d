"""Operators that go through a building's windows, and keep, remove or tidy them."""

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object

from ..core.model import WINDOW_KINDS
from ..core.util.wording import counted
from ..scene.context import current_view_layer, window_manager
from ..scene.edit.corrections import Reclassification, Removal
from ..scene.edit.doubtful import DoubtfulReview
from ..scene.edit.editor import Editor
from ..scene.edit.handlers import fit_to_walls
from ..scene.edit.kinds import set_kind
from ..scene.edit.last_correction import last_correction
from ..scene.edit.removing import remove, remove_all
from ..scene.edit.renumber import renumber
from ..scene.edit.walk import walk
from ..scene.viewport.selection import (
    building_of_window,
    chosen_buildings_with_results,
    is_editable,
    select_only,
    selected_windows,
)
from ..scene.windows.ownership import group_by_building
from ..scene.windows.properties import kind_of
from ..scene.windows.repair import repair_scene
from .base import OperatorResult, QuickOperator, Success, call_operator, show_in_header
from .edit import EditOperator


class WINDOWSMITH_OT_keep(EditOperator):
    """Confirm the selected windows, so that they are no longer doubtful and no new run changes them"""

    bl_idname = "windowsmith.keep"
    bl_label = "Keep"
    verb = "Kept"
    keeps_last_correction = True
    selects_result = False

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Marks the windows as the user's."""
        editor.confirm(windows)
        return windows


class WINDOWSMITH_OT_set_kind(EditOperator):
    """Turn the selected windows into doors, or the selected doors into windows"""

    bl_idname = "windowsmith.set_kind"
    bl_label = "Door or Window"
    selects_result = False

    kind: EnumProperty(
        name="Kind",
        items=[
            ("OTHER", "The Other", "A door if the active one is a window, and otherwise a window"),
            *((kind.upper(), kind.title(), "") for kind in WINDOW_KINDS),
        ],
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Context) -> OperatorResult:
        """Settles the kind first, so that it is the same on every building."""
        windows = [obj for obj in context.selected_objects if is_editable(obj)]
        if self.kind == "OTHER" and windows:
            self.kind = "DOOR" if kind_of(selected_windows(context)[-1]) == "window" else "WINDOW"
        return super().execute(context)

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Returns the windows that were of another kind."""
        kind = self.kind.lower()
        if kind_of(windows[-1]) != kind:
            last_correction.note(editor.building, Reclassification(windows[-1], kind))
        return set_kind(editor, windows, kind)


class WINDOWSMITH_OT_remove(QuickOperator):
    """Remove the selected windows. Find Windows will not bring them back"""

    bl_idname = "windowsmith.remove"
    bl_label = "Remove"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> Success:
        """Removes the windows, and makes their building active so that the panel goes on showing it."""
        repair_scene()
        windows = selected_windows(context)
        building = building_of_window(windows[-1])
        current_view_layer().objects.active = building
        last_correction.note(building, Removal(group_by_building(windows)[building]))
        remove(windows)
        return Success(f"Removed {counted(len(windows), 'window')}")


class WINDOWSMITH_OT_remove_all(QuickOperator):
    """Remove every window of the selected buildings, and forget all corrections"""

    bl_idname = "windowsmith.remove_all"
    bl_label = "Remove All"
    bl_options = {"REGISTER", "UNDO"}

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Asks the user to confirm first."""
        return window_manager().invoke_confirm(self, event)

    def run(self, context: Context) -> Success:
        """Leaves the buildings selected, and as they were before their first search."""
        buildings = chosen_buildings_with_results(context)
        select_only(buildings, buildings[0])
        count = remove_all(buildings)
        return Success(f"Removed {counted(count, 'window')}")


class WINDOWSMITH_OT_renumber(QuickOperator):
    """Number the selected buildings' windows by wall, row and column. Ids, and names that you gave, stay"""

    bl_idname = "windowsmith.renumber"
    bl_label = "Renumber"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> Success:
        """Numbers the windows of all the chosen buildings as one sequence."""
        repair_scene()
        windows = renumber(chosen_buildings_with_results(context))
        return Success(f"Numbered {counted(len(windows), 'window')}")


class WINDOWSMITH_OT_fit_to_walls(QuickOperator):
    """Lay the windows that a script has moved back on their walls, and cut their crops again"""

    bl_idname = "windowsmith.fit_to_walls"
    bl_label = "Fit to Walls"
    bl_options = {"REGISTER", "UNDO"}

    def run(self, context: Context) -> Success:
        """Looks at every window of the chosen buildings, whether or not Blender has reported a change to it."""
        count = fit_to_walls(chosen_buildings_with_results(context))
        return Success(f"Fitted {counted(count, 'window')}")


_OPERATOR_BY_KEY = {"K": WINDOWSMITH_OT_keep, "X": WINDOWSMITH_OT_remove, "DEL": WINDOWSMITH_OT_remove}
_SKIP_BY_KEY = {"RIGHT_ARROW": 1, "LEFT_ARROW": -1}


class WINDOWSMITH_OT_next_doubtful(QuickOperator):
    """Step through the least certain windows: K keeps one, X removes it, the arrow keys skip, and Esc ends"""

    bl_idname = "windowsmith.next_doubtful"
    bl_label = "Next Doubtful"

    _review: DoubtfulReview

    def run(self, context: Context) -> Success:
        """Shows the doubtful window after the active one, or else the least certain."""
        repair_scene()
        self._review = DoubtfulReview(first=walk.current_building(context))
        walk.leave()
        last_correction.forget()
        self._review.start_after(context.active_object)
        return Success(self._review.caption or "No window is doubtful")

    def invoke(self, context: Context, event: Event) -> OperatorResult:
        """Shows the first window, and then waits for keys."""
        result = self.execute(context)
        if "FINISHED" not in result or self._review.caption is None or bpy.app.background:
            return result
        window_manager().modal_handler_add(self)
        return self._wait_for_key(context)

    def modal(self, context: Context, event: Event) -> OperatorResult:
        """Acts on the review's keys. All else, such as moving the view or undoing, goes on to Blender."""
        with self.cancel_on_exception(context):
            has_modifier = event.ctrl or event.alt or event.oskey
            key = event.type if event.value == "PRESS" and not has_modifier else "NONE"
            if key in ("ESC", "RET") or context.area is None or not self.poll(context):
                self.cancel(context)
                return {"FINISHED"}
            if key not in _OPERATOR_BY_KEY and key not in _SKIP_BY_KEY:
                return {"PASS_THROUGH"}
            if key in _OPERATOR_BY_KEY and any(is_editable(obj) for obj in context.selected_objects):
                call_operator(_OPERATOR_BY_KEY[key], "EXEC_DEFAULT")
                # Enter ends the review, so it must not be offered for anything else.
                last_correction.forget()
            # A window that was kept or removed is no longer doubtful, so the next one has taken its place.
            self._review.move_by(_SKIP_BY_KEY.get(key, 0))
            return self._wait_for_key(context)

    def _wait_for_key(self, context: Context) -> OperatorResult:
        """Names the shown window and the keys in the header, or ends the review if no window is left."""
        if self._review.caption is None:
            self.cancel(context)
            return self.report_success(Success("No window is doubtful any more"))
        show_in_header(context, f"{self._review.caption}.   K keep   X remove   Arrows skip   Esc end")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Brings back the viewport's header."""
        show_in_header(context, None)

"""Operators that go through windows, and keep or remove them."""

from typing import Any

import bpy
import numpy as np

from ..core.errors import InputError
from ..core.util.wording import counted
from ..scene.edit.arrange import renumber
from ..scene.edit.editor import Editor, remove
from ..scene.edit.handlers import refit_changed_windows
from ..scene.viewport.handles import frame, is_editable
from ..scene.windows.history import EDITS, PROPERTY
from ..scene.windows.index import index
from ..scene.windows.objects import buildings_among, select_only, windows_by_building
from .base import chosen_objects
from .edit import Edit, InObjectMode, selected_windows

#: An operator to call, or how far to step.
_KEYS: dict[str, str | int] = {"K": "keep", "X": "remove", "DEL": "remove", "RIGHT_ARROW": 1, "LEFT_ARROW": -1}


def _buildings(context: Any) -> list[Any]:
    buildings = [obj for obj in buildings_among(chosen_objects(context)) if PROPERTY in obj or obj in index.tables()]
    if not buildings:
        raise InputError("No building with windows is selected; select one, or one of its windows.")
    return buildings


class WINDOWSMITH_OT_keep(Edit, bpy.types.Operator):
    """Confirm the selected windows, so that they are no longer doubtful and no new run changes them"""

    bl_idname, bl_label, verb = "windowsmith.keep", "Keep", "Kept"
    selects_result = False

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        editor.confirm(windows)
        return windows


class WINDOWSMITH_OT_remove(InObjectMode, bpy.types.Operator):
    """Remove the selected windows. Find Windows will not bring them back"""

    bl_idname, bl_label, bl_options = "windowsmith.remove", "Remove", {"REGISTER", "UNDO"}

    def act(self, context: Any) -> str:
        windows = selected_windows(context)
        # The panel goes on showing the building.
        context.view_layer.objects.active = windows[-1].parent
        remove(windows)
        return f"Removed {counted(len(windows), 'window')}"


class WINDOWSMITH_OT_remove_all(InObjectMode, bpy.types.Operator):
    """Remove every window of the selected buildings, and forget all corrections"""

    bl_idname, bl_label, bl_options = "windowsmith.remove_all", "Remove All", {"REGISTER", "UNDO"}

    def invoke(self, context: Any, event: Any) -> set[str]:
        return context.window_manager.invoke_confirm(self, event)

    def act(self, context: Any) -> str:
        buildings, windows_of = _buildings(context), windows_by_building(with_rejected=True)
        windows = [window for building in buildings for window in windows_of[building]]
        select_only(buildings, buildings[0])
        remove(windows)
        for building in buildings:
            building.pop(PROPERTY, None)
            building.pop(EDITS, None)
        return f"Removed {counted(len(windows), 'window')}"


class WINDOWSMITH_OT_renumber(InObjectMode, bpy.types.Operator):
    """Number the selected buildings' windows by wall, row and column. Ids, and names that you gave, stay"""

    bl_idname, bl_label, bl_options = "windowsmith.renumber", "Renumber", {"REGISTER", "UNDO"}

    def act(self, context: Any) -> str:
        return f"Numbered {counted(len(renumber(_buildings(context))), 'window')}"


class WINDOWSMITH_OT_fit_to_walls(InObjectMode, bpy.types.Operator):
    """Lay the windows that a script has moved back on their walls, and cut their crops again"""

    bl_idname, bl_label, bl_options = "windowsmith.fit_to_walls", "Fit to Walls", {"REGISTER", "UNDO"}

    def act(self, context: Any) -> str:
        index.forget()
        index.pending |= {obj.session_uid for building in _buildings(context) for obj in index.of(building).objects}
        return f"Fitted {counted(refit_changed_windows(), 'window')}"


def _doubtful(buildings: list[Any]) -> list[Any]:
    """The least certain first."""
    tables = [index.of(building) for building in buildings]
    found = [(t.scores[row], t.ids[row], t.objects[row]) for t in tables for row in np.flatnonzero(t.is_doubtful)]
    return [obj for *_, obj in sorted(found, key=lambda entry: entry[:2])]


class WINDOWSMITH_OT_next_doubtful(InObjectMode, bpy.types.Operator):
    """Step through the least certain windows: K keeps one, X removes it, the arrow keys skip, and Esc ends"""

    bl_idname, bl_label = "windowsmith.next_doubtful", "Next Doubtful"

    def _show(self, context: Any, windows: list[Any], place: int) -> str:
        self._place = place % len(windows)
        window = windows[self._place]
        select_only([window], window)
        frame(context, window)
        return f"{window.name}, score {window.get('score', 1):.2f}: {self._place + 1} of {len(windows):,} doubtful"

    def act(self, context: Any) -> str:
        buildings = _buildings(context)
        self._uids, windows = {building.session_uid for building in buildings}, _doubtful(buildings)
        if not windows:
            self._uids = set()
            return "No window is doubtful"
        self._line = self._show(
            context, windows, windows.index(context.active_object) + 1 if context.active_object in windows else 0
        )
        return self._line

    def invoke(self, context: Any, event: Any) -> set[str]:
        outcome = self.execute(context)
        if "FINISHED" not in outcome or not self._uids or bpy.app.background:
            return outcome
        context.window_manager.modal_handler_add(self)
        return self._prompt(context, self._line)

    def _prompt(self, context: Any, line: str) -> set[str]:
        context.area.header_text_set(f"{line}.   K keep   X remove   Arrows skip   Esc end")
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        is_plain = event.value == "PRESS" and not (event.ctrl or event.alt or event.oskey)
        action = _KEYS.get(event.type) if is_plain else None
        if not context.area or not self.poll(context) or (is_plain and event.type in ("ESC", "RET")):
            return self._end(context)
        if action is None:
            return {"PASS_THROUGH"}
        if isinstance(action, str) and any(map(is_editable, context.selected_objects)):
            getattr(bpy.ops.windowsmith, action)("EXEC_DEFAULT", True)
        windows = _doubtful([building for building in index.tables() if building.session_uid in self._uids])
        if not windows:
            self._succeed("No window is doubtful any more")
            return self._end(context)
        return self._prompt(
            context, self._show(context, windows, self._place + (0 if isinstance(action, str) else action))
        )

    def _end(self, context: Any) -> set[str]:
        self.cancel(context)
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        if context.area:
            context.area.header_text_set(None)

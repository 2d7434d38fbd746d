"""What the operators that correct windows have in common."""

from collections.abc import Callable
from typing import Any

from ..core.errors import InputError, WindowsmithError
from ..core.util.wording import counted
from ..scene.edit.editor import Editor
from ..scene.edit.handlers import refit_changed_windows
from ..scene.viewport.handles import is_editable
from ..scene.windows.objects import select_only
from .base import Reporting


def selected_windows(context: Any) -> list[Any]:
    """The active one last."""
    windows = sorted(filter(is_editable, context.selected_objects), key=lambda obj: obj == context.active_object)
    if not windows:
        raise InputError("No window is selected; select one first.")
    return windows


class InObjectMode(Reporting):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.mode == "OBJECT" and super().poll(context)


class Edit(InObjectMode):
    """A mix-in for operators that supply `change`, which takes one building's selected windows."""

    bl_options = {"REGISTER", "UNDO"}
    #: What was done, in the past tense.
    verb: str
    change: Callable[[Editor, list[Any]], list[Any]]
    selects_result = True

    def execute(self, context: Any) -> set[str]:
        changed, by_building = [], dict[Any, list[Any]]()
        try:
            refit_changed_windows()
            for window in selected_windows(context):
                by_building.setdefault(window.parent, []).append(window)
            for building, windows in by_building.items():
                changed += self.change(Editor(building), windows)
        except (WindowsmithError, OSError) as error:
            # What was done to the buildings before it needs its undo step.
            self._fail(error)
            return {"FINISHED" if changed else "CANCELLED"}
        if changed and self.selects_result:
            select_only(changed, context.active_object if context.active_object in changed else changed[0])
        return self._succeed(f"{self.verb} {counted(len(changed), 'window')}")

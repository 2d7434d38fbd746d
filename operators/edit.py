"""The base of the operators that change the selected windows, one building at a time."""

from collections import defaultdict

from bpy.types import Context, Object

from ..core.util.wording import counted
from ..scene.edit.editor import Editor
from ..scene.edit.handlers import refit_changed_windows
from ..scene.edit.last_correction import last_correction
from ..scene.viewport.selection import building_of_window, select_only, selected_windows
from .base import EXPECTED_ERRORS, OperatorResult, Success, WindowsmithOperator


class EditOperator(WindowsmithOperator):
    """An operator that corrects the selected windows. A subclass implements `edit`."""

    bl_options = {"REGISTER", "UNDO"}
    #: The start of the report, which goes on with a number of windows: "Added" gives "Added 3 windows".
    verb = "Changed"
    #: Whether the windows that `edit` returns become the selection.
    selects_result = True
    #: Whether the last correction can still be applied to its type afterwards.
    keeps_last_correction = False

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Changes one building's selected windows, of which the active one is last. Returns those to report."""
        raise NotImplementedError

    def execute(self, context: Context) -> OperatorResult:
        """Calls `edit` for each building that has a selected window."""
        edited: list[Object] = []
        refitted_count = 0
        try:
            refitted_count = refit_changed_windows()
            if not self.keeps_last_correction:
                last_correction.forget()
            for building, windows in _by_building(selected_windows(context)).items():
                edited += self.edit(Editor(building), windows)
        except EXPECTED_ERRORS as error:
            self.report_failure(error)
            # What was changed before the failure still needs its undo step.
            return {"FINISHED"} if edited or refitted_count else {"CANCELLED"}
        if edited and self.selects_result:
            active = context.active_object if context.active_object in edited else edited[0]
            select_only(edited, active)
        return self.report_success(Success(f"{self.verb} {counted(len(edited), 'window')}"))


def _by_building(windows: list[Object]) -> dict[Object, list[Object]]:
    """Groups windows by their building, and keeps their order."""
    grouped = defaultdict(list)
    for window in windows:
        grouped[building_of_window(window)].append(window)
    return grouped

"""What all of Windowsmith's operators share: when they may run, and how they report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeVar

import bpy
from bpy.types import Context

from ..core.errors import WindowsmithError, explain
from ..core.settings import Declared
from ..scene.context import redraw_editors
from ..scene.properties import scene_properties
from ..scene.status import status

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import OperatorReturnItems

#: What Blender expects from `execute`, `invoke` and `modal`, such as {"FINISHED"}.
OperatorResult: TypeAlias = set["OperatorReturnItems"]
SettingsGroup = TypeVar("SettingsGroup", bound=Declared)

#: Failures that the user can act on, and that are reported as one line. Any other keeps its traceback.
EXPECTED_ERRORS = (WindowsmithError, OSError, MemoryError)
#: For a property that must not take its value from the operator's last call.
NOT_REMEMBERED = frozenset({"SKIP_SAVE"})


@dataclass(frozen=True)
class Success:
    """What an operator tells the user when it has done its work."""

    summary: str
    warnings: Sequence[str] = ()


class WindowsmithOperator(bpy.types.Operator):
    """The base of every operator that must wait while a job runs."""

    needs_object_mode = True
    #: Whether the result also stays in the sidebar. That shifts the buttons under it, which an edit must not do.
    shows_result_in_panel = False

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Greys the operator out during a job, and outside Object Mode if it needs that."""
        if status.running:
            cls.poll_message_set("Windowsmith is busy; wait, or press Esc to stop it")
            return False
        return context.mode == "OBJECT" or not cls.needs_object_mode

    def read_settings(self, group: type[SettingsGroup]) -> SettingsGroup:
        """Returns a group of the operator's settings, with the sidebar's for those that the call left out."""
        for name, _, option in group.options():
            if not (option.is_for_import or self.properties.is_property_set(name)):
                setattr(self, name, getattr(scene_properties(), name))
        return group.read_from(self)

    def report_success(self, success: Success) -> OperatorResult:
        """Shows the summary and the warnings, and returns the result that tells Blender to push an undo step."""
        for warning in success.warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, success.summary)
        if self.shows_result_in_panel:
            status.show_success(success.summary, success.warnings)
        redraw_editors()
        return {"FINISHED"}

    def report_failure(self, error: Exception) -> OperatorResult:
        """Shows the error as one line, which a script gets as a `RuntimeError`."""
        if self.shows_result_in_panel:
            status.show_failure(explain(error))
        self.report({"ERROR"}, explain(error))
        return {"CANCELLED"}

    @contextmanager
    def cancel_on_exception(self, context: Context) -> Iterator[None]:
        """Calls `cancel` if the block raises. Blender drops a modal operator that raises, without calling it."""
        try:
            yield
        except BaseException:
            self.cancel(context)
            raise


class QuickOperator(WindowsmithOperator):
    """An operator that does its work in one go. A subclass implements `run`."""

    def run(self, context: Context) -> Success:
        """Does the work, or raises `WindowsmithError` with the reason why it cannot."""
        raise NotImplementedError

    def execute(self, context: Context) -> OperatorResult:
        """Calls `run`, and reports its result or its refusal."""
        try:
            success = self.run(context)
        except EXPECTED_ERRORS as error:
            return self.report_failure(error)
        return self.report_success(success)


def call_operator(
    operator: type[bpy.types.Operator], how: Literal["EXEC_DEFAULT", "INVOKE_DEFAULT"], **properties: object
) -> None:
    """Runs another operator as the user would, with an undo step of its own. Its refusal raises `RuntimeError`."""
    function = attrgetter(operator.bl_idname)(bpy.ops)
    pushes_undo_step = True
    function(how, pushes_undo_step, **properties)


def show_in_header(context: Context, text: str | None) -> None:
    """Replaces the current editor's header with a line of text. None brings the header back."""
    if context.area is not None:
        context.area.header_text_set(text)
        context.area.tag_redraw()

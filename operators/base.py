"""How operators report, and run long work: modal when clicked, blocking when called from a script."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import bpy

from ..core.errors import WindowsmithError, explain
from ..core.settings import Declared
from ..core.util.steps import Steps, run_blocking
from ..scene.status import status
from ..scene.windows.objects import active_building

TICK = 0.025
#: The longest that one tick keeps Blender from drawing.
SLICE = 0.08
Group = TypeVar("Group", bound=Declared)


def chosen_objects(context: Any) -> list[Any]:
    return [active_building(context), *context.selected_objects]


def _redraw(context: Any, *, everything: bool = True) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if everything or region.type == "UI" or area.type == "PREFERENCES":
                    region.tag_redraw()


class Reporting:
    """A mix-in for operators, which supply `act`. A refusal becomes one line, with no traceback."""

    report: Callable[[set[str], str], None]
    #: Returns a line about what it did.
    act: Callable[[Any], str]
    #: Whether its outcome stays in the panel. That moves the buttons below, which an edit must not do.
    leaves_note = False

    @classmethod
    def poll(cls, context: Any) -> bool:
        if status.running:
            cls.poll_message_set("Windowsmith is busy; wait, or press Esc to stop it")  # type: ignore[attr-defined]
        return not status.running

    def settings(self, context: Any, group: type[Group]) -> Group:
        """Those that the call did not give come from the panel."""
        for name, _, _ in group.options():
            if not self.properties.is_property_set(name):  # type: ignore[attr-defined]
                setattr(self, name, getattr(context.scene.windowsmith, name))
        return group.read_from(self)

    def execute(self, context: Any) -> set[str]:
        try:
            return self._succeed(self.act(context))
        except (WindowsmithError, OSError, MemoryError) as error:
            return self._fail(error)

    def _succeed(self, summary: str, warnings: tuple[str, ...] = ()) -> set[str]:
        for warning in warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, summary)
        if self.leaves_note:
            status.messages = (("CHECKMARK", summary), *(("ERROR", warning) for warning in warnings[:3]))
        _redraw(bpy.context)
        return {"FINISHED"}

    def _fail(self, error: Exception) -> set[str]:
        if self.leaves_note:
            status.messages = (("CANCEL", explain(error)),)
        self.report({"ERROR"}, explain(error))
        return {"CANCELLED"}


class LongOperator(Reporting):
    """For long work. Operators supply `steps`, and `conclude` unless those return a line."""

    steps: Callable[[Any], Steps[Any]]
    leaves_note = True

    def conclude(self, result: Any) -> tuple[str, tuple[str, ...]]:
        """A line about the result, and any warnings."""
        return result, ()

    def execute(self, context: Any) -> set[str]:
        try:
            return self._succeed(*self.conclude(run_blocking(self.steps(context))))
        except (WindowsmithError, OSError, MemoryError) as error:
            return self._fail(error)

    def invoke(self, context: Any, event: Any) -> set[str]:
        if bpy.app.background:
            return LongOperator.execute(self, context)
        self._job, self._idle, self._line = status.start_job(self.steps(context)), False, ""
        self._timer = context.window_manager.event_timer_add(TICK, window=context.window)
        outcome = self._advance(context)
        if outcome is None:
            context.window_manager.modal_handler_add(self)
        return outcome or {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if (event.type == "ESC" and event.value == "PRESS") or self._job.stop_requested:
            self.cancel(context)
            self.report({"INFO"}, "Stopped")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context) or {"PASS_THROUGH"}
        # While the steps hold Blender data, an undo or a deletion would pull it from under them.
        return {"PASS_THROUGH"} if self._idle else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when it loads another file or quits, and when a file browser is dismissed."""
        if not hasattr(self, "_timer"):
            return
        status.end_job()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        _redraw(context)

    def _advance(self, context: Any) -> set[str] | None:
        deadline = time.perf_counter() + SLICE
        try:
            while True:
                self._job.advance()
                self._idle = self._job.is_waiting
                if self._idle or time.perf_counter() > deadline:
                    break
        except StopIteration as finished:
            self.cancel(context)
            return self._succeed(*self.conclude(finished.value))
        except (WindowsmithError, OSError, MemoryError) as error:
            self.cancel(context)
            return self._fail(error)
        except Exception:
            self.cancel(context)
            raise
        # Drawing takes processor time from the worker, so it waits for something new to show.
        if (line := f"Windowsmith: {self._job.step_name}, {self._job.share_done:.0%}. Esc stops it.") != self._line:
            self._line = line
            context.workspace.status_text_set(line)
            _redraw(context, everything=False)
        return None


class WINDOWSMITH_OT_stop(bpy.types.Operator):
    """Stop the running job and leave the scene as it was"""

    bl_idname = "windowsmith.stop"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[str]:
        status.request_stop()
        return {"FINISHED"}

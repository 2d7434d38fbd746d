"""Runs long work from an operator: modal when clicked, blocking when called from a script."""

import time
from collections.abc import Callable
from typing import Any

import bpy

from ..core.engine.client import Steps
from ..core.errors import WindowsmithError, explain
from ..scene.enriching import to_the_end
from ..scene.status import status

TICK = 0.05
#: The longest that one tick keeps Blender from drawing.
SLICE = 0.08


def _redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI" or area.type == "PREFERENCES":
                    region.tag_redraw()


class Job:
    """A mix-in for operators, which supply `steps` and `conclude`."""

    report: Callable[[set[str], str], None]
    steps: Callable[[Any], Steps[Any]]
    #: Takes the result, and returns a line about it and any warnings.
    conclude: Callable[[Any], tuple[str, tuple[str, ...]]]

    @classmethod
    def poll(cls, context: Any) -> bool:
        if status.running:
            cls.poll_message_set("Windowsmith is busy; wait, or press Esc to stop it")  # type: ignore[attr-defined]
        return not status.running

    def execute(self, context: Any) -> set[str]:
        try:
            return self._succeed(to_the_end(self.steps(context)))
        except (WindowsmithError, OSError) as error:
            return self._fail(error)

    def invoke(self, context: Any, event: Any) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        self._steps, self._idle, self._line = self.steps(context), False, ""
        self._timer = context.window_manager.event_timer_add(TICK, window=context.window)
        status.running, status.stop_requested, status.messages = True, False, ()
        outcome = self._advance(context)
        if outcome is None:
            context.window_manager.modal_handler_add(self)
        return outcome or {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if (event.type == "ESC" and event.value == "PRESS") or status.stop_requested:
            self.cancel(context)
            self.report({"INFO"}, "Stopped")
            return {"CANCELLED"}
        if event.type == "TIMER":
            return self._advance(context) or {"PASS_THROUGH"}
        # While the steps hold Blender data, an undo or a deletion would pull it from under them.
        return {"PASS_THROUGH"} if self._idle else {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when it loads another file or quits."""
        self._steps.close()
        context.window_manager.event_timer_remove(self._timer)
        status.running = False
        if context.workspace:
            context.workspace.status_text_set(None)
        _redraw(context)

    def _advance(self, context: Any) -> set[str] | None:
        deadline = time.perf_counter() + SLICE
        try:
            while True:
                status.done, status.step, self._idle = next(self._steps)
                if self._idle or time.perf_counter() > deadline:
                    break
        except StopIteration as finished:
            self.cancel(context)
            return self._succeed(finished.value)
        except (WindowsmithError, OSError) as error:
            self.cancel(context)
            return self._fail(error)
        except Exception:
            self.cancel(context)
            raise
        # Drawing takes processor time from the worker, so it waits for something new to show.
        if (line := f"Windowsmith: {status.step}, {status.done:.0%}. Esc stops it.") != self._line:
            self._line = line
            context.workspace.status_text_set(line)
            _redraw(context)
        return None

    def _succeed(self, result: Any) -> set[str]:
        summary, warnings = self.conclude(result)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        self.report({"INFO"}, summary)
        status.messages = (("CHECKMARK", summary), *(("ERROR", warning) for warning in warnings[:3]))
        return {"FINISHED"}

    def _fail(self, error: Exception) -> set[str]:
        status.messages = (("CANCEL", explain(error)),)
        self.report({"ERROR"}, explain(error))
        return {"CANCELLED"}


class WINDOWSMITH_OT_stop(bpy.types.Operator):
    """Stop the running job and leave the scene as it was"""

    bl_idname = "windowsmith.stop"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[str]:
        status.stop_requested = True
        return {"FINISHED"}

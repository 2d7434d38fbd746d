"""Long jobs. A click runs one from a timer, so that Blender stays usable; a script waits for it."""

import time

import bpy
from bpy.types import Context, Event, Timer

from ..core.util.steps import Steps, run_blocking
from ..scene.context import redraw_editors, window_manager
from ..scene.status import RunningJob, status
from .base import EXPECTED_ERRORS, OperatorResult, Success, WindowsmithOperator

#: Seconds between two looks at the job. Short enough that a click's answer seems immediate.
TICK = 0.025
#: The most seconds that one tick goes on working. Any longer, and Blender would feel frozen.
LONGEST_TICK = 0.08


class JobOperator(WindowsmithOperator):
    """An operator whose work is long, shows its progress, and can be stopped. A subclass implements `steps`."""

    shows_result_in_panel = True
    _job: RunningJob
    _timer: Timer | None = None
    _shown_progress = ""

    def steps(self, context: Context) -> Steps[Success]:
        """Does the work as a generator that yields its progress, or raises `WindowsmithError`."""
        raise NotImplementedError

    def execute(self, context: Context) -> OperatorResult:
        """Starts the job if the user clicked, perhaps by way of the file browser. For a script, runs it to its end."""
        if self.options.is_invoke and not bpy.app.background:
            return self._start(context)
        try:
            success = run_blocking(self.steps(context))
        except EXPECTED_ERRORS as error:
            return self.report_failure(error)
        return self.report_success(success)

    def modal(self, context: Context, event: Event) -> OperatorResult:
        """Works on at each tick of the timer, and stops at Esc or the Stop button."""
        with self.cancel_on_exception(context):
            is_escape = event.type == "ESC" and event.value == "PRESS"
            if is_escape or self._job.stop_requested or status.job is not self._job:
                self.cancel(context)
                self.report({"INFO"}, "Stopped")
                return {"CANCELLED"}
            if event.type == "TIMER":
                return self._tick(context)
            # While the steps hold Blender's data, an undo or a deletion would pull it from under them.
            return {"PASS_THROUGH"} if self._job.is_waiting else {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        """Ends the job and its timer. Blender also calls this on loading a file, and on closing the file browser."""
        if self._timer is None:
            return
        window_manager().event_timer_remove(self._timer)
        self._timer = None
        _show_in_status_bar(context, None)
        redraw_editors()
        if status.job is self._job:
            status.end_job()

    def _start(self, context: Context) -> OperatorResult:
        """Does the first tick at once, so that a refusal or a very short job needs no modal handler."""
        self._timer = window_manager().event_timer_add(TICK, window=context.window)
        self._job = status.start_job(self.steps(context))
        with self.cancel_on_exception(context):
            result = self._tick(context)
            if "PASS_THROUGH" not in result:
                return result
            window_manager().modal_handler_add(self)
            return {"RUNNING_MODAL"}

    def _tick(self, context: Context) -> OperatorResult:
        """Advances the job until it waits, ends or has used up the tick. Returns PASS_THROUGH if it goes on."""
        deadline = time.perf_counter() + LONGEST_TICK
        try:
            self._job.advance()
            while not self._job.is_waiting and time.perf_counter() < deadline:
                self._job.advance()
        except StopIteration as finished:
            self.cancel(context)
            return self.report_success(finished.value)
        except EXPECTED_ERRORS as error:
            self.cancel(context)
            return self.report_failure(error)
        self._show_progress(context)
        return {"PASS_THROUGH"}

    def _show_progress(self, context: Context) -> None:
        """Redraws the progress only when it has changed, because drawing takes processor time from the engine."""
        progress = f"Windowsmith: {self._job.step_name}, {self._job.share_done:.0%}. Esc stops it."
        if progress != self._shown_progress:
            self._shown_progress = progress
            _show_in_status_bar(context, progress)
            redraw_editors(panels_only=True)


def _show_in_status_bar(context: Context, text: str | None) -> None:
    """Puts a line at the bottom of Blender's window. None brings Blender's own hints back."""
    if context.workspace is not None:
        context.workspace.status_text_set(text)


class WINDOWSMITH_OT_stop(bpy.types.Operator):
    """Stop the running job and leave the scene as it was"""

    bl_idname = "windowsmith.stop"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    def execute(self, context: Context) -> OperatorResult:
        """Only asks: the job's own operator ends it at its next tick."""
        status.request_stop()
        return {"FINISHED"}

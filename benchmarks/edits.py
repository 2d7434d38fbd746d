"""The add-on: Find Windows on each labelled model, and then each edit and export on one model with many windows.

python -m windowsmith.benchmarks.edits [MODEL...] [--edit MODEL]
"""

import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from statistics import median

import bpy
import numpy as np
from bpy.types import Object

from .. import register
from ..cli.console import quiet_blender
from ..core.settings import Settings
from ..operators.jobs import LONGEST_TICK, TICK
from ..scene.context import current_scene, current_view_layer
from ..scene.edit.handlers import refit_changed_windows
from ..scene.find_windows import enrich
from ..scene.importing.models import open_model
from ..scene.properties import scene_properties
from ..scene.viewport.selection import building_of_window, select_only, selected_windows
from ..scene.windows.index import index
from .data import MODELS, model_named
from .output import print_machine, print_table

#: The stages that run in Blender's own process, and so are not the core's.
BLENDER_STAGES = ("read", "objects")
#: Each edit is made so many times, on other windows.
REPEATS = 3
#: Metres. Two windows are side by side if their middles differ by less than this in height and in depth.
IN_LINE = 0.2
#: The Confidence slider goes up to this, and back.
HIGH_CONFIDENCE = 0.8
#: Metres. A run with this offset has to change every window of the run before it.
OTHER_OFFSET = 0.01


@dataclass(frozen=True, kw_only=True)
class Edit:
    """Something that a user does while two windows side by side are selected."""

    name: str
    action: Callable[[], object]
    #: These come before and after the action, and are not timed.
    prepare: Callable[[], object] = lambda: None
    clean_up: Callable[[], object] = lambda: None


def run_operator(name: str, **options: object) -> None:
    """Calls one of the add-on's operators, and raises if it did not finish, since a refusal would look quick."""
    operator = attrgetter(f"windowsmith.{name}")(bpy.ops)
    if operator(**options) != {"FINISHED"}:
        raise RuntimeError(f"The operator {name} did not finish.")


@dataclass
class Timing:
    """How long something held the interface."""

    seconds: float = 0
    #: The part of that in which Blender itself updated the scene.
    updating: float = 0


@contextmanager
def timed() -> Iterator[Timing]:
    """Times a block together with Blender's update of the scene afterwards, which a user waits for too."""
    timing = Timing()
    update_starts = []

    def before_update(*_: object) -> None:
        update_starts.append(time.perf_counter())

    def after_update(*_: object) -> None:
        timing.updating += time.perf_counter() - update_starts.pop()

    handlers = bpy.app.handlers
    handlers.depsgraph_update_pre.append(before_update)
    # First, so that the add-on's own handler does not count as Blender's time.
    handlers.depsgraph_update_post.insert(0, after_update)
    start = time.perf_counter()
    yield timing
    current_view_layer().update()
    timing.seconds = time.perf_counter() - start
    handlers.depsgraph_update_pre.remove(before_update)
    handlers.depsgraph_update_post.remove(after_update)


def timing_of(action: Callable[[], object]) -> Timing:
    """Times an action on a scene that is up to date."""
    current_view_layer().update()
    with timed() as timing:
        action()
    return timing


def enabling_seconds() -> float:
    """Returns how long it takes to enable the add-on in a new process, which has loaded only Blender."""
    code = (
        "import bpy, timeit\n"
        "print(timeit.timeit('import windowsmith; windowsmith.register()', number=1))\n"
        "import windowsmith; windowsmith.unregister()"
    )
    return float(subprocess.check_output([sys.executable, "-c", code]).split()[0])


def find_windows_row(buildings: Sequence[Object], settings: Settings) -> dict[str, float]:
    """Drives Find Windows as the modal timer does. Returns its seconds, and how long its steps hold the interface."""
    steps = enrich(buildings, settings)
    timings = []
    outcome = None
    start = time.perf_counter()
    while outcome is None:
        is_waiting = False
        # A tick does many steps, and Blender updates the scene after it.
        with timed() as tick:
            deadline = time.perf_counter() + LONGEST_TICK
            try:
                while not is_waiting and time.perf_counter() < deadline:
                    is_waiting = next(steps).is_waiting
            except StopIteration as finished:
                outcome = finished.value
        timings.append(tick)
        if is_waiting:
            time.sleep(TICK)
    *earlier, last = timings
    return {
        "seconds": time.perf_counter() - start,
        "the core's": sum(seconds for stage, seconds in outcome.seconds.items() if stage not in BLENDER_STAGES),
        "longest tick but the last": max(tick.seconds for tick in earlier),
        "last tick": last.seconds,
        "of that, Blender's update": last.updating,
    }


def _active_window() -> Object:
    return selected_windows(bpy.context)[-1]


def _add_an_empty() -> None:
    current_scene().collection.objects.link(bpy.data.objects.new("Empty", None))


def _remove_under_cursor() -> None:
    """Removes the active window, and leaves the 3D cursor where it was."""
    window = _active_window()
    current_scene().cursor.location = window.matrix_world.translation
    select_only([window], window)
    building = building_of_window(window)
    run_operator("remove")
    select_only([building], building)


def _click_at_cursor() -> None:
    run_operator("add_window", point=current_scene().cursor.location)


def _nudge_active_window() -> None:
    _active_window().location.x += 0.1


def _set_confidence(threshold: float) -> None:
    # Blender declares the settings at run time.
    scene_properties().threshold = threshold  # type: ignore[attr-defined]


EDITS = (
    Edit(name="Blender alone: add an empty", action=_add_an_empty),
    Edit(name="next doubtful", action=partial(run_operator, "next_doubtful")),
    Edit(name="keep", action=partial(run_operator, "keep")),
    Edit(name="select similar", action=partial(run_operator, "select_similar")),
    Edit(name="select a row", action=partial(run_operator, "select_by", by="ROW")),
    Edit(name="make a door", action=partial(run_operator, "set_kind", kind="DOOR")),
    Edit(name="remove", action=partial(run_operator, "remove")),
    Edit(name="click to add", prepare=_remove_under_cursor, action=_click_at_cursor),
    Edit(name="resize", action=partial(run_operator, "reshape", top=0.1)),
    Edit(name="follow a move", prepare=_nudge_active_window, action=refit_changed_windows),
    Edit(name="merge", action=partial(run_operator, "merge")),
    Edit(name="split", action=partial(run_operator, "split")),
    Edit(name="find similar", action=partial(run_operator, "find_similar")),
    Edit(
        name="confidence",
        action=partial(_set_confidence, HIGH_CONFIDENCE),
        clean_up=partial(_set_confidence, Settings().threshold),
    ),
)


def select_two_neighbours(building: Object, rng: np.random.Generator) -> None:
    """Selects a random window of the building, and the next one if that is beside it on its wall."""
    table = index.of(building)
    frames = table.frames()
    to_next = np.diff(frames.middles, axis=0)
    is_level = abs(to_next[:, 2]) < IN_LINE
    is_flush = abs((to_next * frames.normals[:-1]).sum(axis=1)) < IN_LINE
    are_shown = table.is_shown[:-1] & table.is_shown[1:]
    row = rng.choice(np.flatnonzero(is_level & is_flush & are_shown))
    pair = table.objects[row : row + 2]
    select_only(pair, pair[0])


def edit_rows(building: Object) -> dict[str, dict[str, float]]:
    """Returns the seconds of each edit on a building's windows."""
    rng = np.random.default_rng(0)
    rows = {}
    for edit in EDITS:
        timings = []
        for _ in range(REPEATS):
            select_two_neighbours(building, rng)
            edit.prepare()
            timings.append(timing_of(edit.action))
            edit.clean_up()
        rows[edit.name] = {
            "median s": median(timing.seconds for timing in timings),
            "of that, Blender's update": median(timing.updating for timing in timings),
            "first s": timings[0].seconds,
        }
    return rows


def whole_building_rows(building: Object, folder: Path) -> dict[str, dict[str, float]]:
    """Returns the seconds of each export into `folder`, and of the operators that take all of a building's windows."""
    select_only([building], building)
    export = partial(run_operator, "export_unity")
    exports = {
        "export FBX": partial(export, filepath=str(folder / "plain.fbx")),
        "export FBX, joined, with openings": partial(
            export, filepath=str(folder / "joined.fbx"), join=True, openings=True
        ),
        "export GLB": partial(export, filepath=str(folder / "plain.glb")),
    }
    seconds = {name: timing_of(action).seconds for name, action in exports.items()}
    # Without an interface, only loading a file empties Blender's queue of notices, which each deletion goes over.
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "edited.blend"))
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    for name in ("survey", "renumber", "remove_all"):
        seconds[name.replace("_", " ")] = timing_of(partial(run_operator, name)).seconds
    return {name: {"first s": taken} for name, taken in seconds.items()}


def main() -> None:
    """Prints the tables."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=model_named, metavar="MODEL", help="by default all nine")
    parser.add_argument("--edit", type=model_named, default="tower_594c", metavar="MODEL", help="the one to edit")
    arguments = parser.parse_args()
    # The one to edit comes last, and so stays open.
    models = [model for model in arguments.models or MODELS if model != arguments.edit] + [arguments.edit]
    print_machine()
    register()
    with quiet_blender():
        # This run warms the worker.
        find_windows_row(open_model(models[0]).objects, Settings())
    for model in models:
        with quiet_blender():
            buildings = open_model(model).objects
            row = find_windows_row(buildings, Settings())
        print_table({model.stem: row})
    with quiet_blender(), tempfile.TemporaryDirectory() as folder:
        again = {
            "a second time": find_windows_row(buildings, Settings()),
            "with another offset": find_windows_row(buildings, Settings(offset=OTHER_OFFSET)),
        }
        building = max(buildings, key=lambda candidate: len(index.of(candidate).objects))
        rows = edit_rows(building) | whole_building_rows(building, Path(folder))
    print_table({f"{arguments.edit.stem}, {name}": row for name, row in again.items()})
    print_table(rows | {"enabling the add-on": {"first s": enabling_seconds()}})


if __name__ == "__main__":
    main()

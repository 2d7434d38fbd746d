"""The add-on: Find Windows on each labelled model, and on the largest each edit and the exports."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import register
from ..cli.console import quiet_blender
from ..core.settings import Settings
from ..operators.jobs import TICK
from ..scene.find_windows import enrich
from ..scene.importing.models import open_model
from ..scene.windows.index import index
from ..scene.windows.objects import select_only
from .data import MODELS
from .output import print_machine, print_table


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def enabling() -> float:
    """In a new process, which has loaded only Blender."""
    code = "import bpy, timeit; print(timeit.timeit('import windowsmith; windowsmith.register()', number=1))"
    return float(subprocess.check_output([sys.executable, "-c", code]).split()[0])


def find(buildings: list[Any]) -> dict[str, float]:
    """As the modal timer drives it, with a warm worker."""
    steps, stalls, start = enrich(buildings, Settings()), [], time.perf_counter()
    try:
        while True:
            before = time.perf_counter()
            is_idle = next(steps)[2]
            stalls.append(time.perf_counter() - before)
            time.sleep(TICK * is_idle)
    except StopIteration as finished:
        total, stages = time.perf_counter() - start, finished.value.seconds
    core = sum(seconds for stage, seconds in stages.items() if stage not in ("read", "objects"))
    return {
        "seconds": total,
        "the core's": core,
        "longest step": max(stalls),
        "last step": start + total - before,
    }


def edits(building: Any) -> dict[str, dict[str, float]]:
    """Each with Blender's own update of the scene, which an operator call includes."""
    ops, table = bpy.ops.windowsmith, index.of(building)
    names = itertools.count(len(table.objects) // 3, 20)
    rows = [table.objects[next(names) :][:2] for _ in range(60)]
    spot = bpy.context.scene.cursor.location

    def removed() -> None:
        spot[:] = bpy.context.active_object.matrix_world.translation
        select_only([bpy.context.active_object])
        ops.remove()

    def moved() -> None:
        bpy.context.active_object.location.x += 0.1

    def slide() -> None:
        settings = bpy.context.scene.windowsmith
        settings.threshold = 1.3 - settings.threshold

    def link_and_update() -> None:
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("Empty", None))

    actions: dict[str, tuple[Callable[[], object] | None, Callable[[], object]]] = {
        "Blender alone: add an empty": (None, link_and_update),
        "keep": (None, ops.keep),
        "next doubtful": (None, ops.next_doubtful),
        "select similar": (None, ops.select_similar),
        "remove": (None, ops.remove),
        "click to add": (removed, lambda: ops.add_window(point=spot)),
        "resize": (None, lambda: ops.reshape(top=0.1)),
        "follow a move": (moved, refit_changed_windows),
        "split": (None, ops.split),
        "merge": (None, ops.merge),
        "find similar": (None, ops.find_similar),
        "confidence": (None, slide),
    }
    results = {}
    for name, (prepare, action) in actions.items():
        times = []
        for _ in range(3):
            select_only(pair := rows.pop(), pair[0])
            if prepare:
                prepare()
            bpy.context.view_layer.update()
            times.append(timed(lambda action=action: (action(), bpy.context.view_layer.update())))  # type: ignore[misc]
        results[name] = {"median s": float(np.median(times)), "first s": times[0]}
    return results


def main() -> None:
    print_machine()
    with quiet_blender(), tempfile.TemporaryDirectory() as folder:
        register()
        # The first run warms the worker.
        find(open_model(MODELS[1])[0])
        found = {model.stem: find(buildings := open_model(model)[0]) for model in MODELS}
        found[f"{MODELS[-1].stem}, again"], [building] = find(buildings), buildings
        select_only([building], building)
        rows = edits(building)
        for name, options in (("fbx", {}), ("fbx", {"join": True, "openings": True}), ("glb", {})):
            path = str(Path(folder, f"tower.{name}"))
            seconds = timed(lambda: bpy.ops.windowsmith.export_unity(filepath=path, **options))  # noqa: B023
            rows[" ".join(["export", name, *options])] = {"first s": seconds}
        # Without an interface, only loading a file empties Blender's queue of notices, which each deletion goes over.
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "tower.blend")))
        bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
        rows["survey"] = {"first s": timed(bpy.ops.windowsmith.survey)}
        rows["renumber"] = {"first s": timed(bpy.ops.windowsmith.renumber)}
        rows["remove all"] = {"first s": timed(bpy.ops.windowsmith.remove_all)}
    print_table(found)
    print_table(rows | {"enabling the add-on": {"first s": enabling()}})


if __name__ == "__main__":
    main()

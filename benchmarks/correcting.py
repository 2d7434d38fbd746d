"""The clicks and keys that it takes to correct a model in a real Blender, for each error of Find Windows.

python -m windowsmith.benchmarks.correcting [MODEL] [--keep DIR]

A simulated user starts from Blender's default file, imports the model, finds its windows, and goes through every wall
of every building with Next Wall. It knows the labels, as a person knows a window on seeing one. But it acts only on
what the viewport shows, only through the mouse and the keyboard, and with a hand that is a little unsteady.

A click, a drag and a key each count as one, with or without Ctrl. An error is a false window or a missed one, as
`evaluate` counts them. It needs Xvfb and WINDOWSMITH_BLENDER, as the tests in tests/real_blender do.
"""

import shutil
import tempfile
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.shapes import boxes as bx
from ..core.shapes.same_window import best_matches
from ..core.util.arrays import Boxes, Floats
from ..tests.real_blender.driver import ENGINE_PYTHON, PROGRAM, Blender, running_blender
from ..training.evaluation.results import LabelledRegion, read_regions
from ..training.evaluation.scoring import pair_with_labels
from .data import labels_of, model_named
from .output import print_table

#: Pixels. The standard deviation by which the hand misses the point that it aims at.
UNSTEADINESS = 1.5
#: The user gives up on an error after trying so often.
MOST_TRIES = 3
#: The cosine of the angle by which a wall may be turned from the view for the user to work on it.
WIDEST_TURN = np.cos(np.radians(35))
#: Pixels that the user keeps from the selected window, so as not to grab it or one of its handles.
BERTH = 14
#: Metres between two windows of a row up to which the user sees them as a group.
GROUP_REACH = 0.6
#: The clicks that choose a file in the browser and accept it. The script types the path instead.
CLICKS_IN_BROWSER = 2

SHOWN_WINDOWS = "[corners_of(obj) for obj in windows().values() if obj['kind'] == 'window' and obj.visible_get()]"
SELECTED_WINDOWS = "[corners_of(obj) for obj in windows().values() if obj.select_get()]"
TOWARDS_VIEWER = "list(area().spaces[0].region_3d.view_rotation @ Vector((0, 0, 1)))"
WALK = "addon_module('scene.edit.walk').walk"


@dataclass(frozen=True, eq=False)
class Error:
    """A missed window, or a false one."""

    region: LabelledRegion
    box: Boxes
    is_missed: bool

    def corners(self) -> Floats:
        """Returns its (4, 3) corners in the scene."""
        return self.region.origin + bx.corners(self.box) @ self.region.axes[:2]

    def is_beside(self, other: "Error") -> bool:
        """Returns whether the two are so close in a row that they look like parts of one group."""
        reach = other.box + np.array([-GROUP_REACH, 0, GROUP_REACH, 0])
        return self.region is other.region and bool(bx.overlap(self.box, reach) > 0)

    def key(self) -> bytes:
        """Returns what tells it from the other errors, from one look to the next."""
        return self.corners().round(2).tobytes()


def errors_among(outlines: Sequence[Floats], regions: Sequence[LabelledRegion]) -> list[Error]:
    """Returns what is wrong on the labelled regions, given the outlines of all windows."""
    errors = []
    for region in regions:
        scene = region.scene(outlines)
        pairing = pair_with_labels(scene)
        missed = np.delete(scene.labelled, pairing.labelled, axis=0)
        false = scene.found[np.setdiff1d(np.flatnonzero(pairing.counts), pairing.found)]
        errors += [Error(region=region, box=box, is_missed=True) for box in missed]
        errors += [Error(region=region, box=box, is_missed=False) for box in false]
    return errors


def count_wrong_places(errors: Sequence[Error]) -> int:
    """Counts the errors more strictly: a false window that lies on a missed one is no error of its own."""
    missed = [error.corners() for error in errors if error.is_missed]
    false = [error.corners() for error in errors if not error.is_missed]
    return len(missed) + int((best_matches(false, missed) < 0).sum())


class User:
    """Works the add-on, and counts each click and key by its purpose."""

    def __init__(self, blender: Blender, regions: Sequence[LabelledRegion]) -> None:
        self.actions: Counter[str] = Counter()
        self._blender = blender
        self._regions = regions
        self._tries: Counter[bytes] = Counter()
        self._random = np.random.default_rng(0)

    def import_and_find(self, model: Path) -> None:
        """Opens the add-on's tab, imports the model, and clicks Find Windows."""
        self._press("N", "starting")
        self._blender.run("click_tab()")
        self._blender.click_button("windowsmith.import_model")
        self._blender.choose_file(model)
        self._blender.screenshot("imported")
        self._blender.click_button("windowsmith.enrich")
        (icon, text), *_ = self._blender.wait_for_job()
        if icon != "CHECKMARK":
            raise SystemExit(f"Find Windows failed: {text}")
        self._blender.screenshot("found")
        # The tab, Import and Find Windows.
        self.actions["starting"] += 3 + CLICKS_IN_BROWSER

    def go_through_all_walls(self) -> None:
        """Corrects each wall in turn, and marks each building as checked after its last."""
        self._blender.click_button("windowsmith.next_wall")
        self.actions["next wall"] += 1
        while self._blender.run(f"stop = {WALK}.current_stop(bpy.context)\nstop is not None"):
            self._correct_what_is_in_view()
            is_last = self._blender.run("stop.place + 1 == len(stop.elevations)")
            self._press("C" if is_last else "RIGHT_ARROW", "next wall")

    def errors(self) -> list[Error]:
        """Returns what is wrong now, in view or not."""
        return errors_among(self._outlines(SHOWN_WINDOWS), self._regions)

    def _outlines(self, request: str) -> list[Floats]:
        return [np.array(corners) for corners in self._blender.run(request)]

    def _correct_what_is_in_view(self) -> None:
        """Draws each missed window, the widest first, and then removes the false ones that are left.

        Windows that stand close together are all put right before that is applied to others.
        """
        name = f"wall_{self.actions['next wall']:02}"
        self._blender.screenshot(name)
        errors = self._errors_in_view()
        group: list[Error] = []
        beside: list[Error] = []
        while errors:
            error = max(beside or errors, key=lambda error: (error.is_missed, bx.sizes(error.box)[0].round(1)))
            self._tries[error.key()] += 1
            if error.is_missed:
                self._draw(error)
            else:
                self._blender.run(f"click({self._aim(error.corners().mean(axis=0))}, ctrl=True)")
                self.actions["remove"] += 1
            errors = self._errors_in_view()
            group = [*group, error] if beside else [error]
            beside = [other for other in errors if any(other.is_beside(member) for member in group)]
            if errors and not beside and self._preview_helps():
                self._blender.screenshot(f"{name}_{self.actions.total():03}")
                self._press("RET", "apply to type")
                errors = self._errors_in_view()

    def _errors_in_view(self) -> list[Error]:
        towards_viewer = self._blender.run(TOWARDS_VIEWER)
        errors = [error for error in self.errors() if self._tries[error.key()] < MOST_TRIES]
        errors = [error for error in errors if error.region.axes[2] @ towards_viewer > WIDEST_TURN]
        middles = [error.corners().mean(axis=0).tolist() for error in errors]
        in_sight = self._blender.run(f"[is_in_sight(middle) for middle in {middles}]")
        return [error for error, is_seen in zip(errors, in_sight, strict=True) if is_seen]

    def _draw(self, error: Error) -> None:
        """Drags from a corner of a missed window to the opposite one, or presses Esc first if none is free."""
        corners = error.corners()
        is_free = np.array(self._blender.run(f"[is_in_sight(corner) for corner in {corners.tolist()}]"))
        pixels = self._pixels(corners)
        for outline in self._outlines(SELECTED_WINDOWS):
            box = bx.bounds(self._pixels(outline))
            is_free &= ((pixels < box[:2] - BERTH) | (pixels > box[2:] + BERTH)).any(axis=1)
        if not is_free.any():
            self._press("ESC", "deselect")
        first = int(is_free.argmax())
        self._blender.run(f"drag({self._aim(corners[first])}, {self._aim(corners[first - 2])})")
        self._blender.wait_for_job()
        self.actions["draw"] += 1

    def _preview_helps(self) -> bool:
        """Returns whether the wall would have fewer errors if it became as the viewport now marks it."""
        removes, rectangles = self._blender.run("preview()")
        if not rectangles:
            return False
        marked = list(np.array(rectangles))
        before = self._outlines(SHOWN_WINDOWS)
        after = [outline for outline, match in zip(before, best_matches(before, marked), strict=True) if match < 0]
        if not removes:
            after += marked
        return len(errors_among(after, self._regions)) < len(errors_among(before, self._regions))

    def _pixels(self, points: Floats) -> Floats:
        return np.array(self._blender.run(f"[pixel_of_point(point) for point in {points.tolist()}]"))

    def _aim(self, point: Floats) -> list[float]:
        """Returns the pixel that the hand reaches when it aims at a point of the scene."""
        return (self._pixels(point[None])[0] + self._random.normal(0, UNSTEADINESS, 2)).tolist()

    def _press(self, key: str, purpose: str) -> None:
        self._blender.press(key)
        self.actions[purpose] += 1


def correct(model: Path, folder: Path) -> dict[str, float]:
    """Has the user correct a model, and returns the counts. Blender's files and screenshots go into an empty folder."""
    # A Blender in a chroot sees the temporary folder, but not the data.
    copy = Path(shutil.copytree(model.parent, folder / "model", copy_function=shutil.copyfile)) / model.name
    with running_blender(folder, {}) as blender:
        blender.choose_engine(ENGINE_PYTHON)
        user = User(blender, read_regions(labels_of(model)))
        user.import_and_find(copy)
        errors = user.errors()
        user.go_through_all_walls()
        left = user.errors()
        blender.screenshot("corrected")
        if "Traceback" in blender.log():
            raise SystemExit(f"The add-on failed:\n{blender.log()}")
    total = user.actions.total()
    places = count_wrong_places(errors)
    return {
        "errors": len(errors),
        "wrong places": places,
        "errors left": len(left),
        **user.actions,
        "clicks and keys": total,
        "for 100 errors": round(100 * total / max(len(errors), 1)),
        "for 100 wrong places": round(100 * total / max(places, 1)),
    }


def main() -> None:
    """Runs the benchmark, and prints its table."""
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("model", nargs="?", default="berlin", type=model_named, metavar="MODEL")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for a screenshot of every wall")
    arguments = parser.parse_args()
    if not PROGRAM:
        parser.error("set WINDOWSMITH_BLENDER to a Blender program")
    with tempfile.TemporaryDirectory() as folder:
        try:
            print_table({arguments.model.stem: correct(arguments.model, Path(folder))})
        finally:
            if arguments.keep:
                arguments.keep.mkdir(parents=True, exist_ok=True)
                for file in [*Path(folder).glob("*.png"), *Path(folder).glob("*.log")]:
                    shutil.copy(file, arguments.keep)


if __name__ == "__main__":
    main()

"""The score and the time of the default preset without each of its stages."""

import time
from dataclasses import replace

import numpy as np

from ..core.detection.default_preset import Stages, find_on_walls
from ..core.detection.loaded_networks import networks_for
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Floats
from ..core.util.stopwatch import Stopwatch
from ..training.evaluation.scoring import region_scenes, score
from ..training.evaluation.validation import Case
from .data import MODELS, LabelledWall, labelled_walls, scene_of, validation_sets
from .output import print_machine, print_table

VARIANTS = {
    "default": (Settings(), Stages()),
    "no repetition": (Settings(), Stages(repetition=False)),
    "no verifier": (Settings(), Stages(verifier=False)),
    "no SAM2": (Settings(), Stages(sam2=False)),
    "no regularising": (Settings(), Stages(regularising=False)),
    "no SRIM (bilinear)": (replace(Settings(), resizer="bilinear"), Stages()),
}


def outlines(cases: list[Case], settings: Settings, stages: Stages) -> list[list[Floats]]:
    walls = [case.sample.image for case in cases], [case.density for case in cases]
    found = find_on_walls(*walls, settings.threshold, networks_for(settings, Folders()), Stopwatch(), stages=stages)
    return [[outline.points for outline in own if settings.accepts(outline.kind, outline.score)] for own in found]


def in_the_world(walls: list[LabelledWall], settings: Settings, stages: Stages) -> list[Floats]:
    found = outlines([wall.case for wall in walls], settings, stages)
    return [wall.to_world(outline) for wall, own in zip(walls, found, strict=True) for outline in own]


def main() -> None:
    print_machine()
    validation = {}
    for name, cases in validation_sets().items():
        found = [np.reshape([bx.bounds(o) for o in own], (-1, 4)) for own in outlines(cases, *VARIANTS["default"])]
        validation[name] = score(scene_of(case.sample, boxes) for case, boxes in zip(cases, found, strict=True))
    print_table(validation)

    models, rows = [labelled_walls(model) for model in MODELS], {}
    for name, (settings, stages) in VARIANTS.items():
        networks_for(settings, Folders())
        start = time.perf_counter()
        found_on = [in_the_world(walls, settings, stages) for walls, _ in models]
        seconds = time.perf_counter() - start
        scores = [score(region_scenes(some, regions)) for some, (_, regions) in zip(found_on, models, strict=True)]
        rows[name] = {key: float(np.mean([one[key] for one in scores])) for key in scores[0] if key != "windows"}
        rows[name]["seconds"] = seconds
    print_table(rows)


if __name__ == "__main__":
    main()

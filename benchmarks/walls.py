"""Accuracy on the validation walls, and what each stage of the default preset adds there.

python -m windowsmith.benchmarks.walls [--weights DIR] [--ablation]
"""

import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..core.detection.default_preset import ALL_STAGES, Stages, find_on_walls, read_walls
from ..core.detection.loaded_networks import networks_for
from ..core.geometry.scale import PIXELS_PER_METRE
from ..core.model import Outline, WindowKind
from ..core.networks.prompter import KINDS, MapClass
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.stopwatch import Stopwatch
from ..scene.windows.properties import SURE
from ..training.data.datasets import LabelledWall, load_mapped_walls, load_photos, load_scenery
from ..training.data.own_walls import write_own_walls
from ..training.data.sample import ANY_CLASS, Label, class_bits
from ..training.evaluation.scoring import Scene, pair_with_labels, score
from ..training.evaluation.validation import as_wall_picture, degraded, generated_walls
from .data import AERIAL, DATA, MAPPED_WALLS, PHOTOS
from .output import print_machine, print_table

SETTINGS = Settings(doors=True, balconies=True)
#: Each with the settings and the stages that it runs.
VARIANTS = {
    "default": (SETTINGS, ALL_STAGES),
    "no second opinion": (SETTINGS, Stages(second_opinion=False)),
    "no facade map": (SETTINGS, Stages(facade_map=False)),
    "no repetition": (SETTINGS, Stages(repetition=False)),
    "no verifier": (SETTINGS, Stages(verifier=False)),
    "no SRIM (bilinear)": (replace(SETTINGS, resizer="bilinear"), ALL_STAGES),
    "no SAM2": (SETTINGS, Stages(sam2=False)),
    "no regularising": (SETTINGS, Stages(regularising=False)),
}


def validation_sets() -> dict[str, list[LabelledWall]]:
    """Returns the sets of walls that no network is trained on."""
    mapped = load_mapped_walls([MAPPED_WALLS], ["val"])
    with tempfile.TemporaryDirectory() as folder:
        own = load_mapped_walls([write_own_walls(DATA, Path(folder), splits=("val",))])
    scenery = load_scenery(AERIAL, "held_out_scenery.txt")
    return {
        "mapped walls": mapped,
        "mapped walls, degraded": degraded([wall for wall in mapped if not wall.is_aerial], scenery),
        "aerial walls": [wall for wall in own if wall.is_aerial],
        "American facades": [wall for wall in own if not wall.is_aerial],
        "photographs, degraded": degraded(load_photos([PHOTOS], ["val"]), scenery),
        "generated, 12 cm": generated_walls(40, 0.12),
        "generated, 4 cm": generated_walls(40, 0.04),
    }


def search(
    walls: Sequence[LabelledWall], settings: Settings, folders: Folders, stages: Stages = ALL_STAGES
) -> list[list[Outline]]:
    """Returns each wall's accepted outlines."""
    pictures = [as_wall_picture(wall) for wall in walls]
    found = find_on_walls(pictures, settings, networks_for(settings, folders), Stopwatch(), stages=stages)
    return [[outline for outline in outlines if outline.score >= settings.threshold] for outlines in found]


def scene_of(wall: LabelledWall, outlines: Sequence[Outline], kind: WindowKind = "window") -> Scene:
    """Returns a wall's outlines and labels of one kind."""
    sample = wall.sample
    return Scene(
        found=np.reshape([bx.bounds(outline.points) for outline in outlines if outline.kind == kind], (-1, 4)),
        labelled=sample.boxes_of(Label(KINDS.index(kind))),
        size=(sample.image.shape[1], sample.image.shape[0]),
        ignored=sample.boxes_of(Label.UNSURE),
        glazing=sample.boxes_of(Label.GLAZING) if kind == "window" else np.zeros((0, 4)),
    )


def hidden_iou(walls: Sequence[LabelledWall], folders: Folders) -> float:
    """Returns the IoU of what the facade map takes for hidden with what is labelled so."""
    proposals = read_walls([as_wall_picture(wall) for wall in walls], networks_for(SETTINGS, folders))
    both = 0
    either = 0
    for wall, proposal in zip(walls, proposals, strict=True):
        image = wall.sample.image
        is_judged = (image[..., 3] > 0) & (wall.sample.class_map != ANY_CLASS)
        is_found = proposal.facade_map.enlarged((MapClass.HIDDEN,), image.shape).round() > 0
        is_labelled = wall.sample.class_map == class_bits(MapClass.HIDDEN)
        both += (is_found & is_labelled & is_judged).sum()
        either += ((is_found | is_labelled) & is_judged).sum()
    return both / either


def other_figures(walls: Sequence[LabelledWall], found: Sequence[list[Outline]], folders: Folders) -> dict[str, float]:
    """Returns the figures for doors, balconies, hidden parts, plain walls and doubt."""
    figures = {}
    for kind in KINDS[1:]:
        figures[f"{kind} f1"] = score(scene_of(*pair, kind) for pair in zip(walls, found, strict=True))["f1"]
    figures["hidden iou"] = hidden_iou(walls, folders)
    plain_area = 0.0
    on_plain_walls = 0
    false_scores = []
    for wall, outlines in zip(walls, found, strict=True):
        windows = [outline for outline in outlines if outline.kind == "window"]
        if not len(wall.sample.boxes):
            plain_area += (wall.sample.image[..., 3] > 0).sum() / PIXELS_PER_METRE**2
            on_plain_walls += len(windows)
        pairing = pair_with_labels(scene_of(wall, windows))
        false_scores += [windows[index].score for index in np.setdiff1d(np.flatnonzero(pairing.counts), pairing.found)]
    figures["plain m2"] = plain_area
    figures["false there"] = on_plain_walls
    figures["false that are doubtful"] = float(np.mean(np.array(false_scores) < SURE))
    return figures


def main() -> None:
    """Prints the tables."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=Folders().weights)
    parser.add_argument("--ablation", action="store_true")
    arguments = parser.parse_args()
    folders = Folders(weights=arguments.weights)
    print_machine()
    sets = validation_sets()
    found = {name: search(walls, SETTINGS, folders) for name, walls in sets.items()}
    print_table({name: score(map(scene_of, walls, found[name])) for name, walls in sets.items()})
    print_table({"mapped walls": other_figures(sets["mapped walls"], found["mapped walls"], folders)})
    if not arguments.ablation:
        return
    rows = {}
    for name, (settings, stages) in VARIANTS.items():
        scores = [score(map(scene_of, walls, search(walls, settings, folders, stages))) for walls in sets.values()]
        rows[name] = {key: float(np.mean([each[key] for each in scores])) for key in scores[0] if key != "windows"}
    print_table(rows)


if __name__ == "__main__":
    main()

"""The shipped verifier on crops from the labelled models: the paper's easy ones, and the prompter's candidates."""

from collections import defaultdict

import numpy as np

from ..core.detection.loaded_networks import networks_for
from ..core.geometry.rectify import fill_holes
from ..core.networks.verifier import context_crops
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Boxes, Pixels
from ..training.data.sample import WINDOW
from ..training.evaluation.experiment import negatives
from ..training.evaluation.metrics import binary_measures
from ..training.evaluation.scoring import judge
from .data import MODELS, LabelledWall, labelled_walls, scene_of
from .output import print_machine, print_table


def _labelled(boxes: Boxes, wall: LabelledWall) -> Boxes:
    return boxes[bx.overlap(boxes[:, None], wall.regions[None]).max(axis=1, initial=0) > 0.9 * bx.areas(boxes)]


def main() -> None:
    print_machine()
    rng, networks = np.random.default_rng(0), networks_for(Settings(), Folders())
    sets: dict[str, list[tuple[Pixels, bool]]] = defaultdict(list)
    for wall in (wall for model in MODELS for wall in labelled_walls(model)[0]):
        sample = wall.case.sample
        picture, windows = fill_holes(sample.image), sample.boxes[sample.kinds == WINDOW]
        others = _labelled(negatives(rng, sample, np.tile(bx.sizes(windows), (40, 1))), wall)[: len(windows)]
        for boxes, truth in ((windows, True), (others, False)):
            sets["windows and zero-IoU boxes"] += [(crop, truth) for crop in context_crops(picture, boxes)]
        found = networks.proposer.propose(sample.image)
        boxes = _labelled(found.boxes[~found.is_door], wall)
        own, _, counts = judge(scene_of(sample, boxes))
        truths = np.isin(np.arange(len(boxes)), own)[counts]
        sets["the prompter's candidates"] += zip(context_crops(picture, boxes[counts]), truths, strict=True)
    rows = {}
    for name, pairs in sets.items():
        logits, truths = networks.verifier.logits([crop for crop, _ in pairs]), np.array([truth for _, truth in pairs])
        rows[name] = {"crops": len(pairs), "windows": int(truths.sum()), **binary_measures(truths, logits >= 0, logits)}
    print_table(rows)


if __name__ == "__main__":
    main()

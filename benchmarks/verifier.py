"""The shipped verifier on crops from the validation walls: the paper's easy ones, and the prompter's candidates."""

from collections import defaultdict

import numpy as np

from ..core.detection.loaded_networks import networks_for
from ..core.detection.verifier_crops import context_crop
from ..core.detection.wall_picture import WallPicture
from ..core.model import Outline
from ..core.networks.verifier import Question
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Boxes, Pixels
from ..training.data.crops import random_negatives
from ..training.data.datasets import load_mapped_walls
from ..training.data.sample import Label
from ..training.evaluation.metrics import binary_measures
from ..training.evaluation.scoring import pair_with_labels
from ..training.evaluation.validation import as_wall_picture
from .data import MAPPED_WALLS
from .output import print_machine, print_table
from .walls import scene_of

EASY = "windows, and boxes that touch none"
HARD = "the prompter's candidates"


def main() -> None:
    """Prints the table."""
    print_machine()
    rng = np.random.default_rng(0)
    networks = networks_for(Settings(), Folders())
    crops: dict[str, list[Pixels]] = defaultdict(list)
    truths: dict[str, list[bool]] = defaultdict(list)

    def add(name: str, picture: WallPicture, boxes: Boxes, *, are_windows: bool) -> None:
        crops[name] += [context_crop(picture, box) for box in boxes]
        truths[name] += [are_windows] * len(boxes)

    for wall in load_mapped_walls([MAPPED_WALLS], ["val"]):
        picture = as_wall_picture(wall)
        windows = wall.sample.boxes_of(Label.WINDOW)
        add(EASY, picture, windows, are_windows=True)
        add(EASY, picture, random_negatives(rng, wall.sample, bx.sizes(windows)), are_windows=False)
        found = networks.proposer.propose(picture.pixels)
        boxes = found.boxes[found.are("window")]
        pairing = pair_with_labels(scene_of(wall, [Outline(bx.corners(box), score=1) for box in boxes]))
        add(HARD, picture, boxes[pairing.found], are_windows=True)
        add(HARD, picture, boxes[np.setdiff1d(np.flatnonzero(pairing.counts), pairing.found)], are_windows=False)

    rows = {}
    for name in crops:
        logits = networks.verifier.judge(crops[name]).logits[:, Question.WINDOW]
        is_window = np.array(truths[name])
        counts = {"crops": len(is_window), "windows": int(is_window.sum())}
        rows[name] = counts | binary_measures(is_window, logits >= 0, logits)
    print_table(rows)


if __name__ == "__main__":
    main()

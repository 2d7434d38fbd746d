"""Fits the weights of score fusion to the validation walls, by logistic regression.

python -m windowsmith.benchmarks.calibrate [WEIGHTS_FOLDER]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from ..core.detection import score_fusion
from ..core.detection.default_preset import read_walls
from ..core.detection.loaded_networks import Networks, networks_for
from ..core.detection.openings import collect_openings
from ..core.detection.verifying import verify_types
from ..core.model import Outline
from ..core.networks.prompter import KINDS
from ..core.networks.verifier import Question
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Floats
from ..training.data.datasets import LabelledWall, load_scenery
from ..training.evaluation.scoring import EXCUSED_SHARE, pair_with_labels
from ..training.evaluation.validation import as_wall_picture, party_walls
from .data import AERIAL
from .walls import scene_of, validation_sets

#: The penalty on the weights' squares, in candidates. Doors and balconies are few, and would otherwise be overfitted.
SHRINKAGE = 1.0
#: Every cue keeps a say, since these few walls lack some of the mistakes that only one of them would catch.
LEAST_WEIGHT = 0.1


def observations(walls: Sequence[LabelledWall], networks: Networks) -> dict[Question, Floats]:
    """Returns, for each question, a row for each candidate that counts: its terms, and then 1 if it is right."""
    pictures = [as_wall_picture(wall) for wall in walls]
    proposals = read_walls(pictures, networks)
    openings = collect_openings(pictures, proposals, use_repetition=True, use_map=True)
    verdicts = verify_types(pictures, openings, np.ones(len(openings.found), bool), networks)
    terms = openings.cues.terms(openings.own_answers(verdicts.logits))

    def rows_of(question: Question, number: int) -> Floats:
        rows = np.flatnonzero((openings.cues.questions == question) & (openings.wall_of == number))
        boxes = openings.found.boxes[rows]
        kind = "window" if question == Question.GLASS else KINDS[question]
        scene = scene_of(walls[number], [Outline(bx.corners(box), score=1, kind=kind) for box in boxes], kind)
        pairing = pair_with_labels(scene)
        is_right = np.isin(np.arange(len(rows)), pairing.found)
        if question == Question.GLASS:
            is_right |= bx.overlap(boxes[:, None], scene.glazing[None]).sum(axis=1) >= EXCUSED_SHARE * bx.areas(boxes)
        return np.column_stack([terms[rows], is_right])[pairing.counts | is_right]

    numbers = range(len(walls))
    return {question: np.concatenate([rows_of(question, number) for number in numbers]) for question in Question}


def fit_weights(table: Floats) -> Floats:
    """Returns the weights that best tell a table's right candidates from its wrong ones."""
    terms = table[:, :-1]
    signs = 2 * table[:, -1] - 1

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -signs * (terms @ weights)).sum() + SHRINKAGE * weights @ weights)

    # The cues are much alike, and a free fit would let one of them count against an opening to offset another.
    # Only the last term, which is the constant, may be negative.
    bounds = [(LEAST_WEIGHT, np.inf)] * (terms.shape[1] - 1) + [(-np.inf, np.inf)]
    return minimize(loss, np.zeros(terms.shape[1]), bounds=bounds).x


def main() -> None:
    """Prints the fitted weights beside those in use."""
    networks = networks_for(Settings(), Folders(weights=Path(sys.argv[1])) if sys.argv[1:] else Folders())
    sets = validation_sets() | {"party walls": party_walls(40, load_scenery(AERIAL, "held_out_scenery.txt"))}
    tables = {name: observations(walls, networks) for name, walls in sets.items()}
    for question, in_use in zip(Question, score_fusion.WEIGHTS, strict=True):
        # Many windows of the photographs have no label, which would teach the fit to distrust real ones.
        names = [name for name in tables if question != Question.WINDOW or "photographs" not in name]
        table = np.concatenate([tables[name][question] for name in names])
        fitted = fit_weights(table).round(2).tolist()
        print(f"{len(table)} {question.name.lower()} candidates: {fitted}; in use {in_use.tolist()}")


if __name__ == "__main__":
    main()

"""Fits the weights of score fusion to the validation walls, by logistic regression.

python -m windowsmith.benchmarks.calibrate [WEIGHTS_FOLDER]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from ..core.detection import score_fusion
from ..core.detection.default_preset import detailed_samples, read_walls, verify_types
from ..core.detection.loaded_networks import Networks, networks_for
from ..core.detection.openings import collect_openings
from ..core.model import Outline, WindowKind
from ..core.networks.prompter import KINDS
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Floats
from ..training.data.datasets import LabelledWall, load_scenery
from ..training.evaluation.scoring import pair_with_labels
from ..training.evaluation.validation import as_wall_picture, party_walls
from .data import AERIAL
from .walls import scene_of, validation_sets

#: The penalty on the weights' squares, in candidates. Doors and balconies are few, and would otherwise be overfitted.
SHRINKAGE = 1.0


def observations(walls: Sequence[LabelledWall], networks: Networks) -> dict[WindowKind, Floats]:
    """Returns, for each kind, a row for each boxed candidate that counts: its terms, and then 1 if it is right."""
    pictures = [as_wall_picture(wall) for wall in walls]
    proposals = read_walls(pictures, networks)
    openings = collect_openings(pictures, proposals, use_repetition=True, use_map=True)
    samples = detailed_samples(pictures, openings)
    verdicts = verify_types(dict(enumerate(samples)), len(samples), networks)
    terms = openings.cues.terms(verdicts[openings.type_of, openings.questions])

    def rows_of(kind: WindowKind, number: int) -> Floats:
        rows = np.flatnonzero(openings.found.are(kind) & ~openings.is_pane & (openings.wall_of == number))
        outlines = [Outline(bx.corners(box), score=1, kind=kind) for box in openings.found.boxes[rows]]
        pairing = pair_with_labels(scene_of(walls[number], outlines, kind))
        is_right = np.isin(np.arange(len(rows)), pairing.found)
        return np.column_stack([terms[rows], is_right])[pairing.counts]

    return {kind: np.concatenate([rows_of(kind, number) for number in range(len(walls))]) for kind in KINDS}


def fit_weights(table: Floats) -> Floats:
    """Returns the weights that best tell a table's right candidates from its wrong ones."""
    terms = table[:, :-1]
    signs = 2 * table[:, -1] - 1

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -signs * (terms @ weights)).sum() + SHRINKAGE * weights @ weights)

    # The cues are much alike, and a free fit would let one of them count against an opening to offset another.
    # Only the last term, which is the constant, may be negative.
    bounds = [(0.0, np.inf)] * (terms.shape[1] - 1) + [(-np.inf, np.inf)]
    return minimize(loss, np.zeros(terms.shape[1]), bounds=bounds).x


def main() -> None:
    """Prints the fitted weights beside those in use."""
    networks = networks_for(Settings(), Folders(weights=Path(sys.argv[1])) if sys.argv[1:] else Folders())
    sets = validation_sets() | {"party walls": party_walls(40, load_scenery(AERIAL, "held_out_scenery.txt"))}
    tables = {name: observations(walls, networks) for name, walls in sets.items()}
    for kind, in_use in zip(KINDS, score_fusion.WEIGHTS, strict=True):
        # Many windows of the photographs have no label, which would teach the fit to distrust real ones.
        names = [name for name in tables if kind != "window" or "photographs" not in name]
        table = np.concatenate([tables[name][kind] for name in names])
        print(f"{len(table)} {kind} candidates: {fit_weights(table).round(2).tolist()}; in use {in_use.tolist()}")


if __name__ == "__main__":
    main()

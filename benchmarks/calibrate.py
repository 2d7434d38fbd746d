"""Fits the weights of score fusion to the validation walls, by logistic regression.

python -m windowsmith.benchmarks.calibrate [WEIGHTS_FOLDER]
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from ..core.detection import score_fusion
from ..core.detection.default_preset import detailed_samples, verify_types
from ..core.detection.loaded_networks import Networks, networks_for
from ..core.detection.openings import collect_openings
from ..core.model import Outline
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Floats
from ..training.data.datasets import LabelledWall, load_scenery
from ..training.evaluation.scoring import pair_with_labels
from ..training.evaluation.validation import as_wall_picture, party_walls
from .data import AERIAL
from .walls import scene_of, validation_sets


def observations(walls: Sequence[LabelledWall], networks: Networks) -> Floats:
    """Returns a row for each boxed candidate that counts: its terms, and then 1 if it is a window."""
    pictures = [as_wall_picture(wall) for wall in walls]
    proposals = networks.proposer.propose_many([picture.pixels for picture in pictures])
    openings = collect_openings(pictures, proposals, use_repetition=True, use_map=True)
    samples = detailed_samples(pictures, openings)
    verdicts = verify_types(dict(enumerate(samples)), len(samples), networks)
    terms = openings.cues.terms(verdicts[openings.type_of])
    is_boxed_window = openings.found.are("window") & ~openings.is_pane
    tables = []
    for number, wall in enumerate(walls):
        rows = np.flatnonzero(is_boxed_window & (openings.wall_of == number))
        outlines = [Outline(bx.corners(box), score=1) for box in openings.found.boxes[rows]]
        pairing = pair_with_labels(scene_of(wall, outlines))
        is_window = np.isin(np.arange(len(rows)), pairing.found)
        tables.append(np.column_stack([terms[rows], is_window])[pairing.counts])
    return np.concatenate(tables)


def main() -> None:
    """Prints the fitted weights beside those in use."""
    folders = Folders(weights=Path(sys.argv[1])) if sys.argv[1:] else Folders()
    # Many windows of the photographs have no label, which would teach the fit to distrust real ones.
    walls = [wall for name, some in validation_sets().items() if "photographs" not in name for wall in some]
    walls += party_walls(40, load_scenery(AERIAL, "held_out_scenery.txt"))
    table = observations(walls, networks_for(Settings(), folders))
    terms = table[:, :-1]
    signs = 2 * table[:, -1] - 1

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, -signs * (terms @ weights)).mean())

    # The cues are much alike, and a free fit would let one of them count against a window to offset another.
    fitted = minimize(loss, score_fusion.WEIGHTS, bounds=[(0, None)] * terms.shape[1]).x
    print(f"{len(table)} candidates; weights {fitted.round(2).tolist()}; in use {score_fusion.WEIGHTS.tolist()}")


if __name__ == "__main__":
    main()

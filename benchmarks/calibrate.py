"""Fits the weights of the evidence to walls with exact labels, by logistic regression."""

import numpy as np
from scipy.optimize import minimize

from ..core.detection import score_fusion
from ..core.detection.loaded_networks import Networks, networks_for
from ..core.facade.repetition import Neighbours, describe
from ..core.settings import Folders, Settings
from ..core.util.arrays import Floats
from ..training.data.sample import Sample
from ..training.evaluation.scoring import judge
from .data import calibration_walls, scene_of


def observations(sample: Sample, networks: Networks) -> Floats:
    """A row for each candidate that counts: its terms, and whether it is a window."""
    found = networks.proposer.propose(sample.image)
    found = found[~found.is_door]
    if not len(found):
        return np.zeros((0, 4))
    looks = describe(sample.image, found.boxes)
    support = Neighbours.of(found.boxes, looks).support(found.scores)
    leader = score_fusion.group(found, looks, support)
    question = score_fusion.Question(sample.image, found.boxes, leader, np.ones(len(found), bool))
    [verdicts] = score_fusion.verdicts([question], networks.verifier)
    own, _, counts = judge(scene_of(sample, found.boxes))
    return np.column_stack([score_fusion.terms(found, support, verdicts), np.isin(np.arange(len(found)), own)])[counts]


def main() -> None:
    networks = networks_for(Settings(), Folders())
    rows = np.concatenate([observations(case.sample, networks) for case in calibration_walls()])
    terms, signs = rows[:, :-1], 2 * rows[:, -1] - 1
    # The intercept is fitted but not used: it reflects only how many party walls this set was given.
    fitted = minimize(lambda w: np.logaddexp(0, -signs * (terms @ w[1:] + w[0])).mean(), np.zeros(4)).x[1:]
    print(f"{len(rows)} candidates; weights {fitted.round(2).tolist()}; in use {score_fusion.WEIGHTS.tolist()}")


if __name__ == "__main__":
    main()

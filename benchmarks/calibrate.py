"""Fits the weights of the evidence to the validation walls, by logistic regression."""

import numpy as np
from scipy.optimize import minimize

from ..core.arrays import Floats
from ..core.detection import evidence
from ..core.detection.networks import Networks, networks_for
from ..core.detection.repetition import Neighbours, describe, gaps
from ..core.settings import Folders, Settings
from ..training.sample import Sample
from ..training.scoring import judge
from .data import scene_of, validation_sets


def observations(sample: Sample, networks: Networks) -> Floats:
    """A row for each candidate that counts: its terms, and whether it is a window."""
    found = networks.proposer.propose(sample.image)
    found += gaps(sample.image, found)
    found = found[~found.is_door]
    if not len(found):
        return np.zeros((0, 5))
    looks = describe(sample.image, found.boxes)
    support = Neighbours.of(found.boxes, looks).support(found.scores)
    verdicts = evidence.verdicts(sample.image, found, evidence.group(found, looks, support), networks.verifier)
    own, _, counts = judge(scene_of(sample, found.boxes))
    return np.column_stack([evidence.terms(found, support, verdicts), np.isin(np.arange(len(found)), own)])[counts]


def main() -> None:
    networks = networks_for(Settings(), Folders())
    rows = np.concatenate(
        [observations(case.sample, networks) for cases in validation_sets().values() for case in cases]
    )
    terms, signs = rows[:, :-1], 2 * rows[:, -1] - 1
    fitted = minimize(lambda weights: np.logaddexp(0, -signs * (terms @ weights)).mean(), evidence.WEIGHTS)
    print(f"{len(rows)} candidates; weights {fitted.x.round(2).tolist()}; in use {evidence.WEIGHTS.tolist()}")


if __name__ == "__main__":
    main()

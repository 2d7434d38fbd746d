"""The window paper's measures of a classifier."""

import numpy as np
from scipy.stats import rankdata

from ...core.util.arrays import Bools, Floats


def binary_measures(is_true: Bools, said_true: Bools, scores: Floats) -> dict[str, float]:
    """Returns the accuracy, F1, average precision, AUC, precision and recall of a classifier's answers and scores."""
    hits = int((is_true & said_true).sum())
    positives = int(is_true.sum())
    negatives = len(is_true) - positives
    claimed = int(said_true.sum())
    # Equal scores share a threshold, and so a precision.
    precisions = rankdata(-scores[is_true], "max") / rankdata(-scores, "max")[is_true]
    rightly_ordered_pairs = rankdata(scores)[is_true].sum() - positives * (positives + 1) / 2
    return {
        "accuracy": float(np.mean(is_true == said_true)),
        "f1": 2 * hits / max(positives + claimed, 1),
        "ap": float(precisions.sum() / max(positives, 1)),
        "auc": float(rightly_ordered_pairs / max(positives * negatives, 1)),
        "precision": hits / max(claimed, 1),
        "recall": hits / max(positives, 1),
    }

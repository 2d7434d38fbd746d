"""The window paper's measures of a classifier."""

import numpy as np
from scipy.stats import rankdata

from ...core.util.arrays import Bools, Floats


def binary_measures(truth: Bools, said_yes: Bools, scores: Floats) -> dict[str, float]:
    hits, positives = int((truth & said_yes).sum()), int(truth.sum())
    # Equal scores share a threshold, and so a precision.
    at_or_above = rankdata(-scores, "max")[truth]
    return {
        "accuracy": float((truth == said_yes).mean()),
        "f1": 2 * hits / max(positives + int(said_yes.sum()), 1),
        "ap": float((rankdata(-scores[truth], "max") / at_or_above).sum() / max(positives, 1)),
        "auc": float(
            (rankdata(scores)[truth].sum() - positives * (positives + 1) / 2) / max(positives * (~truth).sum(), 1)
        ),
        "precision": hits / max(int(said_yes.sum()), 1),
        "recall": hits / max(positives, 1),
    }


def table(rows: dict[str, list[dict[str, float]]]) -> str:
    """Markdown, with each measure's mean and, over several runs, its standard deviation."""
    names = list(next(iter(rows.values()))[0])

    def cell(values: list[float]) -> str:
        return f"{np.mean(values):.3f}" + (f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else "")

    lines = [["", *names], ["---"] * (len(names) + 1)]
    lines += [[label, *(cell([run[name] for run in runs]) for name in names)] for label, runs in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

"""Lays figures out as Markdown tables."""

from collections.abc import Mapping, Sequence

import numpy as np


def markdown_table(rows: Mapping[str, Mapping[str, str]]) -> str:
    """Returns a table with a line for each row and a column for each name that any row has."""
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    lines = [["", *names], ["---"] * (len(names) + 1)]
    for label, row in rows.items():
        lines.append([label, *(row.get(name, "") for name in names)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def table_of_runs(runs_by_row: Mapping[str, Sequence[Mapping[str, float]]]) -> str:
    """Returns a table of each measure's mean over a row's runs, with its standard deviation if there are several."""
    rows = {}
    for label, runs in runs_by_row.items():
        rows[label] = {name: _mean_and_spread([run[name] for run in runs]) for name in runs[0]}
    return markdown_table(rows)


def _mean_and_spread(values: Sequence[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.3f}"
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"

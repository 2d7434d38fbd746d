"""Prints a benchmark's tables, and the machine that they were measured on."""

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path

from ..training.evaluation.tables import markdown_table

#: Figures from this size are shown whole, and those from the second with one decimal.
WHOLE_FROM = 100
ONE_DECIMAL_FROM = 1.0005


def print_machine() -> None:
    """Prints the processor, its cores and Python's version."""
    cpu_info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    processor = named[1] if named else platform.processor()
    print(f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


def _rounded(value: float) -> str:
    if isinstance(value, int) or value >= WHOLE_FROM:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= ONE_DECIMAL_FROM else f"{value:.3f}"


def print_table(rows: Mapping[str, Mapping[str, float]]) -> None:
    """Prints figures as a Markdown table, with about three digits each."""
    cells = {label: {name: _rounded(value) for name, value in row.items()} for label, row in rows.items()}
    print(markdown_table(cells), end="\n\n", flush=True)

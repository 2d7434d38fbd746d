"""Markdown tables, and the machine that they were measured on."""

import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path


def print_machine() -> None:
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    print(
        f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
    )


def print_table(rows: Mapping[str, Mapping[str, float]]) -> None:
    def cell(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.{1 if value >= 1.0005 else 3}f}"

    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    lines = [["", *names], ["---"] * (len(names) + 1)]
    lines += [[label, *(cell(row[name]) if name in row else "" for name in names)] for label, row in rows.items()]
    print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)

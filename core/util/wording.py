"""Phrases that the add-on and the command share."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Returns "1 window" or "1,200 windows", for a noun whose plural ends in s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def first_few(names: Sequence[str], most: int) -> str:
    """Returns at most so many of some names in quotes, and how many more there are."""
    listed = ", ".join(f'"{name}"' for name in names[:most])
    if len(names) <= most:
        return listed
    return f"{listed} and {len(names) - most:,} more"

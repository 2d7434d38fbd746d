"""Phrases that the add-on and the command share."""

from collections.abc import Mapping, Sequence


def counted(count: int, noun: str) -> str:
    """Returns "1 window" or "1,200 windows", for a noun whose plural ends in s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def counted_by_kind(counts: Mapping[str, int]) -> str:
    """Returns a phrase such as "420 windows, 3 doors and 2 balconies". Windows are named even if there are none."""
    phrases = [counted(counts.get("window", 0), "window")]
    if doors := counts.get("door"):
        phrases.append(counted(doors, "door"))
    if balconies := counts.get("balcony"):
        phrases.append("1 balcony" if balconies == 1 else f"{balconies:,} balconies")
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def first_few(names: Sequence[str], most: int) -> str:
    """Returns at most so many of some names in quotes, and how many more there are."""
    listed = ", ".join(f'"{name}"' for name in names[:most])
    if len(names) <= most:
        return listed
    return f"{listed} and {len(names) - most:,} more"

"""Phrases that the add-on and the command share."""


def counted(count: int, noun: str) -> str:
    """Returns "1 window" or "1,200 windows", for a noun whose plural ends in s."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"

"""Writes the window ratios of a facade's floors as one cell of a table, and reads them back."""

from collections.abc import Sequence

#: Between the floors' ratios, in the one cell that holds them all.
SEPARATOR = ";"


def as_text(ratios: Sequence[float | None]) -> str | None:
    """Returns the floors' ratios, from the ground up, as one cell. A floor that was not seen has an empty place."""
    if all(ratio is None for ratio in ratios):
        return None
    return SEPARATOR.join("" if ratio is None else f"{ratio:.3f}" for ratio in ratios)


def from_text(text: str | None) -> list[float | None]:
    """Returns the ratios that `as_text` wrote."""
    if not text:
        return []
    return [float(part) if part else None for part in text.split(SEPARATOR)]

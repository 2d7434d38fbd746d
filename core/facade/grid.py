"""Numbers the floors of a building and the columns of a wall, from where their windows lie. Lengths are metres."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..model import USUAL_STOREY
from ..util.arrays import Bools, Floats, Ints
from .peaks import find_peaks

#: The heights that a storey can have.
LOWEST_STOREY = 2.3
HIGHEST_STOREY = 6.5
#: Rows of windows are sought in a histogram of their heights with bins of this size, blurred by this much.
BIN = 0.1
ROW_BLUR = 0.3
#: The middle of a ground floor's windows lies at about this share of its height.
WINDOW_LEVEL = 0.6
#: Windows are in one column if their middles are closer than this share of the narrower one's width.
COLUMN_SHARE = 0.5


def number_floors(levels: Floats, has_a_say: Bools) -> Ints:
    """Returns the floor of each of a building's openings. The ground floor is 0.

    Args:
        levels: The height of each opening's middle above the building's foot.
        has_a_say: The openings that tell where the floors are. The others go to the nearest floor.
    """
    if not has_a_say.any():
        return (levels.clip(0) // USUAL_STOREY).astype(int)
    rows = _row_levels(levels[has_a_say])
    gaps = np.diff(rows)
    storeys = gaps[gaps < HIGHEST_STOREY]
    # Of two middle gaps the lower counts, since the higher may span a floor without windows.
    storey = float(np.percentile(storeys, 50, method="lower")) if len(storeys) else USUAL_STOREY
    # A wide gap holds floors without windows. A ground floor is often taller, so a part of a storey is dropped.
    first_floor = max(int(rows[0] / storey - WINDOW_LEVEL + 0.3), 0)
    floor_of_row = first_floor + np.cumsum([0, *np.maximum(np.floor(gaps / storey + 0.3), 1)])

    nearest = np.searchsorted((rows[1:] + rows[:-1]) / 2, levels)
    further = np.trunc((levels - rows[nearest]) / storey * 1.4)
    return (floor_of_row[nearest] + further).clip(0).astype(int)


def _row_levels(levels: Floats) -> Floats:
    """Returns the heights at which windows cluster, at least a low storey apart and in ascending order."""
    lowest = levels.min() - LOWEST_STOREY
    bins = np.round((levels - lowest) / BIN).astype(int)
    counts = np.bincount(bins, minlength=bins.max() + round(LOWEST_STOREY / BIN)).astype(float)
    peaks = find_peaks(gaussian_filter1d(counts, ROW_BLUR / BIN), distance=LOWEST_STOREY / BIN)
    return lowest + peaks * BIN


def number_lines(middles: Floats, sizes: Floats) -> Ints:
    """Groups openings into columns, or into rows, and returns the number of each one's, counting up from 0.

    Args:
        middles: Each opening's position across the lines.
        sizes: Its extent in that direction.
    """
    line_of = np.zeros(len(middles), int)
    line = -1
    first = -1
    for index in np.argsort(middles, kind="stable").tolist():
        if first < 0 or middles[index] - middles[first] > COLUMN_SHARE * min(sizes[index], sizes[first]):
            line += 1
            first = index
        line_of[index] = line
    return line_of


def number_columns(middles: Floats, widths: Floats, has_a_say: Bools) -> Ints:
    """Returns the column of each of a wall's openings, counting from 0 at the left.

    Those that do not have a say go to the column of the nearest that has, unless there is none.
    """
    if not has_a_say.any():
        return number_lines(middles, widths)
    order = np.flatnonzero(has_a_say)[np.argsort(middles[has_a_say], kind="stable")]
    columns = number_lines(middles[order], widths[order])
    borders = (middles[order][1:] + middles[order][:-1]) / 2
    column_of = columns[np.searchsorted(borders, middles)]
    column_of[order] = columns
    return column_of

"""Chooses among the facades that the detector offers in a picture, by their places and their windows."""

import numpy as np

from ..geometry.nms import non_max_suppression
from ..networks.facade_votes import Detections
from ..shapes import boxes as bx
from ..survey.pictures import CONTAINED_SHARE
from ..util.arrays import Bools, Boxes, Floats

#: A facade with this score needs no windows to vouch for it. On validation views, about 19 in 20 of them are real.
SURE_FACADE = 0.6
#: A picture is aimed at something, so the best facade that holds its middle needs only this score.
AIMED_FACADE = 0.2
#: Of two facades, the weaker is dropped if they share more than this much of the smaller one.
MOST_SHARED = 0.7
#: A doubtful facade is taken if it holds this many strays, which are windows outside every facade taken so far,
FEWEST_STRAYS = 4
#: and if they make up this share of its windows. Otherwise it is mostly another box around a known facade.
LEAST_STRAY_SHARE = 0.6

#: A stray continues a facade's grid if its sides are within about 1.65 times a window's, of which this is the log,
ALIKE_LOG_SIZE = 0.5
#: if it is out of that window's row or column by less than this share of its own size,
IN_LINE = 0.25
#: and if it is less than this many of its own sizes away, which is the next place in most grids.
NEXT_IN_LINE = 3
#: The facade then grows around this many times the stray's size, to take in some wall beyond it.
STRAY_MARGIN = 1.4


def choose_facades(offered: Detections, windows: Boxes, picture_size: Floats) -> Detections:
    """Returns the facades that are sure, aimed at or vouched for by windows, each grown to hold its whole grid.

    Args:
        offered: The detector's facades, best first.
        windows: (n, 4) boxes of the windows in the picture.
        picture_size: Its width and height.
    """
    holds = bx.overlap(offered.boxes[:, None], windows[None]) > CONTAINED_SHARE * bx.areas(windows)
    is_chosen = _with_vouched_for(_sure_or_aimed_at(offered, picture_size / 2), holds)
    is_held = holds[is_chosen].any(axis=0)

    # A close-up shows no edge of its facade, so the detector has nothing to go by.
    if len(windows) and not is_chosen.any():
        whole_picture = np.append(np.zeros(2), picture_size)
        return Detections(boxes=whole_picture[None], scores=np.array([SURE_FACADE]))

    strays = windows[~is_held]
    grown = [_grown(offered.boxes[index], windows[holds[index]], strays) for index in np.flatnonzero(is_chosen)]
    boxes = bx.clipped(np.reshape(grown, (-1, 4)), *picture_size)
    return Detections(boxes=boxes, scores=offered.scores[is_chosen])


def _sure_or_aimed_at(offered: Detections, middle: Floats) -> Bools:
    """Returns which facades to take whatever their windows."""
    holds_middle = ((offered.boxes[:, :2] < middle) & (middle < offered.boxes[:, 2:])).all(axis=1)
    aimed_at = np.flatnonzero(holds_middle & (offered.scores >= AIMED_FACADE))[:1]
    taken = np.union1d(np.flatnonzero(offered.scores >= SURE_FACADE), aimed_at)
    kept = taken[non_max_suppression(offered.boxes[taken], offered.scores[taken], MOST_SHARED)]
    return np.isin(np.arange(len(offered.scores)), kept)


def _with_vouched_for(is_sure: Bools, holds: Bools) -> Bools:
    """Returns which facades to take. `holds` is (facades, windows), and says which facade holds which window."""
    is_chosen = is_sure.copy()
    for index in np.flatnonzero(~is_chosen):
        is_stray = ~holds[is_chosen].any(axis=0)
        stray_count = (holds[index] & is_stray).sum()
        is_chosen[index] = stray_count >= max(FEWEST_STRAYS, LEAST_STRAY_SHARE * holds[index].sum())
    return is_chosen


def _grown(facade: Boxes, windows: Boxes, strays: Boxes) -> Boxes:
    """Returns a facade's box, grown around the strays that continue the rows and columns of its windows."""
    # These arrays are (strays, windows, 2), for x and y.
    stray_sizes = bx.sizes(strays)[:, None]
    distances = abs(bx.centres(strays)[:, None] - bx.centres(windows)) / stray_sizes
    size_differences = abs(np.log(stray_sizes / bx.sizes(windows)))

    is_alike = (size_differences < ALIKE_LOG_SIZE).all(axis=2)
    is_next_in_line = (distances.min(axis=2) < IN_LINE) & (distances.max(axis=2) < NEXT_IN_LINE)
    is_continuing = (is_alike & is_next_in_line).any(axis=1)
    if not is_continuing.any():
        return facade
    continuing = strays[is_continuing]
    with_margins = bx.around(bx.centres(continuing), STRAY_MARGIN * bx.sizes(continuing))
    wider = bx.bounds(np.vstack([facade, with_margins]).reshape(-1, 2))
    # The grid may go on beyond those.
    return _grown(wider, continuing, strays[~is_continuing])

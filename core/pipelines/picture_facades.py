"""Chooses among the facades that Faster R-CNN offers in a picture, by the windows that were found there."""

import numpy as np

from ..geometry.nms import non_max_suppression
from ..networks.faster_rcnn import Detections
from ..shapes import boxes as bx
from ..survey.pictures import CONTAINED_SHARE
from ..util.arrays import Bools, Boxes, Floats

#: A facade that is more likely than not needs no windows to vouch for it.
SURE_FACADE = 0.5
#: The detector has done its own NMS, so this one drops only what is all but the same box.
SAME_FACADE_IOU = 0.85
#: A doubtful facade is taken if it holds this many strays, which are windows outside every facade taken so far,
FEWEST_STRAYS = 4
#: and if they make up this share of its windows. Otherwise it is mostly another box around a known facade.
LEAST_STRAY_SHARE = 0.6
#: If a picture's only facade holds less than this share of its windows, the picture is a close-up.
CLOSE_UP_SHARE = 0.5

#: A stray continues a facade's grid if its sides are within about 1.65 times a window's, of which this is the log,
ALIKE_LOG_SIZE = 0.5
#: if it is out of that window's row or column by less than this share of its own size,
IN_LINE = 0.25
#: and if it is less than this many of its own sizes away, which is the next place in most grids.
NEXT_IN_LINE = 3
#: The facade then grows around this many times the stray's size, to take in some wall beyond it.
STRAY_MARGIN = 1.4


def choose_facades(offered: Detections, windows: Boxes, picture_size: Floats) -> Detections:
    """Returns the sure facades and the doubtful ones that windows vouch for, each grown to hold its whole grid.

    Args:
        offered: The detector's facades, best first.
        windows: (n, 4) boxes of the windows in the picture.
        picture_size: Its width and height.
    """
    holds = bx.overlap(offered.boxes[:, None], windows[None]) > CONTAINED_SHARE * bx.areas(windows)
    is_chosen = _sure_or_vouched_for(offered, holds)
    is_held = holds[is_chosen].any(axis=0)

    # A close-up shows no edge of its facade, so the detector has nothing to go by.
    if len(windows) and is_held.mean() < CLOSE_UP_SHARE and is_chosen.sum() <= 1:
        whole_picture = np.append(np.zeros(2), picture_size)
        return Detections(boxes=whole_picture[None], scores=np.array([SURE_FACADE]))

    strays = windows[~is_held]
    grown = [_grown(offered.boxes[index], windows[holds[index]], strays) for index in np.flatnonzero(is_chosen)]
    boxes = bx.clipped(np.reshape(grown, (-1, 4)), *picture_size)
    return Detections(boxes=boxes, scores=offered.scores[is_chosen])


def _sure_or_vouched_for(offered: Detections, holds: Bools) -> Bools:
    """Returns which facades to take. `holds` is (facades, windows), and says which facade holds which window."""
    is_chosen = np.zeros(len(offered.scores), dtype=bool)
    sure = np.flatnonzero(offered.scores >= SURE_FACADE)
    is_chosen[sure[non_max_suppression(offered.boxes[sure], offered.scores[sure], SAME_FACADE_IOU)]] = True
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
    continuing = strays[(is_alike & is_next_in_line).any(axis=1)]
    with_margins = bx.around(bx.centres(continuing), STRAY_MARGIN * bx.sizes(continuing))
    return bx.bounds(np.vstack([facade, with_margins]).reshape(-1, 2))

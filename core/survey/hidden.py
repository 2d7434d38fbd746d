"""Finds the parts of a facade on which a window would not have been seen: behind trees and roofs, or in deep shade."""

import cv2
import numpy as np

from ..geometry.scale import CELL
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats
from .building_shape import Ring
from .facade_view import CELLS_PER_METRE, FacadeView, in_cells, is_inferred

#: Every cue is averaged over a square of this many cells, which is 1.4 m.
REACH = 5
#: A place is hidden if the facade map gives that this chance.
LEAST_HIDDEN_CHANCE = 0.3
#: Foliage has more green than the mean of its red and blue, and than its blue, by this share of its level,
LEAST_GREEN = 0.1
#: and unlike green paint or glass it varies in all directions, by this share of its level from pixel to pixel.
LEAST_ROUGHNESS = 0.012
#: A place is in deep shade under this grey level,
BLACK_LEVEL = 22
#: or under this level and this share of the level that the facade has in the light.
SHADE_LEVEL = 60
SHADE_SHARE = 0.4
LIT_PERCENTILE = 85
#: Hazy shade is under this level, and bluer than red by the second figure. A blind wall is even there. One whose cells
#: differ from their neighbours by the third figure has something on it that cannot be made out.
MURKY_LEVEL = 95
MURKY_BLUE = 12
BLOTCHINESS = 3
#: Patches and gaps that are narrower than this many cells are noise, or could hold no window.
NARROWEST = 5
#: A window that reaches into a hidden patch is often missed. So the patch grows by this many cells.
FRINGE = 1
#: A window that was found proves the wall visible for half the way to the next one, but for no more metres than this.
WIDEST_SURROUND = 1.5
USUAL_SURROUND = 0.7


def find_hidden(view: FacadeView) -> Bools:
    """Returns which of a facade's cells are hidden."""
    is_seen = view.cells_under(_with_surrounds(view.pixel_boxes(view.windows)))
    is_covered = _is_foliage(view) | _is_in_deep_shade(view) | _is_murky(view)
    if view.hidden_chance is not None:
        is_covered |= _local_mean(view.hidden_chance, view.wall_share) > LEAST_HIDDEN_CHANCE
    inferred = view.pixel_boxes(filter(is_inferred, view.openings))
    is_covered |= view.cells_under(_with_surrounds(inferred))

    is_off_wall = view.wall_share == 0
    patches = _morphed(is_covered & ~is_seen & ~is_off_wall, cv2.MORPH_OPEN, NARROWEST)
    grown = _morphed(patches, cv2.MORPH_DILATE, 2 * FRINGE + 1)
    # What is left between hidden patches, or between one and the wall's edge, is too narrow to tell anything.
    is_roomy = _morphed(~grown & ~is_off_wall, cv2.MORPH_OPEN, NARROWEST)
    is_near_patch = _morphed(grown, cv2.MORPH_DILATE, 2 * NARROWEST - 1)
    is_hidden = (~is_roomy & is_near_patch & ~is_seen) | view.cells_under(inferred)
    return is_hidden & ~is_off_wall


def _morphed(mask: Bools, operation: int, side: int) -> Bools:
    """Applies one of OpenCV's morphological operations with a square. It is no larger than a small wall."""
    kernel = np.ones(np.minimum(side, mask.shape), np.uint8)
    return cv2.morphologyEx(mask.view(np.uint8), operation, kernel, borderType=cv2.BORDER_REPLICATE) > 0


def _local_mean(values: Floats, weights: Floats) -> Floats:
    """Returns the weighted mean of the values around each cell."""
    window = (REACH, REACH)
    total = cv2.blur((values * weights).astype(np.float32), window)
    return total / cv2.blur(weights.astype(np.float32), window).clip(1e-3)


def _is_foliage(view: FacadeView) -> Bools:
    red, green, blue = (_local_mean(view.cell_colours[..., channel], view.wall_share) for channel in range(3))
    level = (red + green + blue) / 3 + 1
    is_green = green - np.maximum((red + blue) / 2, blue) > LEAST_GREEN * level
    if not is_green.any():
        return is_green
    grey = view.picture[..., 1].astype(np.float32)
    # A building's own edges are level or upright, and change in one direction only.
    across = abs(cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 8))
    down = abs(cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 8))
    roughness = _local_mean(in_cells(np.minimum(across, down)), view.wall_share) / level
    return is_green & (green > red) & (roughness > LEAST_ROUGHNESS)


def _is_in_deep_shade(view: FacadeView) -> Bools:
    grey = view.cell_colours.mean(axis=-1)
    lit_level = np.percentile(grey[view.wall_share > 0], LIT_PERCENTILE)
    darkest_visible = np.clip(SHADE_SHARE * lit_level, BLACK_LEVEL, SHADE_LEVEL)
    return _local_mean(grey < darkest_visible, view.wall_share) > 1 / 2


def _is_murky(view: FacadeView) -> Bools:
    grey = view.cell_colours.mean(axis=-1)
    level = _local_mean(grey, view.wall_share)
    blueness = _local_mean(view.cell_colours[..., 2] - view.cell_colours[..., 0], view.wall_share)
    blotchiness = _local_mean(abs(grey - level), view.wall_share)
    return (level < MURKY_LEVEL) & (blueness > MURKY_BLUE) & (blotchiness > BLOTCHINESS)


def _with_surrounds(boxes: Boxes) -> Boxes:
    """Returns boxes of pixels, grown by half the usual gap between them across and upwards."""
    pixels_per_metre = CELL * CELLS_PER_METRE
    margins = np.full(2, USUAL_SURROUND * pixels_per_metre)
    # A few of the windows tell the gaps as well as all of a tower's panes do.
    some = boxes[:: len(boxes) // 50 + 1, None]
    gaps = np.maximum(some[..., :2], boxes[:, :2]) - np.minimum(some[..., 2:], boxes[:, 2:])
    is_other = bx.iou(some, boxes[None]) < 1 / 2
    for axis in range(2):
        is_in_line = is_other & (gaps[..., 1 - axis] < -1)
        nearest = np.where(is_in_line, gaps[..., axis], np.inf).min(axis=1, initial=np.inf)
        if np.isfinite(nearest).any():
            margins[axis] = np.median(nearest[np.isfinite(nearest)]) / 2
    margins = margins.clip(0, WIDEST_SURROUND * pixels_per_metre)
    return boxes + np.concatenate([-margins, margins])


def hidden_rings(view: FacadeView, is_hidden: Bools) -> list[Ring]:
    """Returns the flat outlines of a facade's hidden cells."""
    if not is_hidden.any():
        return []
    contours, _ = cv2.findContours(view.in_pixels(is_hidden).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    simplified = [cv2.approxPolyDP(contour, CELL * 0.75, closed=True)[:, 0] for contour in contours]
    return [view.to_flat(ring + 0.5).round(2).tolist() for ring in simplified if cv2.contourArea(ring) > 0]

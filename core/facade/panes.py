"""Finds the curtain walls and bands in a facade map, and cuts them into a grid of panes."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d

from ..geometry.scale import PIXELS_PER_METRE
from ..networks.prompter import MapClass
from ..util.arrays import Bools, Boxes, Floats, Pixels
from .facade_map import GLASS, FacadeMap
from .mullions import PANE_HEIGHTS, PANE_WIDTHS, Lines, find_lines
from .peaks import find_peaks

#: A pixel is glass if the map gives it this chance of being a window or glazing.
GLASS_CHANCE = 0.5
#: A patch of glass is glazing, and not single windows, if the map gives glazing this share of that chance.
GLAZING_SHARE = 0.7
#: That share is averaged over about this many pixels, so that it does not change from one pane to the next.
VOTE_BLUR = 1.5 * PIXELS_PER_METRE
#: A patch amid glazing is glass too, if it has this chance and is at most this many pixels (3 m) across. Blinds and
#: lit rooms make such patches.
DOUBTED_CHANCE = 0.25
WIDEST_DOUBT = 43
#: Glass or wall that is thinner than this many pixels is noise in the map. It is half a metre.
THINNEST = 7
#: Glazing has at least this many pixels, which are 4 m². Anything smaller is a window or nothing.
SMALLEST_AREA = 4 * PIXELS_PER_METRE**2
#: A level edge of the glazing starts a new row of panes if it is this share of the glazing's width there.
STEP_SHARE = 0.3
#: A row of panes covers a column of pixels in which this share is glazing.
FILLED_SHARE = 0.5


def find_glazing(picture: Pixels, facade_map: FacadeMap) -> Bools:
    """Returns which of a wall's pixels lie in a curtain wall or a band."""
    if facade_map.chance_of(MapClass.GLAZING).max() < GLASS_CHANCE * GLAZING_SHARE:
        return np.zeros(picture.shape[:2], bool)
    glazing = facade_map.enlarged((MapClass.GLAZING,), picture.shape)
    glass = facade_map.enlarged(GLASS, picture.shape)
    is_glass = (glass > GLASS_CHANCE) & (picture[..., 3] > 0)
    window = (2 * int(VOTE_BLUR) + 1,) * 2
    wins_vote = cv2.blur((glazing - GLAZING_SHARE * glass) * is_glass, window) > 0
    mask = (is_glass & wins_vote).view(np.uint8)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((WIDEST_DOUBT, WIDEST_DOUBT), np.uint8))
    # The soft edge of every band is doubted too, but that is thin.
    doubted = _without_thin_parts(closed & ~mask & (glass > DOUBTED_CHANCE))
    mask = _without_thin_parts(mask | doubted)
    _, patch_of, statistics, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
    is_large = statistics[:, cv2.CC_STAT_AREA] >= SMALLEST_AREA
    is_large[0] = False
    return is_large[patch_of]


def _without_thin_parts(mask: Pixels) -> Pixels:
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((THINNEST, THINNEST), np.uint8))


def cut_into_panes(picture: Pixels, is_glazing: Bools) -> Boxes:
    """Covers the glazing with panes that touch one another, and returns their boxes in pixels."""
    if not is_glazing.any():
        return np.zeros((0, 4))
    log_grey = np.log(cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY) + np.float32(10))
    mullions = find_lines(log_grey, is_glazing, PANE_WIDTHS)
    transoms = find_lines(log_grey.T, is_glazing.T, PANE_HEIGHTS)
    _, patch_of = cv2.connectedComponents(is_glazing.view(np.uint8), connectivity=4)
    panes: list[tuple[float, float, float, float]] = []
    for patch, (rows, columns) in enumerate(find_objects(patch_of), start=1):
        is_in_patch = patch_of[rows, columns] == patch
        panes.extend(_panes_of_patch(is_in_patch, columns.start, rows.start, mullions, transoms))
    return np.array(panes, dtype=float).reshape(-1, 4)


def _panes_of_patch(
    is_in_patch: Bools, left: int, top: int, mullions: Lines, transoms: Lines
) -> Iterator[tuple[float, float, float, float]]:
    """Yields the panes of one connected patch of glazing, whose mask has its corner at `left` and `top`."""
    for strip_top, strip_bottom in itertools.pairwise(_level_edges(is_in_patch)):
        for y0, y1 in itertools.pairwise(transoms.divide(top + strip_top, top + strip_bottom)):
            row = is_in_patch[round(y0) - top : round(y1) - top]
            for start, end in _runs(row.mean(axis=0) >= FILLED_SHARE):
                for x0, x1 in itertools.pairwise(mullions.divide(left + start, left + end)):
                    yield x0, y0, x1, y1


def _level_edges(is_in_patch: Bools) -> list[int]:
    """Returns the rows at which much of a patch begins or ends, from its top to its bottom."""
    padded = np.pad(is_in_patch, ((THINNEST, THINNEST), (0, 0)))
    changes = (padded[1:] != padded[:-1]).sum(axis=1).astype(float)
    # An edge wavers by a pixel or two, so its changes are gathered from the rows around it.
    blur = 1.5
    edge_lengths: Floats = gaussian_filter1d(changes, blur) * blur * np.sqrt(2 * np.pi)
    peaks = find_peaks(edge_lengths, height=STEP_SHARE * is_in_patch.sum(axis=1).max(), distance=THINNEST)
    edges = (peaks + 1 - THINNEST).clip(0, len(is_in_patch)).tolist()
    # A slanting top or bottom, as under a gable, makes no peak.
    if not edges or edges[0] > THINNEST:
        edges.insert(0, 0)
    if edges[-1] < len(is_in_patch) - THINNEST or len(edges) == 1:
        edges.append(len(is_in_patch))
    return edges


def _runs(is_filled: Bools) -> list[tuple[int, int]]:
    """Returns the start and the end of each run of true values, without the runs and the gaps that are noise."""
    line = is_filled.view(np.uint8)[None]
    kernel = np.ones((1, THINNEST), np.uint8)
    line = cv2.morphologyEx(cv2.morphologyEx(line, cv2.MORPH_CLOSE, kernel), cv2.MORPH_OPEN, kernel)
    changes = np.flatnonzero(np.diff(line[0].astype(int), prepend=0, append=0)).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))

"""Finds the places in a wall's picture that look like one example."""

import cv2
import numpy as np

from ..geometry.nms import non_max_suppression
from ..shapes import boxes as bx
from ..util.arrays import Bools, Floats, Ints, Pixels

#: The channels of `features_of`.
TONE = 0
UPRIGHT_EDGES = 1
LEVEL_EDGES = 2
#: The tone is blurred by so many pixels against JPEG noise, and the edges by more, so that a match may be a little off.
TONE_BLUR = 0.6
EDGE_BLUR = 0.9
#: Added to the grey level before its logarithm, and to a slope before its root, so that neither magnifies noise near 0.
GREY_FLOOR = 12
SLOPE_FLOOR = 0.02
#: The tone counts for less than the edges, since blinds and paint change it from window to window.
TONE_WEIGHT = 0.5
#: An example whose tone has a lower standard deviation shows nothing, and would match anything.
BLANK = 0.002
#: A look-alike in the shade still has this share of the example's contrast.
FAINTEST = 0.2
#: A match whose edges run on this much further than the example's is only a piece of a larger window.
RUNS_ON = 0.6
#: Pixels beside a window that its own blurred edges reach, and that so say nothing of whether an edge runs on.
EDGE_WIDTH = 2
#: The share of a match that another may cover. Windows do not overlap, so this only allows for rounding.
MOST_SHARED = 0.05


def features_of(rgb: Pixels) -> Floats:
    """Returns the picture that is matched: float32 channels of tone, and the strength of upright and level edges."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # In logarithms, shade shifts the tone and leaves the edges as they are.
    tone = np.log(cv2.GaussianBlur(grey, (0, 0), TONE_BLUR) + GREY_FLOOR)
    upright_edges = _edge_strength(cv2.Sobel(tone, -1, 1, 0))
    level_edges = _edge_strength(cv2.Sobel(tone, -1, 0, 1))
    return cv2.merge([tone * TONE_WEIGHT, upright_edges, level_edges])


def _edge_strength(slopes: Floats) -> Floats:
    """Returns the blurred root of the slopes' size, in which faint edges count nearly as much as strong ones."""
    return cv2.GaussianBlur(np.sqrt(abs(slopes) + SLOPE_FLOOR), (0, 0), EDGE_BLUR)


def is_blank(example: Floats) -> bool:
    """Returns whether a piece of `features_of` has too little contrast to be matched."""
    return bool(example[..., TONE].std() < BLANK)


def matches(features: Floats, example: Floats, margin: int, likeness: float) -> Floats:
    """Returns the (n, 2) middles of the places that look like the example, to a fraction of a pixel.

    Args:
        features: The picture to search, from `features_of`.
        example: A piece of such a picture: a window with `margin` pixels of wall around it.
        likeness: The lowest normalised cross-correlation that counts.
    """
    height, width = example.shape[:2]
    size = np.array([width, height])
    padded = cv2.copyMakeBorder(features, height // 2, height // 2, width // 2, width // 2, cv2.BORDER_REPLICATE)
    scores = cv2.matchTemplate(padded, example, cv2.TM_CCOEFF_NORMED)
    is_peak = (scores >= likeness) & (scores == cv2.dilate(scores, np.ones((3, 3))))
    # A peak needs a neighbour on every side to be refined.
    y, x = np.argwhere(is_peak[1:-1, 1:-1]).T + 1

    patches = np.lib.stride_tricks.sliding_window_view(padded, example.shape)[y, x, 0]
    is_kept = _is_whole_window(patches, example, margin)
    y = y[is_kept]
    x = x[is_kept]
    middles = _refined_peaks(scores, x, y) + size % 2 / 2
    return middles[non_max_suppression(bx.around(middles, size - 2 * margin), scores[y, x], MOST_SHARED)]


def _is_whole_window(patches: Floats, example: Floats, margin: int) -> Bools:
    """Returns whether each (n, height, width, 3) patch has contrast, and edges that end where the example's do."""
    overrun = _edge_overruns(patches, margin) - _edge_overruns(example[None], margin)
    has_contrast = patches[..., TONE].std(axis=(1, 2)) > FAINTEST * example[..., TONE].std()
    return (overrun < RUNS_ON).all(axis=1) & has_contrast


def _edge_overruns(patches: Floats, margin: int) -> Floats:
    """Returns (n, 4): how strongly each window's edges go on into the margin, to the left, right, top and bottom."""
    border_rows = [margin - 1, margin, -margin - 1, -margin]
    outer = max(margin - EDGE_WIDTH, 1)
    overruns = []
    # Upright edges are transposed, so that both kinds run along rows.
    for edges in (patches[..., LEVEL_EDGES], patches[..., UPRIGHT_EDGES].swapaxes(1, 2)):
        along_border = edges[:, border_rows].mean(axis=1) - edges.min(axis=(1, 2))[:, None]
        within_window = along_border[:, margin:-margin].mean(axis=1) + 1e-6
        overruns.append(along_border[:, :outer].mean(axis=1) / within_window)
        overruns.append(along_border[:, -outer:].mean(axis=1) / within_window)
    return np.column_stack(overruns)


def _refined_peaks(scores: Floats, x: Ints, y: Ints) -> Floats:
    """Returns (n, 2) peaks moved to the top of a parabola through each and its neighbours, along x and along y."""
    peaks = scores[y, x, None]
    before = np.column_stack([scores[y, x - 1], scores[y - 1, x]])
    after = np.column_stack([scores[y, x + 1], scores[y + 1, x]])
    curvatures = 2 * peaks - before - after
    return np.column_stack([x, y]) + (after - before) / (2 * curvatures + 1e-9)

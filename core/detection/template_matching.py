"""Finds the places in a wall's picture that look like one example."""

import cv2
import numpy as np

from ..geometry.nms import non_max_suppression
from ..shapes import boxes as bx
from ..util.arrays import Floats, Pixels

#: A look-alike in the shade still has this share of the example's contrast.
FAINTEST = 0.2
#: A match whose edges run on this much further than the example's is only a piece of a larger window.
RUNS_ON = 0.6


def features_of(rgb: Pixels) -> Floats:
    """Tone, and the strength of upright and level edges. Edges stay put where blinds and paint change the tone."""
    tone = np.log(cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 0.6) + 12)
    slopes = (cv2.Sobel(tone, -1, *way) for way in ((1, 0), (0, 1)))
    return cv2.merge([tone / 2, *(cv2.GaussianBlur(np.sqrt(abs(slope) + 0.02), (0, 0), 0.9) for slope in slopes)])


def _running_on(patches: Floats, margin: int) -> Floats:
    """(n, 4): how strongly the window's edges go on into the margin, to the left, right, top and bottom."""
    shares = []
    for edges in (patches[:, 2], patches[:, 1].swapaxes(1, 2)):
        lines = edges[:, [margin - 1, margin, -margin - 1, -margin]].mean(axis=1) - edges.min(axis=(1, 2))[:, None]
        inside, outer = lines[:, margin:-margin].mean(axis=1) + 1e-6, max(margin - 2, 1)
        shares += [lines[:, :outer].mean(axis=1) / inside, lines[:, -outer:].mean(axis=1) / inside]
    return np.column_stack(shares)


def matches(features: Floats, example: Floats, margin: int, likeness: float) -> Floats:
    """Their middles, to a fraction of a pixel. `example` has `margin` pixels of wall around its window."""
    height, width = example.shape[:2]
    padded = cv2.copyMakeBorder(features, *[height // 2] * 2, *[width // 2] * 2, cv2.BORDER_REPLICATE)
    scores = cv2.matchTemplate(padded, example, cv2.TM_CCOEFF_NORMED)
    is_peak = (scores >= likeness) & (scores == cv2.dilate(scores, np.ones((3, 3))))
    y, x = np.argwhere(is_peak[1:-1, 1:-1]).T + 1
    patches = np.lib.stride_tricks.sliding_window_view(padded, example.shape)[y, x, 0].transpose(0, 3, 1, 2)
    is_whole = (_running_on(patches, margin) - _running_on(example.transpose(2, 0, 1)[None], margin) < RUNS_ON).all(
        axis=1
    )
    kept = is_whole & (patches[:, 0].std(axis=(1, 2)) > FAINTEST * example[..., 0].std())
    y, x = y[kept], x[kept]
    peak, before, after = scores[y, x], scores[[y, y - 1], [x - 1, x]], scores[[y, y + 1], [x + 1, x]]
    shift = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    middles = np.column_stack([x, y]) + shift.T + np.array([width, height]) % 2 / 2
    return middles[non_max_suppression(bx.around(middles, np.array([width, height]) - 2 * margin), peak, 0.05)]

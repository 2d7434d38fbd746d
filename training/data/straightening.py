"""Stands a raw cut-out of an oblique aerial photograph upright, without any geometry to go by."""

import itertools

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...core.detection.proposing import Proposer
from ...core.util.arrays import Floats, Pixels
from .sample import Sample

#: From the texels of a 10 cm oblique photograph to the prompter's scale. The view foreshortens heights.
ENLARGEMENT = (1.45, 2.0)
#: The longest side of a trial, and of the result, in pixels.
TRIAL_SIDE = 192
LONGEST_SIDE = 448
#: A wall's two main edge directions are at least this many degrees apart.
LEAST_ANGLE = 40
#: Oblique cameras keep a building's verticals near one of the image's axes, to within this cosine.
NEAR_AN_AXIS = 0.85
#: A way up is accepted from this merit, which takes about two sure windows.
LEAST_MERIT = 1.5


def _main_directions(rgb: Pixels) -> Floats:
    """Returns, as rows, the two directions that most edges follow."""
    grey = cv2.GaussianBlur(np.log(rgb.mean(axis=2, dtype=np.float32) + 8), (0, 0), 0.8)
    gradient = cv2.Scharr(grey, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    # Squaring doubles the angle, so both sides of a line agree; the root keeps one roof edge from outvoting a wall.
    doubled = gradient**2 / (abs(gradient) + 1e-6) ** 1.5
    doubled = cv2.GaussianBlur(doubled.real, (0, 0), 1.5) + 1j * cv2.GaussianBlur(doubled.imag, (0, 0), 1.5)
    degrees = np.round(np.degrees(np.angle(doubled)) / 2 + 90).astype(int) % 180
    votes = gaussian_filter1d(np.bincount(degrees.ravel(), abs(doubled).ravel(), 180), 2, mode="wrap")
    first = votes.argmax()
    degrees_from_first = abs((np.arange(180) - first + 90) % 180 - 90)
    second = (votes * (degrees_from_first > LEAST_ANGLE)).argmax()
    angles = np.radians([first, second])
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _straightened(rgb: Pixels, across: Floats, down: Floats, longest: int) -> Pixels:
    """Warps a texture so that these two of its directions point right and down, and returns it as RGBA."""
    linear = np.diag(ENLARGEMENT) @ np.linalg.inv(np.column_stack([across, down]))
    extent = np.array(rgb.shape[1::-1])
    width, height = np.minimum(abs(linear) @ extent, longest).astype(int)
    matrix = np.column_stack([linear, np.array([width, height]) / 2 - linear @ extent / 2])
    return Sample.of(rgb).warped(matrix, width, height).image


def stand_upright(rgb: Pixels, teacher: Proposer) -> Pixels | None:
    """Returns a texture the way up in which the teacher sees the most windows, or None if it sees none."""

    def merit(across: Floats, down: Floats) -> float:
        found = teacher.propose(_straightened(rgb, across, down, TRIAL_SIDE))
        return float((found.scores**3).sum())

    pairs = itertools.permutations(_main_directions(rgb))
    ways = [(across, down) for across, down in pairs if abs(down).max() > NEAR_AN_AXIS]
    merits = [merit(across, down) for across, down in ways]
    best_merit = max(merits, default=0)
    if best_merit < LEAST_MERIT:
        return None
    across, down = ways[merits.index(best_merit)]
    if merit(across, -down) > best_merit:
        down = -down
    return _straightened(rgb, across, down, LONGEST_SIDE)

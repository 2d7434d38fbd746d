"""Works out the scale of a picture, by showing it to the prompter at one size after another."""

from dataclasses import replace

import cv2
import numpy as np

from ..detection.candidates import Candidates
from ..detection.proposing import Proposer
from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Pixels

#: The height in pixels at which a window is found best: that of a 2.15 m one on a model's wall.
BEST_WINDOW_HEIGHT = 2.15 * PIXELS_PER_METRE
#: The trials' sizes, as the root of their area: from a shop's front 5 m across to a block of 70 m.
TRIAL_SIDES = (64, 90, 128, 180, 256, 360, 512, 720, 1024)
#: No picture is zoomed beyond this root of its area, which bounds the time and the memory.
LARGEST_SIDE = 1920
#: Once a trial has enlarged a picture this much, a larger one shows nothing new.
LARGEST_TRIAL_ZOOM = 3
#: The usual height is settled by this many sightings with a sure score, and within this factor of it.
FEWEST_SURE = 16
SURE_SCORE = 0.6
ALIKE_HEIGHTS = 1.35
#: A sighting with a lower score has no say in the scale.
FAINTEST_SCORE = 0.3
#: Nor has one that covers more than this share of the picture. From afar, a whole house looks like a window.
LARGEST_SHARE = 0.12
#: A sighting's say is its score and its area to these powers. So whole windows outweigh their panes and the letters
#: of a sign, and the many windows of a tower outweigh a box around all of them.
SCORE_POWER = 4
AREA_POWER = 0.5


def zoomed(rgb: Pixels, zoom: float) -> Pixels:
    """Returns the picture resized, and as opaque RGBA, which is how a wall's picture comes."""
    size = np.maximum(np.round(np.array(rgb.shape[1::-1]) * zoom), 1).astype(int)
    interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.cvtColor(cv2.resize(rgb, size.tolist(), interpolation=interpolation), cv2.COLOR_RGB2RGBA)


def best_zoom(rgb: Pixels, proposer: Proposer) -> float | None:
    """Returns the zoom that brings the picture's usual window to its best height, or None if it shows no window."""
    side = float(np.sqrt(rgb.shape[0] * rgb.shape[1]))
    sightings = Candidates.concatenate([])
    best = None
    for trial_side in TRIAL_SIDES:
        zoom = trial_side / side
        latest = _windows_at(rgb, zoom, proposer)
        sightings = Candidates.concatenate([sightings, latest])
        if len(latest):
            best = min(BEST_WINDOW_HEIGHT / _usual_height(sightings), LARGEST_SIDE / side)
            # A tower's windows first show as a few small ones, and by the thousand only in the next trial.
            are_small = zoom * np.median(bx.sizes(latest.boxes)[:, 1]) < BEST_WINDOW_HEIGHT / ALIKE_HEIGHTS
            # Each trial is as dear as all before it. A close-up has too few windows to settle, and ends at a zoom of 1.
            if zoom >= best and not are_small and (zoom >= 1 or _is_settled(sightings)):
                break
        if zoom > LARGEST_TRIAL_ZOOM:
            break
    return best


def _windows_at(rgb: Pixels, zoom: float, proposer: Proposer) -> Candidates:
    """Returns the windows that the prompter sees at one zoom, in the pixels of `rgb`."""
    picture = zoomed(rgb, zoom)
    found = proposer.propose(picture)
    is_small_enough = bx.areas(found.boxes) < LARGEST_SHARE * picture.shape[0] * picture.shape[1]
    windows = found[found.are("window") & (found.scores > FAINTEST_SCORE) & is_small_enough]
    return replace(windows, boxes=windows.boxes / zoom)


def _is_settled(sightings: Candidates) -> bool:
    """Tells whether enough sure sightings have about the usual height."""
    differences = abs(np.log(bx.sizes(sightings.boxes)[:, 1] / _usual_height(sightings)))
    return bool(((sightings.scores > SURE_SCORE) & (differences < np.log(ALIKE_HEIGHTS))).sum() >= FEWEST_SURE)


def _usual_height(sightings: Candidates) -> float:
    """Returns the weighted median of the sightings' heights."""
    heights = bx.sizes(sightings.boxes)[:, 1]
    lowest_first = np.argsort(heights)
    says = sightings.scores**SCORE_POWER * bx.areas(sightings.boxes) ** AREA_POWER
    running_says = np.cumsum(says[lowest_first])
    return float(heights[lowest_first[np.searchsorted(running_says, running_says[-1] / 2)]])

"""Finds the windows in a rectified photograph, whose scale is unknown."""

import cv2
import numpy as np

from . import boxes as bx
from .arrays import Pixels
from .detection.candidates import Outline
from .detection.networks import Networks
from .detection.paper import find_as_the_paper
from .detection.prompter import PIXELS_PER_METRE
from .detection.tuned import find_on_wall
from .settings import Settings
from .stopwatch import Stopwatch

#: Picture sizes to try, as the root of their area: facades from about 9 to 70 m across.
TRIAL_SIZES = (128, 200, 320, 512, 960)
#: The height in pixels at which the prompter sees a window best.
BEST_HEIGHT = 2.0 * PIXELS_PER_METRE


def _scaled(rgb: Pixels, zoom: float) -> Pixels:
    size = np.maximum(np.round(np.array(rgb.shape[1::-1]) * zoom), 1).astype(int)
    scaled = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    return cv2.cvtColor(scaled, cv2.COLOR_RGB2RGBA)


def _best_zoom(rgb: Pixels, networks: Networks) -> float | None:
    """From the trial in which confident windows cover most; too large a picture shows panes, which cover less."""
    side = np.sqrt(rgb.shape[0] * rgb.shape[1])
    most, best = 0.0, None
    for zoom in np.array(TRIAL_SIZES) / side:
        if best is not None and zoom > 1.6 * best:
            break
        found = networks.proposer.propose(_scaled(rgb, zoom))
        found = found[(found.scores > 0.5) & ~found.is_door]
        if (merit := float(found.scores**2 @ np.sqrt(bx.areas(found.boxes))) / zoom) > most:
            most, best = merit, zoom * BEST_HEIGHT / np.median(bx.sizes(found.boxes)[:, 1])
    return best and min(best, 2 * TRIAL_SIZES[-1] / side)


def detect_windows(rgb: Pixels, settings: Settings, networks: Networks) -> list[Outline]:
    """Accepted outlines in the picture's pixels."""
    if settings.preset == "paper":
        outlines = find_as_the_paper(rgb, (), networks, Stopwatch())
    elif zoom := _best_zoom(rgb, networks):
        picture = _scaled(rgb, zoom)
        extent = np.array(rgb.shape[1::-1])
        outlines = [
            Outline((o.points * extent / picture.shape[1::-1]).clip(0, extent), o.score, o.kind)
            for o in find_on_wall(picture, PIXELS_PER_METRE / zoom, settings.threshold, networks, Stopwatch())
        ]
    else:
        outlines = []
    return [outline for outline in outlines if settings.accepts(outline.kind, outline.score)]

"""Draws what was found into a picture, for checking by eye."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..formats.pictures import encode_jpeg
from ..util.arrays import Pixels
from ..util.atomic import write_bytes
from .pictures import FacadeInPicture

WINDOW_RGB = (255, 0, 0)
FACADE_RGB = (0, 255, 0)
#: Lines get a pixel thicker for each so many pixels of the picture's longer side, so that they show on a screen.
PIXELS_PER_THICKNESS = 900
#: For lines of one pixel: the size of a facade's number, and how far inside the box's corner its baseline starts.
FONT_SCALE = 0.6
NUMBER_INDENT = 5
NUMBER_DROP = 20


def write_marked(rgb: Pixels, facades: Sequence[FacadeInPicture], path: Path) -> None:
    """Writes a JPEG of the picture, with facades and their numbers in green, and windows in red."""
    marked = rgb.copy()
    thickness = max(rgb.shape) // PIXELS_PER_THICKNESS + 1
    for number, facade in enumerate(facades):
        outlines = [window.points.round().astype(np.int32) for window in facade.windows]
        cv2.polylines(marked, outlines, isClosed=True, color=WINDOW_RGB, thickness=thickness)
        left, top, right, bottom = facade.box.round().astype(int).tolist()
        cv2.rectangle(marked, (left, top), (right, bottom), FACADE_RGB, thickness + 1)
        baseline = (left + NUMBER_INDENT, top + NUMBER_DROP * thickness)
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(marked, str(number), baseline, font, FONT_SCALE * thickness, FACADE_RGB, thickness + 1)
    write_bytes(path, encode_jpeg(marked))

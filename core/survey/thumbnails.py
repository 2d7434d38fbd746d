"""The small picture that goes with each facade's row."""

import base64

import cv2
import numpy as np

from ..formats.pictures import encode_jpeg
from ..util.arrays import Pixels

#: Pixels along the longer side: enough to count windows, at a few kilobytes a facade.
THUMBNAIL_SIDE = 160
#: The same for the picture in which a reader checks the windows.
LARGE_SIDE = 640


def thumbnail(picture: Pixels, side: int = THUMBNAIL_SIDE) -> str:
    """Returns an RGB or RGBA picture as a small JPEG in Base64. It is never enlarged."""
    height, width = picture.shape[:2]
    zoom = min(side / max(width, height), 1)
    size = np.maximum(np.array([width, height]) * zoom, 1).astype(int)
    small = cv2.resize(picture[..., :3], size.tolist(), interpolation=cv2.INTER_AREA)
    return base64.b64encode(encode_jpeg(small)).decode()


def large_picture(picture: Pixels) -> str:
    """Returns a picture as a larger JPEG in Base64, or nothing if its thumbnail shows all of it."""
    return thumbnail(picture, LARGE_SIDE) if max(picture.shape[:2]) > THUMBNAIL_SIDE else ""

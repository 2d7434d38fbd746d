"""Picture files."""

from pathlib import Path

import cv2
import numpy as np

from ..arrays import Pixels
from ..errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")


def read_picture(path: Path, name: str = "", *, upright: bool = True) -> Pixels:
    """8-bit RGB. `upright` applies the EXIF rotation, which photographs need and textures must not get."""
    flags = cv2.IMREAD_COLOR_RGB | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    refusal = f'The image "{name or path}" cannot be read; save it again as PNG or JPEG.'
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except (OSError, cv2.error) as error:
        raise InputError(refusal) from error
    if pixels is None:
        raise InputError(refusal)
    return pixels


def encode_png(rgb: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()

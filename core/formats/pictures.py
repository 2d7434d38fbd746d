"""Picture files."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..errors import InputError
from ..limits import check_picture_size
from ..util.arrays import Pixels

# Our own limit stands in for it, with a message that says what to do.
Image.MAX_IMAGE_PIXELS = None


def picture_size(path: Path, name: str = "") -> tuple[int, int]:
    """Width and height as stored, from the file's header alone."""
    try:
        with Image.open(path) as opened:
            width, height = opened.size
    except (OSError, ValueError, SyntaxError) as error:
        raise _unreadable(name or path) from error
    check_picture_size(width, height, name or path)
    return width, height


def _unreadable(name: object) -> InputError:
    return InputError(f'The image "{name}" cannot be read; save it again as PNG or JPEG.')


def read_picture(path: Path, name: str = "", *, upright: bool = True) -> Pixels:
    """8-bit RGB. `upright` applies the EXIF rotation, which photographs need and textures must not get."""
    picture_size(path, name)
    flags = cv2.IMREAD_COLOR_RGB | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except (OSError, cv2.error) as error:
        raise _unreadable(name or path) from error
    if pixels is None:
        raise _unreadable(name or path)
    return pixels


def encode_png(rgb: Pixels) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def encode_jpeg(rgb: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

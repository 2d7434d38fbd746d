"""Decodes and encodes picture files with OpenCV. Blender's process must not import this."""

from pathlib import Path

import cv2
import numpy as np

from ..util.arrays import Pixels
from . import tiff
from .image_files import EncodedImage, checked_header, is_intact_png_or_jpeg, unreadable_image_error

#: For thumbnails: a higher quality makes the files larger and looks the same.
JPEG_QUALITY = 85


def picture_size(path: Path, name: str = "") -> tuple[int, int]:
    """Returns the width and height as stored, from the file's header alone."""
    header = checked_header(path, name)
    return header.width, header.height


def read_picture(path: Path, name: str = "", *, upright: bool = True) -> Pixels:
    """Decodes a picture as 8-bit RGB, and ignores its alpha.

    Args:
        path: The file.
        name: What an error calls it, if not by its path.
        upright: Whether to apply its orientation tag. Photographs need that; textures must not get it, since
            Blender shows their rows as they are stored.
    """
    header = checked_header(path, name)
    flags = cv2.IMREAD_COLOR_RGB
    if not upright:
        flags |= cv2.IMREAD_IGNORE_ORIENTATION
    try:
        content = _tiff_content(path, upright=upright) if header.suffix == ".tif" else path.read_bytes()
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except (OSError, cv2.error) as error:
        raise unreadable_image_error(name or path) from error
    if pixels is None:
        raise unreadable_image_error(name or path)
    return pixels


def _tiff_content(path: Path, *, upright: bool) -> bytearray:
    """Reads a TIFF file, and disarms the tags that OpenCV obeys whatever flags it is given."""
    content = bytearray(path.read_bytes())
    tiff.keep_colour_under_alpha(content)
    if not upright:
        tiff.clear_orientation(content)
    return content


def exportable_image(path: Path, name: str = "", *, convert: bool = True) -> EncodedImage:
    """Returns what an export may hold of a texture. Raises `InputError` if the file is missing or no image.

    Args:
        path: The file that a model points to.
        name: What an error calls it, if not by its path.
        convert: Whether TIFF and WebP become PNG, as every other format but JPEG does.
    """
    header = checked_header(path, name)
    data = path.read_bytes()
    if is_intact_png_or_jpeg(data):
        return EncodedImage(data, header.suffix)
    pixels = read_picture(path, name, upright=False)
    if not convert and header.suffix in (".tif", ".webp"):
        return EncodedImage(data, header.suffix)
    return EncodedImage(encode_png(pixels), ".png")


def encode_png(rgb: Pixels) -> bytes:
    """Returns the content of a PNG file."""
    _, encoded = cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    return encoded.tobytes()


def encode_jpeg(rgb: Pixels) -> bytes:
    """Returns the content of a JPEG file."""
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return encoded.tobytes()

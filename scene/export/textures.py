"""Writes the image files of an export."""

import hashlib
import tempfile
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image

from ...core.errors import InputError
from ...core.formats.image_files import EncodedImage, MissingImageError
from ...core.util.arrays import Floats, Pixels
from ...core.util.atomic import write_bytes
from ...core.util.names import file_name
from ..read.images import intact_png_or_jpeg, is_data, pixels_of
from ..read.udim import FIRST_TILE
from .copies import Copies
from .failures import writing


def as_bytes(picture: Floats) -> Pixels:
    """Returns values from 0 to 1 as those from 0 to 255."""
    return (picture * 255 + 0.5).astype(np.uint8)


def readable_pixels(image: Image) -> Pixels | None:
    """Returns an image as RGBA with the bottom row first, or None if it is missing or damaged."""
    try:
        return as_bytes(pixels_of(image))
    except InputError:
        return None


def encode_png(picture: Pixels) -> EncodedImage:
    """Encodes RGB or RGBA pixels that have the bottom row first."""
    height, width, channels = picture.shape
    pixels = np.ones((height, width, 4), np.float32)
    np.divide(picture, np.float32(255), out=pixels[..., :channels])
    image = bpy.data.images.new("encoding", width, height, alpha=bool(pixels[..., 3].min() < 1))
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.png")
            image.pixels.foreach_set(pixels.ravel())  # type: ignore[attr-defined]
            image.filepath_raw = str(path)
            image.file_format = "PNG"
            with writing(path):
                image.save()
            return EncodedImage(path.read_bytes(), ".png")
    finally:
        bpy.data.images.remove(image)


class TextureWriter:
    """Writes images into one folder, each once, and loads them as temporary images for the copied materials."""

    def __init__(self, copies: Copies, folder: Path) -> None:
        self._copies = copies
        self._folder = folder
        self._copy_of: dict[tuple[Image, int], Image | None] = {}
        #: The images that stand for the written files.
        self.written: set[Image] = set()
        #: One for each image that had to be left out.
        self.warnings: list[str] = []

    def write(self, name: str, encoded: EncodedImage) -> Image:
        """Writes one file. The digest in its name keeps it from replacing a different picture."""
        digest = hashlib.sha256(encoded.data).hexdigest()[:6]
        path = self._folder / f"{file_name(Path(name).stem)}-{digest}{encoded.suffix}"
        write_bytes(path, encoded.data)
        image = self._copies.track(bpy.data.images.load(str(path)))
        self.written.add(image)
        return image

    def copy_of(self, image: Image, tile: int = FIRST_TILE) -> Image | None:
        """Writes an image, or one of its UDIM tiles, as PNG or JPEG. Returns None if it is missing or no image."""
        if (image, tile) not in self._copy_of:
            self._copy_of[image, tile] = self._write_copy(image, tile)
        return self._copy_of[image, tile]

    def _write_copy(self, image: Image, tile: int) -> Image | None:
        """Copies an intact PNG or JPEG as it is, and passes anything else through Blender's decoder."""
        try:
            encoded = intact_png_or_jpeg(image, tile) or encode_png(as_bytes(pixels_of(image, tile)))
        except MissingImageError:
            self.warnings.append(f'The image "{image.name}" is missing, and was left out of the export.')
            return None
        except InputError as refusal:
            self.warnings.append(f"{refusal} It was left out of the export.")
            return None
        copy = self.write(image.name, encoded)
        if is_data(image) and copy.colorspace_settings:
            copy.colorspace_settings.is_data = True
        return copy

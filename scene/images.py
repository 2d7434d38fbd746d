"""Hands Blender's images to the core as files."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

#: The worker decodes these itself, which spares Blender the time and a float copy of every pixel.
_PLAIN_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")
_PLAIN_SIGNATURES = (b"\x89PNG", b"\xff\xd8", b"RIFF")


def image_path(image: Any) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def image_file(image: Any, spare: Path) -> Path | None:
    """A file with what Blender shows, written at `spare` if need be. None if the image is missing."""
    if image.source == "FILE" and not image.is_dirty:
        if image.packed_file:
            if (data := image.packed_file.data).startswith(_PLAIN_SIGNATURES):
                spare.write_bytes(data)
                return spare
        elif (path := image_path(image)).suffix.lower() in _PLAIN_SUFFIXES and path.is_file():
            return path
    return _pixel_file(image, spare.with_suffix(".npy"))


def _pixel_file(image: Any, path: Path) -> Path | None:
    width, height = image.size
    if not width * height:
        return None
    values = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(values)
    rgb = values.reshape(height, width, -1)[::-1, :, [0, 1, 2] if image.channels >= 3 else [0, 0, 0]].clip(0, 1)
    # Blender holds float images in linear light, and the others as their files do.
    if image.is_float:
        rgb = np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    np.save(path, (rgb * 255 + 0.5).astype(np.uint8))
    return path

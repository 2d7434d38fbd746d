"""Hands Blender's images to the core as files."""

import zlib
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.limits import check_picture_size
from ...core.util.arrays import Floats
from ...core.util.files import atomic_write, locate, write_bytes

#: The worker decodes these itself, which spares Blender the time and a float copy of every pixel.
_PLAIN_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")
_TIFF = (".tif", ".tiff")
_SIGNATURES = {b"\x89P": ".png", b"\xff\xd8": ".jpg", b"RI": ".webp"}
FIRST_TILE = 1001


def image_cache_folder() -> Path:
    """For images that are not on disk. Blender deletes the folder when it quits."""
    return Path(bpy.app.tempdir, "windowsmith")


def image_path(image: Any, tile: int = FIRST_TILE, folder: Path | None = None) -> Path:
    address = bpy.path.abspath(image.filepath, library=image.library)
    column, row = (tile - FIRST_TILE) % 10 + 1, (tile - FIRST_TILE) // 10 + 1
    address = address.replace("<UDIM>", str(tile)).replace("<UVTILE>", f"u{column}_v{row}")
    return locate(address, [folder or Path(bpy.data.filepath).parent])


def tiles_of(uvs: Floats) -> tuple[Floats, Floats]:
    """The UDIM tile of each face with (n, corners, 2) UVs, and the corner of that tile."""
    corner = np.floor(np.nan_to_num(uvs).mean(axis=1, keepdims=True).clip(-1, 100))
    return (FIRST_TILE + corner[:, 0] @ (1, 10)).astype(int), corner


def _own_file(image: Any, tile: int) -> Path | None:
    """None where Blender must decode it. The file may be missing."""
    is_tiled = image.source == "TILED"
    if not (is_tiled or (image.source == "FILE" and not image.is_dirty)):
        return None
    if packed := next((file for file in image.packed_files if not is_tiled or file.tile_number == tile), None):
        data = packed.packed_file.data
        if not (suffix := _SIGNATURES.get(data[:2])):
            return None
        if not (path := image_cache_folder() / f"{len(data)}-{zlib.crc32(data)}{suffix}").exists():
            write_bytes(path, data)
        return path
    path = image_path(image, tile)
    is_plain = (
        is_tiled or path.suffix.lower() in _PLAIN_SUFFIXES or (path.suffix.lower() in _TIFF and not image.is_float)
    )
    return path if is_plain or not path.is_file() else None


def image_file(image: Any, tile: int = FIRST_TILE) -> Path | None:
    """A file with what Blender shows. None if the image is missing."""
    if path := _own_file(image, tile):
        return path if path.is_file() else None
    return _pixel_file(image) if tile == FIRST_TILE else None


def keeps_its_colour_space(image: Any) -> bool:
    """Whether `image_file` holds the image's own values. It avoids `is_float`, which decodes the whole image."""
    space = image.colorspace_settings
    return bool(space.name == "sRGB" or space.is_data or _own_file(image, FIRST_TILE) or not image.is_float)


def pixels_of(image: Any) -> Floats:
    """RGBA in 0..1 as it looks on a screen, bottom row first."""
    width, height = image.size
    check_picture_size(width, height, image.name)
    values = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    values = (
        values if image.channels == 4 else np.dstack([values * np.ones(3, np.float32), np.ones_like(values[..., 0])])
    )
    # Blender holds float images in linear light, and the others as their files do.
    if image.is_float and not image.colorspace_settings.is_data:
        rgb = values[..., :3].clip(0, 1)
        values[..., :3] = np.where(rgb < 0.0031308, 12.92 * rgb, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return values.clip(0, 1, out=values)


def _pixel_file(image: Any) -> Path | None:
    if not image.size[0] * image.size[1]:
        return None
    rgb = (pixels_of(image)[::-1, :, :3] * 255 + 0.5).astype(np.uint8)
    path = image_cache_folder() / f"{rgb.shape[1]}-{zlib.crc32(np.ascontiguousarray(rgb).data)}.npy"
    if not path.exists():
        image_cache_folder().mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            np.save(partial, rgb)
    return path

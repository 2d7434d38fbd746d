"""Finds, checks and decodes Blender's images, and hands them to the core as files."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image

from ...core.errors import InputError
from ...core.formats.image_files import (
    EncodedImage,
    MissingImageError,
    checked_header,
    is_intact_png_or_jpeg,
    unreadable_image_error,
)
from ...core.formats.image_headers import ImageHeader, parse_header
from ...core.limits import check_picture_size
from ...core.util.arrays import Floats
from ...core.util.atomic import atomic_write, write_bytes
from ...core.util.locating import locate
from .udim import FIRST_TILE, tile_address

#: The worker decodes these itself, which spares Blender the time and a float copy of every pixel.
_WORKER_FORMATS = (".png", ".jpg", ".webp", ".bmp", ".tif")
#: An image's custom property: the name of the file that it was cut off from at import, because that was no image.
NOT_AN_IMAGE = "_windowsmith_not_an_image"
#: The sRGB curve is a straight line below this linear value.
_SRGB_KNEE = 0.0031308
_RGBA_CHANNELS = 4


def image_cache_folder() -> Path:
    """Returns the folder for copies of images that are not on disk. Blender deletes it when it quits."""
    return Path(bpy.app.tempdir, "windowsmith")


def image_path(image: Image, tile: int = FIRST_TILE, folder: Path | None = None) -> Path:
    """Returns where an image's file is, or should be. One that has moved is looked for in `folder`.

    Without a `folder`, that of the .blend file is used.
    """
    address = tile_address(bpy.path.abspath(image.filepath, library=image.library), tile)
    return locate(address, [folder or Path(bpy.data.filepath).parent])


def packed_data(image: Image, tile: int = FIRST_TILE) -> bytes | None:
    """Returns the content of the file that is packed for an image or one of its tiles, if there is one."""
    for packed in image.packed_files:
        if packed.packed_file and (image.source != "TILED" or packed.tile_number == tile):
            return packed.packed_file.data  # type: ignore[return-value]
    return None


def is_on_disk(image: Image) -> bool:
    """Returns whether an image only points to its pixels, and is neither packed nor generated."""
    return image.source != "GENERATED" and not image.packed_files and bool(image.filepath)


def _is_in_memory(image: Image) -> bool:
    """Returns whether no file holds what an image shows, because it is generated or has been painted on."""
    return image.source in ("GENERATED", "VIEWER") or (image.is_dirty and image.source != "TILED")


def stored_header(image: Image, tile: int = FIRST_TILE) -> ImageHeader | None:
    """Returns the header of an image's file, packed or on disk; None for an image that lives in memory.

    Call it before anything that makes Blender decode the image, as `size`, `pixels` and `is_float` do.
    Raises `InputError` if the file is missing, no image, or too large.
    """
    if _is_in_memory(image):
        return None
    data = packed_data(image, tile)
    if data is not None:
        header = parse_header(data)
        if header is None:
            raise unreadable_image_error(image.name)
        check_picture_size(header.width, header.height, image.name)
        return header
    if image.filepath:
        path = image_path(image, tile)
        return checked_header(path, path.name)
    if NOT_AN_IMAGE in image:  # type: ignore[operator]
        raise unreadable_image_error(image[NOT_AN_IMAGE])
    raise MissingImageError(f'The image "{image.name}" has no file; open one for it.')


def _worker_decodes(header: ImageHeader | None) -> bool:
    """Returns whether the worker reads such a file as Blender does."""
    return header is not None and header.suffix in _WORKER_FORMATS and not header.is_float


def image_file(image: Image, tile: int = FIRST_TILE) -> Path:
    """Returns a file from which the worker can read what Blender shows. Raises `InputError` if there is none."""
    header = stored_header(image, tile)
    if header is not None and _worker_decodes(header):
        return _stored_file(image, tile, header)
    rgb = (pixels_of(image, tile)[::-1, :, :3] * 255 + 0.5).astype(np.uint8)
    path = image_cache_folder() / f"{rgb.shape[1]}-{zlib.crc32(np.ascontiguousarray(rgb).data)}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as partial:
            np.save(partial, rgb)
    return path


def _stored_file(image: Image, tile: int, header: ImageHeader) -> Path:
    """Returns the image's file on disk, or a copy of its packed file."""
    data = packed_data(image, tile)
    if data is None:
        return image_path(image, tile)
    path = image_cache_folder() / f"{len(data)}-{zlib.crc32(data)}{header.suffix}"
    if not path.exists():
        write_bytes(path, data)
    return path


def intact_png_or_jpeg(image: Image, tile: int = FIRST_TILE) -> EncodedImage | None:
    """Returns an image's file if it may be copied as it is, and None if the image has to be decoded.

    Raises `InputError` as `stored_header` does.
    """
    header = stored_header(image, tile)
    if header is None or header.suffix not in (".png", ".jpg"):
        return None
    data = packed_data(image, tile) or image_path(image, tile).read_bytes()
    return EncodedImage(data, header.suffix) if is_intact_png_or_jpeg(data) else None


def check_decodes(image: Image, tile: int = FIRST_TILE) -> None:
    """Raises `InputError` unless an image's file really is an image, and small enough to decode."""
    if intact_png_or_jpeg(image, tile) is None:
        with _decoded(image, tile):
            pass


def keeps_its_colour_space(image: Image) -> bool:
    """Returns whether `image_file` holds the image's own values, rather than linear light converted to sRGB."""
    space = image.colorspace_settings
    if space is None or str(space.name) == "sRGB" or space.is_data:
        return True
    try:
        # The header is asked first, since `is_float` decodes the whole image.
        return _worker_decodes(stored_header(image)) or not image.is_float
    except InputError:
        return True


def pixels_of(image: Image, tile: int = FIRST_TILE) -> Floats:
    """Returns an image as it looks on a screen: (height, width, RGBA) in 0..1, bottom row first.

    Raises `InputError` if it is missing, no image, or too large.
    """
    with _decoded(image, tile) as source:
        width, height = source.size
        values = np.empty((height, width, source.channels), np.float32)
        source.pixels.foreach_get(values.ravel())  # type: ignore[attr-defined]
        # Blender holds float images in linear light, and the others as their files do.
        is_linear = source.is_float and not is_data(image)
    if values.shape[2] != _RGBA_CHANNELS:
        rgb = np.broadcast_to(values, (height, width, 3))
        values = np.dstack([rgb, np.ones((height, width), np.float32)])
    if is_linear:
        values[..., :3] = _to_srgb(values[..., :3].clip(0, 1))
    return values.clip(0, 1, out=values)


def is_data(image: Image) -> bool:
    """Returns whether an image holds values that are no colours, as a normal map does."""
    return image.colorspace_settings is not None and image.colorspace_settings.is_data


def _to_srgb(linear: Floats) -> Floats:
    """Applies the sRGB transfer curve to values in 0..1."""
    return np.where(linear < _SRGB_KNEE, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@contextmanager
def _decoded(image: Image, tile: int) -> Iterator[Image]:
    """Yields an image that holds the pixels: the image itself, or a temporary one loaded from the same file.

    Blender gives no access to the pixels of a UDIM tile, and multiplies those of a float image by their alpha.
    """
    header = stored_header(image, tile)
    # Crops are packed 8-bit PNG files, which need no second image, and an export reads thousands of them.
    is_packed_png = header is not None and header.suffix == ".png" and image.source == "FILE" and image.packed_file
    if header is None or (is_packed_png and not image.is_float):
        _check_has_pixels(image, image.name)
        yield image
        return
    reloaded = bpy.data.images.load(str(_stored_file(image, tile, header)))
    try:
        reloaded.alpha_mode = "NONE" if image.alpha_mode == "NONE" else "CHANNEL_PACKED"
        if reloaded.colorspace_settings and image.colorspace_settings and image.colorspace_settings.name:
            reloaded.colorspace_settings.name = image.colorspace_settings.name
        _check_has_pixels(reloaded, image.name)
        yield reloaded
    finally:
        bpy.data.images.remove(reloaded)


def _check_has_pixels(image: Image, name: str) -> None:
    """Has Blender decode an image. Raises `InputError` if that gives nothing, or too much to copy."""
    width, height = image.size
    if width * height == 0:
        raise unreadable_image_error(name)
    check_picture_size(width, height, name)

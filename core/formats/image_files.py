"""Decides which of the files that a model points to may go into an export, and names those from elsewhere.

A downloaded model can point to any file on the disk. So a file is copied only if `is_intact_png_or_jpeg` holds.
Any other file must pass through a decoder, which gives nothing for a file that is no image.
"""

import os
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..limits import check_picture_size
from ..util.names import valid_text
from ..util.unpacked import archive_holding
from .image_headers import ImageHeader, parse_header, read_header

_PNG_SIGNATURE_LENGTH = 8
#: The length, type and checksum that frame a chunk's data.
_PNG_CHUNK_FRAME = 12
_JPEG_START_OF_SCAN = b"\xff\xda"
_JPEG_END_OF_IMAGE = b"\xff\xd9"


@dataclass(frozen=True)
class EncodedImage:
    """The content of an image file, and the suffix of its real format."""

    data: bytes
    suffix: str


class MissingImageError(InputError):
    """The file of an image is not where its model says."""


def unreadable_image_error(name: object) -> InputError:
    """Returns the refusal of a file that should be an image, but is damaged or is something else."""
    return InputError(f'The image "{name}" cannot be read; save it again as PNG or JPEG.')


def checked_header(path: Path, name: str = "") -> ImageHeader:
    """Returns an image file's header. Raises `InputError` if it is missing, no image, or too large to decode.

    Args:
        path: The file.
        name: What an error calls it, if not by its path.
    """
    header = read_header(path)
    if header is None and not os.path.lexists(real_path(path)):
        raise MissingImageError(f'The image "{name or path}" is missing; restore the file.')
    if header is None:
        raise unreadable_image_error(name or path)
    check_picture_size(header.width, header.height, name or path)
    return header


def is_intact_png_or_jpeg(data: bytes) -> bool:
    """Returns whether a file is a well-formed PNG or JPEG from its first byte to its end mark."""
    header = parse_header(data)
    if header is None:
        return False
    if header.suffix == ".jpg":
        scan = data.find(_JPEG_START_OF_SCAN)
        return 0 < scan < data.rfind(_JPEG_END_OF_IMAGE)
    return header.suffix == ".png" and _has_intact_chunks(data)


def _has_intact_chunks(png: bytes) -> bool:
    """Returns whether every chunk has the right checksum, and pixel data comes before the end chunk."""
    view = memoryview(png)
    offset = _PNG_SIGNATURE_LENGTH
    has_pixels = False
    while offset + _PNG_CHUNK_FRAME <= len(png):
        length, chunk_type = struct.unpack_from(">I4s", png, offset)
        end = offset + _PNG_CHUNK_FRAME + length
        if end > len(png) or zlib.crc32(view[offset + 4 : end - 4]) != int.from_bytes(view[end - 4 : end]):
            return False
        if chunk_type == b"IEND":
            return has_pixels
        has_pixels = has_pixels or chunk_type == b"IDAT"
        offset = end
    return False


def real_path(path: Path) -> Path:
    """Returns where a path leads once its symbolic links are followed. Unlike `resolve`, it bears a loop of links."""
    return Path(os.path.realpath(path))


def outside_image_warnings(model_folder: Path, images: Iterable[Path]) -> list[str]:
    """Names the images that lie outside a model's folder, in one sentence for each folder that they came from.

    A symbolic link counts as the file that it leads to. What came in the model's own archive is not outside.
    """
    model_folder = real_path(model_folder)
    names_by_folder: dict[Path, list[str]] = defaultdict(list)
    for image in sorted({real_path(path) for path in images}):
        if not (image.is_relative_to(model_folder) or archive_holding(image)):
            names_by_folder[image.parent].append(f'"{image.name}"')
    return [
        valid_text(f"Images were taken from {folder}, outside the model's folder: {', '.join(names)}.")
        for folder, names in names_by_folder.items()
    ]

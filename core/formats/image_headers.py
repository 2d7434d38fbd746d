"""Reads an image's format and size from its header, without decoding a pixel.

Blender's process has no imaging library, and Blender tells an image's size only by decoding all of it. So the headers
of the formats that Blender and OpenCV read are parsed here, with the standard library alone.
"""

import mmap
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from . import tiff

FileContent: TypeAlias = bytes | mmap.mmap
Size: TypeAlias = tuple[int, int]

#: Bytes at the start of a file in which a size without a fixed place is looked for.
_SEARCHED_BYTES = 65_536
#: The JPEG markers that start a frame. The three left out of the range define tables.
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
#: One marker, after any stray bytes, which decoders skip too.
_JPEG_MARKER = re.compile(rb"[^\xff]{0,64}\xff+([^\xff])")
#: The length of the oldest BMP header, whose sizes have 16 bits.
_BMP_CORE_HEADER = 12
#: WebP packs each side into 14 bits.
_WEBP_SIDE_MASK = 0x3FFF


@dataclass(frozen=True)
class ImageHeader:
    """What an image file says of itself. The size is as stored, before any rotation that a tag asks for."""

    #: The usual suffix of its real format, whatever the file is called.
    suffix: str
    width: int
    height: int
    #: Whether its samples are floating-point numbers, which hold linear light.
    is_float: bool = False


def _size_at(offset: int, layout: str, *, height_first: bool = False) -> Callable[[FileContent], Size]:
    """Returns a reader for a format whose size stands at a fixed offset, in the given `struct` layout."""

    def read_size(content: FileContent) -> Size:
        first, second = struct.unpack_from(layout, content, offset)
        return (second, first) if height_first else (first, second)

    return read_size


def _offset_after(content: FileContent, label: bytes) -> int:
    """Returns where the first `label` ends. Raises `ValueError` if it is not near the start."""
    return content[:_SEARCHED_BYTES].index(label) + len(label)


def _jpeg_size(content: FileContent) -> Size:
    """Walks the segments up to the frame header."""
    offset = 2
    while marker := _JPEG_MARKER.match(content, offset):
        if marker[1][0] in _JPEG_FRAME_MARKERS:
            height, width = struct.unpack_from(">HH", content, marker.end() + 3)
            return width, height
        (length,) = struct.unpack_from(">H", content, marker.end())
        offset = marker.end() + length
    raise ValueError("no frame header")


def _webp_size(content: FileContent) -> Size:
    """Reads whichever of the extended, lossless and lossy headers comes first."""
    chunk = content[12:16]
    if chunk == b"VP8X":
        return int.from_bytes(content[24:27], "little") + 1, int.from_bytes(content[27:30], "little") + 1
    if chunk == b"VP8L":
        (bits,) = struct.unpack_from("<I", content, 21)
        return (bits & _WEBP_SIDE_MASK) + 1, (bits >> 14 & _WEBP_SIDE_MASK) + 1
    width, height = struct.unpack_from("<HH", content, 26)
    return width & _WEBP_SIDE_MASK, height & _WEBP_SIDE_MASK


def _bmp_size(content: FileContent) -> Size:
    """Reads the size, whose height is negative where the top row comes first."""
    layout = "<HH" if content[14] == _BMP_CORE_HEADER else "<ii"
    width, height = struct.unpack_from(layout, content, 18)
    return width, abs(height)


def _radiance_size(content: FileContent) -> Size:
    """Reads the line such as `-Y 512 +X 1024` that follows the text header."""
    start = _offset_after(content, b"\n\n")
    _, height, _, width = content[start : start + 64].split()[:4]
    return int(width), int(height)


def _exr_size(content: FileContent) -> Size:
    """Reads the data window, whose corners are inclusive."""
    start = _offset_after(content, b"dataWindow\0box2i\0")
    _, left, top, right, bottom = struct.unpack_from("<5i", content, start)
    return right - left + 1, bottom - top + 1


def _jpeg_2000_size(content: FileContent) -> Size:
    """Reads the image header box."""
    height, width = struct.unpack_from(">II", content, _offset_after(content, b"ihdr"))
    return width, height


def _avif_size(content: FileContent) -> Size:
    """Reads the first spatial extent, which follows four bytes of version and flags."""
    width, height = struct.unpack_from(">II", content, _offset_after(content, b"ispe") + 4)
    return width, height


@dataclass(frozen=True)
class _Format:
    """How to recognise one image format and read its size."""

    suffix: str
    #: A regular expression for the first bytes.
    signature: bytes
    read_size: Callable[[FileContent], Size]


_FORMATS = (
    _Format(".png", rb"\x89PNG\r\n\x1a\n....IHDR", _size_at(16, ">II")),
    _Format(".jpg", rb"\xff\xd8\xff", _jpeg_size),
    _Format(".tif", rb"II[*+]\x00|MM\x00[*+]", tiff.stored_size),
    _Format(".webp", rb"RIFF....WEBPVP8[ LX]", _webp_size),
    _Format(".bmp", rb"BM.{13}\x00{3}", _bmp_size),
    _Format(".gif", rb"GIF8[79]a", _size_at(6, "<HH")),
    _Format(".hdr", rb"#\?(RADIANCE|RGBE)", _radiance_size),
    _Format(".exr", rb"v/1\x01", _exr_size),
    _Format(".dds", rb"DDS \x7c\x00{3}", _size_at(12, "<II", height_first=True)),
    _Format(".psd", rb"8BPS\x00[\x01\x02]", _size_at(14, ">II", height_first=True)),
    _Format(".jp2", rb"\x00{3}\x0cjP  ", _jpeg_2000_size),
    _Format(".j2c", rb"\xff\x4f\xff\x51", _size_at(8, ">II")),
    _Format(".avif", rb"....ftypavi[fs]", _avif_size),
    _Format(".rgb", rb"\x01\xda[\x00\x01][\x01\x02]", _size_at(6, ">HH")),
    _Format(".dpx", rb"SDPX", _size_at(772, ">II")),
    _Format(".dpx", rb"XPDS", _size_at(772, "<II")),
    _Format(".cin", rb"\x80\x2a\x5f\xd7", _size_at(200, ">II")),
    # Targa has no signature, so it comes last and is known by its colour map type, image type and bit depth.
    _Format(".tga", rb".[\x00\x01][\x01-\x03\x09-\x0b].{13}[\x08\x0f\x10\x18\x20]", _size_at(12, "<HH")),
)


def parse_header(content: FileContent) -> ImageHeader | None:
    """Returns the header of an image file's content, or None if it has none."""
    for image_format in _FORMATS:
        if not re.match(image_format.signature, content, re.DOTALL):
            continue
        suffix = image_format.suffix
        try:
            width, height = image_format.read_size(content)
            is_float = suffix in (".hdr", ".exr") or (suffix == ".tif" and tiff.has_float_samples(content))
        except (struct.error, ValueError, LookupError, OverflowError):
            return None
        return ImageHeader(suffix, width, height, is_float) if width > 0 and height > 0 else None
    return None


def read_header(path: Path) -> ImageHeader | None:
    """Returns the header of an image file, or None if the file is missing, unreadable or no image."""
    try:
        # Opening a named pipe would wait for ever.
        if not path.is_file():
            return None
        with path.open("rb") as file:
            start = file.read(_SEARCHED_BYTES)
            if header := parse_header(start):
                return header
            # A TIFF's directory may come last, and a JPEG's frame header may follow long metadata.
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return parse_header(content)
    except (OSError, ValueError):
        return None

"""Checks an FBX file before Blender's importer gets it, since that decodes every colour image as it goes."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..limits import check_picture_size
from ..util.locating import locate
from .image_headers import parse_header, read_header
from .prepared import PreparedModel

#: In binary FBX a node's name is followed by its first value: a type letter, a 32-bit length, and the bytes.
_IMAGE_ADDRESS = re.compile(rb"File[Nn]ameS(....)", re.DOTALL)
_EMBEDDED_IMAGE = re.compile(rb"\x07ContentR(....)", re.DOTALL)


def prepare_fbx(path: Path, folder: Path) -> PreparedModel:
    """Returns the file as it is, so `folder` stays empty. Raises `InputError` if one of its images is too large."""
    data = path.read_bytes()
    if data.startswith(b"; FBX"):
        raise InputError("This FBX file is text, which Blender's importer cannot read; export it as binary FBX.")
    for address in set(_values_after(_IMAGE_ADDRESS, data)):
        image = locate(address.decode(errors="replace"), [path.parent])
        if header := read_header(image):
            check_picture_size(header.width, header.height, image.name)
    for content in _values_after(_EMBEDDED_IMAGE, data):
        if header := parse_header(content):
            check_picture_size(header.width, header.height, f"embedded in {path.name}")
    return PreparedModel(path)


def _values_after(node_name: re.Pattern[bytes], data: bytes) -> Iterator[bytes]:
    """Yields the first value of each node that the pattern finds. Its one group is the value's length."""
    for match in node_name.finditer(data):
        length = int.from_bytes(match[1], "little")
        yield data[match.end() : match.end() + length]

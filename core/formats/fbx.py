"""Checks an FBX file before Blender's importer gets it, since that decodes every colour image as it goes."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..limits import check_picture_size
from ..util.locating import locate
from .fbx_text import as_binary_fbx
from .image_headers import parse_header, read_header
from .prepared import PreparedModel

#: In binary FBX a node's name is followed by its first value: a type letter, a 32-bit length, and the bytes.
_IMAGE_ADDRESS = re.compile(rb"File[Nn]ameS(....)", re.DOTALL)
_EMBEDDED_IMAGE = re.compile(rb"\x07ContentR(....)", re.DOTALL)
#: Text FBX names its format within this many bytes, in a comment or in its first node.
_TELLING_LENGTH = 1024


def prepare_fbx(path: Path, folder: Path) -> PreparedModel:
    """Returns the file, or for text a binary copy in `folder`. Raises `InputError` if an image is too large."""
    prepared = PreparedModel(path)
    data = path.read_bytes()
    if not data.startswith(b"Kaydara FBX Binary") and b"FBX" in data[:_TELLING_LENGTH]:
        data = as_binary_fbx(data, path.parent)
        prepared.path = folder / "model.fbx"
        prepared.path.write_bytes(data)
    for address in set(_values_after(_IMAGE_ADDRESS, data)):
        image = locate(address.decode(errors="replace"), [path.parent])
        if header := read_header(image):
            check_picture_size(header.width, header.height, image.name)
    for content in _values_after(_EMBEDDED_IMAGE, data):
        if header := parse_header(content):
            check_picture_size(header.width, header.height, f"embedded in {path.name}")
    return prepared


def _values_after(node_name: re.Pattern[bytes], data: bytes) -> Iterator[bytes]:
    """Yields the first value of each node that the pattern finds. Its one group is the value's length."""
    for match in node_name.finditer(data):
        length = int.from_bytes(match[1], "little")
        yield data[match.end() : match.end() + length]

"""Rewrites text FBX as binary FBX, which is the same tree of nodes and the only form that Blender's importer takes.

The text does not give its numbers' types, and the importer insists on them. They follow from the nodes' names.
"""

import base64
import codecs
import os
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..util.locating import locate
from .fbx_binary import array, double, integer, long_integer, with_length

#: A comment, an array with its values, a node's name, a brace, a string, or any other value.
_TOKEN = re.compile(
    rb';[^\n]*|\*\d+\s*\{\s*(?:a:)?(?P<array>[^{}]*)\}|(?P<name>[\w|]+):|(?P<brace>[{}])|(?P<value>"[^"]*"|[^\s,{}";]+)'
)
_INTEGER = re.compile(rb"[-+]?\d+")
#: Blender reads nothing older than FBX 2011.
_OLDEST_VERSION = 7100
#: Real files nest five deep.
_DEEPEST_NESTING = 32
#: The last version whose offsets have 32 bits.
_HEADER = b"Kaydara FBX Binary  \x00\x1a\x00" + struct.pack("<I", 7400)
#: Where a node ends, how many values it has, how long they are, and how long its name is. All zero ends a list.
_NODE_HEADER = struct.Struct("<IIIB")
_INTEGER_ARRAYS = re.compile(rb".*(Index|Indexes)|Edges|Materials|Smoothing|TextureId")
#: A `P` node's second value is its type. Those of other types hold floating-point numbers.
_INTEGER_TYPES = (b'"int"', b'"Integer"', b'"enum"', b'"Enum"', b'"bool"', b'"Bool"', b'"Visibility Inheritance"')
_LONG_TYPES = (b'"KTime"', b'"ULongLong"')
_LARGEST_INTEGER = 2**31 - 1


@dataclass(eq=False)
class _Node:
    """One line of the file, with those inside its braces."""

    name: bytes
    #: As the text spells them; a string has its quotes.
    values: list[bytes] = field(default_factory=list)
    array: bytes | None = None
    children: list["_Node"] = field(default_factory=list)


def as_binary_fbx(text: bytes, model_folder: Path) -> bytes:
    """Returns a text FBX file in binary form, with its images' real places and without its animation."""
    version = re.search(rb"FBXVersion:\s*(\d+)", text)
    if version and int(version[1]) < _OLDEST_VERSION:
        raise InputError("This FBX file is older than FBX 2011, which Blender cannot read; export it in a newer one.")
    binary = bytearray(_HEADER)
    try:
        root = _parse(text.removeprefix(codecs.BOM_UTF8))
        _write_children(root, binary, model_folder)
    except (ValueError, OverflowError, struct.error) as error:
        raise InputError(f"This text FBX file is damaged ({error}); export the model again.") from error
    return bytes(binary)


def _parse(text: bytes) -> _Node:
    """Returns the nameless root of a file's nodes. Raises `ValueError` if its braces do not pair up."""
    open_nodes = [_Node(b"")]
    latest = open_nodes[0]
    for token in _TOKEN.finditer(text):
        if token["name"]:
            latest = _Node(token["name"])
            open_nodes[-1].children.append(latest)
        elif token["value"]:
            latest.values.append(token["value"])
        elif token["array"] is not None:
            latest.array = token["array"]
        elif token["brace"] == b"{":
            open_nodes.append(latest)
        elif token["brace"]:
            open_nodes.pop()
            latest = _Node(b"")
        if not 0 < len(open_nodes) <= _DEEPEST_NESTING:
            raise ValueError("its braces do not pair up")
    if len(open_nodes) > 1:
        raise ValueError("it ends too early")
    return open_nodes[0]


def _write_children(parent: _Node, binary: bytearray, model_folder: Path) -> None:
    """Appends a node's children, and the mark that ends them."""
    for node in parent.children:
        if node.name.startswith(b"Animation") or node.name == b"Takes":
            continue
        _add_required_children(node)
        _locate_image(node, model_folder)
        values = _encoded_values(node, parent)
        start = len(binary)
        binary += bytes(_NODE_HEADER.size) + node.name + b"".join(values)
        if node.children:
            _write_children(node, binary, model_folder)
        _NODE_HEADER.pack_into(binary, start, len(binary), len(values), sum(map(len, values)), len(node.name))
    binary += bytes(_NODE_HEADER.size)


def _add_required_children(node: _Node) -> None:
    """Gives a node what the format lets a file leave out, and Blender's importer cannot do without."""
    names = {child.name for child in node.children}
    if node.name.startswith(b"LayerElement") and b"Name" not in names:
        node.children.append(_Node(b"Name", values=[b'""']))
    if node.name in (b"Model", b"Material", b"Texture") and b"Properties70" not in names:
        node.children.append(_Node(b"Properties70"))


def _locate_image(node: _Node, model_folder: Path) -> None:
    """Replaces a texture's relative and absolute addresses by its image's real place, since the copy lies elsewhere."""
    addresses = [child for child in node.children if child.name.lower() in (b"relativefilename", b"filename")]
    relative_first = sorted(addresses, key=lambda child: child.name != b"RelativeFilename")
    texts = [b"".join(child.values).strip(b'"').decode(errors="surrogateescape") for child in relative_first]
    if places := [locate(text, [model_folder]) for text in texts if text]:
        place = next((place for place in places if os.path.lexists(place)), places[0])
        others = [child for child in node.children if child not in addresses]
        node.children = [_Node(b"FileName", values=[b'"' + os.fsencode(place) + b'"']), *others]


def _encoded_values(node: _Node, parent: _Node) -> list[bytes]:
    """Returns each of a node's values as its type's letter and its bytes."""
    if node.array is not None:
        return [_encoded_array(node.name, node.array)]
    if node.name == b"Content":
        return [with_length(b"R", b"".join(base64.b64decode(value) for value in node.values))]
    values = list(node.values)
    if parent.name == b"Objects" and len(values) > 1:
        # "Model::house" is stored the other way round.
        kind, _, name = values[1].strip(b'"').partition(b"::")
        values[1] = b'"' + name + b"\x00\x01" + kind + b'"'
    integer_type = _integer_type(node, parent)
    return [_encoded_value(value, integer_type) for value in values]


def _integer_type(node: _Node, parent: _Node) -> bytes:
    """Returns the letter of the type that a node's numbers have if they are written without a fraction."""
    if parent.name in (b"Objects", b"Connections") or node.name == b"Node":
        return b"L"
    if node.name != b"P" or len(node.values) <= 1 or node.values[1] in _INTEGER_TYPES:
        return b"I"
    return b"L" if node.values[1] in _LONG_TYPES else b"D"


def _encoded_value(value: bytes, integer_type: bytes) -> bytes:
    """Encodes a string or a number. A bare letter, such as the Y for yes, becomes a string."""
    if value.startswith(b'"') or value.isalpha():
        return with_length(b"S", value.strip(b'"').replace(b"&quot;", b'"'))
    if integer_type == b"D" or not _INTEGER.fullmatch(value):
        return double(float(value))
    if integer_type == b"L" or abs(int(value)) > _LARGEST_INTEGER:
        return long_integer(int(value))
    return integer(int(value))


def _encoded_array(name: bytes, text: bytes) -> bytes:
    """Encodes numbers with commas between them as an array that is not compressed."""
    numbers = np.array(text.replace(b",", b" ").split(), dtype=float)
    return array(b"i" if _INTEGER_ARRAYS.fullmatch(name) else b"d", numbers)

"""The tree of nodes that a binary FBX file is, and the encoding of their values."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

#: Where a file's version stands, and where its first node starts.
_VERSION_AT = 23
FIRST_NODE_AT = 27
#: From this version on, the numbers in a node's header have 64 bits.
_WIDE_VERSION = 7500
#: A file ends with a mark of this length, zeros up to a multiple of 16 bytes, and a fixed tail.
_FOOT_MARK_LENGTH = 20
_FOOT_ALIGNMENT = 16
_FOOT_TAIL_LENGTH = 140


class Node(NamedTuple):
    """A node that is to be written."""

    name: bytes
    #: How many values it has, and their encoded bytes.
    value_count: int
    values: bytes
    #: None where it has no list of children, which is not the same as an empty one.
    children: Sequence["Node"] | None = None


class StoredNode(NamedTuple):
    """Where a node lies in a file."""

    name: bytes
    value_count: int
    start: int
    values_start: int
    children_start: int
    end: int


def node(name: bytes, *values: bytes, children: Sequence[Node] | None = None) -> Node:
    """Returns a node with some encoded values."""
    return Node(name, len(values), b"".join(values), children)


def with_length(letter: bytes, data: bytes) -> bytes:
    """Encodes a string (S) or raw bytes (R)."""
    return letter + struct.pack("<I", len(data)) + data


def text(value: bytes) -> bytes:
    """Encodes a string."""
    return with_length(b"S", value)


def integer(value: int) -> bytes:
    """Encodes a whole number of 32 bits."""
    return struct.pack("<ci", b"I", value)


def long_integer(value: int) -> bytes:
    """Encodes a whole number of 64 bits, such as an object's id."""
    return struct.pack("<cq", b"L", value)


def double(value: float) -> bytes:
    """Encodes a floating-point number."""
    return struct.pack("<cd", b"D", value)


def array(letter: bytes, numbers: ArrayLike) -> bytes:
    """Encodes an array of 32-bit integers (i) or of doubles (d), without compression."""
    values = np.asarray(numbers, "<i4" if letter == b"i" else "<f8")
    return struct.pack("<cIII", letter, values.size, 0, values.nbytes) + values.tobytes()


class BinaryFbx:
    """A binary FBX file in memory, to whose lists of nodes more can be added."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        [version] = struct.unpack_from("<I", data, _VERSION_AT)
        #: Where a node ends, how many values it has, how long they are, and how long its name is. Zeros end a list.
        self._header = struct.Struct("<QQQB" if version >= _WIDE_VERSION else "<IIIB")

    def children(self, parent: StoredNode | None = None) -> Iterator[StoredNode]:
        """Yields the children of a node, or the file's top nodes."""
        start = parent.children_start if parent else FIRST_NODE_AT
        while parent is None or start < parent.end:
            end, value_count, values_length, name_length = self._header.unpack_from(self.data, start)
            if end == 0:
                return
            values_start = start + self._header.size + name_length
            yield StoredNode(
                name=bytes(self.data[values_start - name_length : values_start]),
                value_count=value_count,
                start=start,
                values_start=values_start,
                children_start=values_start + values_length,
                end=end,
            )
            start = end

    def child(self, name: bytes, parent: StoredNode | None = None) -> StoredNode:
        """Returns the first child that has a name."""
        return next(child for child in self.children(parent) if child.name == name)

    def values(self, stored: StoredNode) -> bytes:
        """Returns a node's encoded values."""
        return bytes(self.data[stored.values_start : stored.children_start])

    def extend(self, name: bytes, nodes: Sequence[Node]) -> None:
        """Adds children to a top node that has some. Nodes hold their own places, so later ones are rewritten."""
        top_nodes = list(self.children())
        grown = self.child(name)
        later = [self._read(stored) for stored in top_nodes if stored.start > grown.start]
        foot_start = top_nodes[-1].end + self._header.size
        foot_mark = self.data[foot_start : foot_start + _FOOT_MARK_LENGTH]
        foot_tail = self.data[-_FOOT_TAIL_LENGTH:]

        del self.data[grown.end - self._header.size :]
        self._write(nodes)
        values_length = grown.children_start - grown.values_start
        self._header.pack_into(self.data, grown.start, len(self.data), grown.value_count, values_length, len(name))
        self._write(later)
        self.data += foot_mark
        self.data += bytes(_FOOT_ALIGNMENT - len(self.data) % _FOOT_ALIGNMENT) + foot_tail

    def _read(self, stored: StoredNode) -> Node:
        has_list = stored.children_start < stored.end
        children = [self._read(child) for child in self.children(stored)] if has_list else None
        return Node(stored.name, stored.value_count, self.values(stored), children)

    def _write(self, nodes: Sequence[Node]) -> None:
        """Appends a list of nodes, and the mark that ends it."""
        data = self.data
        header = self._header
        for name, count, values, children in nodes:
            start = len(data)
            end = start + header.size + len(name) + len(values)
            data += header.pack(end, count, len(values), len(name)) + name + values
            if children is not None:
                self._write(children)
                header.pack_into(data, start, len(data), count, len(values), len(name))
        data += bytes(header.size)

"""The names that Windowsmith gives: window_0, window_1, door_0 and so on."""

import itertools
import re
from collections.abc import Container, Iterator

import bpy
from bpy.types import ID

from .properties import KINDS

#: A kind, or "windows" for an atlas page; a number; and the ending that Blender adds to a duplicate's name.
GIVEN_NAME = re.compile(rf"({'|'.join(KINDS)}|windows)_\d+(\.\d+)*")


def has_given_name(block: ID) -> bool:
    """Returns whether an object, a mesh, a material or an image is still called as Windowsmith called it."""
    return GIVEN_NAME.fullmatch(block.name) is not None


def free_names(kind: str, taken: Container[str]) -> Iterator[str]:
    """Yields the names for one kind in order, skipping those that are taken."""
    for number in itertools.count():
        name = f"{kind}_{number}"
        if name not in taken:
            yield name


def free_names_by_kind() -> dict[str, Iterator[str]]:
    """Returns, for each kind, the names that no object in the file has."""
    taken = set(bpy.data.objects.keys())
    return {kind: free_names(kind, taken) for kind in KINDS}


def name_order(name: str) -> tuple[int, str]:
    """Returns a sort key that puts window_9 before window_10."""
    return len(name), name

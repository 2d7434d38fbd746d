"""Gives windows the names `window_0`, `window_1` and so on again, in reading order and without gaps."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import ID, Object

from ...core.model import WINDOW_KINDS
from ...core.shapes.reading_order import reading_order
from ..context import mesh_of
from ..read.colour_source import colour_source
from ..windows.index import index
from ..windows.names import free_names, has_given_name
from ..windows.properties import kind_of, part_of, wall_of


def renumber(buildings: Sequence[Object]) -> list[Object]:
    """Renames the buildings' windows, except those that the user has named. Returns the windows that it numbered."""
    windows = []
    for building in buildings:
        windows += [window for window in _in_reading_order(building) if has_given_name(window)]
    taken = set(bpy.data.objects.keys()) - {window.name for window in windows}
    names_by_kind = {kind: free_names(kind, taken) for kind in WINDOW_KINDS}

    new_names: dict[ID, str] = {}
    for window in windows:
        name = next(names_by_kind[kind_of(window)])
        if name != window.name:
            for block in (window, *_data_named_after(window)):
                new_names[block] = name
    # In two rounds, because a new name may still be held by another of these blocks.
    for block, name in new_names.items():
        block.name = f"{name}~"
    for block, name in new_names.items():
        block.name = name
    return windows


def _in_reading_order(building: Object) -> list[Object]:
    """Returns a building's windows by wall, row and column. Those that the Confidence slider hides come last."""
    table = index.of(building)
    walls = [
        (not is_shown, part_of(window) or 0, wall_of(window))
        for window, is_shown in zip(table.objects, table.is_shown, strict=True)
    ]
    ordered = [table.objects[row] for row in reading_order(table.outlines(), np.array(walls, int))]
    # An object that holds several outlines takes the place of its first.
    return list(dict.fromkeys(ordered))


def _data_named_after(window: Object) -> list[ID]:
    """Returns the window's mesh, material and image, as far as only it uses them and the user has not named them."""
    mesh = mesh_of(window)
    blocks: list[ID] = [mesh]
    material = mesh.materials[0] if mesh.materials else None
    if material is not None and material.users == 1:
        source = colour_source(material)
        if source is not None and source.image_node.image is not None:
            blocks += [material, source.image_node.image]
    return [block for block in blocks if block.users == 1 and has_given_name(block)]

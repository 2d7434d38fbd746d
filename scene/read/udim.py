"""UDIM images: one file for each unit square of UV space, ten squares to a row, numbered from 1001."""

import numpy as np
from bpy.types import Mesh

from ...core.util.arrays import Floats, Ints
from ..mesh_arrays import read_array

FIRST_TILE = 1001
_TILES_PER_ROW = 10
#: Blender's tile numbers end at 2000.
_ROWS = 100


def tile_address(address: str, tile: int) -> str:
    """Returns the address of one tile, given one that holds a <UDIM> or <UVTILE> token."""
    row, column = divmod(tile - FIRST_TILE, _TILES_PER_ROW)
    return address.replace("<UDIM>", str(tile)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")


def tiles_at(uvs: Floats) -> tuple[Ints, Floats]:
    """Returns the number of the tile that each of (n, 2) UVs lies in, and that tile's (n, 2) lower left corner."""
    corners = np.floor(np.nan_to_num(uvs).clip(-1, _ROWS))
    numbers = FIRST_TILE + corners[:, 0] + _TILES_PER_ROW * corners[:, 1]
    return numbers.astype(int), corners


def face_tiles(mesh: Mesh, uvs: Floats) -> tuple[Ints, Floats]:
    """Returns `tiles_at` the middle of each face, given the UVs of every face corner."""
    starts = read_array(mesh.polygons, "loop_start", np.int32)
    corner_counts = read_array(mesh.polygons, "loop_total", np.int32)
    return tiles_at(np.add.reduceat(uvs, starts) / corner_counts[:, None])

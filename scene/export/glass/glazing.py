"""Makes the meshes that show the panes' cells."""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Mesh

from ....core.shapes.rings import Rings
from ....core.util.arrays import Floats
from ...mesh_arrays import write_uvs
from ..copies import Copies
from ..panes import Pane, by_window, corners_of
from .sheets import Cell


def glass_mesh(name: str, outlines: Mapping[Pane, Floats], cells: Mapping[Pane, Cell], copies: Copies) -> Mesh:
    """Returns one mesh with a face for each pane, which must all lie on one sheet.

    Args:
        outlines: Where each pane's corners are to lie in the mesh.
    """
    rings = Rings(list(outlines.values()))
    faces = [corners.astype(int).tolist() for corners in rings.split(np.arange(len(rings.points), dtype=float))]
    mesh = copies.new_mesh(name, rings.points.tolist(), faces)
    uvs = np.concatenate([cells[pane].uvs(pane.shares(pane.outline)) for pane in outlines])
    _show_cells(mesh, cells[next(iter(outlines))], uvs)
    return mesh


def glaze_flat_windows(panes: Sequence[Pane], cells: Mapping[Pane, Cell]) -> None:
    """Makes the windows' own meshes show their panes' cells, in place of their materials."""
    for window, own_panes in by_window(panes).items():
        assert window.mesh is not None
        corners = corners_of(own_panes)
        uvs = np.zeros((len(corners.points), 2))
        for number, pane in enumerate(own_panes):
            is_own = corners.panes == number
            uvs[is_own] = cells[pane].uvs(pane.shares(corners.points[is_own]))
        _show_cells(window.mesh, cells[own_panes[0]], uvs)


def _show_cells(mesh: Mesh, any_cell: Cell, uvs: Floats) -> None:
    mesh.materials.clear()
    mesh.materials.append(any_cell.sheet.material)
    while mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    write_uvs(mesh, mesh.uv_layers.new(name="UVMap", do_init=False), uvs)

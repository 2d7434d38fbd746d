"""Colours every frame, sill, door and balcony of an export from one small texture, so that they share one material."""

import math
from collections.abc import Mapping

import numpy as np
from bpy.types import Mesh

from ....core.shapes.packing import next_power_of_two
from ...mesh_arrays import write_uvs
from ...windows.crop_materials import plain_material
from ..materials import MaterialCopier, set_inputs
from ..textures import encode_png
from .joinery import Joinery

#: Pixels along a swatch's side. A compressed texture keeps a block of this size exactly.
_SWATCH = 4
#: Colours are rounded to multiples of this, of 255, so that all there can be fit on a page.
_COLOUR_STEP = 4
#: Paint has a slight sheen.
_ROUGHNESS = 0.5


def paint_from_palette(models: Mapping[Mesh, Joinery], materials: MaterialCopier) -> None:
    """Gives each mesh the material, and UVs that put each of its quads on the swatch of its colour."""
    if not models:
        return
    wanted = np.concatenate([np.reshape(model.colours, (-1, 3)) for model in models.values()])
    rounded = (wanted * 255).astype(np.uint8) // _COLOUR_STEP * _COLOUR_STEP
    colours, swatch_of = np.unique(rounded, axis=0, return_inverse=True)
    side = next_power_of_two(math.ceil(math.sqrt(len(colours))))
    swatches = np.resize(colours, (side, side, 3))
    image = materials.textures.write("frames", encode_png(swatches.repeat(_SWATCH, axis=0).repeat(_SWATCH, axis=1)))
    material = materials.register(plain_material("frames", image, "EXTEND"))
    set_inputs(material, {"Roughness": _ROUGHNESS})

    rows, columns = np.divmod(swatch_of.ravel(), side)
    uvs = (np.column_stack([columns, rows]) + 0.5) / side
    quad_ends = np.cumsum([len(model.quads) for model in models.values()])
    for mesh, quad_uvs in zip(models, np.split(uvs, quad_ends[:-1]), strict=True):
        mesh.materials.append(material)
        write_uvs(mesh, mesh.uv_layers.new(name="UVMap", do_init=False), quad_uvs.repeat(4, axis=0))

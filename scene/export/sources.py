"""Tells where an export's coordinates and images come from. A report says both, so this loads no exporter."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats
from ..read.coordinates import SHARED_WITHIN, far_origin, scene_origin
from ..read.shown_images import name_outside_images
from ..windows.objects import windows_by_building


def origin_for(
    meshes: Sequence[Object], fixed: Sequence[float] | None = None, shared: Sequence[float] | None = None
) -> Floats:
    """Returns the point of the model's own coordinates that becomes the export's origin.

    Args:
        meshes: What is exported. The first one tells where the model lies.
        fixed: The origin that the user asked for.
        shared: That of the other files of a run. It counts unless this model is somewhere else altogether.
    """
    if fixed is not None:
        return np.array(fixed, dtype=float)
    first = meshes[0]
    position = transformed(np.array(first.matrix_world, dtype=float), np.array(first.bound_box).mean(axis=0))
    if shared is not None and abs(position + scene_origin() - shared).max() < SHARED_WITHIN:
        return np.array(shared, dtype=float)
    return scene_origin() + far_origin(position)


def outside_image_warnings(meshes: Sequence[Object]) -> list[str]:
    """Names the images of some meshes and their windows that lie outside the model's folder."""
    windows_of = windows_by_building()
    windows = [window for mesh in meshes for window in windows_of.get(mesh, ())]
    return name_outside_images([*meshes, *windows])

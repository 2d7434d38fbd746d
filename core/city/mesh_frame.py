"""The frame of a mesh whose reference system the user or a KML file names."""

import numpy as np

from ..errors import InputError
from ..util.arrays import Floats
from .frame import Frame, is_inside_area, is_true_to_scale
from .reference_systems import epsg_code, horizontal_part, system_named


def mesh_frame(name: str, point: Floats | None = None) -> Frame:
    """Returns the frame in which upright metres are a mesh's own map coordinates, with east first.

    Args:
        name: Such as "EPSG:25832", or only its number. Empty for a mesh that is on no map.
        point: A point of the mesh in upright metres, to check that it can be in that system.
    """
    if not name:
        return Frame()
    crs = system_named(f"EPSG:{name}" if name.isdigit() else name)
    if crs is None or epsg_code(crs) is None:
        raise InputError(f'The reference system "{name}" is not known; give its EPSG code, such as EPSG:25832.')
    if not horizontal_part(crs).is_projected:
        raise InputError(f"{crs.name} is no map projection; a mesh needs one, such as its UTM zone.")
    frame = Frame(f"EPSG:{epsg_code(crs)}")
    if point is not None:
        [on_map] = frame.to_file(np.array([point]))
        if not is_inside_area(crs, on_map):
            raise InputError(
                f"The model lies at {on_map[0]:,.0f} east and {on_map[1]:,.0f} north, outside the area of {crs.name}; "
                "check the reference system (--crs), and Up (--up)."
            )
        if not is_true_to_scale(crs, on_map):
            raise InputError(f"{crs.name} distorts lengths where the model lies; reproject it to its UTM zone.")
    return frame

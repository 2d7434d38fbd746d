"""A sample of a model's triangles, with what is needed to guess its up axis and its unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import Building
from ..shapes.triangles import signed_areas, triangle_area_normals
from ..util.arrays import Bools, Floats, Ints

#: This many triangles give shares of area to well under a percent, and take a few hundredths of a second.
MOST_SAMPLES = 200_000


@dataclass(frozen=True)
class Faces:
    """Triangles that have an area, in the model's own axes and unit. Every array has a row for each."""

    #: (n, 3, 3).
    corners: Floats
    #: (n, 3) unit normals. Faces come flipped, so only their line counts, and not their sign.
    normals: Floats
    #: Each one's share of the whole area.
    shares: Floats
    #: Whether the model gives it an image, even one that is missing.
    is_textured: Bools
    #: Its texture's index among those of all the buildings; -1 if it shows no image that can be read.
    textures: Ints
    #: The length in UV space of one unit of the model.
    uv_scales: Floats

    def rise(self, up: Floats) -> Floats:
        """Returns how far each normal points along `up`: 0 for a plumb wall, and 1 for a level roof or floor."""
        return abs(self.normals @ up)

    def share_of(self, is_counted: Bools) -> float:
        """Returns the share of the whole area that some of the faces have."""
        return float(self.shares @ is_counted)


def sample_faces(buildings: Sequence[Building], lacks_image: Sequence[Bools]) -> Faces:
    """Takes evenly spaced triangles from all the buildings.

    Args:
        buildings: In the model's own axes and unit.
        lacks_image: For each building, the triangles whose image is missing or cannot be read.
    """
    step = sum(len(building.triangles) for building in buildings) // MOST_SAMPLES + 1
    corners = np.concatenate([building.vertices.take(building.triangles[::step], axis=0) for building in buildings])
    uvs = np.concatenate([building.uvs[::step] for building in buildings]).astype(float)
    is_lacking = np.concatenate([mask[::step] for mask in lacks_image])
    textures = _texture_indices(buildings, step)

    area_normals = triangle_area_normals(corners)
    areas = np.linalg.norm(area_normals, axis=1)
    kept = np.isfinite(areas) & (areas > 0)
    areas = areas[kept]
    uv_areas = abs(signed_areas(np.nan_to_num(uvs[kept], posinf=0, neginf=0)))
    textures = np.where(uv_areas > 0, textures[kept], -1)
    return Faces(
        corners=corners[kept],
        normals=area_normals[kept] / areas[:, None],
        shares=areas / areas.sum(),
        is_textured=(textures >= 0) | is_lacking[kept],
        textures=textures,
        uv_scales=np.sqrt(uv_areas / areas),
    )


def _texture_indices(buildings: Sequence[Building], step: int) -> Ints:
    """Numbers the textures of all the buildings in one run, and returns that of every `step`th triangle, or -1."""
    indices = []
    first_index = 0
    for building in buildings:
        texture_of = building.texture_of[::step]
        indices.append(np.where(texture_of < 0, -1, texture_of + first_index))
        first_index += len(building.textures)
    return np.concatenate(indices)

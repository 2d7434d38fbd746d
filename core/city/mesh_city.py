"""Makes a city of meshes, so that any model can be written as CityGML or CityJSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..model import Building
from ..shapes.triangles import triangle_areas
from .frame import Frame
from .merging import merged, with_surfaces
from .model import USUAL_LOD, CityObject, Geometry, Polygon
from .unique_ids import UniqueIds

#: Square metres. A smaller triangle is left out.
_SMALLEST_AREA = 5e-9
#: The name that most city models give to their photographs.
_THEME = "rgbTexture"


class MeshCity:
    """Meshes as LoD2 buildings. Their surfaces' types are told from their slopes."""

    def __init__(self, buildings: Sequence[Building], frame: Frame | None = None) -> None:
        self.frame = frame or Frame()
        self.folder: Path | None = None
        self.warnings: list[str] = []
        ids = UniqueIds()
        self._objects = []
        for building in buildings:
            polygons = with_surfaces(merged(_triangles_of(building)))
            self._objects.append(CityObject(id=ids.take(building.name), geometries=[Geometry(USUAL_LOD, polygons)]))

    def families(self) -> Iterator[list[CityObject]]:
        """Yields each building alone, since none has parts."""
        return ([obj] for obj in self._objects)


def _triangles_of(building: Building) -> list[Polygon]:
    """Returns each of a mesh's triangles that has an area as a polygon."""
    corners = building.corners()
    uvs = building.uvs.astype(float)
    is_textured = (building.texture_of >= 0) & np.isfinite(uvs).all(axis=(1, 2))
    is_searched = building.searched if len(building.searched) else is_textured
    polygons = []
    for index in np.flatnonzero(triangle_areas(corners) > _SMALLEST_AREA).tolist():
        if is_textured[index]:
            polygon = Polygon(
                rings=[corners[index]],
                texture=building.textures[building.texture_of[index]],
                uvs=[uvs[index]],
                theme=_THEME,
                is_searched=bool(is_searched[index]),
            )
        else:
            polygon = Polygon(rings=[corners[index]], is_searched=False)
        polygons.append(polygon)
    return polygons

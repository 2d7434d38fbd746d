"""Works out the place and the shape of window objects."""

from dataclasses import dataclass

import numpy as np
from mathutils import Matrix, Vector
from numpy.typing import NDArray

from ...core.model import Window
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats

UV_MAP = "UVMap"
#: A vertex whose depth is under this share of the window's size lies in its plane; the rest is rounding.
_IN_PLANE = 1e-5


@dataclass(frozen=True, eq=False)
class Shape:
    """A flat window's geometry, in the numbers that Blender will store."""

    #: From the window's own coordinates to the building's.
    matrix: Matrix
    #: (n, 3), in the order of its one face.
    vertices: NDArray[np.float32]
    #: (n, 2), or empty for a window without a crop.
    uvs: NDArray[np.float32]

    def corners(self) -> Floats:
        """Returns the vertices in the building's coordinates, rounded as they will be when read from the object."""
        return np.array([(self.matrix @ Vector(vertex))[:] for vertex in self.vertices.tolist()])


@dataclass(frozen=True)
class _Orientation:
    """How the windows that face one way are turned."""

    #: 3 x 3, in the building's own coordinates.
    rotation: Matrix
    #: 3 x 3: takes a row vector in metres to the window's own coordinates.
    to_vertices: Floats


class WindowPlacer:
    """Puts windows into one building, each around its own centre, with X right, Y up and Z outward.

    The stretch or mirroring of a building goes into the vertices, so the objects need neither scale nor shear.

    Args:
        to_metres: The 4 x 4 matrix from the building's own coordinates to upright metres.
    """

    def __init__(self, to_metres: Floats) -> None:
        self._to_metres = to_metres
        self.to_building: Floats = np.linalg.inv(to_metres)
        self._handedness = -1 if np.linalg.det(to_metres) < 0 else 1
        #: By a window's axes, which most share with their neighbours.
        self._orientations: dict[bytes, _Orientation] = {}

    def _orientation(self, axes: Floats) -> _Orientation:
        key = axes.tobytes()
        if key not in self._orientations:
            # A normal goes through the transpose of the opposite matrix.
            outward = Vector(self._to_metres[:3, :3].T @ axes[2]).normalized()
            right = Vector(self.to_building[:3, :3] @ axes[0] * self._handedness).normalized()
            rotation = Matrix([right[:], np.cross(outward[:], right[:]).tolist(), outward[:]]).transposed()
            to_vertices = self.to_building[:3, :3].T @ np.array(rotation)
            self._orientations[key] = _Orientation(rotation=rotation, to_vertices=to_vertices)
        return self._orientations[key]

    def vertices(self, points: Floats, centre: Floats, axes: Floats) -> Floats:
        """Returns (n, 3) points in metres as the vertices of a window with that centre and those axes."""
        vertices = (points - centre) @ self._orientation(axes).to_vertices
        distances = abs(vertices)
        vertices[distances[:, 2] <= _IN_PLANE * distances.max(), 2] = 0
        return vertices

    def place(self, centre: Floats, axes: Floats) -> Matrix:
        """Returns the matrix, in the building's coordinates, of a window with that centre and those axes."""
        location = transformed(self.to_building, centre).tolist()
        return Matrix.LocRotScale(location, self._orientation(axes).rotation, None)  # type: ignore[arg-type]

    def shape(self, window: Window, offset: float) -> Shape:
        """Returns the geometry of a window that stands `offset` metres in front of its wall."""
        vertices = self.vertices(window.outline, window.centre, window.axes)
        return Shape(
            matrix=self.place(window.centre + offset * window.axes[2], window.axes),
            vertices=vertices[:: self._handedness].astype(np.float32),
            uvs=window.uvs[:: self._handedness].astype(np.float32),
        )

"""The outlines of the copied windows, one record for each, and the pictures that they show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from bpy.types import Mesh

from ...core.shapes.outlines import transformed
from ...core.util.arrays import Bools, Floats, Ints, Pixels
from ..mesh_arrays import read_array, vertex_positions
from ..read.colour_source import colour_source
from ..read.faces import face_slots, read_uvs
from ..windows.properties import Labels, read_labels
from .nodes import ExportNode
from .textures import readable_pixels

#: The sRGB of common glass. It stands in where no picture shows a pane's own.
SLATE = (0.24, 0.29, 0.34)


@dataclass(eq=False)
class Pane:
    """One opening of a building. A window object has one, unless the user joined or arrayed it."""

    window: ExportNode
    #: As `outline` and `frame`, but where the window stands: its offset before the wall.
    raised_outline: Floats
    raised_frame: Floats

    @cached_property
    def labels(self) -> Labels:
        """What its window's properties say."""
        return read_labels(self.window.properties)

    @cached_property
    def outline(self) -> Floats:
        """(n, 3) on the wall's face, in the export's world, counter-clockwise seen from outside."""
        return self.raised_outline - self.labels.offset * self.normal

    @cached_property
    def frame(self) -> Floats:
        """4 x 4, into the export's world: X right, Y up and Z outward, at the outline's middle."""
        frame = self.raised_frame.copy()
        frame[:3, 3] -= self.labels.offset * self.normal
        return frame

    @property
    def centre(self) -> Floats:
        """The middle of its bounding rectangle."""
        return self.frame[:3, 3]

    @property
    def normal(self) -> Floats:
        """The unit vector that points out of the building."""
        return self.raised_frame[:3, 2]

    @cached_property
    def flat(self) -> Floats:
        """(n, 2): the outline around its centre."""
        return self.flatten(self.outline)

    @cached_property
    def size(self) -> Floats:
        """Its width and height in metres. Neither is zero, so that one can divide by them."""
        return np.maximum(np.ptp(self.flat, axis=0), 1e-3)

    @cached_property
    def shape(self) -> Floats:
        """`flat` stretched to the size 1, from the corner that is nearest to its bottom left."""
        shape = self.flat / self.size
        return np.roll(shape, -int(shape.sum(axis=1).argmin()), axis=0)

    @property
    def is_balcony(self) -> bool:
        """Whether it stands before the wall, and so has no opening, glass or light."""
        return self.window.properties.get("kind") == "balcony"

    @property
    def is_glazing(self) -> bool:
        """Whether it is part of a curtain wall."""
        return self.labels.layout is not None and self.labels.layout.glazing

    def flatten(self, points: Floats) -> Floats:
        """Returns (n, 3) points of the export's world as metres to the right of its centre, and above it."""
        return (points - self.centre) @ self.frame[:3, :2]

    def shares(self, points: Floats) -> Floats:
        """Returns where (n, 3) points lie on its bounding rectangle, from 0 at the bottom left to 1."""
        return self.flatten(points) / self.size + 0.5


@dataclass(frozen=True)
class Corners:
    """The face corners of a copied window's mesh."""

    #: (n, 3) in the export's world.
    points: Floats
    #: (n,): each corner's face.
    faces: Ints
    #: (n,): which of the window's panes each corner's face is nearest to.
    panes: Ints


def corners_of(panes: Sequence[Pane]) -> Corners:
    """Returns the corners of the window that has these panes."""
    window = panes[0].window
    mesh = window.mesh
    assert mesh is not None
    points = transformed(window.matrix, vertex_positions(mesh)[read_array(mesh.loops, "vertex_index", np.int32)])
    corner_counts = read_array(mesh.polygons, "loop_total", np.int32)
    faces = np.repeat(np.arange(len(corner_counts)), corner_counts)
    if len(panes) == 1:
        return Corners(points=points, faces=faces, panes=np.zeros(len(points), int))
    centres = np.array([pane.centre for pane in panes])
    middles = transformed(window.matrix, read_array(mesh.polygons, "center", np.float32, 3))
    nearest = np.array([np.linalg.norm(centres - middle, axis=1).argmin() for middle in middles])
    return Corners(points=points, faces=faces, panes=nearest[faces])


def by_window(panes: Sequence[Pane]) -> dict[ExportNode, list[Pane]]:
    """Groups panes by their window."""
    groups: dict[ExportNode, list[Pane]] = {}
    for pane in panes:
        groups.setdefault(pane.window, []).append(pane)
    return groups


@dataclass(frozen=True)
class _Source:
    """Where a pane's picture lies."""

    #: RGBA, bottom row first.
    pixels: Pixels
    #: (3, 2): takes [x, y, 1] on the pane's bounding rectangle, from 0 to 1, to a UV.
    to_uv: Floats


class PanePictures:
    """What each pane showed when it was copied. Make it before the windows get other meshes or materials."""

    def __init__(self, panes: Sequence[Pane]) -> None:
        self._colour_source = cache(colour_source)
        self._pixels = cache(readable_pixels)
        self._sources: dict[Pane, _Source | None] = {}
        for window, own_panes in by_window(panes).items():
            assert window.mesh is not None
            corners = corners_of(own_panes)
            for number, pane in enumerate(own_panes):
                self._sources[pane] = self._source_of(pane, window.mesh, corners, corners.panes == number)

    def _source_of(self, pane: Pane, mesh: Mesh, corners: Corners, is_own: Bools) -> _Source | None:
        """Reads the image and the UVs of a pane's first face."""
        if not (is_own.any() and mesh.materials and mesh.uv_layers):
            return None
        face = corners.faces[is_own][0]
        source = self._colour_source(mesh.materials[int(face_slots(mesh)[face])])
        pixels = self._pixels(source.image) if source else None
        if source is None or pixels is None:
            return None
        is_in_face = corners.faces == face
        shares = pane.shares(corners.points[is_in_face])
        uvs = source.to_image(read_uvs(source.uv_layer(mesh))[is_in_face])
        to_uv, *_ = np.linalg.lstsq(np.column_stack([shares, np.ones(len(shares))]), uvs, rcond=None)
        return _Source(pixels=pixels, to_uv=to_uv)

    def longest_side(self, pane: Pane) -> float:
        """Returns how many pixels a pane's picture has along its longer side; 0 if it has none."""
        source = self._sources[pane]
        if source is None:
            return 0.0
        return float(np.linalg.norm(source.to_uv[:2] * source.pixels.shape[1::-1], axis=1).max())

    def sample(self, pane: Pane, side: int) -> Floats:
        """Returns a pane's bounding rectangle as (side, side, 3) sRGB in 0..1, bottom row first."""
        source = self._sources[pane]
        if source is None:
            return np.full((side, side, 3), SLATE, np.float32)
        height, width = source.pixels.shape[:2]
        steps = (np.arange(side) + 0.5) / side
        per_x, per_y, start = source.to_uv * (width, height)
        columns = (start[0] + per_x[0] * steps + per_y[0] * steps[:, None]).astype(int) % width
        rows = (start[1] + per_x[1] * steps + per_y[1] * steps[:, None]).astype(int) % height
        return source.pixels[rows, columns, :3] / np.float32(255)

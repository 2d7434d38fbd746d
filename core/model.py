"""The values that cross between Blender, the worker and the command. Lengths are metres, and Z is up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from .util.arrays import Bools, Floats, Ints

WindowKind: TypeAlias = Literal["window", "door", "balcony"]
WINDOW_KINDS: tuple[WindowKind, ...] = get_args(WindowKind)


@dataclass(frozen=True)
class Texture:
    name: str
    #: A picture file, or a .npy file of 8-bit RGB with the top row first.
    path: Path
    #: What lies outside 0..1, in Blender's words: REPEAT, EXTEND, CLIP or MIRROR.
    extension: str = "REPEAT"


@dataclass(frozen=True, eq=False)
class Building:
    name: str
    #: (v, 3) float64 in world space.
    vertices: Floats
    #: (t, 3) indices into `vertices`, counter-clockwise seen from the front.
    triangles: Ints
    #: (t, 3, 2), with v pointing up.
    uvs: Floats
    textures: tuple[Texture, ...]
    #: (t,) indices into `textures`; -1 where a triangle has none.
    texture_of: Ints
    #: (t,) for a tile whose file numbers its buildings; else empty.
    batch_ids: Ints = field(default_factory=lambda: np.zeros(0, int))
    #: (t,) to search only some triangles; else empty.
    chosen: Bools = field(default_factory=lambda: np.zeros(0, bool))
    #: (t,) whether each triangle has been searched for windows. Empty means that all of them have.
    searched: Bools = field(default_factory=lambda: np.zeros(0, bool))

    def corners(self) -> Floats:
        """Returns each triangle's corners in the world, as (t, 3, 3)."""
        return self.vertices[self.triangles]

    def only(self, triangles: Ints) -> "Building":
        """Returns the part of the building that these triangles make up."""
        per_triangle = ("triangles", "uvs", "texture_of", "batch_ids", "chosen", "searched")
        names = [name for name in per_triangle if len(getattr(self, name))]
        return replace(self, **{name: getattr(self, name)[triangles] for name in names})


@dataclass(frozen=True, eq=False)
class Wall:
    """Steep triangles that lie near one plane. Its x runs along `right` and its y along `up`, from `origin`."""

    origin: Floats
    #: Rows: right, up, and the outward normal.
    axes: Floats
    #: (n,) indices into the building's triangles.
    triangles: Ints
    #: (n, 3, 3): each corner's x, y and distance in front of the plane.
    corners: Floats

    @property
    def normal(self) -> Floats:
        """The unit vector that points out of the building."""
        return self.axes[2]

    @cached_property
    def size(self) -> Floats:
        return self.corners[..., :2].max(axis=(0, 1))

    def to_world(self, points: Floats) -> Floats:
        """(..., 2) points on the plane, or (..., 3) points off it."""
        return self.origin + points @ self.axes[: points.shape[-1]]


@dataclass(frozen=True)
class Layout:
    """A window's place in the grid of its facade."""

    floor: int
    column: int
    #: Windows of one building that look alike have the same type.
    type: int
    #: Whether it is a pane of a curtain wall, and no opening of its own.
    glazing: bool = False
    #: Whether it was added to complete the grid, without being seen.
    inferred: bool = False


@dataclass(frozen=True)
class Outline:
    """A window as it was found in a picture."""

    #: (n, 2) in the picture's pixels, or in its wall's metres.
    points: Floats
    score: float
    kind: WindowKind = "window"
    layout: Layout | None = None


@dataclass(frozen=True, eq=False)
class Window:
    """A window, a door or a balcony, laid on its wall in space."""

    kind: WindowKind
    score: float
    #: The number of its wall within the building.
    wall: int
    #: (n, 3) in world space, on the wall's surface, counter-clockwise seen from outside.
    outline: Floats
    #: Rows: right, up, and the outward normal.
    axes: Floats
    #: Index of the building's texture that shows most of it.
    texture: int
    #: Its building's full name. In a tile that is not the mesh's.
    building: str = ""
    #: The page that holds its crop, and where on it each corner of the outline lies.
    page: int = -1
    uvs: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    layout: Layout | None = None

    @property
    def flat(self) -> Floats:
        """(n, 2): the outline around its centre."""
        return (self.outline - self.centre) @ self.axes[:2].T

    @cached_property
    def _bounds(self) -> tuple[list[float], list[float]]:
        """Its middle and its extent along its axes, from its first corner. NumPy is slower on so few numbers."""
        local = (self.axes @ (self.outline - self.outline[0]).T).tolist()
        return [(min(row) + max(row)) / 2 for row in local], [max(row) - min(row) for row in local]

    @cached_property
    def centre(self) -> Floats:
        """The middle of its bounding rectangle."""
        return self.outline[0] + self._bounds[0] @ self.axes

    @property
    def width(self) -> float:
        return self._bounds[1][0]

    @property
    def height(self) -> float:
        return self._bounds[1][1]


@dataclass(frozen=True)
class Region:
    """The window paper's prompts on one texture, in pixels from its top left corner."""

    #: The image's name or file name.
    image: str
    #: x0, y0, x1, y1; None for the whole texture.
    box: tuple[float, float, float, float] | None = None
    #: Each is a click inside one window. Without any, the whole box is searched.
    points: tuple[tuple[float, float], ...] = ()


def regions_from(boxes: Sequence[tuple[str, Any]], points: Sequence[tuple[str, Any]]) -> list[Region]:
    """Each is given with its image. A point belongs to the first box that holds it, or else to the whole image."""
    held: dict[tuple[str, Any], list[Any]] = {named_box: [] for named_box in boxes}
    for image, (x, y) in points:
        holders = (box for name, box in boxes if name == image and box[0] <= x <= box[2] and box[1] <= y <= box[3])
        held.setdefault((image, next(holders, None)), []).append((x, y))
    return [Region(image, box, tuple(inside)) for (image, box), inside in held.items()]


@dataclass(frozen=True)
class Findings:
    #: For each building, its windows in the order of wall, row and column.
    windows: tuple[tuple[Window, ...], ...]
    #: PNG files: one for each window, or shared atlas pages.
    pages: tuple[Path, ...]
    #: What ran the networks, such as "cpu, float32".
    device: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    #: For each building, the candidates that fell short of the confidence, and its square metres of searched wall.
    spares: tuple[tuple[Window, ...], ...] = ()
    wall_areas: tuple[float, ...] = ()
    #: For each building, the indices of its textures whose images could not be read. Their walls were not searched.
    unreadable_textures: tuple[tuple[int, ...], ...] = ()

"""The values that cross between Blender, the worker and the command. Lengths are metres, and Z is up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np

from .util.arrays import Bools, Floats, Ints

WindowKind: TypeAlias = Literal["window", "door", "balcony"]
WINDOW_KINDS: tuple[WindowKind, ...] = get_args(WindowKind)
#: x0, y0, x1, y1 and x, y, in pixels from an image's top left corner.
PixelBox: TypeAlias = tuple[float, float, float, float]
PixelPoint: TypeAlias = tuple[float, float]
#: The height from floor to floor, where the windows do not tell.
USUAL_STOREY = 3.2


@dataclass(frozen=True)
class Texture:
    """An image as a material shows it."""

    name: str
    #: A picture file, or a .npy file of 8-bit RGB with the top row first.
    path: Path
    #: What lies outside 0..1, in Blender's words: REPEAT, EXTEND, CLIP or MIRROR.
    extension: str = "REPEAT"


@dataclass(frozen=True, eq=False)
class Building:
    """A textured triangle mesh: one building, or a tile that holds several."""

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
    #: The reader's messages on images that it could not use. The triangles that show them have no texture here.
    image_errors: tuple[str, ...] = ()

    def corners(self) -> Floats:
        """Returns each triangle's corners in the world, as (t, 3, 3)."""
        return self.vertices.take(self.triangles, axis=0)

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
    #: Whether it is a mansard or another steep roof. Those are searched as walls are, but are no facades.
    is_roof: bool = False

    @property
    def normal(self) -> Floats:
        """The unit vector that points out of the building."""
        return self.axes[2]

    @cached_property
    def size(self) -> Floats:
        """The width and the height of its bounding rectangle."""
        return np.array([self.corners[..., 0].max(), self.corners[..., 1].max()])

    def to_world(self, points: Floats) -> Floats:
        """Returns (..., 2) points on the plane, or (..., 3) points off it, as points in the world."""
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
    def _spans(self) -> list[tuple[float, float]]:
        """Its lowest and highest coordinate along each of its axes, from its first corner."""
        along_axes = self.axes @ (self.outline - self.outline[0]).T
        # NumPy is slower than Python on so few numbers.
        return [(min(coordinates), max(coordinates)) for coordinates in along_axes.tolist()]

    @cached_property
    def centre(self) -> Floats:
        """The middle of its bounding rectangle."""
        middle = [(low + high) / 2 for low, high in self._spans]
        return self.outline[0] + middle @ self.axes

    @property
    def width(self) -> float:
        """Metres along its right axis."""
        left, right = self._spans[0]
        return right - left

    @property
    def height(self) -> float:
        """Metres along its up axis."""
        bottom, top = self._spans[1]
        return top - bottom


@dataclass(frozen=True)
class Region:
    """The window paper's prompts on one texture, in pixels from its top left corner."""

    #: The image's name or file name.
    image: str
    #: None for the whole texture.
    box: PixelBox | None = None
    #: Each is a click inside one window. Without any, the whole box is searched.
    points: tuple[PixelPoint, ...] = ()


def regions_from(boxes: Sequence[tuple[str, PixelBox]], points: Sequence[tuple[str, PixelPoint]]) -> list[Region]:
    """Groups boxes and points, each given with its image's name, into regions.

    A point belongs to the first box that holds it, or else to the whole image.
    """
    points_in: dict[tuple[str, PixelBox | None], list[PixelPoint]] = {named_box: [] for named_box in boxes}
    for image, (x, y) in points:
        on_image = [box for name, box in boxes if name == image]
        points_in.setdefault((image, _first_box_holding(on_image, x, y)), []).append((x, y))
    return [Region(image=image, box=box, points=tuple(inside)) for (image, box), inside in points_in.items()]


def _first_box_holding(boxes: Sequence[PixelBox], x: float, y: float) -> PixelBox | None:
    for box in boxes:
        x0, y0, x1, y1 = box
        if x0 <= x <= x1 and y0 <= y <= y1:
            return box
    return None


@dataclass(frozen=True)
class Findings:
    """What one run of Find Windows found. A tuple "for each building" follows the order of the job's buildings."""

    #: For each building, its windows in the order of wall, row and column.
    windows: tuple[tuple[Window, ...], ...]
    #: PNG files: one for each window, or shared atlas pages.
    pages: tuple[Path, ...]
    #: What ran the networks, such as "cpu, float32".
    device: str = ""
    #: How long each stage took.
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    #: For each building, the candidates that fell short of the confidence.
    near_misses: tuple[tuple[Window, ...], ...] = ()
    #: For each building, its square metres of searchable wall in the open.
    wall_areas: tuple[float, ...] = ()
    #: For each building, the indices of its textures whose images could not be read. Their walls were not searched.
    unreadable_textures: tuple[tuple[int, ...], ...] = ()

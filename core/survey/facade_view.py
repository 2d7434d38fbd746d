"""An upright picture of one facade, on which its figures are measured. It may show a model's wall or a photograph."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..geometry.scale import CELL, PIXELS_PER_METRE
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Pixels

#: What is hidden and what is plain wall is decided for each cell.
CELLS_PER_METRE = PIXELS_PER_METRE / CELL
#: OpenCV takes a polygon's corners as fixed-point numbers with this many binary places.
_SUBPIXEL_BITS = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class FacadeView:
    """A facade's picture with its openings. *Flat* coordinates are those of `Facade`."""

    #: RGBA at about `PIXELS_PER_METRE`. Alpha marks the part of the facade that faces the open air.
    picture: Pixels
    #: The flat coordinates of the picture's left, top, right and bottom edge.
    box: Floats
    #: Flat.
    openings: list[Outline]
    #: Of what faces the open air, in flat units.
    area: float
    #: Whether flat units are metres, and not pixels.
    in_metres: bool
    #: Texels a metre of its source.
    density: float
    #: Metres from its building's foot to the picture's bottom edge.
    elevation: float = 0
    #: For each cell, how likely the facade map makes it that a window there would be missed.
    hidden_chance: Floats | None = None

    @cached_property
    def windows(self) -> list[Outline]:
        """The windows that were seen, and not inferred."""
        return [opening for opening in self.openings if opening.kind == "window" and not is_inferred(opening)]

    @cached_property
    def _pixels_per_unit(self) -> Floats:
        return self.picture.shape[1::-1] / (self.box[2:] - self.box[:2])

    def to_pixels(self, points: Floats) -> Floats:
        """Converts (..., 2) flat points."""
        return (points - self.box[:2]) * self._pixels_per_unit

    def to_flat(self, pixels: Floats) -> Floats:
        """Converts (..., 2) points in the picture."""
        return pixels / self._pixels_per_unit + self.box[:2]

    def pixel_boxes(self, openings: Iterable[Outline]) -> Boxes:
        """Returns the (n, 4) boxes around some openings, in pixels."""
        return np.reshape([bx.bounds(self.to_pixels(opening.points)) for opening in openings], (-1, 4))

    def pixels_under(self, openings: Iterable[Outline]) -> Bools:
        """Returns which of the picture's pixels some openings cover."""
        covered = np.zeros(self.picture.shape[:2], np.uint8)
        for opening in openings:
            # OpenCV counts from the centre of the first pixel, and outlines from its corner.
            corners = np.round((self.to_pixels(opening.points) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
            cv2.fillConvexPoly(covered, corners, (1,), shift=_SUBPIXEL_BITS)
        return covered > 0

    def cells_under(self, boxes: Boxes) -> Bools:
        """Returns which cells have their middles in some boxes of pixels."""
        covered = np.zeros(self.wall_share.shape, bool)
        for x0, y0, x1, y1 in np.round(boxes / CELL).astype(int).clip(0).tolist():
            covered[y0:y1, x0:x1] = True
        return covered

    def in_pixels(self, cells: Bools) -> Bools:
        """Returns a mask of cells as one of the picture's pixels."""
        height, width = self.picture.shape[:2]
        return cells.repeat(CELL, axis=0).repeat(CELL, axis=1)[:height, :width]

    @cached_property
    def on_wall(self) -> Bools:
        """Which pixels show the facade."""
        return self.picture[..., 3] > 0

    @cached_property
    def wall_share(self) -> Floats:
        """How much of each cell shows the facade."""
        return in_cells(self.on_wall)

    @cached_property
    def cell_colours(self) -> Floats:
        """The mean RGB of each cell's part of the facade."""
        return in_cells(self.picture[..., :3] * self.on_wall[..., None]) / self.wall_share.clip(1e-3)[..., None]


def is_inferred(opening: Outline) -> bool:
    """Returns whether a window was added to complete the grid, without being seen."""
    return opening.layout is not None and opening.layout.inferred


def in_cells(values: Floats | Pixels | Bools) -> Floats:
    """Returns the mean of a picture's values in each cell. Beyond the picture's edge they count as 0."""
    height, width = values.shape[:2]
    padded = cv2.copyMakeBorder(values.astype(np.float32), 0, -height % CELL, 0, -width % CELL, cv2.BORDER_CONSTANT)
    return cv2.resize(padded, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)

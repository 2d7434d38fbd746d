"""The materials of panes that can be lit.

Unity's standard shaders read a material's colour and its emission with the same UVs. So both textures of a *sheet* are
one grid of square cells, and each pane has a cell to itself. A script lights a pane by writing that cell of the
emission texture. It copies it from a *stencil*: a cell that no pane uses, with the same room under a white lamp.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from bpy.types import Material

from ....core.shapes.packing import PAGE, next_power_of_two
from ....core.util.arrays import Floats
from ...windows.crop_materials import plain_material, principled
from ..framed.joinery import BAR_WIDTH, FRAME_WIDTH
from ..framed.pane_types import PaneType
from ..materials import MaterialCopier, set_inputs
from ..panes import SLATE, Pane, PanePictures
from ..textures import as_bytes, encode_png
from .lighting import Light
from .rooms import room, shrunk

#: Pixels along a room's side: as many as keep the lights' texture within `_SMALL_SHEET`, but not under the second
#: number unless one building needs more cells than a page has.
_FINEST_ROOM = 32
_COARSEST_ROOM = 16
#: A script uploads the whole texture whenever it switches a light.
_SMALL_SHEET = 1024
#: Small buildings share a sheet until it has this many panes. Their stencils then still fit into `_SMALL_SHEET`.
_SHARED_PANES = 3500
#: A Principled BSDF's inputs. Plain glass mirrors 4% of the light; a little metal stands for its coating and layers.
_GLASS = {"Roughness": 0.08, "Metallic": 0.45}
_CROP = {"Roughness": 0.9}
#: A window's glass is darker than its bars and blinds, and this share of its picture is taken to be glass.
_GLASS_SHARE = 0.5
#: Panes that keep their crops need stencils for each type, so they get no more than this many different homes.
_ROOMS_BEHIND_BARS = 3


@dataclass(frozen=True, eq=False)
class Sheet:
    """One material, with the grid of its two textures."""

    material: Material
    columns: int
    rows: int
    #: The share of a cell along each edge that no pane shows, so that filtering reaches no neighbour.
    margin: float


@dataclass(frozen=True)
class Cell:
    """A pane's place on a sheet. Cells count along the rows, from the bottom left."""

    sheet: Sheet
    number: int
    #: The cell that holds its room under a white lamp.
    stencil: int
    light: Light

    def uvs(self, shares: Floats) -> Floats:
        """Returns the UVs of (n, 2) points that are given as shares of the pane's width and height."""
        row, column = divmod(self.number, self.sheet.columns)
        inside = self.sheet.margin + shares.clip(0, 1) * (1 - 2 * self.sheet.margin)
        return (inside + np.array([column, row])) / (self.sheet.columns, self.sheet.rows)


@dataclass(frozen=True)
class _Stencil:
    """What a lit pane shows, whatever its lamp's colour."""

    room: int
    #: For a pane that keeps its crop: the type whose painted frame and bars stay dark.
    bars_of: PaneType | None


class SheetMaker:
    """Makes the sheets of one export.

    Args:
        crop_types: The type of each pane that is to keep its own picture. The others show glass.
    """

    def __init__(self, pictures: PanePictures, crop_types: Mapping[Pane, PaneType], materials: MaterialCopier) -> None:
        self._pictures = pictures
        self._crop_types = crop_types
        self._materials = materials

    def make(self, buildings: Sequence[Mapping[Pane, Light]]) -> dict[Pane, Cell]:
        """Returns a cell for each pane. All those of one building lie on one sheet."""
        cells: dict[Pane, Cell] = {}
        for number, lights in enumerate(_sharing_a_sheet(buildings)):
            cells |= self._make_sheet(number, lights)
        return cells

    def _make_sheet(self, number: int, lights: Mapping[Pane, Light]) -> dict[Pane, Cell]:
        stencil_of = {pane: self._stencil_for(pane, light) for pane, light in lights.items()}
        stencil_cells = {stencil: cell for cell, stencil in enumerate(dict.fromkeys(stencil_of.values()), len(lights))}
        count = len(lights) + len(stencil_cells)
        columns = next_power_of_two(math.ceil(math.sqrt(count)))
        rows = next_power_of_two(math.ceil(count / columns))
        side = max(min(_FINEST_ROOM, max(_SMALL_SHEET // columns, _COARSEST_ROOM), PAGE // columns), 2)

        emission = np.zeros((rows * columns, side, side, 3), np.float32)
        for stencil, cell in stencil_cells.items():
            emission[cell] = _paint_stencil(stencil, side)
        for cell, (pane, light) in enumerate(lights.items()):
            if light.is_on:
                emission[cell] = emission[stencil_cells[stencil_of[pane]]] * light.colour
        colours = self._crops(list(lights), columns, side) if self._crop_types else self._rooms_by_day(lights, side)

        material = self._material(number, _laid_out(colours, columns, rows), _laid_out(emission, columns, rows))
        sheet = Sheet(material=material, columns=columns, rows=rows, margin=0.5 / side)
        return {
            pane: Cell(sheet=sheet, number=cell, stencil=stencil_cells[stencil_of[pane]], light=light)
            for cell, (pane, light) in enumerate(lights.items())
        }

    def _stencil_for(self, pane: Pane, light: Light) -> _Stencil:
        if pane not in self._crop_types:
            return _Stencil(room=light.room, bars_of=None)
        number = light.room if pane.is_glazing else light.room % _ROOMS_BEHIND_BARS
        return _Stencil(room=number, bars_of=self._crop_types[pane])

    def _rooms_by_day(self, lights: Mapping[Pane, Light], side: int) -> Floats:
        """Returns each pane's room behind glass of its own picture's colour, so that the facade keeps its look."""
        glass_colours = np.array([_glass_colour(self._pictures.sample(pane, 8), pane) for pane in lights])
        rooms = np.array([light.room for light in lights.values()])
        colours = np.empty((len(lights), side, side, 3), np.float32)
        for number in np.unique(rooms).tolist():
            colours[rooms == number] = room(number, side).by_day(glass_colours[rooms == number])
        return colours

    def _crops(self, panes: Sequence[Pane], columns: int, light_side: int) -> Floats:
        """Returns each pane's own picture, as sharp as most of them are if a page has room for that."""
        usual_side = max(float(np.median([self._pictures.longest_side(pane) for pane in panes])), light_side)
        side = max(min(next_power_of_two(math.ceil(usual_side)), PAGE // columns), light_side)
        # The picture lies inside the cell's margin, which repeats its edge.
        margin = side // light_side // 2
        inner = side - 2 * margin
        pictures = np.array([shrunk(self._pictures.sample(pane, 2 * inner), inner) for pane in panes])
        return np.pad(pictures, ((0, 0), (margin, margin), (margin, margin), (0, 0)), "edge")

    def _material(self, number: int, colour: Floats, emission: Floats) -> Material:
        """Writes a sheet's textures, and makes its material."""
        write = self._materials.textures.write
        name = f"panes_{number}" if self._crop_types else f"glass_{number}"
        material = self._materials.register(plain_material(name, write(name, encode_png(as_bytes(colour))), "EXTEND"))
        set_inputs(material, {**(_CROP if self._crop_types else _GLASS), "Emission Strength": 1.0})
        tree = material.node_tree
        assert tree is not None
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = write(f"lights_{number}", encode_png(as_bytes(emission)))  # type: ignore[attr-defined]
        node.extension = "EXTEND"  # type: ignore[attr-defined]
        node.location = (-400, 0)
        tree.links.new(node.outputs[0], principled(material).inputs["Emission Color"])
        return material


def _sharing_a_sheet(buildings: Sequence[Mapping[Pane, Light]]) -> Iterator[dict[Pane, Light]]:
    """Yields the panes of each sheet: those of one large building, or of several small ones."""
    lights: dict[Pane, Light] = {}
    for building in buildings:
        if lights and len(lights) + len(building) > _SHARED_PANES:
            yield lights
            lights = {}
        lights |= building
    if lights:
        yield lights


def _paint_stencil(stencil: _Stencil, side: int) -> Floats:
    """Returns a room under a white lamp, as (side, side, 1)."""
    lit = room(stencil.room, side).lit
    if stencil.bars_of is None:
        return lit
    width, height = stencil.bars_of.size.tolist()
    across = _clear_shares(stencil.bars_of.style.mullions, width, side)
    up = _clear_shares(stencil.bars_of.style.transoms, height, side)
    return lit * np.outer(up, across)[..., None]


def _clear_shares(bars: Sequence[float], length: float, side: int) -> Floats:
    """Returns how much of each pixel along one side of a cell is covered by neither the frame nor a bar."""
    # The pane reaches from the middle of the first pixel to the middle of the last.
    pixel = length / (side - 1)
    middles = np.arange(side) * pixel
    covered = np.zeros(side)
    for place, width in [(0, 2 * FRAME_WIDTH), (1, 2 * FRAME_WIDTH), *((bar, BAR_WIDTH) for bar in bars)]:
        covered += ((width + pixel) / 2 - abs(middles - place * length)).clip(0, min(width, pixel)) / pixel
    return 1 - covered.clip(max=1)


def _glass_colour(picture: Floats, pane: Pane) -> Floats:
    """Returns the colour of the glass in a pane's picture."""
    if pane.labels.kind == "door":
        # Most of its picture is its leaf.
        return np.array(SLATE)
    pixels = picture.reshape(-1, 3)
    if pane.is_glazing:
        return pixels.mean(axis=0)
    darkest_first = np.argsort(pixels.sum(axis=1))
    return pixels[darkest_first[: int(_GLASS_SHARE * len(pixels))]].mean(axis=0)


def _laid_out(cells: Floats, columns: int, rows: int) -> Floats:
    """Returns (n, side, side, 3) cells as one picture, bottom row first. The rest of the grid is black."""
    side = cells.shape[1]
    grid = np.pad(cells, ((0, rows * columns - len(cells)), (0, 0), (0, 0), (0, 0)))
    return grid.reshape(rows, columns, side, side, 3).swapaxes(1, 2).reshape(rows * side, columns * side, 3)

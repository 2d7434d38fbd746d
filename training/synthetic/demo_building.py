"""A generated apartment house with exact labels, for the demo and the tests."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...core.formats.pictures import encode_png
from ...core.model import Building, Texture
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats, Pixels
from .openings import paint_door, paint_window
from .painting import Canvas, grain, weather
from .window_style import WindowStyle

PIXELS_PER_METRE = 32
#: Heights and the least width of a bay, in metres.
STOREY = 3.1
PLINTH = 0.6
PARAPET = 0.9
BAY = 2.9
#: A wall with at least this many bays has a wide window in every third.
BAYS_FOR_WIDE_WINDOWS = 4
WALL_COLOUR = np.array([226.0, 208, 172])
#: An L, counter-clockwise from above, and the triangles of its roof.
PLAN = np.array([(-12, -7), (3, -7), (3, -1), (12, -1), (12, 9), (-12, 9)], dtype=float)
ROOF_TRIANGLES = np.array([[2, 3, 4], [2, 4, 5], [2, 5, 0], [2, 0, 1]])
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])


@dataclass(frozen=True)
class Generated:
    """A generated building, and the truth about it."""

    building: Building
    #: (n, 4, 3) corners of every painted window.
    windows: Floats


@dataclass(frozen=True)
class _Facade:
    """One painted wall."""

    rgb: Pixels
    #: In metres from the top left.
    windows: Boxes


def _window_style(rng: Generator) -> WindowStyle:
    """Returns white-framed windows with a crossbar and a sill. Only the colour of their blinds is left to chance."""
    return replace(
        WindowStyle.random(rng, WALL_COLOUR),
        glass=np.array([62.0, 82, 102]),
        glass_spread=0.22,
        frame=np.full(3, 238.0),
        frame_width=0.07,
        pane_width=0.68,
        uneven_panes=1,
        mullion_width=0.07,
        ledge_shadow=1,
        transom=0.28,
        blind_chance=0.25,
        reveal_bottom=0,
        reveal_side=0,
        shadow_top=0.12,
        shadow_side=-0.07,
        trim=WALL_COLOUR * 1.08,
        surround=0,
        sill=0.07,
        lintel=0,
        shutters=None,
    )


def _paint_masonry(canvas: Canvas) -> None:
    """Paints the brick ground floor, the plinth, and the two cornices."""
    street_top = canvas.height - PLINTH - STOREY
    canvas.fill((0, street_top, canvas.width, canvas.height), np.array([168.0, 104, 80]))
    for y in np.arange(street_top, canvas.height, 0.16):
        canvas.shade((0, y, canvas.width, y + 0.03), 0.85)
    canvas.fill((0, canvas.height - PLINTH, canvas.width, canvas.height), np.array([118.0, 114, 110]))
    for y in (0.25, street_top):
        canvas.fill((0, y - 0.25, canvas.width, y), np.array([236.0, 232, 222]))
        canvas.shade((0, y, canvas.width, y + 0.1), 0.7)


def _paint_facade(rng: Generator, width: float, storeys: int, *, has_door: bool) -> _Facade:
    """Paints one wall with a window in each bay, or the door in the middle one of the ground floor."""
    height = PLINTH + storeys * STOREY + PARAPET
    canvas = Canvas(width, height, PIXELS_PER_METRE, WALL_COLOUR)
    style = _window_style(rng)
    _paint_masonry(canvas)
    bays = int(width // BAY)
    windows = []
    for storey, bay in np.ndindex(storeys, bays):
        middle = (bay + 0.5) * width / bays
        if has_door and storey == storeys - 1 and bay == bays // 2:
            paint_door(canvas, rng, (middle - 0.85, height - 2.7, middle + 0.85, height), style)
            continue
        top = PARAPET + storey * STOREY + 0.45
        half_width = 1.0 if bays >= BAYS_FOR_WIDE_WINDOWS and bay % 3 == 1 else 0.65
        rect = (middle - half_width, top, middle + half_width, top + 1.65)
        paint_window(canvas, rng, rect, style)
        windows.append(canvas.snap(rect))
    weather(canvas, rng, 0.5)
    return _Facade(rgb=canvas.rgb.clip(0, 255).astype(np.uint8), windows=np.array(windows) / PIXELS_PER_METRE)


def generate_building(folder: Path, seed: int = 0, storeys: int = 5) -> Generated:
    """Generates the house, and writes its one texture atlas into `folder`."""
    rng = np.random.default_rng(seed)
    sides = np.roll(PLAN, -1, axis=0) - PLAN
    lengths = np.linalg.norm(sides, axis=1)
    facades = [_paint_facade(rng, length, storeys, has_door=side == 0) for side, length in enumerate(lengths)]
    rows = len(facades[0].rgb)
    roof = (np.array([104, 102, 100]) * (1 + 0.03 * grain(rng, (rows, rows), 3, 3))[..., None]).astype(np.uint8)
    atlas = np.concatenate([*(facade.rgb for facade in facades), roof], axis=1)
    path = folder / "demo_atlas.png"
    path.write_bytes(encode_png(atlas))

    count = len(PLAN)
    height = PLINTH + storeys * STOREY + PARAPET
    vertices = np.concatenate([np.column_stack([PLAN, np.full(count, z)]) for z in (0, height)])
    # The walls lie side by side in the atlas, and the roof comes after them.
    u_edges = np.cumsum([0, *lengths]) * PIXELS_PER_METRE / atlas.shape[1]
    triangles = []
    uvs = []
    windows = []
    for side, facade in enumerate(facades):
        following = (side + 1) % count
        triangles.append(np.array([side, following, following + count, side + count])[_HALVES])
        uvs.append(bx.corners(np.array([u_edges[side], 0, u_edges[side + 1], 1]))[_HALVES])
        right_and_down = np.array([[*sides[side] / lengths[side], 0], [0, 0, -1]])
        windows.append(vertices[side + count] + bx.corners(facade.windows)[:, ::-1] @ right_and_down)
    roof_uvs = np.array([u_edges[-1] + 0.005, 0.03]) + (PLAN - PLAN.min(axis=0)) / 26 * (1 - u_edges[-1], 1)
    all_triangles = np.concatenate([*triangles, ROOF_TRIANGLES + count])
    building = Building(
        name="Apartments",
        vertices=vertices,
        triangles=all_triangles,
        uvs=np.concatenate([*uvs, roof_uvs[ROOF_TRIANGLES]]),
        textures=(Texture(path.name, path),),
        texture_of=np.zeros(len(all_triangles), dtype=int),
    )
    return Generated(building=building, windows=np.concatenate(windows))

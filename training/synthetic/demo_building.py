"""A generated apartment house with exact labels, for the demo and the tests."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...core.formats.pictures import encode_png
from ...core.model import Building, Texture
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats, Pixels
from .facades import weather
from .openings import Glazing, paint_door, paint_window
from .painting import Canvas, grain

PIXELS_PER_METRE = 32
STOREY, PLINTH, PARAPET = 3.1, 0.6, 0.9
#: An L, counter-clockwise from above.
PLAN = np.array([(-12, -7), (3, -7), (3, -1), (12, -1), (12, 9), (-12, 9)], dtype=float)


@dataclass(frozen=True)
class Generated:
    building: Building
    #: (n, 4, 3) corners of every painted window.
    windows: Floats


def _facade(rng: Generator, width: float, storeys: int, wall: Floats, has_door: bool) -> tuple[Pixels, Boxes]:
    """The picture, and its windows in metres from the top left."""
    height = PLINTH + storeys * STOREY + PARAPET
    canvas = Canvas(width, height, PIXELS_PER_METRE, wall)
    style = replace(
        Glazing.random(rng, wall),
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
        trim=wall * 1.08,
        surround=0,
        sill=0.07,
        lintel=0,
        shutters=None,
    )
    street = height - PLINTH - STOREY
    canvas.fill((0, street, width, height), np.array([168.0, 104, 80]))
    for y in np.arange(street, height, 0.16):
        canvas.shade((0, y, width, y + 0.03), 0.85)
    canvas.fill((0, height - PLINTH, width, height), np.array([118.0, 114, 110]))
    for y in (0.25, street):
        canvas.fill((0, y - 0.25, width, y), np.array([236.0, 232, 222]))
        canvas.shade((0, y, width, y + 0.1), 0.7)
    bays, windows = int(width // 2.9), []
    for storey, bay in np.ndindex(storeys, bays):
        middle, top = (bay + 0.5) * width / bays, PARAPET + storey * STOREY + 0.45
        half = 1.0 if bays > 3 and bay % 3 == 1 else 0.65
        if has_door and (storey, bay) == (storeys - 1, bays // 2):
            paint_door(canvas, rng, (middle - 0.85, height - 2.7, middle + 0.85, height), style)
            continue
        rect = middle - half, top, middle + half, top + 1.65
        paint_window(canvas, rng, rect, style)
        windows.append(canvas.snap(rect))
    weather(canvas, rng, 0.5)
    return canvas.rgb.clip(0, 255).astype(np.uint8), np.array(windows) / PIXELS_PER_METRE


def generate_building(folder: Path, seed: int = 0, storeys: int = 5) -> Generated:
    """Writes its one texture atlas into `folder`."""
    rng = np.random.default_rng(seed)
    wall = np.array([226.0, 208, 172])
    height = PLINTH + storeys * STOREY + PARAPET
    ends = np.roll(PLAN, -1, axis=0)
    lengths = np.linalg.norm(ends - PLAN, axis=1)
    facades = [_facade(rng, length, storeys, wall, has_door=side == 0) for side, length in enumerate(lengths)]
    rows = len(facades[0][0])
    roof = (np.array([104, 102, 100]) * (1 + 0.03 * grain(rng, (rows, rows), 3, 3))[..., None]).astype(np.uint8)
    atlas = np.concatenate([*(picture for picture, _ in facades), roof], axis=1)
    path = folder / "demo_atlas.png"
    path.write_bytes(encode_png(atlas))

    edges = np.cumsum([0, *lengths]) * PIXELS_PER_METRE / atlas.shape[1]
    count = len(PLAN)
    vertices = np.concatenate([np.column_stack([PLAN, np.full(count, z)]) for z in (0, height)])
    triangles, uvs, windows = [], [], []
    for side, (_, boxes) in enumerate(facades):
        quad = np.array([side, (side + 1) % count, (side + 1) % count + count, side + count])
        quad_uvs = bx.corners(np.array([edges[side], 0, edges[side + 1], 1]))
        for half in ([0, 1, 2], [0, 2, 3]):
            triangles.append(quad[half])
            uvs.append(quad_uvs[half])
        axes = np.array([[*(ends[side] - PLAN[side]) / lengths[side], 0], [0, 0, -1]])
        windows.append(vertices[side + count] + bx.corners(boxes)[:, ::-1] @ axes)
    roof_uvs = np.array([edges[-1] + 0.005, 0.03]) + (PLAN - PLAN.min(axis=0)) / 26 * (1 - edges[-1], 1)
    for fan in ([2, 3, 4], [2, 4, 5], [2, 5, 0], [2, 0, 1]):
        triangles.append(np.array(fan) + count)
        uvs.append(roof_uvs[fan])
    texture_of = np.zeros(len(triangles), dtype=int)
    building = Building(
        "Apartments", vertices, np.array(triangles), np.array(uvs), (Texture(path.name, path),), texture_of
    )
    return Generated(building, np.concatenate(windows))

"""The generated house with things painted over its walls, and its true windows as the survey takes them."""

from dataclasses import replace

import numpy as np

from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.formats.report import ReportedWindow


def as_windows(outlines, kind="window", **layout):
    """Returns (4, 3) outlines as reported openings. `layout` may set `glazing` and `inferred`."""
    place = {"floor": 0, "column": 0, "type": 0} if layout else {}
    return [
        ReportedWindow("", "", kind, 1.0, 0, 0, 0, np.asarray(outline).tolist(), **place, **layout)
        for outline in outlines
    ]


def repainted(building, path, paint):
    """Returns a building whose one texture, as floats, has gone through `paint`, and is saved at `path`."""
    [texture] = building.textures
    atlas = paint(read_picture(texture.path).astype(float))
    path.write_bytes(encode_png(atlas.clip(0, 255).astype(np.uint8)))
    return replace(building, textures=(replace(texture, path=path),))

"""Cuts the walls that `own_walls.jsonl` labels out of their sources, and writes them as mapped walls.

python -m windowsmith.training.data.own_walls DATA_FOLDER OUTPUT_FOLDER

Each line of that file is one model-labelled wall. It names a picture or a GLB model in the data folder, and says where
in it the wall lies. Its sizes and labels are in pixels at `MAPPED_WALL_SCALE`.
"""

import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import shapely

from ...core.formats.labels import CocoWriter
from ...core.formats.pictures import encode_png, read_picture
from ...core.geometry.growing import RELIEF_OF_SMALL
from ...core.geometry.rectify import rectify
from ...core.geometry.surface import Surface
from ...core.geometry.textures import TextureStore
from ...core.model import Building, Wall
from ...core.shapes import boxes as bx
from ...core.shapes.outlines import axes_facing
from ...core.shapes.triangles import signed_areas
from ...core.tiles.loading import load_lone_tile
from ...core.util.arrays import Boxes, Pixels
from .datasets import MAPPED_WALL_SCALE
from .sample import Sample

LABELS_FILE = Path(__file__).with_suffix(".jsonl")
CATEGORIES = ("window", "glazing", "door", "balcony", "hidden", "ignore")
#: Labels are boxes, so a polygon is cut into level strips of this many pixels.
STRIP_HEIGHT = 8


@dataclass(frozen=True, kw_only=True)
class OwnWall:
    """One line of the labels' file."""

    #: A path within the data folder.
    source: str
    split: str
    group: str
    aerial: bool
    texel_m: float
    #: The width and the height of the wall's picture.
    size: list[int]
    #: For a picture: the 2 x 3 matrix from its pixels to the wall's.
    matrix: list[list[float]] = field(default_factory=list)
    #: For a model: the wall's bottom left corner, and the way that it faces, with Z up.
    origin: list[float] = field(default_factory=list)
    normal: list[float] = field(default_factory=list)
    #: By category: x0, y0, x1, y1 of each box, and the corners of each polygon.
    boxes: dict[str, list[list[float]]]
    polygons: dict[str, list[list[list[float]]]]

    def labels(self) -> Iterator[tuple[str, Boxes]]:
        """Yields each box with its category. A polygon gives several."""
        for category, boxes in self.boxes.items():
            yield from ((category, np.array(box)) for box in boxes)
        for category, polygons in self.polygons.items():
            for corners in polygons:
                yield from ((category, strip) for strip in _strips(corners))


def _strips(corners: list[list[float]]) -> Iterator[Boxes]:
    """Yields level boxes that together are about a polygon."""
    polygon = shapely.make_valid(shapely.Polygon(corners))
    left, top, right, bottom = polygon.bounds
    edges = np.linspace(top, bottom, max(round((bottom - top) / STRIP_HEIGHT), 1) + 1)
    for y0, y1 in itertools.pairwise(edges):
        middle_line = shapely.LineString([(left, (y0 + y1) / 2), (right, (y0 + y1) / 2)])
        for run in shapely.get_parts(polygon & middle_line):
            if run.length:
                yield np.array([run.bounds[0], y0, run.bounds[2], y1])


def _cut_from_picture(wall: OwnWall, path: Path) -> Pixels:
    """Returns the wall as RGBA."""
    return Sample.of(read_picture(path)).warped(np.array(wall.matrix), *wall.size).image


def _cut_from_model(wall: OwnWall, model: Building) -> Pixels:
    """Returns the wall as RGBA: the textured triangles near its plane that face its way."""
    origin = np.array(wall.origin)
    axes = axes_facing(np.array(wall.normal))
    corners = (model.corners() - origin) @ axes.T
    is_shown = abs(corners[..., 2].mean(axis=1)) < RELIEF_OF_SMALL
    is_shown &= (signed_areas(corners) > 0) & (model.texture_of >= 0)
    plane = Wall(origin=origin, axes=axes, triangles=np.flatnonzero(is_shown), corners=corners[is_shown])
    box = np.array([0, 0, *wall.size]) / MAPPED_WALL_SCALE
    return rectify(Surface(model, plane, TextureStore()), box, *wall.size)


def write_own_walls(data_folder: Path, output: Path, splits: tuple[str, ...] = ("train", "val")) -> Path:
    """Writes the walls of these splits as `images/` and `annotations.json`, and returns the path of that file."""
    walls = [OwnWall(**json.loads(line)) for line in LABELS_FILE.read_text("utf-8").splitlines()]
    writer = CocoWriter("Walls that were model-labelled for Windowsmith", CATEGORIES)
    (output / "images").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as textures:
        model_in = cache(partial(load_lone_tile, image_folder=Path(textures)))
        for number, wall in enumerate(walls):
            if wall.split not in splits:
                continue
            source = data_folder / wall.source
            rgba = _cut_from_picture(wall, source) if wall.matrix else _cut_from_model(wall, model_in(source))
            name = f"{number}.png"
            (output / "images" / name).write_bytes(encode_png(cv2.copyTo(rgba[..., :3], rgba[..., 3])))
            width, height = wall.size
            writer.add_picture(
                name, width, height, split=wall.split, group=wall.group, aerial=wall.aerial, texel_m=wall.texel_m
            )
            for category, box in wall.labels():
                writer.add_outline(category, bx.corners(box))
    writer.write(output / "annotations.json")
    return output / "annotations.json"


if __name__ == "__main__":
    print(f"Wrote {write_own_walls(Path(sys.argv[1]), Path(sys.argv[2]))}")

"""The two ways to search a model: wall by wall (the default preset), or texture by texture (the paper's)."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..detection.default_preset import find_on_walls
from ..detection.loaded_networks import Networks
from ..detection.point_prompts import with_clicks
from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.surface import Surface, apply_maps
from ..geometry.unwrap import TextureToWall
from ..model import Outline, Region
from ..util.arrays import Floats, Pixels, group_indices
from ..util.progress import Progress, sub_progress
from ..util.stopwatch import Stopwatch

#: Each surface with outlines in its wall's metres.
Found: TypeAlias = Iterator[tuple[Surface, list[Outline]]]
#: Square metres of wall whose pictures are held at once, in about 100 MB.
AREA_AT_ONCE = 120_000


def _images_of(surface: Surface) -> list[Path]:
    return sorted({surface.building.textures[index].path for index in np.unique(surface.texture_of)})


def _is_in_a_box(surface: Surface, spot: Floats, regions: Sequence[tuple[Path, Region]]) -> bool:
    row = surface.row_at(spot[None])[0]
    texture = surface.building.textures[surface.texture_of[row]]
    x, y = apply_maps(surface.to_uv[row], spot) * (1, -1) % 1 * surface.store.size(texture)
    boxes = [region.box for path, region in regions if path == texture.path and not region.points]
    return row >= 0 and any(box is None or (box[0] <= x <= box[2] and box[1] <= y <= box[3]) for box in boxes)


def _on_chosen_faces(surface: Surface, outlines: list[Outline]) -> list[Outline]:
    if not (outlines and len(surface.building.chosen)):
        return outlines
    rows = surface.row_at(np.array([outline.points.mean(axis=0) for outline in outlines]))
    return list(itertools.compress(outlines, (rows >= 0) & surface.building.chosen[surface.triangles[rows]]))


@dataclass(frozen=True)
class Search:
    #: By image. Without any, everything is searched.
    regions: Mapping[Path, Sequence[Region]]
    threshold: float
    networks: Networks
    stopwatch: Stopwatch
    progress: Progress

    def on_walls(self, surfaces: Sequence[Surface]) -> Found:
        surfaces = [surface for surface in surfaces if not self.regions or self.regions.keys() & _images_of(surface)]
        surfaces = [s for s in surfaces if not len(s.building.chosen) or s.building.chosen[s.triangles].any()]
        marks = np.cumsum([0, *(surface.wall.size.prod() for surface in surfaces)])
        for numbers in group_indices(marks[:-1] // AREA_AT_ONCE):
            first, last = numbers[0], numbers[-1] + 1
            yield from self._on_walls(
                surfaces[first:last], sub_progress(self.progress, *marks[[first, last]] / marks[-1])
            )

    def _on_walls(self, surfaces: Sequence[Surface], progress: Progress) -> Found:
        progress(0, "Rectifying the walls")
        with self.stopwatch.stage("rectify"):
            pictures = {surface: rectify_wall(surface, PIXELS_PER_METRE) for surface in surfaces}
        regions = {s: [(path, own) for path in _images_of(s) for own in self.regions.get(path, ())] for s in surfaces}
        searched = [s for s, own in regions.items() if not own or any(not region.points for _, region in own)]
        walls = [pictures[surface] for surface in searched], [surface.density for surface in searched]
        outlines = find_on_walls(*walls, self.threshold, self.networks, self.stopwatch, progress)
        found = dict(zip(searched, outlines, strict=True))
        for surface, picture in pictures.items():
            on_wall = self._as_prompted(surface, picture, found.get(surface, []), regions[surface])
            yield surface, _on_chosen_faces(surface, on_wall)

    def _as_prompted(
        self, surface: Surface, picture: Pixels, outlines: list[Outline], own: Sequence[tuple[Path, Region]]
    ) -> list[Outline]:
        """In the wall's metres. Where it has regions: the outlines in their boxes, and a window at each point."""
        # Between the picture's pixels, which count down from its top, and the wall's metres.
        scale, top = np.array([1, -1]) * PIXELS_PER_METRE, np.array([0, len(picture)])
        if own:
            outlines = [o for o in outlines if _is_in_a_box(surface, (o.points.mean(axis=0) - top) / scale, own)]
            clicks = [
                spot[0] * scale + top
                for path, region in own
                for point in region.points
                for spot in TextureToWall(surface, path).outlines(np.array([point], dtype=float))
            ]
            with self.stopwatch.stage("sam2"):
                outlines = with_clicks(picture, surface.density, clicks, outlines, self.networks)
        return [Outline((o.points - top) / scale, o.score, o.kind) for o in outlines]

    def in_textures(self, surfaces: Sequence[Surface]) -> Found:
        # SAM2's stock predictors load torchvision, which takes over a second.
        from ..detection.paper_preset import find_as_the_paper

        showing: dict[Path, list[Surface]] = {}
        for surface in surfaces:
            for path in _images_of(surface):
                if not self.regions or path in self.regions:
                    showing.setdefault(path, []).append(surface)
        for index, (path, users) in enumerate(showing.items()):
            self.progress(index / len(showing), f"Texture {index + 1} of {len(showing)}")
            pixels = users[0].store.pixels(next(t for t in users[0].building.textures if t.path == path))
            outlines = find_as_the_paper(pixels, self.regions.get(path, ()), self.networks, self.stopwatch)
            for surface in users:
                mapping = TextureToWall(surface, path)
                on_wall = [Outline(points, o.score) for o in outlines for points in mapping.outlines(o.points)]
                yield surface, _on_chosen_faces(surface, on_wall)

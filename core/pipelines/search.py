"""The two ways to search a model: wall by wall (the default preset), or texture by texture (the paper's)."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..detection.default_preset import find_on_walls
from ..detection.loaded_networks import Networks
from ..detection.point_prompts import add_at_points
from ..detection.wall_picture import WallPicture
from ..geometry.repeats import find_patterns
from ..geometry.surface import Surface, apply_maps
from ..geometry.unwrap import TextureToWall
from ..model import Building, Outline, Region
from ..settings import Settings
from ..util.arrays import Floats
from ..util.progress import Progress, sub_progress
from ..util.stopwatch import Stopwatch
from .wall_pictures import WallView

#: Each surface with its outlines, in its wall's metres.
Found: TypeAlias = Iterator[tuple[Surface, list[Outline]]]
#: Square metres of wall whose pictures are held at once, in about 100 MB.
AREA_AT_ONCE = 120_000
#: A building's walls stay together up to this area, since they share their window types.
LARGEST_GROUP = 4 * AREA_AT_ONCE


@dataclass(frozen=True)
class Search:
    """One run of the networks over some walls."""

    #: The user's regions by their image. Without any, everything is searched.
    regions: Mapping[Path, Sequence[Region]]
    settings: Settings
    networks: Networks
    stopwatch: Stopwatch
    progress: Progress

    def on_walls(self, surfaces: Sequence[Surface]) -> Found:
        """Searches the rectified picture of each wall that the regions and the chosen faces leave."""
        feet: dict[Building, float] = defaultdict(lambda: np.inf)
        for surface in surfaces:
            feet[surface.building] = min(feet[surface.building], surface.wall.origin[2])
        wanted = [surface for surface in surfaces if self._is_wanted(surface)]
        total_area = sum(map(_area, wanted))
        done_area = 0.0
        type_counts: Counter[Building] = Counter()
        for group in _in_groups(wanted):
            area = sum(map(_area, group))
            progress = sub_progress(self.progress, done_area / total_area, (done_area + area) / total_area)
            done_area += area
            # Where a huge building spans several groups, each goes on counting its types from the last one's.
            first_types = type_counts.copy()
            for surface, outlines in self._search_group(group, feet, progress):
                outlines = _with_types_from(first_types[surface.building], outlines)
                counts = [outline.layout.type + 1 for outline in outlines if outline.layout]
                type_counts[surface.building] = max([type_counts[surface.building], *counts])
                yield surface, _on_chosen_faces(surface, outlines)

    def in_textures(self, surfaces: Sequence[Surface]) -> Found:
        """Searches each raw texture as the window paper does, and maps what it finds to the walls that show it."""
        # SAM2's stock predictors load torchvision, which takes over a second.
        from ..detection.paper_preset import find_as_the_paper

        surfaces_by_image: dict[Path, list[Surface]] = defaultdict(list)
        for surface in surfaces:
            for path in _images_of(surface):
                if not self.regions or path in self.regions:
                    surfaces_by_image[path].append(surface)
        for index, (path, showing) in enumerate(surfaces_by_image.items()):
            self.progress(index / len(surfaces_by_image), f"Texture {index + 1} of {len(surfaces_by_image)}")
            texture = next(texture for texture in showing[0].building.textures if texture.path == path)
            pixels = showing[0].store.pixels(texture)
            found = find_as_the_paper(pixels, self.regions.get(path, ()), self.networks, self.stopwatch)
            for surface in showing:
                mapping = TextureToWall(surface, path)
                on_wall = [
                    replace(outline, points=points) for outline in found for points in mapping.outlines(outline.points)
                ]
                yield surface, _on_chosen_faces(surface, on_wall)

    def _is_wanted(self, surface: Surface) -> bool:
        """Tells whether a wall shows one of the regions' images and holds a chosen face, where there are any."""
        chosen = surface.building.chosen
        if len(chosen) and not chosen[surface.triangles].any():
            return False
        return not self.regions or bool(self._regions_on(surface))

    def _regions_on(self, surface: Surface) -> list[tuple[Path, Region]]:
        """Returns the regions of the images that a wall shows, each with its image."""
        if not self.regions:
            return []
        return [(path, region) for path in _images_of(surface) for region in self.regions.get(path, ())]

    def _search_group(self, surfaces: Sequence[Surface], feet: Mapping[Building, float], progress: Progress) -> Found:
        """Searches walls whose pictures fit in memory together. `feet` has each building's lowest height."""
        progress(0, "Rectifying the walls")
        views = {surface: WallView.whole(surface) for surface in surfaces}
        pictures: dict[Surface, WallPicture] = {}
        with self.stopwatch.stage("rectify"):
            for building, own in itertools.groupby(surfaces, lambda surface: surface.building):
                walls_of_building = list(own)
                patterns = find_patterns(walls_of_building)
                for surface in walls_of_building:
                    elevation = surface.wall.origin[2] - feet[building]
                    pictures[surface] = views[surface].picture(building, elevation, patterns.get(surface))
        searched = [surface for surface in surfaces if not self._has_only_points(surface)]
        walls = [pictures[surface] for surface in searched]
        found = dict(
            zip(searched, find_on_walls(walls, self.settings, self.networks, self.stopwatch, progress), strict=True)
        )
        for surface, view in views.items():
            outlines = found.get(surface, [])
            if self.regions:
                outlines = self._as_prompted(view, pictures[surface], outlines)
            yield surface, [replace(outline, points=view.to_metres(outline.points)) for outline in outlines]

    def _has_only_points(self, surface: Surface) -> bool:
        """Tells whether all that the user asks of a wall is the windows at some points."""
        return bool(self.regions) and all(region.points for _, region in self._regions_on(surface))

    def _as_prompted(self, view: WallView, picture: WallPicture, outlines: list[Outline]) -> list[Outline]:
        """Returns those of a wall's outlines that lie in the user's boxes, and a window at each of their points."""
        surface = view.surface
        regions = self._regions_on(surface)
        in_boxes = [o for o in outlines if _is_in_a_box(surface, view.to_metres(o.points.mean(axis=0)), regions)]
        points = []
        for path, region in regions:
            for point in region.points:
                for [place] in TextureToWall(surface, path).outlines(np.array([point], dtype=float)):
                    points.append(view.to_pixels(place))
        with self.stopwatch.stage("sam2"):
            return add_at_points(picture, points, in_boxes, self.networks)


def _area(surface: Surface) -> float:
    """Returns the square metres that a wall's picture covers."""
    return float(surface.wall.size.prod())


def _in_groups(surfaces: Sequence[Surface]) -> Iterator[list[Surface]]:
    """Divides walls into runs whose pictures fit in memory together, between buildings where that is possible."""
    group: list[Surface] = []
    area = 0.0
    for surface in surfaces:
        if group and area >= (LARGEST_GROUP if surface.building is group[-1].building else AREA_AT_ONCE):
            yield group
            group = []
            area = 0.0
        group.append(surface)
        area += _area(surface)
    if group:
        yield group


def _with_types_from(first_type: int, outlines: list[Outline]) -> list[Outline]:
    """Returns the outlines with their types counted from `first_type` in place of 0."""
    if not first_type:
        return outlines
    return [replace(o, layout=replace(o.layout, type=first_type + o.layout.type)) if o.layout else o for o in outlines]


def _images_of(surface: Surface) -> list[Path]:
    """Returns the files of the textures that a wall shows."""
    return sorted({surface.building.textures[index].path for index in np.unique(surface.texture_of)})


def _is_in_a_box(surface: Surface, point: Floats, regions: Sequence[tuple[Path, Region]]) -> bool:
    """Tells whether a point on a wall shows a texel inside one of the regions that are searched whole."""
    [row] = surface.row_at(point[None])
    if row < 0:
        return False
    texture = surface.building.textures[surface.texture_of[row]]
    x, y = apply_maps(surface.to_uv[row], point) * (1, -1) % 1 * surface.store.size(texture)
    boxes = [region.box for path, region in regions if path == texture.path and not region.points]
    return any(box is None or (box[0] <= x <= box[2] and box[1] <= y <= box[3]) for box in boxes)


def _on_chosen_faces(surface: Surface, outlines: list[Outline]) -> list[Outline]:
    """Returns the outlines whose middles lie on the faces that the user chose, or all if none was chosen."""
    chosen = surface.building.chosen
    if not outlines or not len(chosen):
        return outlines
    rows = surface.row_at(np.array([outline.points.mean(axis=0) for outline in outlines]))
    return list(itertools.compress(outlines, (rows >= 0) & chosen[surface.triangles[rows]]))

"""Writes a model's views and walls as labelled pictures."""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import numpy as np

from ..formats.labels import CocoWriter, write_via
from ..formats.pictures import encode_png
from ..geometry.rectify import rectify_wall
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.wall_set import WallSet
from ..settings import ViewSettings
from ..shapes import boxes as bx
from ..util.arrays import Floats
from ..util.files import file_name, write_bytes
from ..util.progress import Progress, no_progress
from .views import View, backdrop, camera_for, main_facades, take_view


def views_of(
    wall_set: WallSet,
    outlines: Sequence[Sequence[Floats]],
    settings: ViewSettings,
    progress: Progress = no_progress,
    only: Container[tuple[str, int]] | None = None,
) -> Iterator[tuple[str, int, View]]:
    """Each view with its building's name and its facade's number. `outlines` are each building's windows."""
    windows_of = {surface.wall: own for surface, own in wall_set.sort_by_wall(outlines).items()}
    parts = list(wall_set.surfaces)
    corners = [part.vertices[part.triangles].reshape(-1, 3) for part in parts]
    middles = np.array([(np.nanmin(own, axis=0) + np.nanmax(own, axis=0)) / 2 for own in corners])
    for index, part in enumerate(parts):
        for number, wall in main_facades(wall_set.surfaces[part]):
            if only is not None and (part.name, number) not in only:
                continue
            progress(index / len(parts), part.name)
            camera = camera_for(wall, np.nanmin(corners[index][:, 2]), settings)
            shown = [part, *backdrop(wall, camera, parts, middles)]
            walls_of = {other: [surface.wall for surface in wall_set.surfaces[other]] for other in shown}
            yield part.name, number, take_view(walls_of, windows_of, camera, wall_set.store)


def capture_views(
    wall_set: WallSet, outlines: Sequence[Sequence[Floats]], settings: ViewSettings, folder: Path, progress: Progress
) -> int:
    """Returns the number of pictures."""
    writer, count = CocoWriter("Views of a model", ("window", "facade")), 0
    for building, number, view in views_of(wall_set, outlines, settings, progress):
        name = f"{file_name(building)}_{number}.png"
        write_bytes(folder / name, encode_png(view.picture))
        writer.add_picture(name, *view.picture.shape[1::-1], group=building)
        for facade, windows in view.facades.values():
            for category, box in (("facade", facade), *(("window", window) for window in windows)):
                writer.add_outline(category, bx.corners(box))
        count += 1
    if settings.labels and count:
        write_via(writer, folder / "via_region_data.json", folder)
    return count


def write_walls(wall_set: WallSet, outlines: Sequence[Sequence[Floats]], folder: Path, progress: Progress) -> int:
    """Training data for the prompter: each wall as it sees it, with COCO and VIA labels. Returns their number."""
    writer = CocoWriter("Walls with their corrected windows", ("window",))
    windows_of = wall_set.sort_by_wall(outlines)
    walls = [pair for building in wall_set.buildings for pair in wall_set.legible(building).items()]
    walls = [(surface, number) for surface, number in walls if windows_of.get(surface) or surface.wall.size.min() > 2]
    for index, (surface, number) in enumerate(walls):
        progress(index / len(walls), surface.building.name)
        picture, name = rectify_wall(surface, PIXELS_PER_METRE), f"{file_name(surface.building.name)}_{number}.png"
        # Pure black marks what is off the wall.
        write_bytes(folder / name, encode_png(np.maximum(picture[..., :3], 1) * (picture[..., 3:] > 0)))
        writer.add_picture(name, *picture.shape[1::-1], group=surface.building.name)
        for outline in windows_of.get(surface, ()):
            writer.add_outline("window", surface.flatten(outline) * (1, -1) * PIXELS_PER_METRE + (0, len(picture)))
    writer.write(folder / "annotations.json")
    write_via(writer, folder / "via_region_data.json", folder)
    return len(walls)

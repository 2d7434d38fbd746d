"""The main job: from textured buildings to their windows."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from .arrays import Floats
from .detection.candidates import Outline
from .detection.networks import Networks, networks_for
from .detection.paper import find_as_the_paper
from .detection.prompter import PIXELS_PER_METRE
from .detection.tuned import find_at_points, find_on_wall
from .errors import InputError
from .geometry.crops import write_crops
from .geometry.placing import in_reading_order, place
from .geometry.rectify import rectify_wall
from .geometry.surface import Surface, apply_maps
from .geometry.textures import TextureStore
from .geometry.unwrap import TextureToWall
from .geometry.visibility import Occluders
from .geometry.walls import find_walls
from .model import Building, Findings, Region, Window
from .progress import Progress, part, silent
from .regions import regions_by_image
from .settings import ATLAS_ABOVE, Folders, Settings
from .stopwatch import Stopwatch

#: Texels a metre below which no window can be made out.
LOWEST_DENSITY = 1.0
#: Square metres: a wall of 2 km by 250 m.
LARGEST_WALL = 500_000

Regions: TypeAlias = Mapping[Path, Sequence[Region]]
#: Each surface with outlines in its wall's metres.
Found: TypeAlias = Iterator[tuple[Surface, list[Outline]]]


def find_windows(
    buildings: Sequence[Building],
    settings: Settings,
    folders: Folders,
    crops_folder: Path,
    regions: Sequence[Region] = (),
    progress: Progress = silent,
) -> Findings:
    stopwatch, store = Stopwatch(), TextureStore()
    progress(0, "Finding walls")
    with stopwatch.stage("walls"):
        occluders = Occluders(buildings)
        numbers, warnings = _readable_walls(buildings, occluders, store)
    by_image = regions_by_image(regions, buildings, store)
    progress(0.02, "Loading the models")
    with stopwatch.stage("load"):
        networks = networks_for(settings, folders)

    search = _in_textures if settings.preset == "paper" else _on_walls
    on_wall: dict[Surface, list[Window]] = {surface: [] for surface in numbers}
    for surface, outlines in search(list(numbers), by_image, networks, stopwatch, part(progress, 0.05, 0.95)):
        with stopwatch.stage("placing"):
            wanted = [o for o in outlines if settings.accepts(o.kind, o.score)]
            placed = [w for o in wanted if (w := place(surface, o.points, o.kind, o.score, numbers[surface]))]
            on_wall[surface] += _in_the_open(placed, occluders)

    progress(0.95, "Cutting textures")
    with stopwatch.stage("crops"):
        ordered = [(s, window) for s, windows in on_wall.items() for window in in_reading_order(windows, s.wall.axes)]
        share = settings.crops == "atlas" or (settings.crops == "auto" and len(ordered) > ATLAS_ABOVE)
        cropped, pages = write_crops(ordered, crops_folder, share=share)
    grouped: dict[Building, list[Window]] = {building: [] for building in buildings}
    for (surface, _), window in zip(ordered, cropped, strict=True):
        grouped[surface.building].append(window)
    windows = tuple(map(tuple, grouped.values()))
    return Findings(windows, tuple(pages), str(networks.device), dict(stopwatch.seconds), tuple(warnings))


def _readable_walls(
    buildings: Sequence[Building], occluders: Occluders, store: TextureStore
) -> tuple[dict[Surface, int], list[str]]:
    """Each wall's surface with its number in its building, and warnings about what is left out."""
    numbers: dict[Surface, int] = {}
    warnings, unreadable = [], set()
    for building in buildings:
        for texture in building.textures:
            try:
                store.size(texture)
            except InputError as refusal:
                warnings += [str(refusal)] * (texture.path not in unreadable)
                unreadable.add(texture.path)
        broken = [index for index, texture in enumerate(building.textures) if texture.path in unreadable]
        walls = find_walls(building, occluders, skipped_textures=broken)
        surfaces = {Surface(building, wall, store): number for number, wall in enumerate(walls)}
        readable = {surface: number for surface, number in surfaces.items() if surface.density >= LOWEST_DENSITY}
        if any(surface.wall.size.prod() > LARGEST_WALL for surface in readable):
            raise InputError(
                f'"{building.name}" has a wall of over {LARGEST_WALL:,} m²; check that its scale is in metres.'
            )
        if surfaces and not readable:
            warnings.append(
                f'"{building.name}" has under one texel a metre on its walls; check its scale and its UV map.'
            )
        elif not surfaces and not broken:
            warnings.append(
                f'"{building.name}" has no textured wall in the open; check that it stands upright and is in metres.'
            )
        numbers |= readable
    if not numbers:
        raise InputError(warnings[0])
    return numbers, warnings


def _in_the_open(windows: list[Window], occluders: Occluders) -> list[Window]:
    centres, normals = (
        np.reshape(rows, (-1, 3)) for rows in ([w.centre for w in windows], [w.axes[2] for w in windows])
    )
    return [window for window, seen in zip(windows, occluders.sees_the_sky(centres, normals), strict=True) if seen]


def _images_of(surface: Surface) -> set[Path]:
    return {surface.building.textures[index].path for index in np.unique(surface.texture_of)}


def _on_walls(
    surfaces: list[Surface], regions: Regions, networks: Networks, stopwatch: Stopwatch, progress: Progress
) -> Found:
    """The default preset."""
    surfaces = [surface for surface in surfaces if not regions or _images_of(surface) & regions.keys()]
    areas = [surface.wall.size.prod() for surface in surfaces]
    marks = np.cumsum([0, *areas]) / max(sum(areas), 1)
    for index, surface in enumerate(surfaces):
        step = f"Wall {index + 1} of {len(surfaces)}"
        progress(marks[index], step)
        with stopwatch.stage("rectify"):
            picture = rectify_wall(surface, PIXELS_PER_METRE)
        # Between the picture's pixels, which count down from its top, and the wall's metres.
        scale, top = np.array([1, -1]) * PIXELS_PER_METRE, np.array([0, len(picture)])
        own = [(path, region) for path in _images_of(surface) for region in regions.get(path, ())]
        outlines = []
        if not regions or any(not region.points for _, region in own):
            report = part(lambda done, _, step=step: progress(done, step), *marks[index : index + 2])  # type: ignore[misc]
            outlines = find_on_wall(picture, surface.density, networks, stopwatch, report)
        if regions:
            outlines = [o for o in outlines if _is_in_a_box(surface, (o.points.mean(axis=0) - top) / scale, own)]
            clicks = [
                spot[0] * scale + top
                for path, region in own
                for point in region.points
                for spot in TextureToWall(surface, path).outlines(np.array([point], dtype=float))
            ]
            outlines = find_at_points(picture, clicks, outlines, networks, stopwatch)
        yield surface, [Outline((o.points - top) / scale, o.score, o.kind) for o in outlines]


def _is_in_a_box(surface: Surface, spot: Floats, regions: Sequence[tuple[Path, Region]]) -> bool:
    row = surface.row_at(spot[None])[0]
    texture = surface.building.textures[surface.texture_of[row]]
    x, y = apply_maps(surface.to_uv[row], spot) * (1, -1) % 1 * surface.store.size(texture)
    boxes = [region.box for path, region in regions if path == texture.path and not region.points]
    return row >= 0 and any(box is None or (box[0] <= x <= box[2] and box[1] <= y <= box[3]) for box in boxes)


def _in_textures(
    surfaces: list[Surface], regions: Regions, networks: Networks, stopwatch: Stopwatch, progress: Progress
) -> Found:
    """The paper preset."""
    showing: dict[Path, list[Surface]] = {}
    for surface in surfaces:
        for path in sorted(_images_of(surface)):
            if not regions or path in regions:
                showing.setdefault(path, []).append(surface)
    for index, (path, users) in enumerate(showing.items()):
        progress(index / len(showing), f"Texture {index + 1} of {len(showing)}")
        texture = next(texture for texture in users[0].building.textures if texture.path == path)
        outlines = find_as_the_paper(users[0].store.pixels(texture), regions.get(path, ()), networks, stopwatch)
        for surface in users:
            mapping = TextureToWall(surface, path)
            yield surface, [Outline(points, o.score) for o in outlines for points in mapping.outlines(o.points)]

"""The main job: from textured buildings to their windows."""

from collections.abc import Sequence
from pathlib import Path

from ..detection.loaded_networks import networks_for
from ..geometry.collecting import WindowCollector
from ..geometry.exposure import exposure
from ..geometry.regions import regions_by_image
from ..geometry.wall_set import WallSet
from ..model import Building, Findings, Region
from ..settings import Folders, Settings
from ..util.progress import Progress, no_progress, sub_progress
from ..util.stopwatch import Stopwatch
from .search import Search

#: The shares of the job that are done when the models start to load, when the search starts, and when it ends.
LOADING_STARTS = 0.02
SEARCH_STARTS = 0.05
SEARCH_ENDS = 0.95


def find_windows(
    wall_set: WallSet,
    settings: Settings,
    folders: Folders,
    crops_folder: Path | None,
    regions: Sequence[Region] = (),
    progress: Progress = no_progress,
    *,
    for_editing: bool = False,
) -> Findings:
    """Searches the buildings' walls, lays what is found on them, and cuts each window's picture.

    Args:
        crops_folder: Where the pictures are written. Without it the windows have none.
        regions: The user's prompts on textures. Without any, every wall is searched.
        for_editing: Also find the near misses, and measure the walls' areas.

    Raises:
        UnsearchableError: No building has a wall that can be searched.
    """
    wall_set.require_searchable()
    regions_of = regions_by_image(regions, wall_set.buildings, wall_set.store)
    stopwatch = Stopwatch()
    with stopwatch.stage("walls"):
        surfaces = wall_set.joined_walls.surfaces
    progress(LOADING_STARTS, "Loading the models")
    with stopwatch.stage("load"):
        networks = networks_for(settings, folders)

    search_progress = sub_progress(progress, SEARCH_STARTS, SEARCH_ENDS)
    search = Search(regions_of, settings, networks, stopwatch, search_progress)
    found = search.in_textures(surfaces) if settings.preset == "paper" else search.on_walls(surfaces)
    accepted = WindowCollector(wall_set)
    near_misses = WindowCollector(wall_set)
    for surface, outlines in found:
        with stopwatch.stage("placing"):
            accepted.place(surface, [outline for outline in outlines if settings.accepts(outline.kind, outline.score)])
            if for_editing:
                missed = [outline for outline in outlines if settings.is_near_miss(outline.kind, outline.score)]
                near_misses.sketch(surface, missed)
    # The paper merges nothing.
    if settings.preset != "paper":
        with stopwatch.stage("placing"):
            accepted.drop_doubles()

    progress(SEARCH_ENDS, "Cutting textures")
    pages: list[Path] = []
    wall_areas: tuple[float, ...] = ()
    if crops_folder:
        with stopwatch.stage("crops"):
            pages = accepted.write_crops(crops_folder, share=settings.shares_pages(len(accepted)))
    if for_editing:
        with stopwatch.stage("walls"):
            wall_areas = tuple(_open_wall_area(wall_set, building) for building in wall_set.buildings)
    return Findings(
        windows=accepted.by_building(),
        pages=tuple(pages),
        device=str(networks.device),
        seconds=dict(stopwatch.seconds),
        warnings=tuple(wall_set.warnings),
        near_misses=near_misses.by_building(),
        wall_areas=wall_areas,
        unreadable_textures=tuple(wall_set.unreadable_textures(building) for building in wall_set.buildings),
    )


def _open_wall_area(wall_set: WallSet, building: Building) -> float:
    """Returns the square metres of the building's legible walls that face the open air."""
    total = 0.0
    for surface in wall_set.legible(building):
        open_area, _ = exposure(surface, wall_set.occluders)
        total += open_area
    return total

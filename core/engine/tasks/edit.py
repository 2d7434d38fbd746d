"""The engine's part in correcting windows. Only a click needs PyTorch.

Points and outlines are in the building's upright metres, and an outline is (n, 3).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...model import Building, Window
from ...networks.catalogue import ModelFile, models_for
from ...settings import Settings
from ...shapes import boxes as bx
from ...util.arrays import Floats
from ..task import Task, TaskContext
from .wall_set_cache import cached_wall_set


@dataclass(frozen=True)
class PlacedWindows:
    """The answer to `PlaceOutlines`."""

    #: One for each outline that was asked for; None where it is off the walls.
    windows: list[Window | None]
    #: The PNG files that hold the crops. They lie in the job's folder.
    pages: list[Path]


@dataclass(frozen=True)
class PlaceOutlines(Task[PlacedWindows]):
    """Lays outlines on the walls under them, and cuts a crop for each."""

    building: Building
    outlines: Sequence[Floats]
    #: Whether an outline keeps its shape and is cut at the wall's edge. If not, it becomes its bounding rectangle.
    trim: bool
    #: Whether the crops go on shared atlas pages, and not into one image each.
    share_pages: bool
    #: Other meshes that touch the building near the edit, so that a window can cross onto them.
    adjoining: Sequence[Building] = ()

    def run(self, context: TaskContext) -> PlacedWindows:
        """Writes the crops into the job's folder."""
        from ...pipelines import edit

        laid = edit.lay(cached_wall_set([self.building], self.adjoining), self.outlines, trim=self.trim)
        windows, pages = edit.crop(laid, context.job_folder, share=self.share_pages)
        return PlacedWindows(windows=windows, pages=pages)


@dataclass(frozen=True)
class BuildingOutlines:
    """The outlines of one building's windows."""

    building: Building
    outlines: Sequence[Floats]
    #: Other meshes that touch the building, so that a window can cross onto them.
    adjoining: Sequence[Building]


@dataclass(frozen=True)
class PlaceOnBuildings(Task[PlacedWindows]):
    """Does what `PlaceOutlines` does to new windows, for several buildings whose crops may share pages."""

    buildings: Sequence[BuildingOutlines]
    share_pages: bool

    def run(self, context: TaskContext) -> PlacedWindows:
        """Returns the windows of one building after those of the other."""
        from ...geometry.textures import TextureStore
        from ...pipelines import edit

        store = TextureStore()
        laid: list[edit.LaidWindow | None] = []
        for given in self.buildings:
            laid += edit.lay_on_building(given.building, given.adjoining, given.outlines, store)
        windows, pages = edit.crop(laid, context.job_folder, share=self.share_pages)
        return PlacedWindows(windows=windows, pages=pages)


@dataclass(frozen=True)
class FindSimilar(Task[list[Floats]]):
    """Finds the places whose texture looks like that under an example window."""

    building: Building
    #: The example's outline.
    example: Floats
    #: The lowest correlation, from 0 to 1, that counts as a match.
    likeness: float
    #: Whether to search every wall of the building, and not only the example's.
    everywhere: bool
    #: Other meshes that touch the building near the edit, so that a window can cross onto them.
    adjoining: Sequence[Building] = ()

    def run(self, context: TaskContext) -> list[Floats]:
        """Returns the example's outline, moved to each of those places."""
        from ...pipelines import edit

        wall_set = cached_wall_set([self.building], self.adjoining)
        return edit.similar(wall_set, self.example, self.likeness, everywhere=self.everywhere)


@dataclass(frozen=True)
class OutlineBox(Task[Floats]):
    """Turns a box that the user dragged into a rectangle on the wall."""

    building: Building
    #: (2, 3): where the drag began, which chooses the wall, and where it ended.
    corners: Floats
    #: (3,) points at the viewer, and tells the two sides of a thin wall apart. It may be zero.
    towards: Floats
    #: Other meshes that touch the building near the edit, so that a window can cross onto them.
    adjoining: Sequence[Building] = ()

    def run(self, context: TaskContext) -> Floats:
        """Returns the rectangle's outline."""
        from ...pipelines import edit

        surface = edit.wall_at(cached_wall_set([self.building], self.adjoining), self.corners[0], self.towards)
        box_on_wall = bx.bounds(surface.flatten(self.corners))
        return surface.wall.to_world(bx.corners(box_on_wall))


@dataclass(frozen=True)
class OutlineClick(Task[Floats]):
    """Has SAM2 outline the window under a click."""

    building: Building
    settings: Settings
    #: (3,) on or near a wall.
    point: Floats
    #: (3,) points at the viewer, and tells the two sides of a thin wall apart. It may be zero.
    towards: Floats
    #: Other meshes that touch the building near the edit, so that a window can cross onto them.
    adjoining: Sequence[Building] = ()

    def models_needed(self) -> tuple[ModelFile, ...]:
        """Returns SAM2 in the chosen size, and the verifier's backbone."""
        return models_for(self.settings.sam_size)

    def run(self, context: TaskContext) -> Floats:
        """Returns the window's outline. A click beside the walls is refused before PyTorch loads."""
        from ...pipelines import edit

        surface = edit.wall_at(cached_wall_set([self.building], self.adjoining), self.point, self.towards)

        context.progress(0.2, "Outlining the window")
        from ...detection.loaded_networks import networks_for
        from ...pipelines.outline_at_point import outline_at

        return outline_at(surface, self.point, networks_for(self.settings, context.folders))

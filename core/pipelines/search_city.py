"""Finds a city's windows with the networks."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..city.file_windows import windows_in_file
from ..city.model import CityObject
from ..errors import InputError
from ..formats.report import ReportedWindow, window_id
from ..geometry.regions import is_named_by, unknown_image_error
from ..geometry.unsearchable import Cause, Unsearchable, UnsearchableError
from ..geometry.wall_lookup import surfaces_under
from ..geometry.wall_set import WallSet
from ..model import Building, Region, Texture, Window
from ..settings import Folders, Settings
from ..util.process import load_pytorch
from ..util.progress import Progress
from ..util.wording import counted


@dataclass(kw_only=True)
class CityTally:
    """What the user should know of the search of a city, or of some of its groups."""

    #: On single images and buildings. It is a set that keeps its order.
    sentences: dict[str, None] = field(default_factory=dict)
    #: The image files that were searched, and could be read.
    readable_images: set[Path] = field(default_factory=set)
    #: The buildings that have no textured wall, and those whose windows are in the file.
    bare_count: int = 0
    modelled_count: int = 0

    def add(self, other: "CityTally") -> None:
        """Takes in the tally of further groups."""
        self.sentences |= other.sentences
        self.readable_images |= other.readable_images
        self.bare_count += other.bare_count
        self.modelled_count += other.modelled_count

    def warnings(self) -> list[str]:
        """Returns it as sentences."""
        warnings = list(self.sentences)
        if self.bare_count:
            warnings.append(f"Not searched, for lack of a textured wall: {counted(self.bare_count, 'building')}.")
        if self.modelled_count:
            count = counted(self.modelled_count, "building")
            warnings.append(f"The file already has the windows of {count}; those were kept, and not searched for.")
        return warnings


class CityFinder:
    """A `WindowSource` that runs the networks, and keeps account of a whole city's search.

    A building whose windows are modelled in the file already is not searched again: those are its windows.

    Args:
        regions: The user's prompts. With any, only they are searched, and no wall counts as searched.
    """

    def __init__(self, settings: Settings, folders: Folders, regions: Sequence[Region] = ()) -> None:
        self._settings = settings
        self._folders = folders
        self._regions = regions
        #: What ran the networks; empty if nothing had to.
        self.device = ""
        self.seconds: dict[str, float] = defaultdict(float)
        self._textures: set[Texture] = set()
        self.tally = CityTally()
        self._names_given: Counter[str] = Counter()
        self._reasons: list[Unsearchable] = []
        self._unwritable_ids: list[str] = []

    def prepare(self, obj: CityObject, mesh: Building) -> Building:
        """Returns the mesh, marked so that the search passes over it if the file has its windows."""
        nothing = np.zeros(len(mesh.triangles), bool)
        if obj.has_windows:
            return replace(mesh, chosen=nothing)
        return replace(mesh, searched=nothing) if self._regions else mesh

    def windows(
        self, objects: Sequence[CityObject], wall_set: WallSet, progress: Progress
    ) -> list[list[ReportedWindow]]:
        """Returns each object's windows, named by kind and numbered through the city."""
        self._note_causes(objects, wall_set)
        found = self._search(objects, wall_set, progress)
        named = []
        for obj, mesh, own in zip(objects, wall_set.buildings, found, strict=True):
            if obj.has_windows:
                self.tally.modelled_count += 1
                windows = _with_wall_numbers(windows_in_file(obj), mesh, wall_set)
            else:
                taken_ids: set[str] = set()
                windows = [ReportedWindow.of(one, "", window_id(obj.id, one.centre, taken_ids)) for one in own]
                if windows and not obj.can_take_lod3:
                    self._unwritable_ids.append(obj.id)
            named.append([replace(window, name=self._next_name(window.kind)) for window in windows])
        return named

    def _note_causes(self, objects: Sequence[CityObject], wall_set: WallSet) -> None:
        """Notes a group's images, and why any of its buildings cannot be searched."""
        self.tally.sentences.update(dict.fromkeys(wall_set.image_warnings))
        for obj, mesh in zip(objects, wall_set.buildings, strict=True):
            self._textures.update(mesh.textures)
            unreadable = wall_set.unreadable_textures(mesh)
            readable = [one.path for index, one in enumerate(mesh.textures) if index not in unreadable]
            self.tally.readable_images.update(readable)
            reason = wall_set.unsearchable.get(mesh)
            if reason is None or obj.has_windows:
                continue
            # Cities have thousands of untextured buildings, so those are only counted.
            if reason.cause == Cause.NO_TEXTURED_WALL:
                self.tally.bare_count += 1
            else:
                self._reasons.append(reason)
                self.tally.sentences[reason.message] = None

    def _search(
        self, objects: Sequence[CityObject], wall_set: WallSet, progress: Progress
    ) -> Sequence[Sequence[Window]]:
        """Runs the networks on a group, if it has anything to search."""
        meshes = [mesh for obj, mesh in zip(objects, wall_set.buildings, strict=True) if not obj.has_windows]
        textures = [texture for mesh in meshes for texture in mesh.textures]
        regions = [region for region in self._regions if any(is_named_by(one, region) for one in textures)]
        if not any(map(wall_set.legible, meshes)) or (self._regions and not regions):
            return [[] for _ in objects]
        # PyTorch takes seconds to load, and an export of corrected windows needs none of it.
        load_pytorch()
        from .find_windows import find_windows

        findings = find_windows(wall_set, self._settings, self._folders, None, regions, progress)
        self.device = findings.device
        for stage, taken in findings.seconds.items():
            self.seconds[stage] += taken
        return findings.windows

    def _next_name(self, kind: str) -> str:
        """Returns the next of `window_0`, `window_1`... for a kind."""
        self._names_given[kind] += 1
        return f"{kind}_{self._names_given[kind] - 1}"

    @property
    def images(self) -> set[Path]:
        """The image files that the searched geometry shows."""
        return {texture.path for texture in self._textures}

    def warnings(self, *, is_written: bool) -> list[str]:
        """Returns what the user should know of the search. `is_written` says that there is a city export."""
        warnings = self.tally.warnings()
        if is_written:
            warnings += [
                f'"{object_id}" has an LoD3 already, which is not changed; its windows are not in the city export.'
                for object_id in self._unwritable_ids
            ]
        return warnings

    def require_success(self) -> None:
        """Refuses a finished search in which a prompt named no image, or in which nothing could be searched."""
        for region in self._regions:
            if not any(is_named_by(texture, region) for texture in self._textures):
                raise unknown_image_error(region, self._textures)
        if self.device or self.tally.modelled_count:
            return
        if self._reasons:
            raise UnsearchableError(min(self._reasons, key=lambda reason: reason.cause.value))
        raise InputError("No building has a textured wall; get the textured edition.")


def _with_wall_numbers(windows: list[ReportedWindow], mesh: Building, wall_set: WallSet) -> list[ReportedWindow]:
    """Gives each window the number of the textured wall that it lies on, or -1."""
    outlines = [np.array(window.outline) for window in windows]
    numbers = surfaces_under(wall_set.textured_surfaces(mesh), outlines).tolist()
    return [replace(window, wall=number) for window, number in zip(windows, numbers, strict=True)]

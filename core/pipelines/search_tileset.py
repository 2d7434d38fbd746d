"""Searches one part of a tileset for windows."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..city.frame import Frame
from ..formats.report import ReportedWindow, window_id
from ..geometry.unsearchable import Unsearchable
from ..geometry.wall_set import WallSet
from ..model import Building, Findings, Window
from ..settings import Folders, Settings
from ..shapes.neighbours import meeting_pairs
from ..survey.facade import Facade
from ..survey.placing import placed
from ..survey.walls import survey_wall_set
from ..tiles.loading import LoadedPart, load_part
from ..tiles.placement import frame_around
from ..tiles.plan import Part
from ..util.arrays import Ints
from ..util.progress import Progress

#: Metres. Two parts that share a window's middle may each give it to the other, so each also keeps a window of its
#: fringe whose middle is this near to its own triangles.
DISPUTED_WITHIN = 0.3
#: Metres. A window whose middle is this near to a fringe may be in the other part's result too.
BORDER_WIDTH = 1.0


@dataclass(frozen=True, kw_only=True)
class SearchedBuilding:
    """What was found on one building of a tileset."""

    name: str
    attributes: dict[str, object]
    #: In the frame's metres. They have no names yet.
    windows: list[ReportedWindow]
    #: The indices of those that another part may have found too.
    border_windows: list[int]
    #: Why it was not searched, if it was not.
    unsearchable: Unsearchable | None
    facades: list[Facade]


@dataclass(frozen=True, kw_only=True)
class SearchedPart:
    """What was found on one part of a tileset."""

    buildings: list[SearchedBuilding]
    #: What ran the networks; empty if nothing had to.
    device: str
    seconds: dict[str, float]
    image_errors: list[str]


def search_part(
    part: Part, root: Path, settings: Settings, folders: Folders, progress: Progress, *, survey: bool
) -> SearchedPart:
    """Finds the windows of a part's buildings.

    Args:
        root: The tileset's file.
        survey: Whether their facades are wanted too.
    """
    with tempfile.TemporaryDirectory(prefix="windowsmith-") as image_folder:
        progress(0, "Reading tiles")
        loaded = load_part(part, root, settings.unit, Path(image_folder))
        wall_set = WallSet([*loaded.buildings, *loaded.fringes], loaded.neighbours, is_pose_known=True)
        findings = Findings(windows=((),) * len(wall_set.buildings), pages=())
        if any(map(wall_set.legible, loaded.buildings)):
            # PyTorch takes seconds to load, and a part without walls needs none of it.
            from .find_windows import find_windows

            findings = find_windows(wall_set, settings, folders, None, progress=progress)
        facades = (
            _facades(wall_set, findings, settings, folders, frame_around(part.anchor, settings.unit))
            if survey
            else [[] for _ in wall_set.buildings]
        )

    buildings = []
    for mesh, windows, own_facades in zip(loaded.buildings, _own_windows(loaded, findings), facades, strict=False):
        taken_ids: set[str] = set()
        searched = SearchedBuilding(
            name=mesh.name,
            attributes=loaded.attributes[mesh.name],
            windows=[ReportedWindow.of(one, "", window_id(mesh.name, one.centre, taken_ids)) for one in windows],
            border_windows=_windows_near(windows, loaded.fringes, BORDER_WIDTH).tolist(),
            unsearchable=wall_set.unsearchable.get(mesh),
            facades=own_facades,
        )
        buildings.append(searched)
    return SearchedPart(
        buildings=buildings,
        device=findings.device,
        seconds=findings.seconds,
        image_errors=[*loaded.image_errors, *wall_set.image_warnings],
    )


def _windows_near(windows: Sequence[Window], meshes: Sequence[Building], distance: float) -> Ints:
    """Returns the indices of the windows whose middle is within `distance` of the box around a mesh's triangle."""
    if not windows or not meshes:
        return np.zeros(0, int)
    middles = np.array([window.centre for window in windows])
    corners = np.concatenate([mesh.corners() for mesh in meshes])
    near, _ = meeting_pairs(middles - distance, middles + distance, corners.min(axis=1), corners.max(axis=1))
    return np.unique(near)


def _own_windows(loaded: LoadedPart, findings: Findings) -> list[list[Window]]:
    """Returns the windows of each of a part's own buildings, with those on its fringes that are disputed."""
    on_fringes = list(itertools.chain.from_iterable(findings.windows[len(loaded.buildings) :]))
    by_building = []
    for mesh, windows in zip(loaded.buildings, findings.windows, strict=False):
        disputed = set(_windows_near(on_fringes, [mesh], DISPUTED_WITHIN).tolist())
        # Their wall numbers are those of the fringe.
        by_building.append([*windows, *(replace(on_fringes[index], wall=-1) for index in sorted(disputed))])
        on_fringes = [window for index, window in enumerate(on_fringes) if index not in disputed]
    return by_building


def _facades(
    wall_set: WallSet, findings: Findings, settings: Settings, folders: Folders, frame: Frame
) -> list[list[Facade]]:
    """Returns each building's facades."""
    surveyed = survey_wall_set(wall_set, findings.windows, settings, folders)
    return [placed([wall.facade for wall in walls], frame) for walls in surveyed]

"""Goes through a city group by group, finding or taking its windows and surveying its facades."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..city.model import City
from ..city.results import Results
from ..city.sources import in_groups
from ..errors import InputError
from ..formats.report import ReportedWindow, window_id
from ..geometry.wall_set import WallSet
from ..settings import Folders, Settings
from ..survey.walls import survey_wall_set
from ..util.progress import Progress, sub_progress

#: Takes a group's site, and returns each of its buildings' windows; None leaves a building out.
WindowSource: TypeAlias = Callable[[WallSet, Progress], Sequence[Sequence[ReportedWindow] | None]]


@dataclass
class Finder:
    """A source of windows that runs the networks, and keeps account."""

    settings: Settings
    folders: Folders
    device: str = ""
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    warnings: list[str] = field(default_factory=list)
    images: set[Path] = field(default_factory=set)
    _numbers: dict[str, "itertools.count[int]"] = field(default_factory=dict)

    def __call__(self, wall_set: WallSet, progress: Progress) -> list[list[ReportedWindow]]:
        from .find_windows import find_windows

        self.warnings += [warning for warning in wall_set.warnings if "no textured wall" not in warning]
        self.images |= {texture.path for building in wall_set.buildings for texture in building.textures}
        if not any(map(wall_set.legible, wall_set.buildings)):
            return [[] for _ in wall_set.buildings]
        findings = find_windows(wall_set, self.settings, self.folders, None, (), progress)
        self.device = findings.device
        for stage, taken in findings.seconds.items():
            self.seconds[stage] += taken
        return [
            [ReportedWindow.of(w, self._name(w.kind), window_id(w.building, w.centre, taken)) for w in windows]
            for windows, taken in ((windows, set[str]()) for windows in findings.windows)
        ]

    def _name(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers.setdefault(kind, itertools.count()))}"

    def check(self) -> None:
        if not self.device:
            raise InputError(next(iter(self.warnings), "No building has a textured wall; get the textured edition."))


def given(windows: Mapping[str, Sequence[ReportedWindow]]) -> WindowSource:
    return lambda wall_set, _: [windows.get(building.name) for building in wall_set.buildings]


def enrich_city(
    city: City, source: WindowSource, progress: Progress, *, survey: bool, as_the_paper: bool = False
) -> Results:
    results = Results(city)
    for group, around, start, end in in_groups(city, progress):
        wall_set = WallSet(list(group.values()), [around])
        found = source(wall_set, sub_progress(progress, start, end))
        trimmed = [[] if own is None else results.add_windows(obj, own) for obj, own in zip(group, found, strict=True)]
        if survey:
            outlines = [[np.array(w.outline) for w in own if w.kind == "window"] for own in trimmed]
            for obj, facades in zip(group, survey_wall_set(wall_set, outlines, as_the_paper=as_the_paper), strict=True):
                results.add_facades(obj, [facade for facade, _ in facades])
    return results

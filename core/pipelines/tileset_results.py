"""Puts the results of a tileset's parts together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..city.disk_table import DiskTable
from ..errors import InputError
from ..formats.report import ReportedBuilding, ReportedWindow
from ..geometry.unsearchable import Cause, Unsearchable, UnsearchableError
from ..shapes.same_window import best_matches
from ..survey.facade import Facade
from ..tiles.plan import Plan
from ..util.arrays import Floats
from ..util.wording import counted
from .search_tileset import SearchedBuilding, SearchedPart

#: The side in metres of the squares by which the windows on the parts' borders are looked up. The middles of two
#: outlines of one window are always nearer than this.
_CELL_SIZE = 10.0
#: This many unusable images are named, and the rest counted.
_NAMED_IMAGES = 5
#: What a warning says of the buildings that were not searched. Those with no open wall at all have no windows to miss.
_WHY_NOT_SEARCHED = {
    Cause.UNREADABLE_IMAGES: "for lack of a readable image",
    Cause.NO_TEXTURED_WALL: "for lack of a textured wall",
    Cause.TOO_FEW_TEXELS: "for having under one texel a metre",
}


class TilesetResults:
    """Takes the parts in the plan's order. Their results wait on disk."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        #: By name. Their windows are in the frame's metres.
        self.buildings: DiskTable[SearchedBuilding] = DiskTable()
        self.building_count = 0
        self.device = ""
        self.seconds: dict[str, float] = defaultdict(float)
        self._names_given: Counter[str] = Counter()
        self._border_outlines: DiskTable[Floats] = DiskTable()
        self._image_errors: dict[str, None] = {}
        self._unsearched_counts: Counter[Cause] = Counter()
        self._first_reasons: dict[Cause, Unsearchable] = {}

    def add(self, part: SearchedPart) -> None:
        """Keeps a part's buildings, without the windows that an earlier part has, and names their windows."""
        self.device = part.device or self.device
        for stage, taken in part.seconds.items():
            self.seconds[stage] += taken
        self._image_errors.update(dict.fromkeys(part.image_errors))
        new_outlines = []
        for building in part.buildings:
            on_border = {index: np.array(building.windows[index].outline) for index in building.border_windows}
            repeated = {index for index, outline in on_border.items() if self._is_known(outline)}
            new_outlines += [outline for index, outline in on_border.items() if index not in repeated]
            windows = [self._named(one) for index, one in enumerate(building.windows) if index not in repeated]
            self.buildings.add(building.name, replace(building, windows=windows, border_windows=[]))
            self.building_count += 1
            if building.unsearchable:
                self._unsearched_counts[building.unsearchable.cause] += 1
                self._first_reasons.setdefault(building.unsearchable.cause, building.unsearchable)
        for outline in new_outlines:
            self._border_outlines.add(str(_cell_of(outline)), outline)

    def _is_known(self, outline: Floats) -> bool:
        """Tells whether an earlier part has the same window."""
        column, row = _cell_of(outline)
        earlier = []
        for near_column in range(column - 1, column + 2):
            for near_row in range(row - 1, row + 2):
                earlier += self._border_outlines.get_all(str((near_column, near_row)))
        return bool(earlier) and best_matches([outline], earlier)[0] >= 0

    def _named(self, window: ReportedWindow) -> ReportedWindow:
        """Returns a window as the next of `window_0`, `window_1`... for its kind."""
        self._names_given[window.kind] += 1
        return replace(window, name=f"{window.kind}_{self._names_given[window.kind] - 1}")

    def reported_buildings(self) -> Iterator[ReportedBuilding]:
        """Yields each building with its windows in the tileset's own coordinates."""
        to_file = self.plan.frame.to_file
        for name, building in self.buildings.items():
            windows = [replace(one, outline=to_file(np.array(one.outline)).tolist()) for one in building.windows]
            yield ReportedBuilding(name=name, windows=windows, attributes=building.attributes)

    def facades(self) -> Iterator[Facade]:
        """Yields the surveyed facades of all buildings."""
        for _, building in self.buildings.items():
            yield from building.facades

    def warnings(self) -> list[str]:
        """Returns what the user should know of the reading and the search."""
        warnings = [*self.plan.warnings, *list(self._image_errors)[:_NAMED_IMAGES]]
        if len(self._image_errors) > _NAMED_IMAGES:
            warnings.append(f"{len(self._image_errors) - _NAMED_IMAGES:,} more images cannot be used.")
        for cause, why in _WHY_NOT_SEARCHED.items():
            if self._unsearched_counts[cause]:
                warnings.append(f"Not searched, {why}: {counted(self._unsearched_counts[cause], 'building')}.")
        return warnings

    def require_success(self) -> None:
        """Refuses a finished search in which nothing could be searched."""
        if self.device:
            return
        if self._image_errors:
            raise InputError(next(iter(self._image_errors)))
        raise UnsearchableError(min(self._first_reasons.values(), key=lambda reason: reason.cause.value))


def _cell_of(outline: Floats) -> tuple[int, int]:
    """Returns the column and the row of the square on the map that holds an outline's middle."""
    column, row, _ = (outline.mean(axis=0) // _CELL_SIZE).astype(int).tolist()
    return column, row

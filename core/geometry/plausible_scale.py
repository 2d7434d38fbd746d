"""Tells by the windows that were found whether a model can be in the unit that it was taken to be in."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..model import Building, Window
from ..settings import Settings

#: Metres from one floor to the next in an ordinary building.
USUAL_STOREY = 3.0
#: Metres. Storeys and windows that are both lower than the first pair, or both higher than the second, are no
#: building's. Either alone may be: a hall has high storeys, and a row that was missed doubles their height.
_LOWEST_STOREY = 2.1
_LOWEST_WINDOW = 1.2
_HIGHEST_STOREY = 5.5
_HIGHEST_WINDOW = 2.9
#: Fewer may all be false finds.
_FEWEST_WINDOWS = 6
#: So many windows of a building are looked at.
_MOST_SAMPLES = 50
#: In a window's heights. One that is less far above it has no wall between, and is another pane of the same opening.
_LEAST_RISE = 1.25
SCALE_REMEDY = "set Scale (--scale) to the metres in one of its units"


def check_storeys(windows_by_building: Sequence[Sequence[Window]], settings: Settings) -> None:
    """Raises `InputError`, with the factor that would put it right, if the storeys are too low or high to be real."""
    # The paper's method finds so few of the windows, and such large boxes, that they tell nothing of the storeys.
    if settings.preset == "paper":
        return
    openings = [[window for window in windows if _is_opening(window)] for windows in windows_by_building]
    heights = [window.height for windows in openings for window in windows]
    if len(heights) < _FEWEST_WINDOWS:
        return
    height = float(np.median(heights))
    if _LOWEST_WINDOW <= height <= _HIGHEST_WINDOW:
        return
    steps = [step for windows in openings for step in _steps_between_floors(windows)]
    storey = float(np.median(steps)) if steps else USUAL_STOREY
    is_too_small = storey < _LOWEST_STOREY and height < _LOWEST_WINDOW
    is_too_large = storey > _HIGHEST_STOREY and height > _HIGHEST_WINDOW
    if is_too_small or is_too_large:
        raise InputError(
            f"The model's storeys would be {storey:.1f} m high, so it should be about {USUAL_STOREY / storey:.2g} "
            f"times as large; {SCALE_REMEDY}, or set Unit (--unit) if its size is right."
        )


def no_windows_warning(buildings: Sequence[Building]) -> str:
    """Returns what to tell the user of a model of unknown unit in which nothing was found."""
    height = max(np.ptp(building.vertices[:, 2]) for building in buildings if len(building.vertices))
    return f"No window was found. The model was taken to be {height:,.1f} m high; if it is not, {SCALE_REMEDY}."


def _is_opening(window: Window) -> bool:
    """Returns whether it is a window of its own. A curtain wall has several rows of panes to a storey."""
    return window.kind == "window" and not (window.layout and window.layout.glazing)


def _steps_between_floors(windows: Sequence[Window]) -> list[float]:
    """Returns the metres from some of a building's windows to the next one straight above.

    The floors that the windows were given are no help, since those were told apart by lengths in metres.
    """
    middles = np.array([window.centre for window in windows])
    steps = []
    for window in windows[:: len(windows) // _MOST_SAMPLES + 1]:
        offsets = middles - window.centre
        is_in_column = np.hypot(offsets[:, 0], offsets[:, 1]) < window.width / 2
        rises = offsets[is_in_column & (offsets[:, 2] > _LEAST_RISE * window.height), 2]
        if len(rises):
            steps.append(float(rises.min()))
    return steps

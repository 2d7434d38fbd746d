"""What the buttons do, as Python calls."""

from collections.abc import Sequence
from typing import Any

from .core.errors import WindowsmithError
from .core.model import Region
from .core.settings import Settings
from .core.util.steps import run_blocking
from .scene.find_windows import enrich

__all__ = ["Region", "WindowsmithError", "find_windows"]


def find_windows(buildings: Sequence[Any], regions: Sequence[Region] = (), **settings: Any) -> list[Any]:
    """Finds the windows of mesh objects and returns all their window objects. Blocks until it is done.

    `settings` are those of the panel, by their script names. With `regions`, only those parts of the textures are
    searched, and no earlier window is changed. Raises `WindowsmithError`, and then changes nothing.
    """
    outcome = run_blocking(enrich(buildings, Settings(**settings), regions))
    return [window for windows in outcome.windows.values() for window in windows]

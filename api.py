"""What the buttons do, as Python calls."""

from collections.abc import Sequence

import bpy

from .core.errors import WindowsmithError
from .core.model import Region
from .core.settings import Settings
from .core.util.steps import run_blocking
from .scene.find_windows import enrich

__all__ = ["Region", "WindowsmithError", "find_windows"]


def find_windows(
    buildings: Sequence[bpy.types.Object], regions: Sequence[Region] = (), **settings: object
) -> list[bpy.types.Object]:
    """Finds the windows of mesh objects, and returns all their window objects. Blocks until it is done.

    Args:
        regions: If given, only these parts of the textures are searched, and no earlier window is changed.
        settings: Those of the panel, by their names in scripts. The others take their defaults.

    Raises:
        WindowsmithError: With the message that the panel would show. The scene is then unchanged.
    """
    outcome = run_blocking(enrich(buildings, Settings(**settings), regions))  # type: ignore[arg-type]
    windows = []
    for building_windows in outcome.windows.values():
        windows += building_windows
    return windows

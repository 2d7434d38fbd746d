"""Drawing only."""

from .preferences import WindowsmithPreferences
from .sidebar import WINDOWSMITH_PT_main, WINDOWSMITH_PT_settings, draw_object_menu

CLASSES = (WindowsmithPreferences, WINDOWSMITH_PT_main, WINDOWSMITH_PT_settings)
__all__ = ["CLASSES", "draw_object_menu"]

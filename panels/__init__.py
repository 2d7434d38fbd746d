"""Drawing only."""

from . import sidebar, survey, windows
from .preferences import WindowsmithPreferences

CLASSES = (
    WindowsmithPreferences,
    sidebar.WINDOWSMITH_PT_main,
    windows.WINDOWSMITH_UL_windows,
    windows.WINDOWSMITH_PT_windows,
    windows.WINDOWSMITH_PT_edit,
    sidebar.WINDOWSMITH_PT_export,
    survey.WINDOWSMITH_PT_survey,
    sidebar.WINDOWSMITH_PT_settings,
    sidebar.WINDOWSMITH_PT_prompts,
    sidebar.WINDOWSMITH_MT_windows,
)
MENUS = {
    "VIEW3D_MT_object": sidebar.draw_object_menu,
    "TOPBAR_MT_file_import": sidebar.draw_import_menu,
    "TOPBAR_MT_file_export": sidebar.draw_export_menu,
}

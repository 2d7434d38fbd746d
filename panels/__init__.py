"""The sidebar's panels, the menu entries and the preferences. They only draw."""

from . import menus, preferences, sidebar, survey, window_list, windows

#: What the add-on registers. The panels appear in this order.
CLASSES = (
    preferences.WindowsmithPreferences,
    window_list.WINDOWSMITH_UL_windows,
    menus.WINDOWSMITH_MT_windows,
    sidebar.WINDOWSMITH_PT_main,
    windows.WINDOWSMITH_PT_windows,
    windows.WINDOWSMITH_PT_edit,
    sidebar.WINDOWSMITH_PT_export,
    survey.WINDOWSMITH_PT_survey,
    sidebar.WINDOWSMITH_PT_settings,
    sidebar.WINDOWSMITH_PT_prompts,
)

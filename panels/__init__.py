"""The sidebar's panels, the menu entries and the preferences. They only draw."""

from . import export, lists, menus, messages, preferences, sidebar, survey, windows

#: What the add-on registers. The panels appear in this order.
CLASSES = (
    preferences.WindowsmithPreferences,
    lists.WINDOWSMITH_UL_buildings,
    lists.WINDOWSMITH_UL_windows,
    messages.WINDOWSMITH_PT_messages,
    menus.WINDOWSMITH_MT_windows,
    sidebar.WINDOWSMITH_PT_main,
    windows.WINDOWSMITH_PT_review,
    windows.WINDOWSMITH_PT_edit,
    export.WINDOWSMITH_PT_export,
    windows.WINDOWSMITH_PT_windows,
    survey.WINDOWSMITH_PT_survey,
    sidebar.WINDOWSMITH_PT_settings,
    sidebar.WINDOWSMITH_PT_prompts,
)

"""The mark with which the user says that a building's windows have been looked over, and are right."""

from bpy.types import Object

from ..custom_properties import properties_of
from ..windows.history import has_history
from ..windows.index import index
from .editor import Editor
from .groups import windows_at

#: The building's custom property. It is absent until the user sets the mark.
CHECKED = "_windowsmith_checked"


def is_checked(building: Object) -> bool:
    """Returns whether the user has marked a building as checked, and it has gained no window since.

    Setting the mark confirms every window. So one that a new run, the Confidence slider or a Join brings later is
    known by not being confirmed.
    """
    if not properties_of(building).get(CHECKED) or not has_history(building):
        return False
    table = index.of(building)
    return bool(table.is_confirmed[table.is_shown].all())


def set_checked(building: Object, *, is_on: bool) -> None:
    """Sets or clears the mark. Its windows stay confirmed when it is cleared."""
    editor = Editor(building)
    if is_on:
        table = index.of(building)
        editor.confirm(windows_at(table, table.is_shown & ~table.is_confirmed))
        building[CHECKED] = True
    else:
        building.pop(CHECKED, None)

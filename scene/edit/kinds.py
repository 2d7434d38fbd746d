"""Turns windows into doors, and doors into windows."""

from collections.abc import Sequence

from bpy.types import Object

from ...core.model import WindowKind
from ..windows.names import free_names_by_kind, has_given_name
from ..windows.properties import kind_of, mark_as_window
from .editor import Editor
from .grid_places import place_in_grid


def set_kind(editor: Editor, windows: Sequence[Object], kind: WindowKind) -> list[Object]:
    """Gives windows a kind, with a name and a type to suit it. Returns those that were of another kind."""
    changed = [window for window in windows if kind_of(window) != kind]
    names = free_names_by_kind()[kind]
    for window in changed:
        mark_as_window(window, kind)
        if has_given_name(window):
            window.name = next(names)
    editor.confirm(changed)
    place_in_grid(editor.building, changed)
    return changed

"""Operators that change the selected windows' shape, place and number."""

from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ..scene.edit import arrange
from ..scene.edit.editor import Editor
from .edit import Edit, selected_windows

_LINES = [("ROW", "Row", ""), ("COLUMN", "Column", "")]
_SIMILAR = {
    "scope": EnumProperty(name="On", items=[("WALL", "This Wall", ""), ("BUILDING", "The Building", "")]),
    "likeness": FloatProperty(
        name="Likeness",
        description="How closely the texture must match the example's",
        default=0.5,
        min=0.3,
        max=1,
        subtype="FACTOR",
    ),
}


def _metres(name: str, description: str, **details: Any) -> Any:
    return FloatProperty(name=name, description=f"{description}, in metres", precision=3, **details)


class WINDOWSMITH_OT_reshape(Edit, bpy.types.Operator):
    """Move or resize the selected windows on their walls. The crops follow"""

    bl_idname, bl_label, verb = "windowsmith.reshape", "Move or Resize", "Reshaped"
    __annotations__ = {
        edge: _metres(edge.title(), f"How far the {edge} edge goes {way}", options={"SKIP_SAVE"})
        for edge, way in {"left": "right", "bottom": "up", "right": "right", "top": "up"}.items()
    }
    selects_result = False

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.reshape(editor, windows, np.array([self.left, self.bottom, self.right, self.top]))


class WINDOWSMITH_OT_split(Edit, bpy.types.Operator):
    """Split each selected window into equal pieces"""

    bl_idname, bl_label, verb = "windowsmith.split", "Split", "Split into"
    __annotations__ = {
        "columns": IntProperty(name="Columns", default=2, min=1, max=100),
        "rows": IntProperty(name="Rows", default=1, min=1, max=100),
        "gap": _metres("Gap", "The wall between the pieces", default=0.1, min=0),
    }

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.split(editor, windows, (self.columns, self.rows), self.gap)


class WINDOWSMITH_OT_merge(Edit, bpy.types.Operator):
    """Make the active window cover all the selected ones, and remove the others"""

    bl_idname, bl_label, verb = "windowsmith.merge", "Merge", "Merged into"

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.merge(editor, windows, windows[-1])


class WINDOWSMITH_OT_align(Edit, bpy.types.Operator):
    """Line up the selected windows in their rows and columns. The active one stays where it is"""

    bl_idname, bl_label, verb = "windowsmith.align", "Align", "Moved"
    __annotations__ = {"along": EnumProperty(name="Along", items=[("BOTH", "Both", ""), *_LINES])}
    selects_result = False

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        axes = {"BOTH": (0, 1), "ROW": (1,), "COLUMN": (0,)}[self.along]
        return arrange.align(editor, windows, axes, bpy.context.active_object)


class WINDOWSMITH_OT_equalise(Edit, bpy.types.Operator):
    """Give the selected windows the size of the active one"""

    bl_idname, bl_label, verb = "windowsmith.equalise", "Equal Size", "Resized"
    selects_result = False

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.equalise(editor, windows, selected_windows(bpy.context)[-1])


class WINDOWSMITH_OT_repeat(Edit, bpy.types.Operator):
    """Repeat the selected windows along their row or column, where the wall is free"""

    bl_idname, bl_label, verb = "windowsmith.repeat", "Repeat", "Added"
    __annotations__ = {
        "along": EnumProperty(name="Along", items=_LINES),
        "count": IntProperty(name="Count", description="Negative goes left or down", default=3, min=-500, max=500),
        "spacing": _metres("Spacing", "From middle to middle; 0 takes that of the nearest neighbour", min=0),
    }

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.repeat(editor, windows, int(self.along == "COLUMN"), self.count, self.spacing)


class WINDOWSMITH_OT_find_similar(Edit, bpy.types.Operator):
    """Add a window wherever the texture looks like the active one"""

    bl_idname, bl_label, verb = "windowsmith.find_similar", "Find Similar", "Added"
    __annotations__ = dict(_SIMILAR)

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        found = arrange.look_alikes(editor, windows[-1], self.likeness, everywhere=self.scope == "BUILDING")
        return arrange.add_where_free(editor, found, windows[-1].get("kind", "window"))


class WINDOWSMITH_OT_select_similar(Edit, bpy.types.Operator):
    """Select the windows that look like the active one, for example to remove them"""

    bl_idname, bl_label, verb = "windowsmith.select_similar", "Select Similar", "Selected"
    __annotations__ = dict(_SIMILAR)

    def change(self, editor: Editor, windows: list[Any]) -> list[Any]:
        return arrange.windows_like(editor, windows[-1], self.likeness, everywhere=self.scope == "BUILDING")

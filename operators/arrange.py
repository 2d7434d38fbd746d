"""Operators that change the selected windows' shape, place and number."""

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty
from bpy.types import Object

from ..core.errors import InputError
from ..scene.edit import arrange, repeat, similar
from ..scene.edit.corrections import Redrawing
from ..scene.edit.editor import Editor
from ..scene.edit.last_correction import last_correction
from ..scene.edit.wall_plane import Direction
from ..scene.viewport.selection import selected_windows
from .edit import EditOperator


class WINDOWSMITH_OT_reshape(EditOperator):
    """Move or resize the selected windows on their walls. The crops follow"""

    bl_idname = "windowsmith.reshape"
    bl_label = "Move or Resize"
    verb = "Reshaped"
    keeps_last_correction = True
    selects_result = False

    left: FloatProperty(
        name="Left", description="How far the left edge goes right, in metres", precision=3, options={"SKIP_SAVE"}
    )
    bottom: FloatProperty(
        name="Bottom", description="How far the bottom edge goes up, in metres", precision=3, options={"SKIP_SAVE"}
    )
    right: FloatProperty(
        name="Right", description="How far the right edge goes right, in metres", precision=3, options={"SKIP_SAVE"}
    )
    top: FloatProperty(
        name="Top", description="How far the top edge goes up, in metres", precision=3, options={"SKIP_SAVE"}
    )

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Moves the same edges of every window by the same distances."""
        if len(windows) == 1:
            last_correction.note_resizing(editor.building, windows[0])
        else:
            last_correction.forget()
        return arrange.reshape(editor, windows, np.array([self.left, self.bottom, self.right, self.top]))


class WINDOWSMITH_OT_split(EditOperator):
    """Split each selected window into equal pieces"""

    bl_idname = "windowsmith.split"
    bl_label = "Split"
    verb = "Split into"

    columns: IntProperty(name="Columns", default=2, min=1, max=100)
    rows: IntProperty(name="Rows", default=1, min=1, max=100)
    gap: FloatProperty(
        name="Gap", description="The wall between the pieces, in metres", default=0.1, min=0, precision=3
    )

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Splits the windows, and returns all the pieces."""
        pieces = arrange.split(editor, windows, columns=self.columns, rows=self.rows, gap=self.gap)
        # Only pieces side by side are copied as a group.
        if self.rows == 1:
            last_correction.note(editor.building, Redrawing(pieces[0]))
        return pieces


class WINDOWSMITH_OT_merge(EditOperator):
    """Make the active window cover all the selected ones, and remove the others"""

    bl_idname = "windowsmith.merge"
    bl_label = "Merge"
    verb = "Merged into"

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Merges the windows into the active one, and returns that."""
        merged = arrange.merge(editor, windows, survivor=windows[-1])
        last_correction.note(editor.building, Redrawing(merged[0]))
        return merged


class WINDOWSMITH_OT_align(EditOperator):
    """Line up the selected windows in their rows and columns. The active one stays where it is"""

    bl_idname = "windowsmith.align"
    bl_label = "Align"
    verb = "Moved"
    selects_result = False

    along: EnumProperty(name="Along", items=[("BOTH", "Both", ""), ("ROW", "Row", ""), ("COLUMN", "Column", "")])

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Aligns the windows, and returns those that had to move."""
        directions = list(Direction) if self.along == "BOTH" else [Direction[self.along]]
        return arrange.align(editor, windows, directions, anchor=bpy.context.active_object)


class WINDOWSMITH_OT_equalise(EditOperator):
    """Give the selected windows the size of the active one"""

    bl_idname = "windowsmith.equalise"
    bl_label = "Equal Size"
    verb = "Resized"
    selects_result = False

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Resizes the windows to the active one, which may be on another building."""
        *others, example = selected_windows(bpy.context)
        if not others:
            raise InputError("Only one window is selected; select the others first, and the one to match last.")
        return arrange.equalise(editor, windows, example)


class WINDOWSMITH_OT_repeat(EditOperator):
    """Repeat the selected windows along their row or column, where the wall is free"""

    bl_idname = "windowsmith.repeat"
    bl_label = "Repeat"
    verb = "Added"

    along: EnumProperty(name="Along", items=[("ROW", "Row", ""), ("COLUMN", "Column", "")])
    count: IntProperty(name="Count", description="Negative goes left or down", default=3, min=-500, max=500)
    spacing: FloatProperty(
        name="Spacing",
        description="From middle to middle, in metres; 0 takes that of the nearest neighbour",
        min=0,
        precision=3,
    )

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Adds the copies, and returns them."""
        return repeat.repeat(editor, windows, Direction[self.along], count=self.count, spacing=self.spacing)


class SimilarityOperator(EditOperator):
    """The base of the two operators that look for the active window's picture elsewhere on the texture."""

    scope: EnumProperty(name="On", items=[("WALL", "This Wall", ""), ("BUILDING", "The Building", "")])
    likeness: FloatProperty(
        name="Likeness",
        description="How closely the texture must match the example's",
        default=0.5,
        min=0.3,
        max=1,
        subtype="FACTOR",
    )


class WINDOWSMITH_OT_find_similar(SimilarityOperator):
    """Add a window wherever the texture looks like the active one"""

    bl_idname = "windowsmith.find_similar"
    bl_label = "Find Similar"
    verb = "Added"

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Adds windows like the active one, and returns them."""
        return similar.add_similar(editor, windows[-1], self.likeness, whole_building=self.scope == "BUILDING")


class WINDOWSMITH_OT_select_similar(SimilarityOperator):
    """Select the windows that look like the active one, for example to remove them"""

    bl_idname = "windowsmith.select_similar"
    bl_label = "Select Similar"
    verb = "Selected"

    def edit(self, editor: Editor, windows: list[Object]) -> list[Object]:
        """Changes nothing, and returns the windows to select."""
        return similar.similar_windows(editor, windows[-1], self.likeness, whole_building=self.scope == "BUILDING")

"""The panels for reviewing windows and correcting them. Each keeps its height, so that no button moves under a hand."""

from typing import get_args

from bpy.types import Context, Object, UILayout

from ..core.errors import InputError
from ..core.model import WINDOW_KINDS
from ..core.util.wording import counted_by_kind
from ..scene.edit.doubtful import count_doubtful
from ..scene.edit.groups import Grouping
from ..scene.edit.last_correction import last_correction
from ..scene.edit.walk import walk
from ..scene.edit.wall_plane import to_scene
from ..scene.properties import scene_properties
from ..scene.unreadable import is_marked
from ..scene.viewport.handles import TOOL_ID, is_tool_active
from ..scene.viewport.selection import active_building, buildings_with_results, has_results
from ..scene.windows.history import read_history
from ..scene.windows.index import index
from .lists import WINDOWSMITH_UL_buildings, WINDOWSMITH_UL_windows, draw_list
from .parts import EDIT_BUTTONS, MAIN_BUTTON_SCALE, SidebarPanel, set_properties


class WINDOWSMITH_PT_review(SidebarPanel):
    """Go through the buildings, their walls and their doubtful windows"""

    bl_label = "Review"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Shows the panel once a building has been searched, or has windows."""
        return bool(index.tables() or buildings_with_results())

    def draw_header_preset(self, context: Context) -> None:
        """Puts the overlay's switch in the header."""
        self.layout.prop(scene_properties(), "overlay", text="", icon="OVERLAY")

    def draw(self, context: Context) -> None:
        """Draws the list of buildings, the current one's figures, and the ways to step through them."""
        layout = self.layout
        draw_list(layout, WINDOWSMITH_UL_buildings, "windowsmith_building_row")
        _draw_figures(layout, walk.current_building(context))

        stop = walk.current_stop(context)
        steps = layout.column(align=True)
        row = steps.row(align=True)
        row.scale_y = MAIN_BUTTON_SCALE
        set_properties(row.operator("windowsmith.next_wall", text="", icon="TRIA_LEFT"), backward=True)
        place = "" if stop is None else f" ({stop.place + 1} of {len(stop.elevations)})"
        row.operator("windowsmith.next_wall", text=f"Next Wall{place}")
        _draw_unreadable_switch(row, context)
        doubtful_count = count_doubtful()
        row = steps.row(align=True)
        row.enabled = doubtful_count > 0
        row.operator("windowsmith.next_doubtful", text=f"Next Doubtful ({doubtful_count:,})")
        steps.prop(scene_properties(), "threshold", slider=True)


def _draw_unreadable_switch(layout: UILayout, context: Context) -> None:
    """Draws the survey's mark for the largest wall in view. It is greyed out while the view is elsewhere."""
    cell = layout.row(align=True)
    stop = walk.stop_in_view(context)
    building = active_building(context)
    if stop is None or building is None or building != stop.building():
        cell.enabled = False
        cell.operator("windowsmith.mark_unreadable", text="", icon="HIDE_OFF")
        return
    point = to_scene(building, stop.elevation.origin)
    towards = to_scene(building, stop.elevation.axes[2])
    is_on = is_marked(building, point, towards)
    button = cell.operator(
        "windowsmith.mark_unreadable", text="", icon="HIDE_ON" if is_on else "HIDE_OFF", depress=is_on
    )
    set_properties(button, point=point, towards=towards)


def _draw_figures(layout: UILayout, building: Object | None) -> None:
    """Draws two lines: a building's counts, and the area and window-to-wall ratio of its windows alone."""
    column = layout.column(align=True)
    if building is None or not has_results(building):
        column.label(text="No building is selected" if building is None else "This building is not searched")
        column.label(text="")
        return
    table = index.of(building)
    counts: dict[str, int] = {kind: int((table.is_shown & (table.kinds == kind)).sum()) for kind in WINDOW_KINDS}
    is_counted = table.is_shown & (table.kinds == "window")
    window_area = table.areas()[is_counted].sum() if is_counted.any() else 0
    try:
        wall_area = read_history(building).wall_area
    except InputError:
        # A damaged record is for an operator to report. Drawing must go on.
        wall_area = 0
    ratio = f", {window_area / wall_area:.1%} of the walls" if wall_area else ""
    column.label(text=counted_by_kind(counts))
    column.label(text=f"{window_area:,.0f} m²{ratio}")


class WINDOWSMITH_PT_edit(SidebarPanel):
    """Add, remove and reshape windows by hand"""

    bl_label = "Edit"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Shows the panel for any mesh, since windows can be added without a search."""
        return active_building(context) is not None or bool(index.tables())

    def draw(self, context: Context) -> None:
        """Draws the switch of the Windows tool, and the buttons that select, correct and apply a correction."""
        layout = self.layout
        layout.enabled = context.mode == "OBJECT"
        is_active = is_tool_active(context)
        switch = layout.operator(
            "wm.tool_set_by_id", text="Click or Drag to Add", icon="RESTRICT_SELECT_OFF", depress=is_active
        )
        set_properties(switch, name="builtin.select_box" if is_active else TOOL_ID)
        row = layout.row(align=True)
        for grouping in get_args(Grouping):
            set_properties(row.operator("windowsmith.select_by", text=grouping.title()), by=grouping)

        grid = layout.column(align=True)
        for operator_ids in EDIT_BUTTONS:
            row = grid.row(align=True)
            for operator_id in operator_ids:
                row.operator(operator_id)
        _draw_apply_to_type(layout)


def _draw_apply_to_type(layout: UILayout) -> None:
    """Draws what the last correction would do on its wall, above a button for each scope."""
    preview = last_correction.preview()
    column = layout.column(align=True)
    column.enabled = last_correction.building() is not None
    caption = preview.caption if preview is not None else ""
    column.label(text=f"Apply to Type: {caption.lower()}" if caption else "Apply to Type")
    row = column.row(align=True)
    for scope, label in (("WALL", "This Wall"), ("BUILDING", "Building")):
        set_properties(row.operator("windowsmith.apply_to_type", text=label), scope=scope)


class WINDOWSMITH_PT_windows(SidebarPanel):
    """The active building's windows, by name"""

    bl_label = "Windows"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Shows the panel together with the Review panel."""
        return WINDOWSMITH_PT_review.poll(context)

    def draw(self, context: Context) -> None:
        """Draws the list, above the two buttons that concern all of it."""
        draw_list(self.layout, WINDOWSMITH_UL_windows, "windowsmith_row")
        row = self.layout.row(align=True)
        row.operator("windowsmith.renumber")
        row.operator("windowsmith.remove_all")

"""The panels about the active building's windows: reviewing them, and correcting them."""

from bpy.types import Context, Object, UILayout

from ..core.errors import InputError
from ..core.util.wording import counted
from ..scene.properties import scene_properties
from ..scene.viewport.handles import TOOL_ID, is_tool_active
from ..scene.viewport.selection import active_building, has_results
from ..scene.windows.history import read_history
from ..scene.windows.index import index
from .parts import EDIT_BUTTONS, SidebarPanel, set_properties
from .window_list import draw_window_list


class WINDOWSMITH_PT_windows(SidebarPanel):
    """Look through the active building's windows"""

    bl_label = "Windows"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Shows the panel once the active building has been searched, or has windows."""
        building = active_building(context)
        return building is not None and has_results(building)

    def draw_header_preset(self, context: Context) -> None:
        """Puts the overlay's switch in the header."""
        self.layout.prop(scene_properties(), "overlay", text="", icon="OVERLAY")

    def draw(self, context: Context) -> None:
        """Draws the building's figures, its list of windows, the Confidence slider and the review buttons."""
        building = active_building(context)
        assert building is not None
        _draw_figures(self.layout, building)
        draw_window_list(self.layout)
        self.layout.prop(scene_properties(), "threshold", slider=True)

        doubtful_count = index.of(building).is_doubtful.sum()
        review = self.layout.column(align=True)
        review.operator("windowsmith.next_doubtful", text=f"Next Doubtful ({doubtful_count:,})", icon="QUESTION")
        row = review.row(align=True)
        row.operator("windowsmith.keep", icon="CHECKMARK")
        row.operator("windowsmith.remove", icon="X")


def _draw_figures(layout: UILayout, building: Object) -> None:
    """Draws the building's name, and the count, area and window-to-wall ratio of its windows.

    Doors and balconies are counted apart, and are no part of the area.
    """
    table = index.of(building)
    is_counted = table.is_shown & (table.kinds == "window")
    window_area = table.areas()[is_counted].sum() if is_counted.any() else 0
    try:
        wall_area = read_history(building).wall_area
    except InputError:
        # A damaged record is for an operator to report. Drawing must go on.
        wall_area = 0
    column = layout.column(align=True)
    column.label(text=building.name, icon="HOME")
    column.label(text=f"{counted(int(is_counted.sum()), 'window')}, {window_area:,.0f} m²")
    for kind, label in (("door", "Doors"), ("balcony", "Balconies")):
        count = (table.is_shown & (table.kinds == kind)).sum()
        if count:
            column.label(text=f"{label}: {count:,}")
    if wall_area:
        column.label(text=f"Window-to-wall ratio {window_area / wall_area:.1%}")


class WINDOWSMITH_PT_edit(SidebarPanel):
    """Add and reshape windows by hand"""

    bl_label = "Edit"

    @classmethod
    def poll(cls, context: Context) -> bool:
        """Shows the panel for any mesh, since windows can be added without a search."""
        return active_building(context) is not None

    def draw(self, context: Context) -> None:
        """Draws the switch of the Windows tool above the edit buttons."""
        layout = self.layout
        layout.enabled = context.mode == "OBJECT"
        is_active = is_tool_active(context)
        switch = layout.operator(
            "wm.tool_set_by_id", text="Click or Drag to Add", icon="RESTRICT_SELECT_OFF", depress=is_active
        )
        set_properties(switch, name="builtin.select_box" if is_active else TOOL_ID)
        grid = layout.column(align=True)
        for operator_ids in EDIT_BUTTONS:
            row = grid.row(align=True)
            for operator_id in operator_ids:
                row.operator(operator_id)

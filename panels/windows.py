"""The active building's windows: their list, and the tools that correct them."""

from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from ..core.errors import InputError
from ..scene.read.mesh import read_array
from ..scene.viewport.handles import TOOL
from ..scene.windows.history import PROPERTY, read_history
from ..scene.windows.index import SURE, Table, index
from ..scene.windows.objects import CONFIRMED, active_building, name_order
from .parts import InSidebar

EDITS = "find_similar select_similar", "split merge", "align equalise", "repeat reshape", "renumber remove_all"


@lru_cache(maxsize=1)
def _listing(table: Table, uids: bytes, text: str, flag: int) -> tuple[list[int], list[int]]:
    """Which of the file's objects the list shows, and where. Blender asks at every redraw."""
    names = {o.session_uid: o.name for o, shown in zip(table.objects, table.is_shown, strict=True) if shown}
    order = sorted((uid for uid in names if text in names[uid].lower()), key=lambda uid: name_order(names[uid]))
    ranks = dict(zip(order, range(len(order)), strict=True))
    keys = np.array([ranks.get(uid, len(order)) for uid in np.frombuffer(uids, np.int32).tolist()])
    return ((keys < len(order)) * flag).tolist(), np.argsort(np.argsort(keys, kind="stable")).tolist()


class WINDOWSMITH_UL_windows(bpy.types.UIList):
    def draw_item(
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active_data: Any, name: str
    ) -> None:
        score = item.get("score", 1.0)
        row = layout.split(factor=0.6)
        row.label(text=item.name, icon="QUESTION" if score < SURE and not item.get(CONFIRMED) else "MESH_PLANE")
        row.label(text=f"{item.get('width', 0):.1f} x {item.get('height', 0):.1f} m")

    def filter_items(self, context: Any, data: Any, name: str) -> tuple[list[int], list[int]]:
        uids = read_array(bpy.data.objects, "session_uid", np.int32).tobytes()
        return _listing(index.of(active_building(context)), uids, self.filter_name.lower(), self.bitflag_filter_item)


class WINDOWSMITH_PT_windows(InSidebar, bpy.types.Panel):
    bl_label = "Windows"

    @classmethod
    def poll(cls, context: Any) -> bool:
        building = active_building(context)
        return bool(building) and (PROPERTY in building or building in index.tables())

    def draw_header_preset(self, context: Any) -> None:
        self.layout.prop(context.scene.windowsmith, "overlay", text="", icon="OVERLAY")

    def draw(self, context: Any) -> None:
        layout, building = self.layout, active_building(context)
        table = index.of(building)
        counts = table.is_shown & ~table.is_door
        area = table.areas()[counts].sum() if counts.any() else 0
        try:
            wall_area = read_history(building).wall_area
        except InputError:
            wall_area = 0
        figures = layout.column(align=True)
        figures.label(text=building.name, icon="HOME")
        figures.label(text=f"{counts.sum():,} windows, {area:,.0f} m²")
        if wall_area:
            figures.label(text=f"Window-to-wall ratio {area / wall_area:.1%}")
        layout.template_list(
            "WINDOWSMITH_UL_windows", "", bpy.data, "objects", context.window_manager, "windowsmith_row", rows=4
        )
        layout.prop(context.scene.windowsmith, "threshold", slider=True)
        review = layout.column(align=True)
        review.operator(
            "windowsmith.next_doubtful", text=f"Next Doubtful ({table.is_doubtful.sum():,})", icon="QUESTION"
        )
        row = review.row(align=True)
        row.operator("windowsmith.keep", icon="CHECKMARK")
        row.operator("windowsmith.remove", icon="X")


class WINDOWSMITH_PT_edit(InSidebar, bpy.types.Panel):
    bl_label = "Edit"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(active_building(context))

    def draw(self, context: Any) -> None:
        tool = context.workspace.tools.from_space_view3d_mode(context.mode, create=False)
        is_active, layout = bool(tool and tool.idname == TOOL), self.layout
        layout.enabled = context.mode == "OBJECT"
        button = layout.operator(
            "wm.tool_set_by_id", text="Click or Drag to Add", icon="RESTRICT_SELECT_OFF", depress=is_active
        )
        button.name = "builtin.select_box" if is_active else TOOL
        grid = layout.column(align=True)
        for pair in EDITS:
            row = grid.row(align=True)
            for name in pair.split():
                row.operator(f"windowsmith.{name}")

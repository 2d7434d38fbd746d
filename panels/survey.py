"""The Survey panel."""

from typing import Any

import bpy

from ..core.settings import ViewSettings
from ..core.survey.facade import DIRECTIONS, Facade, building_figures
from ..scene.status import status
from ..scene.viewport.overlay import LEGENDS
from ..scene.windows.objects import active_building
from .parts import InSidebar, draw_settings

MOST_ROWS = 8
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def _share(ratio: Any) -> str:
    return "-" if ratio is None else f"{ratio:.0%}"


def _draw_facades(layout: Any, facades: list[Facade]) -> None:
    figures, column = building_figures(facades), layout.column(align=True)
    column.label(text=f"Window ratio {_share(figures['window_ratio'])}, {figures['storeys'] or '?'} storeys")
    column.label(text="   ".join(f"{name[0].upper()} {_share(figures[f'window_ratio_{name}'])}" for name in DIRECTIONS))
    column = layout.box().column(align=True)
    for facade in sorted(facades, key=lambda facade: -(facade.area_m2 or 0))[:MOST_ROWS]:
        facing = _COMPASS[round((facade.azimuth or 0) / 45) % 8]
        row = column.split(factor=0.6)
        row.label(text=f"{facing}, {facade.area_m2:,.0f} m², {facade.window_count or 0} windows")
        row.label(text=facade.wall_colour or "")
        column.label(text=f"      {_share(facade.window_ratio)}  {LEGENDS['type'][facade.facade_type][0]}")
    if len(facades) > MOST_ROWS:
        column.label(text=f"and {len(facades) - MOST_ROWS:,} smaller")


class WINDOWSMITH_PT_survey(InSidebar, bpy.types.Panel):
    bl_label, bl_options = "Survey", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, building, settings = self.layout, active_building(context), context.scene.windowsmith
        row = layout.row(align=True)
        row.operator("windowsmith.survey")
        row.operator("windowsmith.save_survey", text="", icon="FILE_TICK")
        if surveyed := building and status.surveyed.get(building.session_uid):
            layout.row().prop(settings, "colouring", expand=True)
            legend = layout.grid_flow(columns=2, align=True)
            for name, colour in LEGENDS.get(settings.colouring, {}).values():
                row = legend.row(align=True)
                row.template_node_socket(color=(*colour, 1))
                row.label(text=name)
            _draw_facades(layout, [facade for facade, _ in surveyed])
        layout.separator()
        draw_settings(layout, context, ViewSettings)
        layout.operator("windowsmith.capture_views", icon="RENDER_STILL")

"""The Survey panel."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from bpy.types import Context, Object, UILayout

from ..core.settings import ViewSettings
from ..core.shapes.outlines import transformed
from ..core.shapes.triangles import triangle_area_normals
from ..core.survey.building_figures import sum_up_building
from ..core.survey.facade import MEASURED, UNREADABLE, Facade
from ..core.util.arrays import Floats
from ..core.util.wording import counted
from ..scene.properties import scene_properties
from ..scene.status import SurveyedFacade, status
from ..scene.viewport.legends import LEGENDS, legend_entry
from ..scene.viewport.selection import active_building
from .parts import SidebarPanel, draw_settings

#: Only the largest facades are listed, so that the panel fits on a screen. Save Survey writes them all.
MOST_FACADES = 8
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class WINDOWSMITH_PT_survey(SidebarPanel):
    """Measure each facade's window ratio, type and colour"""

    bl_label = "Survey"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        """Draws the survey's buttons, the active building's figures once it is surveyed, and Capture Views."""
        layout = self.layout
        row = layout.row(align=True)
        row.operator("windowsmith.survey")
        row.operator("windowsmith.save_survey", text="", icon="FILE_TICK")

        building = active_building(context)
        if building is not None and status.surveyed.get(building.session_uid):
            surveyed = status.surveyed[building.session_uid]
            _draw_legend(layout)
            _draw_building_figures(layout, [facade for facade, _ in surveyed])
            _draw_largest_facades(layout, building, surveyed)

        layout.separator()
        draw_settings(layout, ViewSettings)
        layout.operator("windowsmith.capture_views", icon="RENDER_STILL")


def _percentage(ratio: float | None) -> str:
    """Returns a share as a percentage, or a dash where it is unknown."""
    return "-" if ratio is None else f"{ratio:.0%}"


def _draw_legend(layout: UILayout) -> None:
    """Draws the choice of what tints the walls, and the meaning of each tint."""
    layout.row().prop(scene_properties(), "colouring", expand=True)
    grid = layout.grid_flow(columns=2, align=True)
    for entry in LEGENDS[scene_properties().colouring]:
        row = grid.row(align=True)
        row.template_node_socket(color=(*entry.rgb, 1))
        row.label(text=entry.label)


def _draw_building_figures(layout: UILayout, facades: Sequence[Facade]) -> None:
    """Draws the building's storeys and window ratio, as a whole and towards each point of the compass."""
    figures = sum_up_building(facades)
    ratios = {
        "N": figures.window_ratio_north,
        "E": figures.window_ratio_east,
        "S": figures.window_ratio_south,
        "W": figures.window_ratio_west,
    }
    column = layout.column(align=True)
    column.label(text=f"Window ratio {_percentage(figures.window_ratio)}, {figures.storeys or '?'} storeys")
    column.label(text="   ".join(f"{letter} {_percentage(ratio)}" for letter, ratio in ratios.items()))
    if figures.glass_area_m2 is not None:
        column.label(text=f"Glass: {figures.glass_area_m2:,.0f} m² seen")
    if figures.estimated_glass_m2:
        column.label(text=f"and {figures.estimated_glass_m2:,.0f} m² estimated")
    if figures.visible_share < 1:
        column.label(text=f"Measured on {figures.visible_share:.0%} of the walls", icon="INFO")


def _draw_largest_facades(layout: UILayout, building: Object, surveyed: Sequence[SurveyedFacade]) -> None:
    """Draws the figures of each of the largest facades."""
    column = layout.box().column(align=True)
    largest_first = sorted(surveyed, key=lambda pair: pair[0].area_m2 or 0, reverse=True)
    for facade, triangles in largest_first[:MOST_FACADES]:
        _draw_facade(column, facade, transformed(np.array(building.matrix_world), triangles))
    if len(surveyed) > MOST_FACADES:
        column.label(text=f"and {len(surveyed) - MOST_FACADES:,} smaller")


def _draw_facade(column: UILayout, facade: Facade, triangles: Floats) -> None:
    """Draws a facade's direction and area, with its figures or the reason why it has none.

    Args:
        triangles: (n, 3, 3) in the scene.
    """
    compass_point = round((facade.azimuth or 0) / 360 * len(_COMPASS)) % len(_COMPASS)
    is_measured = facade.status == MEASURED
    summary = counted(facade.window_count or 0, "window") if is_measured else facade.status.replace("_", " ")
    row = column.row(align=True)
    row.label(text=f"{_COMPASS[compass_point]}, {facade.area_m2:,.0f} m², {summary}")
    icon: Literal["HIDE_ON", "HIDE_OFF"] = "HIDE_ON" if facade.status == UNREADABLE else "HIDE_OFF"
    button = row.operator("windowsmith.mark_unreadable", text="", icon=icon, emboss=False)
    button.point = triangles.mean(axis=(0, 1)).tolist()
    button.towards = triangle_area_normals(triangles).sum(axis=0).tolist()
    if not is_measured:
        return
    column.label(text=f"      {_percentage(facade.window_ratio)}  {legend_entry(facade, 'type').label}")
    surface = " ".join(filter(None, [facade.colour_name, facade.material]))
    column.label(text=f"      {surface}, {facade.visible_share:.0%} seen")

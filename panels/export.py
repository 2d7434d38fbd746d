"""The panel that previews and starts an export, and holds its settings."""

from bpy.types import Context, UILayout

from ..core.settings import ExportSettings
from ..scene.export.preview_state import is_outdated, shown_time
from ..scene.properties import scene_properties
from .parts import SidebarPanel, set_properties

#: The preview's switch: each position with its label and icon.
_TIMES = (("OFF", "Off", "NONE"), ("DAY", "Day", "LIGHT_SUN"), ("NIGHT", "Night", "LIGHT"))


class WINDOWSMITH_PT_export(SidebarPanel):
    """Write the buildings and their windows to files"""

    bl_label = "Export"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: Context) -> None:
        """Puts the most common export in the header, where it shows while the panel is closed."""
        self.layout.operator("windowsmith.export_unity", text="For Unity", icon="EXPORT")

    def draw(self, context: Context) -> None:
        """Draws the preview's switch, the settings, and a button for each export."""
        _draw_preview(self.layout)
        _draw_settings(self.layout)
        row = self.layout.row(align=True)
        row.operator("windowsmith.use_for_type")
        row.operator("windowsmith.release_model", text="", icon="X")
        buttons = self.layout.column(align=True)
        buttons.operator("windowsmith.export_unity")
        buttons.operator("windowsmith.copy_unity_scripts")
        buttons.operator("windowsmith.export_city")
        buttons.operator("windowsmith.export_labels")


def _draw_preview(layout: UILayout) -> None:
    """Draws Off, Day and Night, and under them a button that is live when the settings have changed."""
    shown = shown_time()
    column = layout.column(align=True)
    column.label(text="Preview")
    row = column.row(align=True)
    for time, label, icon in _TIMES:
        button = row.operator("windowsmith.preview", text=label, icon=icon, depress=time == shown)  # type: ignore[arg-type]
        set_properties(button, time=time)
    row = column.row(align=True)
    row.enabled = is_outdated()
    set_properties(row.operator("windowsmith.preview", text="Update", icon="FILE_REFRESH"), time=shown)


def _draw_settings(layout: UILayout) -> None:
    """Draws the export's settings, and dims those that the others leave without effect."""
    properties = scene_properties()
    settings = ExportSettings.read_from(properties)
    has_effect = {
        "materials": not settings.is_framed,
        "openings": not settings.is_framed,
        "recess": settings.is_framed or settings.openings,
        "seed": settings.has_lights,
    }
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    for name, _, _ in settings.options():
        row = column.row()
        row.active = has_effect.get(name, True)
        row.prop(properties, name)
    column.prop(properties, "origin")

"""Operators that start with Blender's file browser."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ..core.errors import InputError
from .base import LongOperator, Reporting

FOLDER = {"directory": StringProperty(name="Folder", subtype="DIR_PATH")}


class AsksForPath(LongOperator):
    """It supplies `act`, or else `steps`, which run without blocking once the browser closes."""

    directory: str

    def folder(self) -> Path:
        if not self.directory:
            raise InputError("No folder is given; set directory.")
        return Path(bpy.path.abspath(self.directory)).absolute()

    def folder_for_labels(self) -> Path:
        """Blender's browser warns of no overwriting in a folder, and labels there may have been corrected by hand."""
        for name in ("annotations.json", "via_region_data.json"):
            if (self.folder() / name).exists():
                raise InputError(f"{self.folder()} holds {name} already; choose an empty folder.")
        return self.folder()

    def invoke(self, context: Any, event: Any) -> set[str]:
        self._was_clicked = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        if not hasattr(self, "steps"):
            return Reporting.execute(self, context)
        return super().invoke(context, None) if getattr(self, "_was_clicked", False) else super().execute(context)

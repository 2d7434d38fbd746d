"""Installing and checking the engine."""

from typing import Any

import bpy

from ..core.settings import Settings
from ..core.util.steps import Steps
from ..scene import engine
from .base import LongOperator


class WINDOWSMITH_OT_install_engine(LongOperator, bpy.types.Operator):
    """Download PyTorch and the models into a folder of their own. After a failure it goes on where it stopped"""

    bl_idname = "windowsmith.install_engine"
    bl_label = "Install Engine"
    __annotations__ = {
        "again": bpy.props.BoolProperty(
            name="Repair", description="Also go over an engine that seems complete", options={"SKIP_SAVE"}
        )
    }

    def steps(self, context: Any) -> Steps[str]:
        return engine.install(Settings.read_from(context.scene.windowsmith).sam_size, again=self.again)

    def conclude(self, device: str) -> tuple[str, tuple[str, ...]]:
        return f"The engine is ready ({device})", ()


class WINDOWSMITH_OT_doctor(LongOperator, bpy.types.Operator):
    """Report versions, the device and the models, and what to do about any problem"""

    bl_idname, bl_label = "windowsmith.doctor", "Check Installation"

    def steps(self, context: Any) -> Steps[list[tuple[bool, str]]]:
        return engine.examine(Settings.read_from(context.scene.windowsmith))

    def conclude(self, findings: list[tuple[bool, str]]) -> tuple[str, tuple[str, ...]]:
        return ". ".join(text for ok, text in findings if ok), tuple(text for ok, text in findings if not ok)

"""Operators that install and check the engine."""

from bpy.props import BoolProperty
from bpy.types import Context

from ..core.util.steps import Steps
from ..scene import engine
from ..scene.properties import scene_settings
from .base import Success
from .jobs import JobOperator


class WINDOWSMITH_OT_install_engine(JobOperator):
    """Download PyTorch and the models into a folder of their own. After a failure it goes on where it stopped"""

    bl_idname = "windowsmith.install_engine"
    bl_label = "Install Engine"
    needs_object_mode = False

    again: BoolProperty(name="Repair", description="Also go over an engine that seems complete", options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps[Success]:
        """Installs what is missing, including the SAM2 size that the scene's settings ask for."""
        device = yield from engine.install(scene_settings().sam_size, again=self.again)
        return Success(f"The engine is ready ({device})")


class WINDOWSMITH_OT_doctor(JobOperator):
    """Report versions, the device and the models, and what to do about any problem"""

    bl_idname = "windowsmith.doctor"
    bl_label = "Check Installation"
    needs_object_mode = False

    def steps(self, context: Context) -> Steps[Success]:
        """Reports what is in order as the summary, and each problem as a warning."""
        checks = yield from engine.examine(scene_settings())
        in_order = [check.text for check in checks if check.is_ok]
        problems = [check.text for check in checks if not check.is_ok]
        return Success(". ".join(in_order), problems)

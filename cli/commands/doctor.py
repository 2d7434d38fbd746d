"""Report versions, the device and the models, and what to do about any problem."""

from argparse import ArgumentParser, Namespace
from importlib.metadata import version

from ...core.settings import Settings
from ...core.util.check import Check
from ..options import add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    add_settings(parser, only=("preset", "device", "sam"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Prints a line for each check. Returns 1 if any of them found a problem."""
    from ...core.pipelines.doctor import examine

    checks = [Check(is_ok=True, text=f"Windowsmith {version('windowsmith')}"), _check_blender()]
    checks.extend(examine(settings_from(arguments, Settings), folders_from(arguments)))
    for check in checks:
        verdict = "ok" if check.is_ok else "PROBLEM"
        print(f"{verdict:7} {check.text}")
    return 0 if all(check.is_ok for check in checks) else 1


def _check_blender() -> Check:
    """Tries to load Blender's module, which the command needs and the add-on's engine does not."""
    try:
        import bpy
    except ImportError as error:
        remedy = "install bpy and the X11 and OpenGL libraries"
        return Check(is_ok=False, text=f"Blender's module cannot be loaded ({error}); {remedy}.")
    return Check(is_ok=True, text=f"Blender {bpy.app.version_string}")

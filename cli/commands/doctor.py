"""Report versions, the device and the models, and what to do about any problem."""

from argparse import ArgumentParser, Namespace
from importlib.metadata import version

from ...core.settings import Settings
from ..options import add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    add_settings(parser, only=("preset", "device", "sam"))
    add_machine_options(parser)


def _blender() -> tuple[bool, str]:
    try:
        import bpy
    except ImportError as error:
        return False, f"Blender's module cannot be loaded ({error}); install bpy and the X11 and OpenGL libraries."
    return True, f"Blender {bpy.app.version_string}"


def run(arguments: Namespace) -> int:
    from ...core.pipelines.doctor import examine

    findings = [(True, f"Windowsmith {version('windowsmith')}"), _blender()]
    findings += examine(settings_from(arguments, Settings), folders_from(arguments))
    for is_in_order, text in findings:
        print("ok     " if is_in_order else "PROBLEM", text)
    return int(not all(is_in_order for is_in_order, _ in findings))

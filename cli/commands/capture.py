"""Render each building from the front of each main facade, as a 3D map would show it."""

from argparse import ArgumentParser, Namespace

from ...core.formats.kinds import MODEL_SUFFIXES
from ...core.settings import Settings, ViewSettings
from ..batch.planning import plan_inputs
from ..batch.running import run_tasks
from ..batch.survey_task import CaptureTask
from ..options import add_inputs, add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    add_inputs(parser, "MODEL")
    add_settings(parser, group=ViewSettings)
    add_settings(parser, only=("threshold", "up", "unit", "scale", "theme", "device"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Writes a folder of views for each model. Returns the exit status."""
    settings = settings_from(arguments, Settings)
    views = settings_from(arguments, ViewSettings)
    inputs = plan_inputs(arguments.inputs, arguments.output, writer="capture", suffixes=MODEL_SUFFIXES)
    tasks = [
        CaptureTask(
            input=planned.path,
            destination=planned.destination,
            settings=settings,
            folders=folders_from(arguments),
            views=views,
        )
        for planned in inputs
    ]
    return run_tasks(tasks)

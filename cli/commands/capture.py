"""Render each building from the front of each main facade, as a 3D map would show it."""

from argparse import ArgumentParser, Namespace

from ...core.formats.kinds import MODEL_SUFFIXES
from ...core.settings import Settings, ViewSettings
from ..batch.inputs import expand
from ..batch.runner import Task, in_this_process, run_batch
from ..console import fetch_models
from ..options import add_inputs, add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    add_inputs(parser, "MODEL")
    add_settings(parser, group=ViewSettings)
    add_settings(parser, only=("threshold", "up", "unit", "device"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    settings, folders, views = (
        settings_from(arguments, Settings),
        folders_from(arguments),
        settings_from(arguments, ViewSettings),
    )
    inputs = expand(arguments.inputs, MODEL_SUFFIXES, arguments.output)
    if views.labels:
        fetch_models(settings.sam_size, folders.models)
    work = "survey_input", "capture_model"
    tasks = [Task(work, path, arguments.output / stem, settings, folders, view_settings=views) for path, stem in inputs]
    return run_batch(tasks, in_this_process)

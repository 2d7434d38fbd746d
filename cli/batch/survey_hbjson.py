"""Writes the survey's inputs as energy models, from the database."""

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...core.errors import InputError
from ...core.survey.database import Database
from ...core.util.names import valid_text
from ...core.util.outputs import staged_outputs
from ..options import UsageError
from .survey_task import SurveyTask


def require_honeybee() -> None:
    """Refuses the export if its library is missing. This comes before any work."""
    if importlib.util.find_spec("honeybee") is None:
        raise UsageError("--export hbjson needs honeybee-core; install windowsmith[hbjson]")


def export_hbjson(tasks: Sequence[SurveyTask], database: Database, warn: Callable[[str], None]) -> bool:
    """Writes NAME.hbjson for each model that has been surveyed. Returns whether each of those gave a file."""
    if all(task.is_picture for task in tasks):
        warn("--export hbjson needs models; a picture has no shape to make a room of.")
        return False
    is_complete = True
    unfinished = database.inputs.unfinished()
    for task in tasks:
        input_name = database.inputs.name_of(task.input)
        if task.is_picture or input_name is None or input_name in unfinished:
            continue
        try:
            _export(task, input_name, database, warn)
        except InputError as refusal:
            warn(f"{task.input}: {refusal}")
            is_complete = False
    return is_complete


def _export(task: SurveyTask, input_name: str, database: Database, warn: Callable[[str], None]) -> None:
    from ...core.energy.hbjson import write_hbjson
    from ...core.energy.site import read_site

    with staged_outputs(replace(task.destination, writer="survey-hbjson", number=1)) as outputs:
        staged = outputs.folder / f"{outputs.name}.hbjson"
        written = write_hbjson(read_site(database, input_name), valid_text(task.destination.name), staged)
    for warning in written.warnings:
        warn(f"{task.input}: warning: {warning}")
    for note in outputs.notes:
        warn(f"{task.input}: {note}")
    print(f"{outputs.final_paths[staged]}: {written.summary}")

"""Survey the facades of models or pictures into a database, CSV tables, a GeoPackage and a page for checking."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.formats.kinds import MODEL_SUFFIXES, PICTURE_SUFFIXES, TILESET_NAME, suffix_of
from ...core.settings import Settings
from ...core.survey.database import Database
from ...core.survey.publishing import open_survey, publish
from ...core.survey.source import SurveySource
from ...core.util.names import valid_text
from ...core.util.wording import counted
from ..batch.cluster_options import add_cluster_options, cluster_from
from ..batch.handover import take_handover
from ..batch.planning import folder_name_of, plan_inputs
from ..batch.resuming import up_to_date_record
from ..batch.running import run_tasks
from ..batch.survey_task import SurveyTask
from ..batch.tasks import TaskResult
from ..options import UsageError, add_inputs, add_machine_options, add_settings, folders_from, settings_from

if TYPE_CHECKING:
    from ...core.survey.register import Register


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    add_inputs(parser, "MODEL_OR_PICTURE")
    parser.add_argument("--register", type=Path, metavar="FILE", help="a CSV or xlsx table of buildings, to join")
    parser.add_argument("--key", metavar="COLUMN", help="the register's column of building ids")
    parser.add_argument(
        "--encoding", metavar="NAME", help="the code page of a CSV register that is not UTF-8, such as cp1252"
    )
    parser.add_argument(
        "--labels", type=Path, metavar="FILE", help="take the pictures' facades and windows from VIA or COCO labels"
    )
    parser.add_argument(
        "--marked", action="store_true", help="also write each picture with its facades and windows drawn in"
    )
    add_settings(
        parser, only=("preset", "threshold", "up", "unit", "scale", "crs", "theme", "device", "sam", "resizer")
    )
    add_cluster_options(parser)
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Surveys each input that is not up to date, and writes the survey's files. Returns the exit status."""
    register = _register_from(arguments)
    tasks = _tasks_from(arguments)
    with open_survey(arguments.output) as database:
        pending = [task for task in tasks if arguments.again or not _is_up_to_date(task, database)]
        status = run_tasks(
            pending,
            cluster=cluster_from(arguments),
            up_to_date_count=len(tasks) - len(pending),
            on_result=partial(_store, database, arguments.output),
        )
        if register is not None:
            database.replace_register(register.rows)
        published = publish(database)
        for note in published.notes:
            _warn(note)
        for line in published.unmatched_lines:
            print(line)
        print(f"{published.table}: {counted(database.facade_count(), 'facade')}")
    return status


def _register_from(arguments: Namespace) -> "Register | None":
    """Reads the register, if one is given. This comes first, so that an unusable one is refused before any work."""
    if bool(arguments.register) != bool(arguments.key):
        raise UsageError("give --register and --key together")
    if arguments.register is None:
        if arguments.encoding is not None:
            raise UsageError("--encoding is that of the register; give --register too")
        return None
    from ...core.survey.register import read_register

    register = read_register(arguments.register, arguments.key, arguments.encoding)
    if register.note:
        _warn(register.note)
    return register


def _tasks_from(arguments: Namespace) -> list[SurveyTask]:
    """Makes a task for each input on the command line. Pictures in a folder of models are their textures."""
    settings = settings_from(arguments, Settings)
    inputs = plan_inputs(
        arguments.inputs, arguments.output, writer="survey", suffixes=MODEL_SUFFIXES, otherwise=PICTURE_SUFFIXES
    )
    return [
        SurveyTask(
            input=planned.path,
            destination=planned.destination,
            settings=settings,
            folders=folders_from(arguments),
            labels=arguments.labels,
            marked=arguments.marked,
        )
        for planned in inputs
    ]


def _is_up_to_date(task: SurveyTask, database: Database) -> bool:
    """Returns whether the input's rows were made from the same files and options, and its marked picture is there."""
    if not task.is_unchanged_since(database.inputs.fingerprint_of(task.input)):
        return False
    writes_a_file = task.marked and task.is_picture
    return not writes_a_file or up_to_date_record(task) is not None


def _store(database: Database, output: Path, task: SurveyTask, result: TaskResult) -> None:
    """Moves a finished task's facades into the database. Its input is named by its path within the run."""
    folder = task.destination.folder.relative_to(output)
    if suffix_of(task.input) == TILESET_NAME:
        folder /= folder_name_of(task.input)
    name = (folder / task.input.name).as_posix()
    is_known = database.inputs.name_of(task.input) is not None
    with take_handover(task.destination.folder / task.handover_name) as handover:
        source = SurveySource(path=task.input, name=name, unsaved_id=handover.unsaved_id)
        stored_name = database.store_input(source, handover.facades, result.fingerprint)
    if not is_known and stored_name != valid_text(name):
        _warn(f'The survey has another input called {name}, so the rows of {task.input} have "{stored_name}".')


def _warn(sentence: str) -> None:
    print(f"windowsmith: {sentence}", file=sys.stderr)

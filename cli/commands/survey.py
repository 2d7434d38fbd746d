"""Survey the facades of models or pictures into a database, CSV tables, a GeoPackage and a page for checking."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import EngineError
from ...core.formats.kinds import MODEL_SUFFIXES, PICTURE_SUFFIXES
from ...core.settings import Settings
from ...core.survey.database import Database
from ...core.survey.publishing import open_survey, publish
from ...core.util.wording import counted
from ..batch.cluster_options import NO_CLUSTER, ClusterOptions, add_cluster_options, cluster_from
from ..batch.planning import plan_inputs
from ..batch.resuming import up_to_date_record
from ..batch.running import run_tasks
from ..batch.survey_hbjson import export_hbjson, require_honeybee
from ..batch.survey_storing import SurveyStore
from ..batch.survey_task import SurveyTask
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
    parser.add_argument(
        "--export",
        choices=["hbjson"],
        type=str.lower,
        help="also write each model as NAME.hbjson, with closed rooms for energy and daylight studies",
    )
    add_settings(
        parser, only=("preset", "threshold", "up", "unit", "scale", "crs", "theme", "device", "sam", "resizer")
    )
    add_cluster_options(parser)
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Surveys each input that is not up to date, and writes the survey's files. Returns the exit status."""
    if arguments.export:
        require_honeybee()
    register = _register_from(arguments)
    tasks = _tasks_from(arguments)
    cluster = cluster_from(arguments)
    with open_survey(arguments.output) as database:
        if register is not None:
            database.replace_register(register.rows)
        pending = [task for task in tasks if arguments.again or not _is_up_to_date(task, database)]
        if arguments.again:
            for task in pending:
                shutil.rmtree(task.working_folder, ignore_errors=True)
        try:
            status = _survey(pending, database, cluster, up_to_date_count=len(tasks) - len(pending))
        except (KeyboardInterrupt, EngineError):
            if database.facade_count():
                _warn("Stopped; writing the files of the buildings that are done.")
                _publish(database)
            raise
        _publish(database)
        if arguments.export and not export_hbjson(tasks, database, _warn):
            status = 1
    return status


def _survey(tasks: Sequence[SurveyTask], database: Database, cluster: ClusterOptions, up_to_date_count: int) -> int:
    """Runs the tasks. The database gets the buildings that are done, also of a task that fails or is stopped."""
    store = SurveyStore(database, _warn)
    if cluster == NO_CLUSTER:
        tasks = [replace(task, store_done=partial(store.store_done, task)) for task in tasks]
    try:
        return run_tasks(tasks, cluster=cluster, up_to_date_count=up_to_date_count, on_result=store.store_finished)
    finally:
        for task in tasks:
            store.store_done(task)


def _publish(database: Database) -> None:
    """Writes the survey's files, and tells the user about them."""
    published = publish(database)
    for note in published.notes:
        _warn(note)
    for name in database.inputs.unfinished():
        _warn(f"The survey of {name} is not finished; run the same command again to go on with it.")
    for line in published.unmatched_lines:
        print(line)
    print(f"{published.table}: {counted(database.facade_count(), 'facade')}")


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


def _warn(sentence: str) -> None:
    print(f"windowsmith: {sentence}", file=sys.stderr)

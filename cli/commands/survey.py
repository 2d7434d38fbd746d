"""Survey the facades of models or pictures into facades.sqlite, facades.csv and facades.html."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...core.formats.kinds import MODEL_SUFFIXES, PICTURE_SUFFIXES, suffix_of
from ...core.settings import Settings
from ..batch.cluster import add_cluster_options, runner_for
from ..batch.inputs import expand
from ..batch.runner import Done, Task, run_batch
from ..options import UsageError, add_inputs, add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_inputs(parser, "MODEL_OR_PICTURE")
    add("--register", type=Path, metavar="FILE", help="a CSV or xlsx table of buildings, to join")
    add("--key", metavar="COLUMN", help="the register's column of building ids")
    add("--labels", type=Path, metavar="FILE", help="take the pictures' facades and windows from VIA or COCO labels")
    add("--marked", action="store_true", help="also write each picture with its facades and windows drawn in")
    add_settings(parser, only=("preset", "threshold", "up", "unit", "device", "sam", "resizer"))
    add_cluster_options(parser)
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ...core.survey.database import open_database
    from ...core.survey.publishing import publish
    from ..batch.fingerprints import is_current
    from ..batch.survey_input import handover_path, read_handover

    output, register = arguments.output, None
    if bool(arguments.register) != bool(arguments.key):
        raise UsageError("give --register and --key together")
    if arguments.register:
        from ...core.survey.register import read_register

        if arguments.register.resolve() in ((output / name).resolve() for name in ("facades.csv", "unmatched.csv")):
            raise UsageError("the results would overwrite the register; choose another folder with -o")
        register = read_register(arguments.register, arguments.key)
    settings = settings_from(arguments, Settings), folders_from(arguments)
    details = {"labels": arguments.labels, "marked": arguments.marked}
    # Pictures in a folder of models are their textures.
    inputs = expand(arguments.inputs, MODEL_SUFFIXES, output, otherwise=PICTURE_SUFFIXES)
    tasks = [Task(("survey_input", "survey_input"), path, output / stem, *settings, **details) for path, stem in inputs]

    def key(task: Task) -> str:
        return task.stem.relative_to(output).as_posix() + suffix_of(task.input)

    with open_database(output) as database:

        def store(task: Task, done: Done) -> None:
            path = handover_path(task.stem.parent, task)
            database.store(key(task), task.input.name, read_handover(path), json.dumps(done.made_from))
            path.unlink()

        pending = [
            t for t in tasks if arguments.again or not is_current(t, json.loads(database.made_from(key(t)) or "0"))
        ]
        needs_models = not all(task.labels and suffix_of(task.input) in PICTURE_SUFFIXES for task in pending)
        with runner_for(arguments, pending, needs_models=needs_models) as runner:
            status = run_batch(pending, runner, len(tasks) - len(pending), on_done=store)
        print(*publish(database, output, register), f"{output / 'facades.csv'}: {database.count():,} facades", sep="\n")
    return status

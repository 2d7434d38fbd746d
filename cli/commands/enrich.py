"""Find the windows of meshes, city models and 3D Tiles, and write a report for each."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from ...core.formats.kinds import EXPORTS, MODEL_SUFFIXES, TILES_EXPORT
from ...core.settings import ExportSettings, Settings, parse_origin
from ..batch.cluster_options import add_cluster_options, cluster_from
from ..batch.enrich_task import EnrichTask
from ..batch.planning import plan_inputs
from ..batch.resuming import up_to_date_record
from ..batch.running import run_tasks
from ..options import UsageError, add_inputs, add_machine_options, add_settings, folders_from, settings_from

_EXPORT_KINDS = (*EXPORTS, TILES_EXPORT)


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    add_inputs(parser, "MODEL")
    parser.add_argument(
        "--export",
        type=_parse_exports,
        action="extend",
        default=[],
        metavar="KINDS",
        help=f"any of {','.join(_EXPORT_KINDS)}",
    )
    parser.add_argument(
        "--origin", type=_parse_origin, metavar="X,Y,Z", help="the point of the model that becomes the exports' origin"
    )
    parser.add_argument(
        "--roi",
        type=_parse_box,
        action="append",
        default=[],
        metavar="IMAGE:X0,Y0,X1,Y1",
        help="search only here, in pixels",
    )
    parser.add_argument(
        "--point", type=_parse_point, action="append", default=[], metavar="IMAGE:X,Y", help="outline the window there"
    )
    add_settings(parser)
    add_settings(parser, group=ExportSettings)
    add_cluster_options(parser)
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Enriches each input that is not up to date. Returns the exit status."""
    tasks = _tasks_from(arguments)
    _refuse_exports_named_as_inputs(tasks)
    pending: list[EnrichTask] = []
    earlier_origin = None
    for task in tasks:
        record = None if arguments.again else up_to_date_record(task)
        if record is None:
            pending.append(task)
        elif earlier_origin is None:
            earlier_origin = record.origin
    if earlier_origin is not None:
        # The new exports must line up with those that are skipped.
        pending = [task.with_shared_origin(earlier_origin) for task in pending]
    return run_tasks(pending, cluster=cluster_from(arguments), up_to_date_count=len(tasks) - len(pending))


def _tasks_from(arguments: Namespace) -> list[EnrichTask]:
    """Makes a task for each input on the command line."""
    settings = settings_from(arguments, Settings)
    export_settings = settings_from(arguments, ExportSettings)
    inputs = plan_inputs(arguments.inputs, arguments.output, writer="enrich", suffixes=MODEL_SUFFIXES)
    return [
        EnrichTask(
            input=planned.path,
            destination=planned.destination,
            settings=settings,
            folders=folders_from(arguments),
            exports=sorted(set(arguments.export)),
            export_settings=export_settings,
            origin=arguments.origin,
            boxes=arguments.roi,
            points=arguments.point,
        )
        for planned in inputs
    ]


def _refuse_exports_named_as_inputs(tasks: Sequence[EnrichTask]) -> None:
    """Refuses a call in which an export has the path of an input, which might be read only after it was replaced."""
    inputs = {task.input.resolve() for task in tasks}
    for task in tasks:
        for kind in EXPORTS.keys() & task.exports:
            export: Path = task.destination.folder / f"{task.destination.numbered_name}.{EXPORTS[kind]}"
            if export.resolve() in inputs:
                raise UsageError(f"the export would overwrite the input {export}; choose another folder with -o")


def _parse_exports(text: str) -> list[str]:
    """Reads a list such as "blend,fbx"."""
    kinds = [kind.strip().lower() for kind in text.split(",")]
    for kind in kinds:
        if kind not in _EXPORT_KINDS:
            raise ArgumentTypeError(f"cannot export {kind!r}; choose from {', '.join(_EXPORT_KINDS)}")
    return kinds


def _parse_origin(text: str) -> list[float]:
    try:
        return parse_origin(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from error


def _parse_box(text: str) -> tuple[str, tuple[float, ...]]:
    return _parse_place_on_image(text, "X0,Y0,X1,Y1")


def _parse_point(text: str) -> tuple[str, tuple[float, ...]]:
    return _parse_place_on_image(text, "X,Y")


def _parse_place_on_image(text: str, form: str) -> tuple[str, tuple[float, ...]]:
    """Splits "IMAGE:1,2" into the image's name and its numbers, of which there must be as many as in `form`."""
    refusal = ArgumentTypeError(f"{text!r} is not of the form IMAGE:{form}")
    image, _, numbers = text.rpartition(":")
    try:
        coordinates = tuple(float(number) for number in numbers.split(","))
    except ValueError as error:
        raise refusal from error
    if not image or len(coordinates) != len(form.split(",")):
        raise refusal
    return image, coordinates

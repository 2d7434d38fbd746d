"""Find the windows of OBJ, glTF, FBX, .blend, CityGML and CityJSON models, and write a report for each."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.formats.kinds import EXPORTS, MODEL_SUFFIXES
from ...core.settings import ExportSettings, Settings, parse_origin
from ..batch.cluster import add_cluster_options, runner_for
from ..batch.inputs import expand
from ..batch.runner import Task, run_batch
from ..options import UsageError, add_inputs, add_machine_options, add_settings, folders_from, settings_from


def _exports(text: str) -> list[str]:
    kinds = [kind.strip().lower() for kind in text.split(",")]
    if unknown := [kind for kind in kinds if kind not in EXPORTS]:
        raise ArgumentTypeError(f"cannot export {unknown[0]!r}; choose from {', '.join(EXPORTS)}")
    return kinds


def _origin(text: str) -> list[float]:
    try:
        return parse_origin(text)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from error


def _on_image(text: str, count: int) -> tuple[str, Any]:
    image, _, numbers = text.rpartition(":")
    values = tuple(map(float, numbers.split(",")))
    if not image or len(values) != count:
        raise ValueError(text)
    return image, values


def roi(text: str) -> tuple[str, Any]:
    return _on_image(text, 4)


def point(text: str) -> tuple[str, Any]:
    return _on_image(text, 2)


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_inputs(parser, "MODEL")
    add("--export", type=_exports, action="extend", default=[], metavar="KINDS", help=f"any of {','.join(EXPORTS)}")
    add("--origin", type=_origin, metavar="X,Y,Z", help="the point of the model that becomes the exports' origin")
    add("--roi", type=roi, action="append", default=[], metavar="IMAGE:X0,Y0,X1,Y1", help="search only here, in pixels")
    add("--point", type=point, action="append", default=[], metavar="IMAGE:X,Y", help="outline the window there")
    add_settings(parser)
    add_settings(parser, group=ExportSettings)
    add_cluster_options(parser)
    add_machine_options(parser)


def _outputs(task: Task) -> list[Path]:
    extensions = ["windows.json", *(EXPORTS[kind] for kind in task.exports), *["mtl"] * ("obj" in task.exports)]
    return [task.stem.with_name(f"{task.stem.name}.{extension}") for extension in extensions]


def _refuse_overwriting(tasks: Sequence[Task]) -> None:
    protected = {task.input.resolve() for task in tasks}
    protected |= {path.with_suffix(".mtl") for path in protected if path.suffix.lower() == ".obj"}
    for target in (target for task in tasks for target in _outputs(task)):
        if target.resolve() in protected:
            raise UsageError(f"the export would overwrite the input {target}; choose another folder with -o")


def run(arguments: Namespace) -> int:
    from ...core.formats.report import read_header
    from ..batch.fingerprints import is_current

    settings = settings_from(arguments, Settings), folders_from(arguments)
    exports = arguments.export, settings_from(arguments, ExportSettings)
    details = {"origin": arguments.origin, "boxes": arguments.roi, "points": arguments.point}
    inputs = expand(arguments.inputs, MODEL_SUFFIXES, arguments.output)
    tasks = [
        Task(("enrich_input", "enrich_model"), path, arguments.output / stem, *settings, *exports, **details)
        for path, stem in inputs
    ]
    _refuse_overwriting(tasks)
    pending, origin = [], None
    for task in tasks:
        header = {} if arguments.again else read_header(_outputs(task)[0])
        if all(map(Path.exists, _outputs(task))) and is_current(task, header.get("made_from")):
            origin = origin or header["origin"]
        else:
            pending.append(task)
    with runner_for(arguments, pending) as runner:
        return run_batch(pending, runner, len(tasks) - len(pending), origin)

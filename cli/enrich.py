"""Find the windows of OBJ, glTF, GLB, FBX and .blend models, and write a report for each."""

import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import EngineError, explain
from ..core.settings import Folders, Settings
from .console import fetch_models, progress_bar, quiet_blender
from .inputs import expand
from .options import UsageError, add_machine_options, add_settings, folders_from, settings_from

if TYPE_CHECKING:
    from ..core.model import Region
    from ..scene.enriching import Outcome

EXPORTS = ("blend", "fbx", "glb", "obj")


def _exports(text: str) -> list[str]:
    kinds = [kind.strip().lower() for kind in text.split(",")]
    if unknown := [kind for kind in kinds if kind not in EXPORTS]:
        raise ArgumentTypeError(f"cannot export {unknown[0]!r}; choose from {', '.join(EXPORTS)}")
    return kinds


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
    add("inputs", type=Path, nargs="+", metavar="MODEL", help="a model file, or a folder of them")
    add("-o", "--output", type=Path, required=True, metavar="DIR")
    add("--export", type=_exports, action="extend", default=[], metavar="KINDS", help=f"any of {','.join(EXPORTS)}")
    add("--roi", type=roi, action="append", default=[], metavar="IMAGE:X0,Y0,X1,Y1", help="search only here, in pixels")
    add(
        "--point", type=point, action="append", default=[], metavar="IMAGE:X,Y", help="outline the window at this pixel"
    )
    add_settings(parser)
    add_machine_options(parser)


def _regions(arguments: Namespace) -> list["Region"]:
    """A point belongs to the first ROI that holds it, or else to the whole image."""
    from ..core.model import Region

    points: dict[tuple[str, Any], list[Any]] = {named_box: [] for named_box in arguments.roi}
    for image, (x, y) in arguments.point:
        holders = (
            box for name, box in arguments.roi if name == image and box[0] <= x <= box[2] and box[1] <= y <= box[3]
        )
        points.setdefault((image, next(holders, None)), []).append((x, y))
    return [Region(image, box, tuple(inside)) for (image, box), inside in points.items()]


def _refuse_overwriting(inputs: Sequence[tuple[Path, Path]], output: Path, kinds: Collection[str]) -> None:
    protected = {path.resolve() for path, _ in inputs}
    protected |= {path.with_suffix(".mtl") for path in protected if path.suffix.lower() == ".obj"}
    for _, stem in inputs:
        for kind in (*kinds, *(["mtl"] if "obj" in kinds else [])):
            if (target := output / f"{stem}.{kind}").resolve() in protected:
                raise UsageError(f"the export would overwrite the input {target}; choose another folder with -o")


def enrich_model(
    model: Path,
    stem: Path,
    kinds: Collection[str],
    settings: Settings,
    folders: Folders,
    regions: Sequence["Region"] = (),
) -> "Outcome":
    """Writes `stem`.windows.json and the exports, and leaves the enriched scene open."""
    from ..core.formats.report import write_report
    from ..scene.enriching import FINDING, enrich, to_the_end
    from ..scene.exporting import export
    from ..scene.importing import open_model, scene_origin
    from ..scene.reporting import describe

    with progress_bar(model.name) as progress:

        def in_this_process(buildings: Any, settings: Settings, regions: Any, folder: Path) -> Any:
            from ..core.enrich import find_windows
            from ..core.progress import part

            yield FINDING[0], "Loading PyTorch", False
            return find_windows(buildings, settings, folders, folder, regions, part(progress, *FINDING))

        with quiet_blender():
            meshes = open_model(model)
        outcome = to_the_end(enrich(meshes, settings, regions, in_this_process), progress)
        buildings = {obj.name: describe(obj, windows) for obj, windows in outcome.windows.items()}
        stem.parent.mkdir(parents=True, exist_ok=True)
        progress(1, "Exporting")
        start = time.perf_counter()
        with quiet_blender():
            export(stem.parent, stem.name, kinds)
    seconds = {
        stage: round(taken, 3) for stage, taken in (outcome.seconds | {"export": time.perf_counter() - start}).items()
    }
    details = {"preset": settings.preset, "device": outcome.device, "seconds": seconds, "warnings": outcome.warnings}
    write_report(stem.with_name(f"{stem.name}.windows.json"), model.name, buildings, origin=scene_origin(), **details)
    return outcome


def run(arguments: Namespace) -> int:
    from ..scene.importing import SUFFIXES

    settings, folders = settings_from(arguments), folders_from(arguments)
    inputs = expand(arguments.inputs, SUFFIXES, arguments.output)
    _refuse_overwriting(inputs, arguments.output, arguments.export)
    if arguments.output.is_file():
        raise UsageError(f"{arguments.output} is a file; give -o a folder")
    fetch_models(settings.sam_size, folders.models)
    failed = False
    for model, stem in inputs:
        start = time.perf_counter()
        try:
            outcome = enrich_model(
                model, arguments.output / stem, arguments.export, settings, folders, _regions(arguments)
            )
        except EngineError:
            raise
        except Exception as error:  # One bad model must not cost the others.
            print(f"windowsmith: {model}: {explain(error)}", file=sys.stderr)
            failed = True
            continue
        for warning in outcome.warnings:
            print(f"windowsmith: {model}: warning: {warning}", file=sys.stderr)
        print(f"{model}: {outcome.summary} in {time.perf_counter() - start:.1f} s")
    return int(failed)

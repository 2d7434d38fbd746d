"""Generate a building, find its windows, and write a .blend, an FBX and a picture."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.settings import ExportSettings, Settings
from ...core.util.outputs import Destination, StagedOutputs, staged_outputs
from ...core.util.progress import Progress
from ..batch.enrich_task import EnrichTask
from ..batch.running import run_tasks
from ..batch.tasks import TaskResult
from ..console import quiet_blender
from ..options import add_machine_options, add_settings, folders_from, settings_from

_EXPORT_SETTINGS = ExportSettings(detail="framed", lit=0.55)


@dataclass(frozen=True, kw_only=True)
class DemoTask(EnrichTask):
    """Enriches the generated building, and renders it as it came, with framed windows, and at night."""

    def run(self, outputs: StagedOutputs, progress: Progress) -> TaskResult:
        """Writes the exports and the picture."""
        from ...scene.export.showcase import render_showcase
        from ...scene.windows.objects import windows_by_building

        result = super().run(outputs, progress)
        # The enriched building is still in Blender's scene.
        [(building, windows)] = windows_by_building().items()
        with quiet_blender():
            render_showcase(building, windows, self.export_settings, outputs.folder / f"{outputs.name}.png")
        return result


@dataclass(frozen=True, kw_only=True)
class DemoModel:
    """The generated building, as an OBJ file."""

    path: Path
    painted_window_count: int


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("-o", "--output", type=Path, default=Path("windowsmith-demo"), metavar="DIR")
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Runs the demo. Returns the exit status."""
    settings = replace(settings_from(arguments, Settings), doors=True)
    model = _write_model(arguments.output)
    task = DemoTask(
        input=model.path,
        destination=Destination(folder=arguments.output, name="demo", writer="enrich", input=model.path),
        settings=settings,
        folders=folders_from(arguments),
        exports=["blend", "fbx"],
        export_settings=_EXPORT_SETTINGS,
    )
    results: list[TaskResult] = []
    status = run_tasks([task], on_result=lambda _, result: results.append(result))
    for result in results:
        names = [path.name for path in result.files if path.parent == arguments.output]
        print(f"{model.painted_window_count} windows and a door were painted.")
        print(f"Wrote {', '.join(names[:-1])} and {names[-1]} in {arguments.output}")
    return status


def _write_model(output: Path) -> DemoModel:
    """Generates the building, and saves it with its texture in the subfolder `input`."""
    from ...core.formats.wavefront import write_obj
    from ...training.synthetic.demo_building import generate_building

    with staged_outputs(Destination(folder=output, name="input", writer="demo")) as outputs:
        folder = outputs.folder / outputs.name
        folder.mkdir()
        generated = generate_building(folder)
        write_obj(generated.building, folder / "demo.obj")
    for note in outputs.notes:
        print(f"windowsmith: {note}", file=sys.stderr)
    return DemoModel(path=outputs.final_paths[folder / "demo.obj"], painted_window_count=len(generated.windows))

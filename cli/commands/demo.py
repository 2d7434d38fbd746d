"""Generate a building, find its windows, and write a .blend, an FBX and a picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...core.settings import Settings
from ..batch.runner import Task, in_this_process, run_batch
from ..console import fetch_models, quiet_blender
from ..options import add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=Path("windowsmith-demo"), metavar="DIR")
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ...core.formats.wavefront import write_obj
    from ...scene.export.marked_render import render_marked
    from ...scene.windows.objects import windows_by_building
    from ...training.synthetic.demo_building import generate_building

    settings, folders, output = settings_from(arguments, Settings), folders_from(arguments), arguments.output
    fetch_models(settings.sam_size, folders.models)
    source = output / "input"
    source.mkdir(parents=True, exist_ok=True)
    generated = generate_building(source)
    write_obj(generated.building, source / "demo.obj")
    task = Task(
        ("enrich_input", "enrich_model"), source / "demo.obj", output / "demo", settings, folders, ("blend", "fbx")
    )
    if run_batch([task], in_this_process):
        return 1
    [(building, windows)] = windows_by_building().items()
    with quiet_blender():
        render_marked([building], windows, output / "demo.png")
    print(f"{len(generated.windows)} windows were painted.")
    print(f"Wrote demo.blend, demo.fbx, demo.png and demo.windows.json in {output}")
    return 0

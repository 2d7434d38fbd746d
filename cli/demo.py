"""Generate a building, find its windows, and write a .blend, an FBX and a picture."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .console import fetch_models, quiet_blender
from .enrich import enrich_model
from .options import add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, default=Path("windowsmith-demo"), metavar="DIR")
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ..core.formats.wavefront import write_obj
    from ..scene.picture import render_marked
    from ..training.demo_building import generate_building

    settings, folders, output = settings_from(arguments), folders_from(arguments), arguments.output
    fetch_models(settings.sam_size, folders.models)
    source = output / "input"
    source.mkdir(parents=True, exist_ok=True)
    generated = generate_building(source)
    write_obj(generated.building, source / "demo.obj")
    outcome = enrich_model(source / "demo.obj", output / "demo", ("blend", "fbx"), settings, folders)
    with quiet_blender():
        render_marked(
            list(outcome.windows), [w for some in outcome.windows.values() for w in some], output / "demo.png"
        )
    print(f"{outcome.summary}; {len(generated.windows)} were painted.")
    print(f"Wrote demo.blend, demo.fbx, demo.png and demo.windows.json in {output}")
    return 0

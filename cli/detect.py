"""Find the windows in rectified facade pictures, and write them as a COCO data set."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from ..core.errors import InputError
from .console import fetch_models, progress_bar
from .inputs import expand
from .options import UsageError, add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", type=Path, nargs="+", metavar="PICTURE", help="a picture, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.json")
    add_settings(parser, only=("preset", "threshold", "doors", "device", "sam", "resizer"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ..core.formats.pictures import SUFFIXES, read_picture

    settings, folders, output = settings_from(arguments), folders_from(arguments), arguments.output
    if output.is_dir() or output.suffix.lower() != ".json":
        raise UsageError("give -o the name of a .json file")
    inputs = expand(arguments.inputs, SUFFIXES, output)
    fetch_models(settings.sam_size, folders.models)

    from ..core.detect import detect_windows
    from ..core.detection.networks import networks_for
    from ..core.formats.labels import CocoWriter

    networks = networks_for(settings, folders)
    writer = CocoWriter(f"Windowsmith, {settings.preset} preset, on {networks.device}", ("window", "facade", "door"))
    repeats = Counter(path.name for path, _ in inputs)
    failures, count = [], 0
    with progress_bar("Pictures") as progress:
        for index, (path, stem) in enumerate(inputs):
            progress(index / len(inputs), path.name)
            try:
                rgb = read_picture(path)
            except InputError as refusal:
                failures.append(refusal)
                continue
            name = path if repeats[path.name] > 1 else stem.with_name(path.name)
            writer.add_picture(name.as_posix(), rgb.shape[1], rgb.shape[0])
            for outline in detect_windows(rgb, settings, networks):
                writer.add_outline(outline.kind, outline.points, score=round(float(outline.score), 4))
                count += outline.kind == "window"
    for failure in failures:
        print(f"windowsmith: {failure}", file=sys.stderr)
    if len(failures) < len(inputs):
        writer.write(output)
        print(f"{output}: {count:,} windows in {len(inputs) - len(failures):,} pictures ({networks.device})")
    return int(bool(failures))

"""Find the facades and windows in pictures, and write them as a COCO data set or for VIA."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from ...core.errors import InputError
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.settings import Settings
from ..batch.inputs import expand
from ..console import fetch_models, progress_bar
from ..options import UsageError, add_machine_options, add_settings, folders_from, settings_from


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="PICTURE", help="a picture, or a folder of them")
    add("-o", "--output", type=Path, required=True, metavar="FILE.json")
    add("--format", choices=("coco", "via", "via-project"), default="coco", help="of the file (default: coco)")
    add("--marked", type=Path, metavar="DIR", help="also write each picture there, with what was found drawn in")
    add_settings(parser, only=("preset", "threshold", "doors", "device", "sam", "resizer"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    settings, folders, output = settings_from(arguments, Settings), folders_from(arguments), arguments.output
    if output.is_dir() or output.suffix.lower() != ".json":
        raise UsageError("give -o the name of a .json file")
    inputs = expand(arguments.inputs, PICTURE_SUFFIXES, arguments.marked or output.parent / output.stem)
    if settings.preset != "paper":
        fetch_models(settings.sam_size, folders.models)

    from ...core.formats.labels import CocoWriter, write_via
    from ...core.formats.pictures import read_picture
    from ...core.pipelines.find_in_picture import PictureSearch
    from ...core.shapes import boxes as bx
    from ...core.survey.pictures import write_marked

    search = PictureSearch(settings, folders)
    writer = CocoWriter(f"Windowsmith, {settings.preset} preset, on {search.device}", ("window", "facade", "door"))
    repeats = Counter(path.name for path, _ in inputs)
    failures, read, counts = [], [], Counter[str]()
    with progress_bar("Pictures") as progress:
        for index, (path, stem) in enumerate(inputs):
            progress(index / len(inputs), path.name)
            try:
                rgb = read_picture(path)
            except InputError as refusal:
                failures.append(refusal)
                continue
            read.append(path)
            name = path if repeats[path.name] > 1 else stem.with_name(path.name)
            writer.add_picture(name.as_posix(), rgb.shape[1], rgb.shape[0])
            for facade in (facades := search.find(rgb)):
                found = [
                    ("facade", bx.corners(facade.box), facade.score),
                    *((w.kind, w.points, w.score) for w in facade.windows),
                ]
                for kind, points, score in found:
                    writer.add_outline(kind, points, score=round(float(score), 4))
                    counts[kind] += 1
            if arguments.marked:
                write_marked(rgb, facades, arguments.marked / f"{stem}.marked.jpg")
    for failure in failures:
        print(f"windowsmith: {failure}", file=sys.stderr)
    if read:
        if arguments.format == "coco":
            writer.write(output)
        else:
            write_via(writer, output, read, as_project=arguments.format == "via-project")
        print(
            f"{output}: {counts['window']:,} windows on {counts['facade']:,} facades "
            f"in {len(read):,} pictures ({search.device})"
        )
    return int(bool(failures))

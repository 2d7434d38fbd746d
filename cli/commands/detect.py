"""Find the facades and windows in pictures, and write them as a COCO data set or for VIA."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.settings import Settings
from ...core.util.names import valid_text
from ...core.util.outputs import Destination, staged_outputs
from ...core.util.wording import counted
from ..batch.planning import PlannedInput, plan_inputs
from ..console import fetch_models, progress_bar
from ..options import UsageError, add_machine_options, add_settings, folders_from, settings_from

if TYPE_CHECKING:
    from ...core.pipelines.find_in_picture import PictureSearch
    from ...core.survey.pictures import FacadeInPicture
    from ...core.util.arrays import Pixels


def declare(parser: ArgumentParser) -> None:
    """Adds the command's arguments."""
    parser.add_argument("inputs", type=Path, nargs="+", metavar="PICTURE", help="a picture, or a folder of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.json")
    parser.add_argument(
        "--format", choices=("coco", "via", "via-project"), default="coco", help="of the file (default: coco)"
    )
    parser.add_argument(
        "--marked", type=Path, metavar="DIR", help="also write each picture there, with what was found drawn in"
    )
    add_settings(parser, only=("preset", "threshold", "doors", "balconies", "device", "sam", "resizer"))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Searches the pictures, and writes one file of labels for all that can be read. Returns the exit status."""
    settings = settings_from(arguments, Settings)
    folders = folders_from(arguments)
    output: Path = arguments.output
    if output.is_dir() or output.suffix.lower() != ".json":
        raise UsageError("give -o the name of a .json file")
    # Without --marked nothing is written there, but the plan still gives each picture its name.
    marked_folder = arguments.marked or output.parent / output.stem
    inputs = plan_inputs(arguments.inputs, marked_folder, writer="detect", suffixes=PICTURE_SUFFIXES)
    if settings.preset != "paper":
        fetch_models(settings.sam_size, folders.models)

    from ...core.pipelines.find_in_picture import PictureSearch

    detection = _Detection(PictureSearch(settings, folders), settings, write_marked=arguments.marked is not None)
    with progress_bar("Pictures") as progress:
        for index, (planned, name) in enumerate(zip(inputs, _names_in_labels(inputs, marked_folder), strict=True)):
            progress(index / len(inputs), planned.path.name)
            detection.add_picture(planned, name)
    if detection.pictures:
        print(f"{detection.write_labels(output, arguments.format)}: {detection.summary()}")
    for sentence in detection.refusals + detection.notes:
        print(f"windowsmith: {sentence}", file=sys.stderr)
    return 1 if detection.refusals else 0


def _names_in_labels(inputs: Sequence[PlannedInput], marked_folder: Path) -> list[str]:
    """Returns each picture's path within the folder that it was found in, or as it was given if it has a namesake."""
    name_counts = Counter(planned.path.name for planned in inputs)
    names = []
    for planned in inputs:
        subfolder = planned.destination.folder.relative_to(marked_folder)
        path = subfolder / planned.path.name if name_counts[planned.path.name] == 1 else planned.path
        names.append(valid_text(path.as_posix()))
    return names


class _Detection:
    """Searches pictures one by one, and collects what is found as labels."""

    def __init__(self, search: "PictureSearch", settings: Settings, *, write_marked: bool) -> None:
        from ...core.formats.labels import CocoWriter

        self._search = search
        self._write_marked = write_marked
        description = f"Windowsmith, {settings.preset} preset, on {search.device}"
        self._labels = CocoWriter(description, ("window", "facade", "door", "balcony"))
        self._counts: Counter[str] = Counter()
        #: The pictures that were read, in the labels' order.
        self.pictures: list[Path] = []
        #: A sentence about each picture that could not be read, and about each file that took another name.
        self.refusals: list[str] = []
        self.notes: list[str] = []

    def add_picture(self, planned: PlannedInput, name: str) -> None:
        """Searches a picture, which the labels will call `name`."""
        from ...core.formats.pictures import read_picture

        try:
            rgb = read_picture(planned.path)
        except InputError as refusal:
            self.refusals.append(str(refusal))
            return
        facades = self._search.find(rgb)
        self.pictures.append(planned.path)
        height, width = rgb.shape[:2]
        self._labels.add_picture(name, width, height)
        for facade in facades:
            self._add_facade(facade)
        if self._write_marked:
            self._mark(rgb, facades, planned.destination)

    def _add_facade(self, facade: "FacadeInPicture") -> None:
        """Labels a facade and its windows in the last picture."""
        from ...core.shapes import boxes as bx

        self._labels.add_outline("facade", bx.corners(facade.box), score=round(facade.score, 4))
        self._counts["facade"] += 1
        for window in facade.windows:
            self._labels.add_outline(window.kind, window.points, score=round(float(window.score), 4))
            self._counts[window.kind] += 1

    def _mark(self, rgb: "Pixels", facades: Sequence["FacadeInPicture"], destination: Destination) -> None:
        """Writes a picture with its facades and windows drawn in."""
        from ...core.survey.marked_pictures import write_marked

        with staged_outputs(destination) as outputs:
            write_marked(rgb, facades, outputs.folder / f"{outputs.name}.marked.jpg")
        self.notes += outputs.notes

    def write_labels(self, path: Path, label_format: str) -> Path:
        """Writes the labels to `path`, or beside it if that would cost someone's work. Returns where they went."""
        from ...core.formats.labels import write_via

        with staged_outputs(Destination(folder=path.parent, name=path.stem, writer="detect-labels")) as outputs:
            staged = outputs.folder / f"{outputs.name}{path.suffix}"
            if label_format == "coco":
                self._labels.write(staged)
            else:
                write_via(self._labels, staged, self.pictures, as_project=label_format == "via-project")
        self.notes += outputs.notes
        return outputs.final_paths[staged]

    def summary(self) -> str:
        """Returns a phrase such as "16 windows on 1 facade in 1 picture (cpu)"."""
        windows = counted(self._counts["window"], "window")
        facades = counted(self._counts["facade"], "facade")
        return f"{windows} on {facades} in {counted(len(self.pictures), 'picture')} ({self._search.device})"

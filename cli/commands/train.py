"""Train one of the networks, or label aerial textures for them to learn from."""

import filecmp
import hashlib
import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.util.atomic import write_bytes
from ...core.util.outputs import Destination, staged_outputs
from ...core.util.paths import SHIPPED_WEIGHTS
from ..options import UsageError, add_machine_options, add_settings, at_least, folders_from

if TYPE_CHECKING:
    from ...training.trainers.loop import Run

DEFAULT_STEPS = {"prompter": 4000, "adviser": 4500, "edsr": 2000, "verifier": 4000, "facades": 3000}
FASTEST_PACE = 100
_LABEL_FILES = {
    "--photos": "COCO or VIA labels of rectified facades",
    "--walls": "walls at 14 pixels a metre, with their windows labelled",
    "--mapped-walls": "walls at 20 pixels a metre, with glazing, doors, balconies and hidden parts labelled too",
    "--rectified": "for facades: those of --photos that are rectified, to cover generated buildings with",
    "--views": "labelled views of models, for facades",
}


def declare(parser: ArgumentParser) -> None:
    """Adds the command's options."""
    add = parser.add_argument
    add("what", choices=(*DEFAULT_STEPS, "labels"))
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="folder for the result and checkpoints")
    for flag, explanation in _LABEL_FILES.items():
        add(flag, type=Path, nargs="+", default=[], metavar="FILE", help=explanation)
    add("--aerial", type=Path, metavar="DIR", help="unlabelled aerial textures")
    add("--fine-tune", action="store_true", help="go on from the network in --weights, not from the start")
    add("--blend", type=Path, metavar="DIR", help="prompter: mix in a third of the one that it descends from")
    add("--paper", action="store_true", help="facades: the survey paper's 70/30 split, rate and early stopping")
    add("--steps", type=at_least(1), help=", ".join(f"{name}: {steps}" for name, steps in DEFAULT_STEPS.items()))
    add("--pace", type=float, default=1, help="multiplies the learning rate; lower it to fine-tune gently")
    add("--seed", type=at_least(0), default=0)
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Trains one network or labels the textures, and returns the exit status."""
    _check(arguments)
    from ...core.networks.device import Device
    from ...training.trainers.loop import Run

    if arguments.what == "labels":
        _label(arguments)
        return 0
    folders = folders_from(arguments)
    training_run = Run(
        output=arguments.output,
        models_folder=folders.models,
        device=Device.choose(arguments.device),
        steps=arguments.steps or DEFAULT_STEPS[arguments.what],
        seed=arguments.seed,
        pace=arguments.pace,
    )
    _keep_earlier_weights(arguments.output / f"{arguments.what}.safetensors")
    written = _train(training_run, arguments)
    # The folder is then complete, and can be chosen as it is.
    for path in folders.weights.glob("*.safetensors"):
        if not (arguments.output / path.name).exists():
            shutil.copyfile(path, arguments.output / path.name)
    print(f"Wrote {written}")
    return 0


def _check(arguments: Namespace) -> None:
    """Refuses a call that lacks the data for what it trains, before anything heavy is loaded."""
    wants_aerial = arguments.aerial or arguments.what == "labels"
    if wants_aerial and not (arguments.aerial and arguments.aerial.is_dir()):
        raise UsageError("give --aerial a folder of pictures")
    walls = arguments.walls + arguments.mapped_walls
    other_labels = {"edsr": [], "facades": arguments.views}.get(arguments.what, walls)
    if arguments.what != "labels" and not (arguments.photos or other_labels):
        raise UsageError("give --photos, or --walls or --views, a COCO or VIA file")
    if not 0 < arguments.pace <= FASTEST_PACE:
        raise UsageError(f"give --pace a number above 0 and up to {FASTEST_PACE}")


def _keep_earlier_weights(path: Path) -> None:
    """Copies the file that a run will replace into the folder `earlier` beside it, unless it is a shipped one."""
    if not path.is_file() or filecmp.cmp(path, SHIPPED_WEIGHTS / path.name, shallow=False):
        return
    contents = path.read_bytes()
    copy = path.parent / "earlier" / f"{path.stem}-{hashlib.sha256(contents).hexdigest()[:8]}{path.suffix}"
    write_bytes(copy, contents)
    print(f"windowsmith: {path} will be replaced; it is kept as {copy}", file=sys.stderr)


def _label(arguments: Namespace) -> None:
    """Writes the prompter's labels for the aerial textures, and keeps any that the user has corrected there."""
    from ...core.detection.proposing import Proposer
    from ...core.networks.device import Device
    from ...training.data.pseudo_labels import label_aerial

    teacher = Proposer(folders_from(arguments).weights, Device.choose(arguments.device))
    output = arguments.output.absolute()
    with staged_outputs(Destination(folder=output.parent, name=output.name, writer="labels", input=None)) as outputs:
        label_aerial(arguments.aerial, teacher, outputs.folder / outputs.name)
        staged_labels = outputs.folder / outputs.name / "annotations.json"
    for note in outputs.notes:
        print(f"windowsmith: {note}", file=sys.stderr)
    print(f"Wrote {outputs.final_paths[staged_labels]}")


def _train(training_run: "Run", arguments: Namespace) -> Path:
    """Loads the data that a network needs, trains it, and returns the file that was written."""
    from ...core.formats.labels import read_labels
    from ...core.formats.pictures import read_picture
    from ...training.data.datasets import load_mapped_walls, load_photos, load_scenery, load_walls
    from ...training.data.street_pictures import StreetData, load_street_pictures
    from ...training.data.wall_stream import WallStream
    from ...training.trainers.adviser import train_adviser
    from ...training.trainers.edsr import train_edsr
    from ...training.trainers.faster_rcnn import train_rcnn
    from ...training.trainers.prompter import train_prompter
    from ...training.trainers.verifier import train_verifier

    folders = folders_from(arguments)
    scenery = load_scenery(arguments.aerial) if arguments.aerial else []
    start_from = folders.weights / f"{arguments.what}.safetensors" if arguments.fine_tune else None
    if arguments.what == "facades":
        data = StreetData(
            photos=load_street_pictures(arguments.photos),
            views=load_street_pictures(arguments.views),
            walls=[
                *load_walls(arguments.walls, ["train"]),
                *load_mapped_walls(arguments.mapped_walls, ["train"]),
                *load_photos(arguments.rectified, ["train"]),
            ],
            scenery=scenery,
        )
        return train_rcnn(training_run, data, start_from, as_the_paper=arguments.paper)
    if arguments.what == "edsr":
        labelled = [picture for path in arguments.photos for picture in read_labels(path)]
        pictures = [read_picture(picture.path) for picture in labelled if picture.split == "train"]
        return train_edsr(training_run, pictures + scenery, start_from)

    stream = WallStream(
        photos=load_photos(arguments.photos, ["train"]),
        walls=load_walls(arguments.walls, ["train"]),
        mapped_walls=load_mapped_walls(arguments.mapped_walls, ["train"]),
        scenery=scenery,
    )
    if arguments.what == "adviser":
        return train_adviser(training_run, stream, folders, start_from)
    if arguments.what == "verifier":
        return train_verifier(training_run, stream, folders, start_from)
    ancestor = arguments.blend / "prompter.safetensors" if arguments.blend else None
    return train_prompter(training_run, stream, start_from, ancestor)

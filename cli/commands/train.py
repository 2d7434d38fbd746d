"""Train the prompter, EDSR, the verifier or the facade detector, or label aerial textures for them to learn from."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import UsageError, add_machine_options, add_settings, at_least, folders_from

DEFAULT_STEPS = {"prompter": 2600, "edsr": 2000, "verifier": 420, "facades": 3000}


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("what", choices=(*DEFAULT_STEPS, "labels"))
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="folder for the result and checkpoints")
    add("--photos", type=Path, nargs="+", default=[], metavar="FILE", help="COCO or VIA labels of rectified facades")
    add("--aerial", type=Path, metavar="DIR", help="unlabelled aerial textures")
    add("--walls", type=Path, nargs="+", default=[], metavar="FILE", help="labelled aerial walls at 14 pixels a metre")
    add("--views", type=Path, nargs="+", default=[], metavar="FILE", help="labelled views of models, for facades")
    add("--fine-tune", action="store_true", help="go on from the network in --weights, not from ImageNet")
    add("--blend", type=Path, metavar="DIR", help="prompter: mix in a third of the one that it descends from")
    add("--paper", action="store_true", help="facades: the survey paper's 70/30 split, rate and early stopping")
    add("--steps", type=at_least(1), help=", ".join(f"{name}: {steps}" for name, steps in DEFAULT_STEPS.items()))
    add("--pace", type=float, default=1, help="multiplies the learning rate; lower it to fine-tune gently")
    add("--seed", type=at_least(0), default=0)
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    what, aerial, folders = arguments.what, arguments.aerial, folders_from(arguments)
    if (aerial or what == "labels") and not (aerial and aerial.is_dir()):
        raise UsageError("give --aerial a folder of pictures")
    others = {"prompter": arguments.walls, "verifier": arguments.walls, "facades": arguments.views, "labels": True}
    if not (arguments.photos or others.get(what)):
        raise UsageError("give --photos, or --walls or --views, a COCO or VIA file")

    if not 0 < arguments.pace <= 100:
        raise UsageError("give --pace a number above 0")

    from ...core.detection.proposing import Proposer
    from ...core.formats.labels import read_labels
    from ...core.formats.pictures import read_picture
    from ...core.networks.device import Device
    from ...training.data.datasets import load_labelled, load_scenery
    from ...training.data.pseudo_labels import label_aerial
    from ...training.data.wall_stream import WallStream
    from ...training.trainers.edsr import train_edsr
    from ...training.trainers.faster_rcnn import load_pictures, train_rcnn
    from ...training.trainers.loop import Run
    from ...training.trainers.prompter import train_prompter
    from ...training.trainers.verifier import train_verifier

    device = Device.choose(arguments.device)
    if what == "labels":
        print(f"Wrote {label_aerial(aerial, Proposer(folders.weights, device), arguments.output)}")
        return 0
    steps = arguments.steps or DEFAULT_STEPS[what]
    job = Run(arguments.output, folders.models, device, steps, arguments.seed, arguments.pace)
    scenery = load_scenery(aerial) if aerial else []
    start_from = folders.weights / f"{what}.safetensors" if arguments.fine_tune else None
    if what == "facades":
        pictures = load_pictures(arguments.photos), load_pictures(arguments.views)
        written = train_rcnn(job, *pictures, scenery, start_from, as_the_paper=arguments.paper)
    elif what == "edsr":
        labelled = [picture for path in arguments.photos for picture in read_labels(path) if picture.split == "train"]
        written = train_edsr(job, [read_picture(picture.path) for picture in labelled] + scenery)
    else:
        photos, walls = load_labelled(arguments.photos, "train"), load_labelled(arguments.walls, "train", rescale=False)
        stream = WallStream([sample for _, sample in photos], scenery, [sample for _, sample in walls])
        ancestor = arguments.blend and arguments.blend / "prompter.safetensors"
        is_prompter = what == "prompter"
        written = (
            train_prompter(job, stream, start_from, ancestor) if is_prompter else train_verifier(job, stream, folders)
        )
    # The folder is then complete, and can be chosen as it is.
    for path in folders.weights.glob("*.safetensors"):
        if not (arguments.output / path.name).exists():
            shutil.copyfile(path, arguments.output / path.name)
    print(f"Wrote {written}")
    return 0

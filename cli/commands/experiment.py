"""Repeat the window paper's Table 1: train a verifier with each resizer, and compare them."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..options import add_machine_options, add_resizers, add_settings, at_least, folders_from

PAPER_COUNTS = {"--crops": 6703, "--seeds": 10, "--epochs": 20, "--batch": 256}


def declare(parser: ArgumentParser) -> None:
    """Adds the command's options."""
    add = parser.add_argument
    add("--labels", type=Path, nargs="+", default=[], metavar="FILE", help="COCO or VIA labels, used as they are")
    add("--photos", type=Path, nargs="+", default=[], metavar="FILE", help="the same, but degraded to look aerial")
    add_resizers(parser, ("edsr", "espcn", "fsrcnn", "lapsrn", "bilinear"))
    for flag, default in PAPER_COUNTS.items():
        add(flag, type=at_least(1), default=default, help=f"default: {default}, as in the paper")
    add("--last-block", action="store_true", help="train only ResNet-50's last block, which is many times faster")
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Prints the table, and returns the exit status."""
    from ...core.geometry.scale import PIXELS_PER_METRE
    from ...core.networks.catalogue import RESNET50
    from ...core.networks.device import Device
    from ...core.networks.download import download
    from ...training.data.datasets import load_photos, load_walls
    from ...training.evaluation.experiment import Recipe, Split, build_crop_set, compare_verifiers
    from ...training.evaluation.tables import table_of_runs
    from ...training.evaluation.validation import degraded

    folders = folders_from(arguments)
    device = Device.choose(arguments.device)
    walls = []
    for photo in degraded(load_photos(arguments.photos)):
        # A crop from a real texture has one pixel for each texel.
        walls.append(replace(photo, sample=photo.sample.resized(photo.density / PIXELS_PER_METRE)))
    crops = build_crop_set(walls + load_walls(arguments.labels), arguments.crops, seed=0)
    download(RESNET50, folders.models)
    recipe = Recipe(epochs=arguments.epochs, batch=arguments.batch, whole=not arguments.last_block)
    rows = {}
    for name in arguments.resizers:
        rows[name] = list(compare_verifiers(crops, name, recipe, arguments.seeds, folders, device))
    sizes = "/".join(str((crops.split == split).sum()) for split in Split)
    print(f"{sizes} crops for training/validation/test, split by building; {arguments.seeds} seeds; {device}\n")
    print(table_of_runs(rows))
    return 0

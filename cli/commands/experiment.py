"""Repeat the window paper's Table 1: train a verifier with each resizer, and compare them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_machine_options, add_resizers, add_settings, at_least, folders_from


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--labels", type=Path, nargs="+", default=[], metavar="FILE", help="COCO or VIA labels, used as they are")
    add("--photos", type=Path, nargs="+", default=[], metavar="FILE", help="the same, but degraded to look aerial")
    add_resizers(parser, ("edsr", "espcn", "fsrcnn", "lapsrn", "bilinear"))
    for flag, default in (("--crops", 6703), ("--seeds", 10), ("--epochs", 20), ("--batch", 256)):
        add(flag, type=at_least(1), default=default, help=f"default: {default}, as in the paper")
    add("--last-block", action="store_true", help="train only ResNet-50's last block, which is many times faster")
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ...core.networks.catalogue import RESNET50
    from ...core.networks.device import Device
    from ...core.networks.download import download
    from ...training.data.datasets import load_labelled
    from ...training.evaluation.experiment import Recipe, build_crop_set, compare_verifiers
    from ...training.evaluation.metrics import table
    from ...training.evaluation.validation import degraded_photos

    folders, device = folders_from(arguments), Device.choose(arguments.device)
    photos = load_labelled(arguments.photos)
    degraded = degraded_photos([sample for _, sample in photos])
    # At their own texel size, as a crop from a real texture is.
    walls = [(building, case.at_texel_size()) for (building, _), case in zip(photos, degraded, strict=True)]
    crops = build_crop_set(walls + load_labelled(arguments.labels, rescale=False), arguments.crops, seed=0)
    download(RESNET50, folders.models)
    recipe = Recipe(arguments.epochs, arguments.batch, whole=not arguments.last_block)
    rows = {
        name: list(compare_verifiers(crops, name, recipe, arguments.seeds, folders, device))
        for name in arguments.resizers
    }
    sizes = "/".join(str((crops.split == part).sum()) for part in range(3))
    print(f"{sizes} crops for training/validation/test, split by building; {arguments.seeds} seeds; {device}\n")
    print(table(rows))
    return 0

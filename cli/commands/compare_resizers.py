"""Repeat the window paper's Table 2: classify small crops with the plain ImageNet ResNet-50 after each resizer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_machine_options, add_resizers, add_settings, folders_from


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="crops in subfolders named after ImageNet classes")
    add_resizers(parser, ("nearest", "bilinear", "bicubic", "lanczos", "edsr", "espcn", "fsrcnn", "lapsrn"))
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    from ...core.networks.catalogue import RESNET50
    from ...core.networks.device import Device
    from ...core.networks.download import download
    from ...training.evaluation.metrics import table
    from ...training.evaluation.resizers import classified_crops, compare_resizer

    folders, device = folders_from(arguments), Device.choose(arguments.device)
    paths, classes = classified_crops(arguments.folder)
    download(RESNET50, folders.models)
    rows = {name: [compare_resizer(paths, classes, name, folders, device)] for name in arguments.resizers}
    print(f"{len(paths)} crops of {len(set(classes))} classes; {device}\n")
    print(table(rows))
    return 0

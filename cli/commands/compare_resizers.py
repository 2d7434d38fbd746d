"""Repeat the window paper's Table 2: classify small crops with the plain ImageNet ResNet-50 after each resizer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..options import add_machine_options, add_resizers, add_settings, folders_from


def declare(parser: ArgumentParser) -> None:
    """Adds the command's options."""
    parser.add_argument("folder", type=Path, help="crops in subfolders named after ImageNet classes")
    add_resizers(parser, ("nearest", "bilinear", "bicubic", "lanczos", "edsr", "espcn", "fsrcnn", "lapsrn"))
    add_settings(parser, only=("device",))
    add_machine_options(parser)


def run(arguments: Namespace) -> int:
    """Prints the table, and returns the exit status."""
    from ...core.networks.catalogue import RESNET50
    from ...core.networks.device import Device
    from ...core.networks.download import download
    from ...training.evaluation.resizers import find_classified_crops, measure_resizer
    from ...training.evaluation.tables import table_of_runs

    folders = folders_from(arguments)
    device = Device.choose(arguments.device)
    crops = find_classified_crops(arguments.folder)
    download(RESNET50, folders.models)
    rows = {name: [measure_resizer(crops, name, folders, device)] for name in arguments.resizers}
    print(f"{len(crops.paths)} crops of {len(set(crops.classes))} classes; {device}\n")
    print(table_of_runs(rows))
    return 0

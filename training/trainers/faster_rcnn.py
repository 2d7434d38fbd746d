"""Trains the Faster R-CNN that finds facades and windows in pictures."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN

from ...core.networks.faster_rcnn import CLASSES, FACADE_WEIGHTS_FILE, curtain_boxes, faster_rcnn
from ...core.networks.weights import load_weights, read_weights, write_weights
from ...core.shapes import boxes as bx
from ...core.util.arrays import Pixels
from ..data.sample import Label, Sample
from ..data.street_pictures import StreetPicture, StreetStream, random_frame
from .loop import Run, fit
from .prompter import load_imagenet_trunk

BATCH = 4
#: The width and the height of a batch's pictures are drawn from these.
SIZES = ((320, 256), (320, 256), (288, 288), (256, 320))
LEARNING_RATE = 6e-4
#: The survey paper's share of the buildings for training, and its learning rate.
PAPER_SHARE = 0.7
PAPER_RATE = 0.0005
#: The most pictures that the loss on unseen buildings is measured on, and the most house fronts that are generated.
MOST_UNSEEN = 64
MOST_FRONTS = 900
#: The network's finest grid cannot hold a box with a shorter side, in pixels.
SMALLEST = 3
#: A window fills its facade if they have this IoU.
FILLING_IOU = 0.8
#: Each facade is repeated once for so many boxes in its picture.
BOXES_PER_REPEAT = 12


def _target(sample: Sample, where: torch.device) -> dict[str, Tensor]:
    """Returns a picture's labels as torchvision's detectors take them."""
    boxes = sample.boxes.copy()
    is_facade = sample.labels == Label.FACADE
    # A region has one class, so a window that fills its facade is drawn in until the two can be told apart.
    is_filling = ~is_facade & (bx.iou(boxes[:, None], boxes[is_facade]).max(axis=1, initial=0) > FILLING_IOU)
    boxes[is_filling] = curtain_boxes(boxes[is_filling])
    usable = np.flatnonzero(bx.sizes(boxes).min(axis=1) >= SMALLEST)
    # True boxes are also offered as regions. Repeats keep a hundred windows from crowding out their one facade.
    rows = np.concatenate([usable, np.tile(usable[is_facade[usable]], len(usable) // BOXES_PER_REPEAT)])
    classes = np.where(is_facade[rows], CLASSES.index("facade"), CLASSES.index("window"))
    return {
        "boxes": torch.tensor(boxes[rows], dtype=torch.float32, device=where),
        "labels": torch.tensor(classes, dtype=torch.int64, device=where),
    }


def _held_back_buildings(run: Run, pictures: Sequence[StreetPicture]) -> set[str]:
    """Draws the buildings that the survey paper's split leaves out of training."""
    buildings = run.generator(3).permutation(sorted({picture.building for picture in pictures})).tolist()
    return set(buildings[round(PAPER_SHARE * len(buildings)) :])


def _network_to_train(run: Run, start_from: Path | None) -> FasterRCNN:
    """Returns the detector on the run's device, from a weight file or else with ImageNet's trunk."""
    network = faster_rcnn()
    trunk = network.backbone.trunk
    if start_from:
        load_weights(network, read_weights(start_from), start_from)
    else:
        load_imagenet_trunk(trunk, run.models_folder)
    # The first layers see the most pixels and have the least to learn.
    nn.ModuleList([trunk.conv1, trunk.bn1, trunk.layers[0]]).requires_grad_(False)
    return run.device.place(network)


def train_rcnn(
    run: Run,
    photos: Sequence[StreetPicture],
    views: Sequence[StreetPicture],
    scenery: Sequence[Pixels],
    start_from: Path | None,
    *,
    as_the_paper: bool = False,
) -> Path:
    """Trains the Faster R-CNN, and returns the file that it wrote.

    Args:
        start_from: A detector to go on from. Without one, the trunk starts from ImageNet.
        as_the_paper: Holds 30% of the buildings back, and stops when the loss on them no longer falls.
    """
    torch.manual_seed(run.seed)
    network = _network_to_train(run, start_from)
    held_back = _held_back_buildings(run, [*photos, *views]) if as_the_paper else set()
    unseen = [picture.sample for picture in (*photos, *views) if picture.building in held_back][:MOST_UNSEEN]
    photos = [picture for picture in photos if picture.building not in held_back]
    views = [picture for picture in views if picture.building not in held_back]

    def loss_on(rng: Generator, samples: Sequence[Sample]) -> Tensor:
        # Regions are sampled with PyTorch's own generator, which a resumed run must find in the same state.
        torch.manual_seed(rng.integers(2**31))
        # Four pictures are too few for batch statistics.
        network.backbone.trunk.eval()
        images = run.device.tensor(np.stack([sample.image[..., :3] for sample in samples])) / 255
        losses = network(list(images), [_target(sample, run.device.where) for sample in samples])
        return torch.stack(list(losses.values())).sum()

    def loss_of(rng: Generator) -> Tensor:
        size = SIZES[rng.integers(len(SIZES))]
        return loss_on(rng, [stream.draw(rng, size) for _ in range(BATCH)])

    def unseen_loss() -> float:
        rng = run.generator(4)
        framed = [random_frame(rng, sample, SIZES[0]) for sample in unseen]
        return sum(loss_on(rng, framed[start : start + BATCH]).item() for start in range(0, len(framed), BATCH))

    with tempfile.TemporaryDirectory() as folder:
        stream = StreetStream(
            run.generator(1), photos, views, scenery, min(MOST_FRONTS, 2 * run.steps + 4), Path(folder)
        )
        fit(
            run,
            "facades",
            network,
            loss_of,
            PAPER_RATE if as_the_paper else LEARNING_RATE,
            unseen_loss if unseen else None,
        )
    write_weights(network.state_dict(), run.output / FACADE_WEIGHTS_FILE)
    return run.output / FACADE_WEIGHTS_FILE

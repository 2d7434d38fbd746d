"""Trains the Faster R-CNN that finds facades and windows in pictures, together with the dense head on its trunk."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.image_list import ImageList

from ...core.networks.device import Device
from ...core.networks.faster_rcnn import CLASSES, FACADE_WEIGHTS_FILE, curtain_boxes, faster_rcnn, load_faster_rcnn
from ...core.networks.resnet import imagenet_normalised
from ...core.networks.weights import read_weights, write_weights
from ...core.shapes import boxes as bx
from ..data.sample import Label, Sample
from ..data.street_pictures import StreetData, StreetPicture, StreetStream, random_frame
from .facade_head import facade_loss
from .loop import Run, fit
from .prompter import load_imagenet_trunk

BATCH = 8
#: The Faster R-CNN's own heads learn from so many pictures of a batch. They cost as much as the rest of the network.
RCNN_BATCH = 3
#: The width and the height of a batch's pictures are drawn from these.
SIZES = (*[(288, 224)] * 6, (256, 256), (224, 288))
LEARNING_RATE = 1.2e-3
#: The survey paper's share of the buildings for training, and its learning rate.
PAPER_SHARE = 0.7
PAPER_RATE = 0.0005
#: The most pictures that the loss on unseen buildings is measured on.
MOST_UNSEEN = 64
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


def _first_layers(network: FasterRCNN) -> nn.Module:
    """Returns the layers that are not trained. They see the most pixels and have the least to learn."""
    trunk = network.backbone.trunk
    return nn.ModuleList([trunk.conv1, trunk.bn1, trunk.layers[0]])


def _network_to_train(run: Run, start_from: Path | None) -> FasterRCNN:
    """Returns the detector on the run's device, from a weight file or else with ImageNet's trunk."""
    if start_from:
        network = load_faster_rcnn(read_weights(start_from), start_from)
    else:
        network = faster_rcnn()
        load_imagenet_trunk(network.backbone.trunk, run.models_folder)
    _first_layers(network).requires_grad_(False)
    return run.device.place(network)


def _loss(network: FasterRCNN, device: Device, samples: Sequence[Sample], rcnn_count: int) -> Tensor:
    """Returns the dense head's loss on all the pictures, plus the Faster R-CNN's on the first `rcnn_count`."""
    # Their statistics stay ImageNet's, as their weights do.
    _first_layers(network).eval()
    pictures = imagenet_normalised(device.tensor(np.stack([sample.image[..., :3] for sample in samples])))
    with device.autocast():
        levels = network.backbone.trunk_levels(pictures)
        answers = network.facade_head(*levels)
        pyramid = network.backbone.pyramid_of([level[:rcnn_count] for level in levels])
    facades = [device.upload(sample.boxes_of(Label.FACADE)).float() for sample in samples]

    features = {name: level.float() for name, level in pyramid.items()}
    targets = [_target(sample, device.where) for sample in samples[:rcnn_count]]
    sizes = [sample.image.shape[:2] for sample in samples[:rcnn_count]]
    regions, region_losses = network.rpn(ImageList(pictures[:rcnn_count], sizes), features, targets)
    _, box_losses = network.roi_heads(features, regions, sizes, targets)
    return facade_loss(answers, facades) + sum(region_losses.values()) + sum(box_losses.values())


def train_rcnn(run: Run, data: StreetData, start_from: Path | None, *, as_the_paper: bool = False) -> Path:
    """Trains the facade detector, and returns the file that it wrote.

    Args:
        start_from: A detector to go on from. Without one, the trunk starts from ImageNet.
        as_the_paper: Holds 30% of the buildings back, and stops when the loss on them no longer falls.
    """
    torch.manual_seed(run.seed)
    network = _network_to_train(run, start_from)
    pictures = [*data.photos, *data.views]
    held_back = _held_back_buildings(run, pictures) if as_the_paper else set()
    unseen = [picture.unpacked() for picture in pictures if picture.building in held_back][:MOST_UNSEEN]
    data = replace(
        data,
        photos=[picture for picture in data.photos if picture.building not in held_back],
        views=[picture for picture in data.views if picture.building not in held_back],
    )

    def loss_of(rng: Generator) -> Tensor:
        # Regions are sampled with PyTorch's own generator, which a resumed run must find in the same state.
        torch.manual_seed(rng.integers(2**31))
        size = SIZES[rng.integers(len(SIZES))]
        samples = [stream.draw(rng, size, with_windows=index < RCNN_BATCH) for index in range(BATCH)]
        return _loss(network, run.device, samples, RCNN_BATCH)

    def unseen_loss() -> float:
        rng = run.generator(4)
        torch.manual_seed(run.seed)
        framed = [random_frame(rng, sample, SIZES[0]) for sample in unseen]
        batches = [framed[start : start + BATCH] for start in range(0, len(framed), BATCH)]
        # Unseen pictures must not move the batch norms' statistics.
        normalising = nn.ModuleList([network.backbone, network.facade_head]).eval()
        loss = sum(_loss(network, run.device, batch, len(batch)).item() for batch in batches)
        normalising.train()
        return loss

    with tempfile.TemporaryDirectory() as folder:
        stream = StreetStream(run.generator(1), data, run.steps, Path(folder))
        rate = PAPER_RATE if as_the_paper else LEARNING_RATE
        fit(run, "facades", network, loss_of, rate, unseen_loss if unseen else None)
    write_weights(network.state_dict(), run.output / FACADE_WEIGHTS_FILE)
    return run.output / FACADE_WEIGHTS_FILE

"""The loss of a network that answers for each cell of a wall, as the prompter and its adviser do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import distance_box_iou_loss

from ...core.networks.cell_boxes import cell_centres
from ...core.networks.device import Device
from ...core.networks.prompter import KINDS, STRIDE, MapClass, Prediction
from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats, Pixels
from ..data.sample import ANY_CLASS, Label, Sample, class_bits

#: The side of a training view, in pixels. It is 13.7 m, and so holds the largest opening that we look for.
CROP = 192
CELLS = CROP // STRIDE
#: The weight of a cell's score in the rim of an opening, and in glazing, where a box is no great mistake.
RIM_WEIGHT = 0.15
GLAZING_WEIGHT = 0.1
#: Doors and balconies are few, and their labels often missing, so those that are labelled count this much more.
RARE_KIND_WEIGHT = 2
#: The weights of the losses for boxes and for the map, against that for scores.
BOX_LOSS_WEIGHT = 3
MAP_LOSS_WEIGHT = 0.15
#: Brings the summed loss of one view to about 1.
LOSS_SCALE = 80


@dataclass(frozen=True)
class _Targets:
    """What the prompter should answer for each cell of one view, and how much each answer counts."""

    #: (len(KINDS), CELLS, CELLS), 0 or 1.
    scores: Floats
    score_weights: Floats
    #: (CELLS, CELLS, 4).
    boxes: Floats
    box_weights: Floats


def _targets(sample: Sample) -> _Targets:
    """Gives a score of 1 to the cells in the middle of each opening, and its box to all the cells in it."""
    cells = cell_centres(CELLS, CELLS, STRIDE).numpy()
    bits = sample.class_map[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
    scores = np.zeros((len(KINDS), CELLS, CELLS), np.float32)
    score_weights = np.ones_like(scores)
    boxes = np.zeros((CELLS, CELLS, 4), np.float32)
    box_weights = np.zeros((CELLS, CELLS), np.float32)

    score_weights[Label.WINDOW, bits == class_bits(MapClass.GLAZING)] = GLAZING_WEIGHT
    # Where the background may be a door or a balcony, this data set has no labels for them.
    for label, map_class in ((Label.DOOR, MapClass.DOOR), (Label.BALCONY, MapClass.BALCONY)):
        score_weights[label, (bits & class_bits(map_class) > 0) & (bits != class_bits(map_class))] = 0
    for box in sample.boxes_of(Label.UNSURE):
        is_inside = (abs(cells - bx.centres(box)) <= np.maximum(bx.sizes(box) / 2, STRIDE * 0.75)).all(axis=-1)
        score_weights[:, is_inside] = 0

    openings = np.flatnonzero(sample.labels < len(KINDS))
    # Small boxes come last, so they win the cells that they share with large ones.
    for index in openings[np.argsort(-bx.areas(sample.boxes[openings]))]:
        box = sample.boxes[index]
        offsets = abs(cells - bx.centres(box))
        is_inside = (offsets <= np.maximum(bx.sizes(box) / 2, STRIDE * 0.75)).all(axis=-1)
        is_middle = (offsets <= np.maximum(bx.sizes(box) / 4, STRIDE * 0.6)).all(axis=-1)
        # A tiny window must count about as much as a wide one.
        weight = np.sqrt(6 / max(is_middle.sum(), 1))
        label = sample.labels[index]
        scores[:, is_inside] = 0
        scores[label, is_middle] = 1
        score_weights[label, is_inside] = RIM_WEIGHT * min(weight, 1)
        score_weights[:, is_middle] = weight
        score_weights[label, is_middle] = weight * (1 if label == Label.WINDOW else RARE_KIND_WEIGHT)
        boxes[is_inside] = box
        box_weights[is_inside] = 0.25 * weight * is_middle.sum() / max(is_inside.sum(), 1)
        box_weights[is_middle] = weight
    return _Targets(scores=scores, score_weights=score_weights, boxes=boxes, box_weights=box_weights)


def _map_loss(map_logits: Tensor, class_maps: Tensor) -> Tensor:
    """Sums, over the cells, minus the log of the chance given to the classes that the labels allow.

    Each cell is judged at four of its pixels, so that an edge inside it teaches a chance between 0 and 1.
    """
    bits = class_maps[:, None, 1::2, 1::2]
    shifts = torch.arange(len(MapClass), device=bits.device, dtype=bits.dtype).view(1, -1, 1, 1)
    is_allowed = (bits >> shifts) & 1
    chances = F.interpolate(map_logits.softmax(dim=1), scale_factor=2)
    return -((chances * is_allowed).sum(dim=1) + 1e-6).log().sum() / 4


def images_of(samples: Sequence[Sample]) -> Pixels:
    """Stacks the pictures of a batch of views."""
    return np.stack([sample.image for sample in samples])


def dense_loss(prediction: Prediction, samples: Sequence[Sample], device: Device) -> Tensor:
    """Returns the mean loss of a batch of views."""
    upload = device.upload
    targets = [_targets(sample) for sample in samples]

    # Plain cross-entropy, so that a score reads as a probability.
    score_loss = F.binary_cross_entropy_with_logits(
        prediction.score_logits,
        target=upload(np.stack([target.scores for target in targets])),
        weight=upload(np.stack([target.score_weights for target in targets])),
        reduction="sum",
    )
    boxes = upload(np.stack([target.boxes for target in targets]))
    box_weights = upload(np.stack([target.box_weights for target in targets]))
    is_taught = box_weights > 0
    box_loss = (distance_box_iou_loss(prediction.boxes[is_taught], boxes[is_taught]) * box_weights[is_taught]).sum()
    class_maps = np.stack([sample.class_map for sample in samples])
    class_maps[images_of(samples)[..., 3] == 0] = ANY_CLASS
    map_loss = _map_loss(prediction.map_logits, upload(class_maps))
    return (score_loss + BOX_LOSS_WEIGHT * box_loss + MAP_LOSS_WEIGHT * map_loss) / (LOSS_SCALE * len(samples))

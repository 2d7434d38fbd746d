"""The survey paper's Faster R-CNN, on a backbone small enough to ship and to train on a CPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import Conv2dNormActivation, FeaturePyramidNetwork, MultiScaleRoIAlign, nms

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, Pixels
from .device import Device
from .resnet import short_resnet18
from .weights import load_weights, read_weights

FACADE_WEIGHTS_FILE = "facades.safetensors"
CLASSES = ("background", "facade", "window")
#: A picture is seen with about as many pixels as a square of this side.
SIDE = 280
#: A curtain wall is taught as one window in the middle of its facade, with sides of this share. A region has one
#: class, so the two boxes must differ.
CURTAIN_SHARE = 0.65

#: The feature pyramid's levels, named by their strides, and its channels.
LEVELS = ("8", "16", "32", "64")
PYRAMID_CHANNELS = 64
#: Channels of ResNet-18's second and third layers, and of the two stages after them.
TRUNK_CHANNELS = (128, 256)
COARSE_CHANNELS = 128
#: For each level, the anchors' sides in pixels: windows on the fine levels, and facades on the coarse ones.
ANCHOR_SIDES = ((8, 16), (32, 48), (72, 108), (150, 220))
#: Height over width, from a band of windows to a tower.
ANCHOR_ASPECTS = (0.3, 0.6, 1, 1.7, 3.3)
#: Each region's features are pooled to a square of this side, and then to this many numbers.
POOLED_SIDE = 7
HEAD_WIDTH = 256

#: A picture is seen at these sides, from the smallest to the largest, and the passes vote on its facades.
PASS_SIDES = (SIDE * 4 // 5, SIDE, SIDE * 5 // 4)
#: However narrow a picture is, it keeps this many pixels each way, which the backbone's strides need,
SHORTEST_SIDE = 32
#: and its longer side is at most this many times the side of the pass.
LONGEST_SIDE_FACTOR = 4
#: Boxes from the passes that overlap by this IoU are votes for one facade.
VOTE_IOU = 0.55
#: The IoU for NMS of the voted facades. Neighbouring facades hardly overlap.
FACADE_NMS_IOU = 0.4


def curtain_boxes(facades: Boxes) -> Boxes:
    """Returns the window box by which the network says of each facade that it is a curtain wall."""
    return bx.around(bx.centres(facades), bx.sizes(facades) * CURTAIN_SHARE)


class _Backbone(nn.Module):
    """ResNet-18 up to its third layer, two narrow stages that see a whole facade, and a feature pyramid."""

    out_channels = PYRAMID_CHANNELS

    def __init__(self) -> None:
        super().__init__()
        self.trunk = short_resnet18()
        self.coarse = nn.ModuleList([_coarse_stage(TRUNK_CHANNELS[-1]), _coarse_stage(COARSE_CHANNELS)])
        self.pyramid = FeaturePyramidNetwork([*TRUNK_CHANNELS, COARSE_CHANNELS, COARSE_CHANNELS], PYRAMID_CHANNELS)

    def forward(self, pictures: Tensor) -> dict[str, Tensor]:
        """Returns the features of (n, 3, height, width) pictures at each of `LEVELS`."""
        _finest, *levels = self.trunk.levels(pictures.contiguous(memory_format=torch.channels_last))
        for stage in self.coarse:
            levels.append(stage(levels[-1]))
        return self.pyramid(dict(zip(LEVELS, levels, strict=True)))


def _coarse_stage(input_channels: int) -> nn.Sequential:
    """Returns two convolutions that halve the resolution."""
    return nn.Sequential(
        Conv2dNormActivation(input_channels, COARSE_CHANNELS, stride=2),
        Conv2dNormActivation(COARSE_CHANNELS, COARSE_CHANNELS),
    )


def faster_rcnn() -> FasterRCNN:
    """Returns the network, without its trained weights."""
    network = FasterRCNN(
        _Backbone(),
        rpn_anchor_generator=AnchorGenerator(ANCHOR_SIDES, (ANCHOR_ASPECTS,) * len(LEVELS)),
        # Far fewer regions than torchvision's defaults, for a CPU's sake.
        rpn_pre_nms_top_n_train=200,
        rpn_post_nms_top_n_train=300,
        rpn_pre_nms_top_n_test=400,
        rpn_post_nms_top_n_test=800,
        box_batch_size_per_image=96,
        box_positive_fraction=0.5,
        box_roi_pool=MultiScaleRoIAlign(
            list(LEVELS), output_size=POOLED_SIDE, sampling_ratio=1, canonical_scale=400, canonical_level=6
        ),
        box_head=TwoMLPHead(PYRAMID_CHANNELS * POOLED_SIDE**2, HEAD_WIDTH),
        box_predictor=FastRCNNPredictor(HEAD_WIDTH, len(CLASSES)),
        # Windows never overlap, and a tower shows hundreds.
        box_nms_thresh=0.3,
        box_detections_per_img=500,
    )
    # Pictures arrive at their size.
    network.transform.resize = lambda image, target=None: (image, target)
    return network


@dataclass(frozen=True)
class Detections:
    """Boxes of one class, best first."""

    #: (n, 4) in the picture's pixels.
    boxes: Boxes
    #: (n,) from 0 to 1.
    scores: Floats

    def __getitem__(self, chosen: Bools | Ints) -> "Detections":
        return Detections(boxes=self.boxes[chosen], scores=self.scores[chosen])


@dataclass(frozen=True)
class FacadesAndWindows:
    """All that the network found in a picture."""

    facades: Detections
    windows: Detections


class FacadeDetector:
    """The trained network on a device, ready for pictures of any size."""

    def __init__(self, weights_folder: Path, device: Device) -> None:
        network = faster_rcnn()
        path = weights_folder / FACADE_WEIGHTS_FILE
        load_weights(network, read_weights(path), path)
        self._network = device.place(network)
        self._device = device

    def detect(self, rgb: Pixels) -> FacadesAndWindows:
        """Finds a picture's facades and windows, with test-time augmentation: three sizes, two of them mirrored."""
        passes = [self._run_pass(rgb, side, mirrored=side != SIDE) for side in PASS_SIDES]
        facades = _vote([found.facades for found in passes])
        # Small windows show only at the largest size.
        return FacadesAndWindows(facades=facades, windows=passes[-1].windows)

    def _run_pass(self, rgb: Pixels, side: int, *, mirrored: bool) -> FacadesAndWindows:
        """Runs the network on a copy with about `side` squared pixels. The boxes are in the pixels of `rgb`."""
        full_size = np.array(rgb.shape[1::-1])
        scaled_size = np.round(full_size * side / np.sqrt(full_size.prod()))
        size = np.clip(scaled_size, SHORTEST_SIDE, LONGEST_SIDE_FACTOR * side).astype(int)
        small = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)
        if mirrored:
            small = small[:, ::-1]
        # In full precision: half would move a box's edge by a pixel.
        with torch.inference_mode():
            [output] = self._network(list(self._device.tensor(small[None]) / 255))

        boxes = output["boxes"].cpu().numpy().astype(float)
        if mirrored:
            boxes[:, [0, 2]] = size[0] - boxes[:, [2, 0]]
        boxes *= np.tile(full_size / size, 2)
        found = Detections(boxes=boxes, scores=output["scores"].cpu().numpy().astype(float))
        classes = output["labels"].cpu().numpy()
        return FacadesAndWindows(
            facades=found[classes == CLASSES.index("facade")], windows=found[classes == CLASSES.index("window")]
        )


def _vote(passes: Sequence[Detections]) -> Detections:
    """Fuses the passes by box voting: a box becomes the weighted mean of its like, and scores their mean per pass."""
    boxes = np.concatenate([found.boxes for found in passes])
    scores = np.concatenate([found.scores for found in passes])
    votes = np.where(bx.iou(boxes[:, None], boxes[None]) > VOTE_IOU, scores, 0)
    totals = votes.sum(axis=1)
    voted = Detections(boxes=votes @ boxes / totals[:, None], scores=(totals / len(passes)).clip(0, 1))
    best = nms(torch.from_numpy(voted.boxes), torch.from_numpy(voted.scores), FACADE_NMS_IOU)
    return voted[best.numpy()]

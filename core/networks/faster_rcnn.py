"""The survey paper's Faster R-CNN, on a backbone small enough to ship and to train on a CPU."""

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
from ..util.arrays import Boxes, Floats, Pixels
from .device import Device
from .resnet import short_resnet18
from .weights import load_weights, read_weights

FILE = "facades.safetensors"
CLASSES = ("background", "facade", "window")
#: A picture is seen with about as many pixels as a square of this side.
SIDE = 280
#: A curtain wall is taught as one window in the middle of its facade, with sides of this share.
CURTAIN_SHARE = 0.65
WIDTH = 64
LEVELS = ("8", "16", "32", "64")


def curtain_boxes(facades: Boxes) -> Boxes:
    return bx.around(bx.centres(facades), bx.sizes(facades) * CURTAIN_SHARE)


class _Backbone(nn.Module):
    """ResNet-18 up to its third layer, two narrow stages that see a whole facade, and a feature pyramid."""

    out_channels = WIDTH

    def __init__(self) -> None:
        super().__init__()
        self.trunk = short_resnet18()
        self.coarse = nn.ModuleList(
            nn.Sequential(Conv2dNormActivation(inputs, 128, stride=2), Conv2dNormActivation(128, 128))
            for inputs in (256, 128)
        )
        self.pyramid = FeaturePyramidNetwork([128, 256, 128, 128], WIDTH)

    def forward(self, x: Tensor) -> dict[str, Tensor]:
        _, *levels = self.trunk.levels(x.contiguous(memory_format=torch.channels_last))
        for stage in self.coarse:
            levels.append(stage(levels[-1]))
        return self.pyramid(dict(zip(LEVELS, levels, strict=True)))


def faster_rcnn() -> FasterRCNN:
    network = FasterRCNN(
        _Backbone(),
        rpn_anchor_generator=AnchorGenerator(
            ((8, 16), (32, 48), (72, 108), (150, 220)), ((0.3, 0.6, 1, 1.7, 3.3),) * 4
        ),
        rpn_pre_nms_top_n_train=200,
        rpn_post_nms_top_n_train=300,
        rpn_pre_nms_top_n_test=400,
        rpn_post_nms_top_n_test=800,
        box_roi_pool=MultiScaleRoIAlign(list(LEVELS), 7, 1, canonical_scale=400, canonical_level=6),
        box_head=TwoMLPHead(WIDTH * 49, 256),
        box_predictor=FastRCNNPredictor(256, len(CLASSES)),
        box_batch_size_per_image=96,
        box_positive_fraction=0.5,
        box_nms_thresh=0.3,
        box_detections_per_img=500,
    )
    # Pictures arrive at their size.
    network.transform.resize = lambda image, target=None: (image, target)
    return network


@dataclass(frozen=True)
class Detections:
    boxes: Boxes
    scores: Floats


class FacadeDetector:
    def __init__(self, weights_folder: Path, device: Device) -> None:
        network, path = faster_rcnn(), weights_folder / FILE
        load_weights(network, read_weights(path), path)
        self._network, self._device = device.place(network), device

    def _look(self, rgb: Pixels, side: int, *, mirrored: bool) -> tuple[Detections, Detections]:
        extent = np.array(rgb.shape[1::-1])
        size = np.clip(np.round(extent * side / np.sqrt(extent.prod())), 32, 4 * side).astype(int)
        small = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)[:, :: -1 if mirrored else 1]
        # In full precision: half would move a box's edge by a pixel.
        with torch.inference_mode():
            [found] = self._network(list(self._device.tensor(small[None]) / 255))
        boxes, scores, labels = (found[key].cpu().numpy().astype(float) for key in ("boxes", "scores", "labels"))
        if mirrored:
            boxes[:, ::2] = size[0] - boxes[:, [2, 0]]
        boxes *= np.tile(extent / size, 2)
        facades, windows = (Detections(boxes[labels == label], scores[labels == label]) for label in (1, 2))
        return facades, windows

    def detect(self, rgb: Pixels) -> tuple[Detections, Detections]:
        """Facades and windows, best first. Three looks at several sizes vote on the facades."""
        looks = [self._look(rgb, side, mirrored=side != SIDE) for side in (SIDE * 4 // 5, SIDE, SIDE * 5 // 4)]
        boxes, scores = (np.concatenate([getattr(look[0], name) for look in looks]) for name in ("boxes", "scores"))
        votes = (bx.iou(boxes[:, None], boxes[None]) > 0.55) * scores
        boxes, scores = votes @ boxes / votes.sum(axis=1, keepdims=True), (votes.sum(axis=1) / len(looks)).clip(0, 1)
        best = nms(torch.from_numpy(boxes), torch.from_numpy(scores), 0.4).numpy()
        # Small windows show only at the largest size.
        return Detections(boxes[best], scores[best]), looks[-1][1]

"""The survey paper's Faster R-CNN, on a backbone small enough to ship and to train on a CPU."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import Conv2dNormActivation, FeaturePyramidNetwork, MultiScaleRoIAlign

from ..shapes import boxes as bx
from ..util.arrays import Boxes
from .facade_head import TRUNK_CHANNELS, FacadeHead
from .resnet import short_resnet18
from .weights import load_weights

FACADE_WEIGHTS_FILE = "facades.safetensors"
CLASSES = ("background", "facade", "window")
#: A curtain wall is taught as one window in the middle of its facade, with sides of this share. A region has one
#: class, so the two boxes must differ.
CURTAIN_SHARE = 0.65

#: The feature pyramid's levels, named by their strides, and its channels.
LEVELS = ("8", "16", "32", "64")
PYRAMID_CHANNELS = 64
#: Channels of the two stages after the trunk.
COARSE_CHANNELS = 128
#: For each level, the anchors' sides in pixels: windows on the fine levels, and facades on the coarse ones.
ANCHOR_SIDES = ((8, 16), (32, 48), (72, 108), (150, 220))
#: Height over width, from a band of windows to a tower.
ANCHOR_ASPECTS = (0.3, 0.6, 1, 1.7, 3.3)
#: Each region's features are pooled to a square of this side, and then to this many numbers.
POOLED_SIDE = 7
HEAD_WIDTH = 256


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
        return self.pyramid_of(self.trunk_levels(pictures))

    def trunk_levels(self, pictures: Tensor) -> list[Tensor]:
        """Returns the trunk's features at strides of 8 and 16."""
        return self.trunk.levels(pictures.contiguous(memory_format=torch.channels_last))[1:]

    def pyramid_of(self, trunk_levels: Sequence[Tensor]) -> dict[str, Tensor]:
        """Returns the features at each of `LEVELS`, given the trunk's."""
        levels = list(trunk_levels)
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
    """Returns the network with the dense head on its trunk, without their trained weights."""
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
    network.facade_head = FacadeHead()
    # Pictures arrive at their size.
    network.transform.resize = lambda image, target=None: (image, target)
    return network


def has_facade_head(weights: Mapping[str, Tensor]) -> bool:
    """Tells whether weights include the dense head. Those that release 0.2.0 trained do not."""
    return any(name.startswith("facade_head.") for name in weights)


def load_faster_rcnn(weights: Mapping[str, Tensor], source: Path) -> FasterRCNN:
    """Returns the network with weights that were read from `source`. A head that they lack stays untrained."""
    network = faster_rcnn()
    untrained = {} if has_facade_head(weights) else network.facade_head.state_dict(prefix="facade_head.")
    load_weights(network, {**untrained, **weights}, source)
    return network

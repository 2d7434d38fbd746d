"""The prompter: a small dense network that finds the openings on a rectified wall, and maps what the wall shows."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..geometry.scale import CELL
from ..model import WindowKind
from .cell_boxes import boxes_around_cells
from .contrast import split_detail_and_colour
from .resnet import short_resnet18
from .weights import WithoutRandomWeights, load_weights, read_weights

#: The network answers once for each cell.
STRIDE = CELL
#: The sides of its input are multiples of this, which is the stride of its coarsest level.
ALIGN = 16
#: What a box can be, in the order of the score channels.
KINDS: tuple[WindowKind, ...] = ("window", "door", "balcony")
#: Channels of the feature pyramid and of the head.
WIDTH = 48
CONTEXT_WIDTH = 96
#: Pixels from a cell to its box's edges when the network's output is 0.
USUAL_REACH = 10
#: The log of the furthest reach, as a multiple of the usual one. It allows an opening of 28 m.
LOG_LONGEST_REACH = 3


class MapClass(IntEnum):
    """What a cell of the facade map can show. The values are the map's channels."""

    WALL = 0
    WINDOW = 1
    #: Glass with no clear single windows: a curtain wall, or a band.
    GLAZING = 2
    DOOR = 3
    BALCONY = 4
    #: Something other than this wall, such as a tree or a neighbour's roof.
    HIDDEN = 5


@dataclass(frozen=True)
class Prediction:
    """The prompter's answer for a batch of n pictures, each of so many rows and columns of cells."""

    #: (n, len(KINDS), rows, columns): whether the cell lies near the middle of an opening of each kind.
    score_logits: Tensor
    #: (n, rows, columns, 4): the box of the opening that the cell lies in, in pixels.
    boxes: Tensor
    #: (n, len(MapClass), rows, columns), for a softmax.
    map_logits: Tensor


def conv_block(inputs: int, outputs: int, size: int, dilation: int = 1) -> nn.Sequential:
    """Makes a convolution with batch norm and ReLU, which keeps its input's size."""
    conv = nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(True))


def silent_conv(inputs: int, outputs: int) -> nn.Conv2d:
    """Makes a 1 x 1 convolution that starts at zero, so that a branch which ends in it disturbs no trained layer."""
    conv = nn.Conv2d(inputs, outputs, 1)
    for parameter in conv.parameters():
        parameter.data.zero_()
    return conv


class DenseNetwork(nn.Module):
    """What the prompter and its adviser have in common: the first layers, a narrow feature pyramid and a dense head."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = short_resnet18()
        self.colour = nn.Sequential(conv_block(8, 32, 3), silent_conv(32, 64))
        self.lateral = nn.ModuleList(nn.Conv2d(channels, WIDTH, 1) for channels in (64, 128, 256))
        self.blend = conv_block(WIDTH, WIDTH, 3)
        self.head = nn.Sequential(conv_block(WIDTH, WIDTH, 3), conv_block(WIDTH, WIDTH, 3))
        self.predict_scores = nn.Conv2d(WIDTH, len(KINDS), 1)
        self.predict_boxes = nn.Conv2d(WIDTH, 4, 1)
        self.predict_map = silent_conv(WIDTH, len(MapClass))
        # Most cells show no opening.
        self.predict_scores.bias = nn.Parameter(torch.tensor([-3.0, -5.0, -5.0]))

    def levels(self, rgba: Tensor) -> list[Tensor]:
        """Returns the trunk's feature maps, from a stride of 4 up."""
        detail, colour = split_detail_and_colour(rgba)
        stem = self.trunk.stem(detail.contiguous(memory_format=torch.channels_last))
        stem = stem + self.colour(colour.contiguous(memory_format=torch.channels_last))
        return self.trunk.levels_from_stem(stem)

    def predict(self, fine: Tensor, middle: Tensor, deep: Tensor, coarse_map: Tensor) -> Prediction:
        """Runs the pyramid and the head.

        Args:
            fine: The trunk's first level.
            middle: Its second level.
            deep: What a wider view adds, in `WIDTH` channels at the stride of `middle`.
            coarse_map: That view's own logits for the map, at any stride.
        """
        pyramid = self.blend(self.lateral[1](middle) + deep)
        features = self.head(self.lateral[0](fine) + F.interpolate(pyramid, scale_factor=2))
        coarse_map = F.interpolate(coarse_map.float(), features.shape[2:], mode="bilinear")

        # Half precision would round a 5 m window's edge by several centimetres.
        with torch.autocast(features.device.type, enabled=False):
            features = features.float()
            return Prediction(
                score_logits=self.predict_scores(features),
                boxes=decode_boxes(self.predict_boxes(features)),
                map_logits=self.predict_map(features) + coarse_map,
            )


class Prompter(DenseNetwork):
    """ResNet-18 up to its third layer, and dilated convolutions for context, under the dense head."""

    def __init__(self) -> None:
        super().__init__()
        # These widen the view by 16 m each way, so that the middle of a large opening sees its edges.
        self.context = nn.Sequential(
            conv_block(256, CONTEXT_WIDTH, 1),
            conv_block(CONTEXT_WIDTH, CONTEXT_WIDTH, 3, dilation=1),
            conv_block(CONTEXT_WIDTH, CONTEXT_WIDTH, 3, dilation=2),
            conv_block(CONTEXT_WIDTH, CONTEXT_WIDTH, 3, dilation=4),
        )
        self.context_lateral = silent_conv(CONTEXT_WIDTH, WIDTH)
        self.predict_coarse_map = silent_conv(256 + CONTEXT_WIDTH, len(MapClass))

    def forward(self, rgba: Tensor) -> Prediction:
        """Reads (n, 4, h, w) pictures in 0..255, whose alpha marks the wall."""
        fine, middle, coarse = self.levels(rgba)
        context = self.context(coarse)
        deep = F.interpolate(self.lateral[2](coarse) + self.context_lateral(context), scale_factor=2)
        return self.predict(fine, middle, deep, self.predict_coarse_map(torch.cat([coarse, context], dim=1)))


def decode_boxes(log_reach: Tensor) -> Tensor:
    """Turns each cell's (n, 4, rows, columns) log distances to the left, top, right and bottom edge into boxes."""
    reach = USUAL_REACH * log_reach.clamp(max=LOG_LONGEST_REACH).exp()
    return boxes_around_cells(reach, STRIDE)


def load_prompter(path: Path) -> Prompter:
    """Reads a prompter from a weight file of any version."""
    weights = read_weights(path)
    if "predict.weight" in weights:
        weights = Prompter().state_dict() | _from_version_1(weights)
    with WithoutRandomWeights():
        network = Prompter()
    load_weights(network, weights, path)
    return network


def _from_version_1(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Converts the weights of a prompter that knew only boxes of windows and doors.

    The newer branches start silent, so the result finds exactly what it did. Its map is undecided between wall and
    window everywhere, and so neither adds nor vetoes anything.
    """
    converted = dict(weights)
    weight = converted.pop("predict.weight")
    bias = converted.pop("predict.bias")
    never = -8.0
    map_bias = torch.full((len(MapClass),), never)
    map_bias[[MapClass.WALL, MapClass.WINDOW]] = 0
    return converted | {
        "predict_scores.weight": torch.cat([weight[:2], torch.zeros_like(weight[:1])]),
        "predict_scores.bias": torch.cat([bias[:2], torch.full_like(bias[:1], never)]),
        "predict_boxes.weight": weight[2:],
        "predict_boxes.bias": bias[2:],
        "predict_map.bias": map_bias,
    }

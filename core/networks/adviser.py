"""The adviser: a second reader of walls, which answers as the prompter does but takes its wide view from DINOv2.

The prompter knows only what our few hundred walls have taught it. The adviser does better on walls that are like none
of those, and costs several times as much, so it is consulted only where the prompter is unsure.
"""

from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from . import dino
from .prompter import WIDTH, DenseNetwork, MapClass, Prediction, conv_block, silent_conv
from .weights import load_weights, read_weights

#: DINOv2's description of a patch is reduced to so many channels.
HINT_WIDTH = 128
#: In training, this share of the description's channels is left out.
DROPOUT = 0.15


class Adviser(DenseNetwork):
    """The prompter's first two layers and its head, with DINOv2's description in place of the deeper layers."""

    def __init__(self) -> None:
        super().__init__()
        del self.trunk.layer3
        del self.lateral[2]
        self.reduce = nn.Sequential(nn.Dropout2d(DROPOUT), conv_block(dino.CHANNELS, HINT_WIDTH, 1))
        self.spread = conv_block(HINT_WIDTH, HINT_WIDTH, 3)
        # A patch is wider than a pier, so each gives a hint for each of its quarters.
        self.hint_lateral = nn.Sequential(silent_conv(HINT_WIDTH, 4 * WIDTH), nn.PixelShuffle(2))
        self.predict_coarse_map = silent_conv(HINT_WIDTH, len(MapClass))

    def forward(self, rgba: Tensor, description: Tensor) -> Prediction:
        """Reads pictures as the prompter does, given what `Dino.describe_walls` says of them."""
        fine, middle = self.levels(rgba)
        hints = self.reduce(description)
        hints = hints + self.spread(hints)
        deep = F.interpolate(self.hint_lateral(hints), middle.shape[2:], mode="bilinear")
        return self.predict(fine, middle, deep, self.predict_coarse_map(hints))


def load_adviser(path: Path) -> Adviser:
    """Reads an adviser from its weight file."""
    network = Adviser()
    load_weights(network, read_weights(path), path)
    return network

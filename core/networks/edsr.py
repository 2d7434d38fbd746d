"""EDSR (Lim and others, 2017) at a small size: one residual body, and a sub-pixel tail for each scale."""

from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from .weights import load_weights, read_weights

SCALES = (2, 3, 4)
WIDTH = 24
BLOCKS = 4
#: Grey levels are divided by this on the way in, and multiplied by it on the way out.
LEVEL_SCALE = 64
#: Pictures are padded to multiples of this. Compiling the layers for a new size takes longer than enlarging a crop.
SIDE_STEP = 16


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Edsr(nn.Module):
    """Predicts the detail that bilinear enlargement loses."""

    def __init__(self) -> None:
        super().__init__()
        self.head = _conv(3, WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(_conv(WIDTH, WIDTH), nn.ReLU(True), _conv(WIDTH, WIDTH)) for _ in range(BLOCKS)
        )
        self.join = _conv(WIDTH, WIDTH)
        self.tails = nn.ModuleDict({str(scale): _conv(WIDTH, 3 * scale**2) for scale in SCALES})
        # Training then starts from plain interpolation.
        for parameter in self.tails.parameters():
            nn.init.zeros_(parameter)

    def forward(self, rgb: Tensor, scale: int) -> Tensor:
        """Enlarges (n, 3, h, w) pictures in 0..255 by one of `SCALES`."""
        height, width = rgb.shape[2:]

        def blanked(features: Tensor) -> Tensor:
            """Zeroes the row below the picture and the column beside it, so that the padding changes nothing."""
            features[:, :, height : height + 1].zero_()
            features[:, :, :, width : width + 1].zero_()
            return features

        levels = (rgb - rgb.mean(dim=(2, 3), keepdim=True)) / LEVEL_SCALE
        shallow = blanked(self.head(F.pad(levels, (0, -width % SIDE_STEP, 0, -height % SIDE_STEP))))
        deep = shallow
        for block in self.blocks:
            first, rectify, second = block.children()
            deep = deep + blanked(second(rectify(blanked(first(deep)))))
        tail = self.tails[str(scale)](shallow + blanked(self.join(deep)))
        detail = F.pixel_shuffle(tail[:, :, :height, :width], scale)
        return F.interpolate(rgb, scale_factor=scale, mode="bilinear") + LEVEL_SCALE * detail


def load_edsr(path: Path) -> Edsr:
    """Reads an EDSR from its weight file."""
    network = Edsr()
    load_weights(network, read_weights(path), path)
    return network

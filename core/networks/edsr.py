"""EDSR (Lim and others, 2017) at a small size: one residual body, and a sub-pixel tail for each scale."""

from torch import Tensor, nn
from torch.nn import functional as F

SCALES = (2, 3, 4)
WIDTH = 24
BLOCKS = 4


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class Edsr(nn.Module):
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
        """(n, 3, h, w) in 0..255, enlarged `scale` times."""
        shallow = deep = self.head((rgb - rgb.mean(dim=(2, 3), keepdim=True)) / 64)
        for block in self.blocks:
            deep = deep + block(deep)
        detail = F.pixel_shuffle(self.tails[str(scale)](shallow + self.join(deep)), scale)
        return F.interpolate(rgb, scale_factor=scale, mode="bilinear") + 64 * detail

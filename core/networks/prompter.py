"""The prompter: a small dense network that says where on a rectified wall SAM2 should look."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .resnet import short_resnet18

STRIDE = 4
#: Input sides are multiples of this.
ALIGN = 16
KINDS = ("window", "door")
WIDTH = 48


def normalise_contrast(rgba: Tensor) -> Tensor:
    """Removes the local mean and contrast, so that shade and glare look alike. Off the wall the result is 0.

    `rgba` is (n, 4, h, w) in 0..255, with alpha marking the wall.
    """
    colour, on_wall = rgba[:, :3].float(), rgba[:, 3:].float() / 255

    def around(values: Tensor) -> Tensor:
        coarse = F.avg_pool2d(values, 8)
        for _ in range(2):
            coarse = F.avg_pool2d(coarse, 5, stride=1, padding=2)
        return F.interpolate(coarse, scale_factor=8, mode="bilinear")

    weight = around(on_wall).clamp_min(1e-3)
    detail = (colour - around(colour * on_wall) / weight) * on_wall
    spread = (around(detail.square().mean(1, keepdim=True)) / weight).sqrt()
    # The constant keeps JPEG noise on a blank wall from being raised to full contrast.
    return (detail / (spread + 2.5)).clamp(-4, 4)


def _conv(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)
    )


class Prompter(nn.Module):
    """ResNet-18 up to its third layer, a narrow feature pyramid, and a box at every fourth pixel."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = short_resnet18()
        self.lateral = nn.ModuleList(nn.Conv2d(channels, WIDTH, 1) for channels in (64, 128, 256))
        self.blend = _conv(WIDTH, WIDTH, 3)
        self.head = nn.Sequential(_conv(WIDTH, WIDTH, 3), _conv(WIDTH, WIDTH, 3))
        self.predict = nn.Conv2d(WIDTH, len(KINDS) + 4, 1)
        self.predict.bias = nn.Parameter(torch.tensor([-3.0, -5.0, 0, 0, 0, 0]))

    def forward(self, rgba: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (n, kinds, h/4, w/4) and boxes in pixels (n, h/4, w/4, 4)."""
        fine, middle, coarse = self.trunk.levels(normalise_contrast(rgba).contiguous(memory_format=torch.channels_last))
        x = self.blend(self.lateral[1](middle) + F.interpolate(self.lateral[2](coarse), scale_factor=2))
        x = self.head(self.lateral[0](fine) + F.interpolate(x, scale_factor=2))
        # Half precision would round a 5 m window's edge by several centimetres.
        with torch.autocast(x.device.type, enabled=False):
            out = self.predict(x.float())
        reach = (out[:, len(KINDS) :].clamp(max=3).exp() * 10).permute(0, 2, 3, 1)
        cells = cell_centres(out.shape[2], out.shape[3], out.device)
        return out[:, : len(KINDS)], torch.cat([cells - reach[..., :2], cells + reach[..., 2:]], dim=-1)


def cell_centres(rows: int, columns: int, device: torch.device | None = None) -> Tensor:
    """(rows, columns, 2) pixel positions of the output cells."""
    x, y = (torch.arange(count, device=device) for count in (columns, rows))
    return (torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1) + 0.5) * STRIDE

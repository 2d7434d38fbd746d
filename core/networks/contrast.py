"""Takes the light out of wall pictures, before the prompter reads them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..geometry.scale import CELL

#: Local means are taken on a copy that is reduced by this factor, which is many times quicker.
REDUCTION = 2 * CELL
#: Grey levels that are added to the local contrast, so that JPEG noise on a blank wall is not raised to full contrast.
NOISE_FLOOR = 2.5
#: Keeps a place with no wall around it from dividing by 0.
_LEAST_WALL_SHARE = 1e-3


def split_detail_and_colour(rgba: Tensor, inside: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Splits pictures into their detail, which looks alike in shade and in glare, and the colour that it leaves out.

    Args:
        rgba: (n, 4, h, w) in 0..255, with alpha marking the wall.
        inside: For sheets of pictures, `SheetBorders.inside`.

    Returns:
        The (n, 3, h, w) detail, without its local mean and contrast. And for each cell, in 8 channels: its brightness,
        its two hues, the local brightness and hues, the local contrast, and whether it is on the wall.
    """
    # PyTorch is slow along three or four channels, so each gets a plane of its own.
    planes = torch.empty(rgba.shape, device=rgba.device).copy_(rgba)
    rgb = planes[:, :3]
    on_wall = planes[:, 3:].div_(255)
    in_cells = reduced(planes, CELL)
    rgb *= on_wall

    sums = _blurred(reduced(planes, REDUCTION), inside)
    inverse_share = _enlarged(sums[:, 3:]).clamp_(min=_LEAST_WALL_SHARE).reciprocal_()
    detail = rgb.addcmul_(_enlarged(sums[:, :3]), inverse_share * on_wall, value=-1)
    squares = _blurred(reduced(detail.square(), REDUCTION).mean(dim=1, keepdim=True), inside)
    detail /= _enlarged(squares).mul_(inverse_share).sqrt_().add_(NOISE_FLOOR)

    local = F.interpolate(torch.cat([sums, squares], dim=1), scale_factor=REDUCTION // CELL, mode="bilinear")
    local = local / local[:, 3:4].clamp(min=_LEAST_WALL_SHARE)
    log_contrast = ((local[:, 4:].sqrt() + NOISE_FLOOR) / 16).log()
    tones = [_brightness_and_hues(in_cells[:, :3]), _brightness_and_hues(local[:, :3])]
    colour = torch.cat([*tones, log_contrast, torch.ones_like(log_contrast)], dim=1)
    return detail.clamp_(-4, 4), colour * in_cells[:, 3:]


def reduced(values: Tensor, factor: int) -> Tensor:
    """Does what `avg_pool2d` does, several times as quickly: it first adds whole rows."""
    return F.avg_pool2d(values.unflatten(2, (-1, factor)).mean(dim=3), (1, factor))


def _blurred(coarse: Tensor, inside: Tensor | None) -> Tensor:
    """Blurs reduced values over about 4 m, but not from one picture of a sheet into the next."""
    for _ in range(2):
        coarse = F.avg_pool2d(coarse, 5, stride=1, padding=2)
        if inside is not None:
            coarse *= F.interpolate(inside, coarse.shape[2:])
    return coarse


def _enlarged(coarse: Tensor) -> Tensor:
    """Enlarges reduced values bilinearly, several times as quickly as `interpolate` alone: it blends whole rows."""
    rows = F.interpolate(F.pad(coarse, (0, 0, 1, 1), "replicate"), scale_factor=(1, REDUCTION), mode="bilinear")
    shares = (torch.arange(REDUCTION, device=coarse.device)[:, None] + 0.5) / REDUCTION
    blended = torch.addcmul(rows[:, :, :-1, None], rows.diff(dim=2)[:, :, :, None], shares)
    return blended.flatten(2, 3)[:, :, REDUCTION // 2 : -REDUCTION // 2]


def _brightness_and_hues(rgb: Tensor) -> Tensor:
    """Turns RGB into log brightness, blue against red, and green against both. Each varies by about 1."""
    red, green, blue = ((rgb + 10) / 110).log().unbind(1)
    return torch.stack([(red + green + blue) / 2, 4 * (blue - red), 4 * (2 * green - red - blue)], dim=1)

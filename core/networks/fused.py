"""Convolutions for inference, each with its batch norm, its addend and its ReLU in one step.

On an x86 processor they run in 8-bit integers, which is twice as fast as its quickest floats.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .device import Device
from .weights import merged_with_norm

HIGHEST_CODE = 255
#: Without VNNI, a processor adds two products of a code and a weight in 16 bits, which larger weights would overflow.
LARGEST_WEIGHT = 63
#: The codes cover the values at this share of the places in the calibration, and this many times as much. A few
#: places, such as a picture's corner, have values so large that covering them would leave the others too few codes.
COVERED_SHARE = 0.99
HEADROOM = 2.4
#: Keeps a filter or a layer that is all zero from dividing by it.
SMALLEST_STEP = 1e-12


@dataclass(frozen=True)
class Scale:
    """Says that the 8-bit code `c` stands for the value `step * (c - zero)`."""

    step: float = 1.0
    zero: int = 0

    @staticmethod
    def covering(values: Tensor) -> "Scale":
        """Returns a scale for (n, channels, h, w) values like these. It holds 0 exactly."""
        below = HEADROOM * values.amin(dim=1).neg().quantile(COVERED_SHARE).clamp(min=0).item()
        above = HEADROOM * values.amax(dim=1).quantile(COVERED_SHARE).clamp(min=0).item()
        step = max((below + above) / HIGHEST_CODE, SMALLEST_STEP)
        return Scale(step=step, zero=round(below / step))

    def encode(self, values: Tensor) -> "Features":
        """Returns the nearest code for each value."""
        codes = (values * (1 / self.step)).add_(self.zero + 0.5).clamp_(0, HIGHEST_CODE)
        return Features(codes.to(torch.uint8, memory_format=torch.channels_last), self)


@dataclass(frozen=True)
class Features:
    """(n, channels, h, w) values. They are 8-bit codes if they have a scale, and otherwise floats."""

    values: Tensor
    scale: Scale | None = None

    @property
    def zero(self) -> int:
        """The value that stands for 0."""
        return self.scale.zero if self.scale else 0

    def floats(self) -> Tensor:
        """Returns what the values stand for, in float32."""
        values = self.values.float()
        return values.sub_(self.scale.zero).mul_(self.scale.step) if self.scale else values

    def doubled(self) -> "Features":
        """Returns them twice as wide and tall, with each value repeated."""
        count, channels, height, width = self.values.shape
        repeated = self.values.permute(0, 2, 3, 1)[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1)
        return replace(self, values=repeated.reshape(count, 2 * height, 2 * width, channels).permute(0, 3, 1, 2))

    def pooled(self) -> "Features":
        """Returns ResNet's max pooling (3 x 3, stride 2) for even sides. PyTorch's own takes many times as long."""
        values = self.values
        rows = torch.maximum(values[:, :, 0::2], values[:, :, 1::2])
        rows[:, :, 1:] = torch.maximum(rows[:, :, 1:], values[:, :, 1:-1:2])
        pooled = torch.maximum(rows[..., 0::2], rows[..., 1::2])
        pooled[..., 1:] = torch.maximum(pooled[..., 1:], rows[..., 1:-1:2])
        return replace(self, values=pooled)


@dataclass(frozen=True)
class Filters:
    """What defines a convolution."""

    weight: Tensor
    bias: Tensor
    stride: int = 1
    #: Whether a ReLU follows.
    rectifies: bool = False

    @staticmethod
    def of(conv: nn.Module, norm: nn.Module | None = None, *, rectifies: bool = False) -> "Filters":
        """Reads a convolution that keeps its input's size but for its stride, and merges its batch norm into it."""
        assert isinstance(conv, nn.Conv2d)
        weight, bias = merged_with_norm(conv, norm) if isinstance(norm, nn.BatchNorm2d) else (conv.weight, conv.bias)
        assert bias is not None
        return Filters(weight=weight.detach(), bias=bias.detach(), stride=conv.stride[0], rectifies=rectifies)

    @property
    def reach(self) -> int:
        """The cells that it reads on each side of the middle one."""
        return self.weight.shape[-1] // 2


class FloatConv:
    """A convolution in the device's precision."""

    def __init__(self, filters: Filters, device: Device) -> None:
        weight = filters.weight.to(device.where, device.precision, memory_format=torch.channels_last)
        self._filters = replace(filters, weight=weight, bias=filters.bias.to(device.where, device.precision))

    def __call__(self, features: Features, plus: Features | None = None) -> Features:
        """Convolves the features, adds `plus`, and rectifies the sum if the filters say so."""
        filters = self._filters
        values = features.values.to(filters.weight.dtype, memory_format=torch.channels_last)
        values = F.conv2d(values, filters.weight, filters.bias, filters.stride, filters.reach)
        if plus:
            values += plus.values
        return Features(values.relu_() if filters.rectifies else values)


class IntegerConv:
    """A convolution of 8-bit codes, by oneDNN. Its first call calibrates it, and so must be on typical features."""

    def __init__(self, filters: Filters) -> None:
        self._filters = filters
        self._input_scale: Scale | None = None
        self._output_scale: Scale | None = None

    def __call__(self, features: Features, plus: Features | None = None) -> Features:
        """Does what `FloatConv` does, but writes the result over `plus`."""
        if self._input_scale is None:
            self._input_scale = features.scale or Scale.covering(features.values)
        codes = features if features.scale else self._input_scale.encode(features.values)
        if self._output_scale is None:
            return self._calibrate(codes, plus)
        activation = "relu" if self._filters.rectifies else "none"
        return Features(self._convolve(codes, plus, self._output_scale, activation), self._output_scale)

    def _calibrate(self, codes: Features, plus: Features | None) -> Features:
        """Rounds the weights, and chooses the output's scale. Returns the output."""
        filters = self._filters
        weights = filters.weight.flatten(2)
        self._steps = (weights.abs().amax(dim=(1, 2)) / LARGEST_WEIGHT).clamp(min=SMALLEST_STEP)
        self._zeros = torch.zeros(len(weights), dtype=torch.long)
        exact = weights / self._steps[:, None, None]
        # Each tap makes up for the rounding of the last. Neighbouring cells are alike, so the errors then cancel.
        running_sums = exact.cumsum(dim=2).round_()
        rounded = running_sums.diff(dim=2, prepend=torch.zeros_like(exact[..., :1]))
        rounded.clamp_(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        # The bias makes up for what rounding still adds on average.
        self._bias = filters.bias + self._steps * ((exact - rounded).sum(dim=2) @ codes.floats().mean(dim=(0, 2, 3)))
        integers = rounded.to(torch.int8).view(filters.weight.shape)
        assert codes.scale
        self._packed = torch.ops.onednn.qconv_prepack(
            integers, self._steps, codes.scale.step, codes.scale.zero, *self._geometry(), list(codes.values.shape)
        )

        values = self._convolve(codes, None, None, "none")
        if plus:
            values += plus.floats()
        if filters.rectifies:
            values.relu_()
        self._output_scale = Scale.covering(values)
        return self._output_scale.encode(values)

    def _geometry(self) -> tuple[list[int], list[int], list[int], int]:
        """Returns the stride, the padding, the dilation and the number of groups, as oneDNN takes them."""
        return [self._filters.stride] * 2, [self._filters.reach] * 2, [1, 1], 1

    def _convolve(self, codes: Features, plus: Features | None, output: Scale | None, activation: str) -> Tensor:
        """Returns codes on the scale `output`, or without one floats."""
        assert codes.scale
        operands = (codes.values, codes.scale.step, codes.scale.zero, self._packed, self._steps, self._zeros)
        result = (output.step, output.zero, None) if output else (1.0, 0, torch.float32)
        options = (self._bias, *self._geometry(), *result)
        convolve = torch.ops.onednn.qconv2d_pointwise
        if plus is None:
            return convolve.default(*operands, *options, activation, [], "")
        assert plus.scale
        addition = (plus.scale.step, plus.scale.zero, "sum", 1.0)
        return convolve.binary(*operands, plus.values, *options, *addition, activation, [], "")


def fused_conv(filters: Filters, device: Device) -> FloatConv | IntegerConv:
    """Returns the quickest form of a convolution on the device."""
    return IntegerConv(filters) if device.uses_integers else FloatConv(filters, device)

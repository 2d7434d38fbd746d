"""The linear layers of a transformer in 8-bit integers, for x86 processors that have no bf16.

Where there is bf16, rounding each token takes as long as the integers then save.
"""

from collections.abc import Container

import torch
from torch import Tensor, nn

from .device import Device
from .fused import LARGEST_WEIGHT, SMALLEST_STEP

#: The code that stands for 0, and how far the other codes lie from it.
_ZERO = 128
_REACH = 127


class IntegerLinear(nn.Module):
    """Stands in for a linear layer. Each token gets a scale of its own, so nothing needs calibrating."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        steps = _largest_in_rows(weight) / LARGEST_WEIGHT
        self._packed = torch.ops.onednn.qlinear_prepack((weight / steps).round_().to(torch.int8), None)
        self._steps = steps.flatten()
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = layer.bias.detach()

    def forward(self, tokens: Tensor) -> Tensor:
        """Takes (..., inputs) values, and returns (..., outputs)."""
        rows = tokens.flatten(0, -2)
        steps = _largest_in_rows(rows) / _REACH
        codes = (rows * steps.reciprocal()).add_(_ZERO + 0.5).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise.default(
            codes, 1.0, _ZERO, self._packed, self._steps, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self._bias, products, steps, out=products)
        return products.unflatten(0, tokens.shape[:-1])


def _largest_in_rows(rows: Tensor) -> Tensor:
    """Returns each row's largest absolute value, as (n, 1)."""
    return torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True)).clamp_(min=SMALLEST_STEP)


def quicken_linear_layers(network: nn.Module, device: Device, *, but: Container[str] = ()) -> None:
    """Turns a network's linear layers to integers, if the device gains by that. It can then no longer be trained.

    Args:
        but: The names of the layers that stay as they are.
    """
    if not (device.uses_integers and device.precision == torch.float32):
        return
    for module in list(network.modules()):
        for name, layer in module.named_children():
            if isinstance(layer, nn.Linear) and name not in but:
                setattr(module, name, IntegerLinear(layer))

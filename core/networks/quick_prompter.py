"""The trained prompter in the form that runs fastest: fused convolutions, on sheets of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..formats.pictures import read_picture
from ..util.paths import PACKAGE_FOLDER
from .contrast import split_detail_and_colour
from .device import Device
from .fused import Features, Filters, fused_conv
from .prompter import KINDS, STRIDE, MapClass, Prediction, Prompter, decode_boxes
from .sheets import SQUARE, Sheet, SheetBorders, lay_out_sheets

#: Generated facades, on which the 8-bit layers learn the range of their values.
CALIBRATION_PICTURE = PACKAGE_FOLDER / "weights" / "calibration.jpg"


class _Layer:
    """A fused convolution that sees each picture of a sheet as if it were alone."""

    def __init__(self, conv: nn.Module, norm: nn.Module | None, device: Device, *, rectifies: bool) -> None:
        assert isinstance(conv, nn.Conv2d)
        filters = Filters.of(conv, norm, rectifies=rectifies)
        self._dilation = conv.dilation[0]
        self._reach = filters.reach
        if self._dilation > 1:
            filters = replace(filters, weight=filters.weight.permute(0, 2, 3, 1).flatten(1)[..., None, None])
        self._conv = fused_conv(filters, device)

    def __call__(self, features: Features, borders: SheetBorders, plus: Features | None = None) -> Features:
        if self._dilation > 1:
            features = borders.taps(features, self._dilation)
        elif self._reach:
            features = borders.blanked(features)
        return self._conv(features, plus)


@dataclass(frozen=True)
class _Block:
    """One of ResNet-18's residual blocks."""

    first: _Layer
    second: _Layer
    shortcut: _Layer | None

    def __call__(self, features: Features, borders: SheetBorders) -> Features:
        deep = self.first(features, borders)
        return self.second(deep, borders, plus=self.shortcut(features, borders) if self.shortcut else features)


class QuickPrompter:
    """Computes what a `Prompter` does, on a device."""

    def __init__(self, network: Prompter, device: Device) -> None:
        def linear(conv: nn.Module, norm: nn.Module | None = None) -> _Layer:
            return _Layer(conv, norm, device, rectifies=False)

        def rectified(*layers: nn.Module) -> _Layer:
            return _Layer(layers[0], layers[1], device, rectifies=True)

        def block(residual: nn.Module) -> _Block:
            conv1, norm1, conv2, norm2, shortcut = residual.children()
            return _Block(
                first=rectified(conv1, norm1),
                second=rectified(conv2, norm2),
                shortcut=linear(*shortcut.children()) if list(shortcut.children()) else None,
            )

        self._device = device
        # These two need no borders, since their inputs are 0 between the pictures.
        self._stem = fused_conv(Filters.of(network.trunk.conv1, network.trunk.bn1, rectifies=True), device)
        colour_conv, colour_norm, _ = network.colour[0].children()
        self._colour = fused_conv(Filters.of(colour_conv, colour_norm, rectifies=True), device)
        self._colour_lateral = linear(network.colour[1])
        self._trunk = [[block(residual) for residual in layer] for layer in network.trunk.layers]
        self._context = [rectified(*layers.children()) for layers in network.context]
        self._context_lateral = linear(network.context_lateral)
        self._laterals = [linear(conv) for conv in network.lateral]
        self._blend = rectified(*network.blend)
        self._head = [rectified(*layers.children()) for layers in network.head]
        self._predict = _Outputs([network.predict_scores, network.predict_boxes, network.predict_map], device)
        self._predict_coarse_map = _Outputs([network.predict_coarse_map], device)
        if device.uses_integers:
            self._calibrate()

    def _calibrate(self) -> None:
        """Makes the first call of each 8-bit layer."""
        rgb = read_picture(CALIBRATION_PICTURE, CALIBRATION_PICTURE.name)
        pictures = [np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])]
        sheets = lay_out_sheets(pictures)
        with self._device.inference():
            self.predict(sheets, self._device.upload(sheets[0].pasted(pictures)[None]).permute(0, 3, 1, 2))

    def predict(self, sheets: Sequence[Sheet], rgba: Tensor) -> Prediction:
        """Reads sheets of one shape, given their (n, 4, h, w) pixels. Boxes are in the sheets' pixels."""
        return self._forward(rgba, SheetBorders(sheets, self._device))

    def _forward(self, rgba: Tensor, borders: SheetBorders) -> Prediction:
        """Follows `Prompter.forward`."""
        detail, colour = split_detail_and_colour(rgba, borders.inside)
        stem = borders.blanked(self._stem(Features(detail))).pooled()
        features = self._colour_lateral(self._colour(Features(colour)), borders, plus=stem)
        levels = []
        for blocks in self._trunk:
            for block in blocks:
                features = block(features, borders)
            levels.append(features)
        fine, middle, coarse = levels
        context = coarse
        for layer in self._context:
            context = layer(context, borders)

        pyramid = self._laterals[2](coarse, borders, plus=self._context_lateral(context, borders))
        pyramid = self._blend(self._laterals[1](middle, borders, plus=pyramid.doubled()), borders)
        features = self._laterals[0](fine, borders, plus=pyramid.doubled())
        for layer in self._head:
            features = layer(features, borders)

        coarse_map = self._predict_coarse_map(torch.cat([coarse.floats(), context.floats()], dim=1))
        outputs = self._predict(features.floats())
        scores, log_reach, fine_map = outputs.split([len(KINDS), 4, len(MapClass)], dim=1)
        map_logits = fine_map + _enlarged_inside(coarse_map, borders.inside)
        return Prediction(score_logits=scores, boxes=decode_boxes(log_reach), map_logits=map_logits)


class _Outputs:
    """Some 1 x 1 convolutions side by side, in float32. Fewer bits would move a large window's edges."""

    def __init__(self, convs: Sequence[nn.Conv2d], device: Device) -> None:
        filters = [Filters.of(conv) for conv in convs]
        self._weight = torch.cat([one.weight for one in filters]).flatten(1).to(device.where)
        self._bias = torch.cat([one.bias for one in filters])[:, None].to(device.where)

    def __call__(self, values: Tensor) -> Tensor:
        with torch.autocast(values.device.type, enabled=False):
            weights = self._weight.expand(len(values), -1, -1)
            return torch.baddbmm(self._bias, weights, values.flatten(2)).unflatten(2, values.shape[2:])


def _enlarged_inside(squares: Tensor, inside: Tensor) -> Tensor:
    """Enlarges values from squares to cells, without blending in those between the pictures."""
    sums = F.interpolate(torch.cat([squares * inside, inside], dim=1), scale_factor=SQUARE // STRIDE, mode="bilinear")
    return sums[:, :-1] / sums[:, -1:].clamp(min=1e-6)

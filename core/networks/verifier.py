"""The ResNet-50 that says whether a crop shows a window."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..geometry.rectify import fill_holes
from ..settings import Folders
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels
from ..util.progress import Progress, no_progress
from .catalogue import RESNET50
from .device import Device
from .resnet import ResNet, resnet50
from .srim import Resizer, resize_all
from .weights import WithoutRandomWeights, fold_batch_norms, load_weights, read_weights

#: Context on each side of a box, as a share of its size.
MARGIN = 0.45
#: The window paper's fixed margin, in pixels.
PAPER_MARGIN = 7
BATCH = 4
_IMAGENET = torch.tensor([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]])[..., None, None]


def imagenet_normalised(rgb: Tensor) -> Tensor:
    """(n, 3, h, w) in 0..255, as networks trained on ImageNet (and SAM2) expect it."""
    mean, spread = _IMAGENET.to(rgb.device, non_blocking=True)
    return (rgb - mean) / spread


def _cut(picture: Pixels, boxes: Boxes) -> list[Pixels]:
    spans = np.round(bx.clipped(boxes, *picture.shape[1::-1])).astype(int)
    return [fill_holes(picture[y0:y1, x0:x1]) for x0, y0, x1, y1 in spans]


def paper_crops(picture: Pixels, boxes: Boxes) -> list[Pixels]:
    return _cut(picture, boxes + np.array([-1, -1, 1, 1]) * PAPER_MARGIN)


def context_crops(picture: Pixels, boxes: Boxes) -> list[Pixels]:
    """Crops with a margin that scales with the box, stretched to an even contrast whatever the light."""
    crops = []
    for crop in _cut(picture, bx.around(bx.centres(boxes), bx.sizes(boxes) * (1 + 2 * MARGIN) + 4)):
        detail = crop.astype(np.float32) - crop.mean(dtype=np.float32)
        crops.append((120 + detail * (55 / (detail.std() + 4))).clip(0, 255).astype(np.uint8))
    return crops


def imagenet_resnet50(models_folder: Path) -> ResNet:
    with WithoutRandomWeights():
        network, path = resnet50(), RESNET50.path(models_folder)
    load_weights(network, read_weights(path), path)
    return network


class VerifierNetwork(nn.Module):
    """ImageNet's ResNet-50, split into the part that stays as published and the part that we train."""

    def __init__(self, models_folder: Path) -> None:
        super().__init__()
        self.published = imagenet_resnet50(models_folder)
        del self.published.fc
        last_block = self.published.layers[-1].pop(-1)
        self.tuned = nn.Sequential(last_block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2048, 1), nn.Flatten(0))

    def folded(self) -> "VerifierNetwork":
        """Faster, but its published part can no longer be trained."""
        fold_batch_norms(self.published)
        return self

    def features(self, rgb: Tensor) -> Tensor:
        return self.published.levels(imagenet_normalised(rgb).contiguous(memory_format=torch.channels_last))[-1]

    def forward(self, rgb: Tensor) -> Tensor:
        """One logit for each of (n, 3, 224, 224) crops in 0..255."""
        return self.tuned(self.features(rgb))


class Verifier:
    def __init__(self, folders: Folders, device: Device, resizer: Resizer) -> None:
        network, path = VerifierNetwork(folders.models).folded(), folders.weights / "verifier.safetensors"
        load_weights(network.tuned, read_weights(path), path)
        self._network, self._device, self._resizer = device.narrow(device.place(network)), device, resizer

    def logits(self, crops: Sequence[Pixels], progress: Progress = no_progress) -> Floats:
        def work(some: Sequence[Pixels]) -> Tensor:
            return self._network(resize_all(some, self._resizer))

        logits = np.zeros(len(crops))
        for index, logit in self._device.run(work, crops, [0] * len(crops), [1 / BATCH] * len(crops), progress):
            logits[index] = logit
        return logits

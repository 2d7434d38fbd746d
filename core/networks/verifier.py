"""The verifier: a ResNet-50 that says what a crop shows, and the two ways to cut such a crop."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path

import cv2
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
from .resnet import ResNet, imagenet_normalised, resnet50
from .srim import PAPER_SIZE, Resizer, resize_all
from .weights import WithoutRandomWeights, fold_batch_norms, load_weights, read_weights

#: Context on each side of a box: this share of its size, and this many pixels.
MARGIN_SHARE = 0.45
MARGIN_PIXELS = 2
#: A crop with a longer side is reduced to it, so that a band of glass does not fill the memory when it is enlarged.
LONGEST_SIDE = 64
#: The window paper's fixed margin, in pixels.
PAPER_MARGIN = 7
#: The side of the network's input in the default preset. A window has far fewer texels, so the paper's shows no more.
INPUT_SIZE = 128
#: The pixels of one batch on the processor.
BATCH_PIXELS = 200_000


class Question(IntEnum):
    """What the verifier answers about the box in a crop. The first three are the prompter's `KINDS`, in their order."""

    #: Whether it is one whole window, and neither a pane of one nor several together.
    WINDOW = 0
    DOOR = 1
    BALCONY = 2
    #: Whether it lies on glass, however that is divided.
    GLASS = 3


def _cut(picture: Pixels, box: Boxes) -> Pixels:
    """Returns the RGB inside a box, as far as that lies in the picture."""
    x0, y0, x1, y1 = np.round(bx.clipped(box, picture.shape[1], picture.shape[0])).astype(int)
    return fill_holes(picture[y0:y1, x0:x1])


def paper_crop(picture: Pixels, box: Boxes) -> Pixels:
    """Cuts a box with the window paper's margin."""
    return _cut(picture, box + np.array([-1, -1, 1, 1]) * PAPER_MARGIN)


def context_crop(picture: Pixels, box: Boxes) -> Pixels:
    """Cuts a box with a margin that scales with it, and stretches the crop to an even contrast whatever the light."""
    crop = _cut(picture, bx.around(bx.centres(box), bx.sizes(box) * (1 + 2 * MARGIN_SHARE) + 2 * MARGIN_PIXELS))
    crop = cv2.resize(crop, np.minimum(crop.shape[1::-1], LONGEST_SIDE).tolist(), interpolation=cv2.INTER_AREA)
    detail = crop.astype(np.float32) - crop.mean(dtype=np.float32)
    return (120 + detail * (55 / (detail.std() + 4))).clip(0, 255).astype(np.uint8)


def imagenet_resnet50(models_folder: Path) -> ResNet:
    """Loads ResNet-50 as it is published."""
    with WithoutRandomWeights():
        network = resnet50()
    path = RESNET50.path(models_folder)
    load_weights(network, read_weights(path), path)
    return network


class VerifierNetwork(nn.Module):
    """ImageNet's ResNet-50, split into the part that stays as published and the last block, which we train."""

    def __init__(self, models_folder: Path) -> None:
        super().__init__()
        self.published = imagenet_resnet50(models_folder)
        del self.published.fc
        last_block = self.published.layers[-1].pop(-1)
        self.tuned = nn.Sequential(last_block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2048, len(Question)))
        #: The side that the trained part expects of a `context_crop`.
        self.input_size = INPUT_SIZE

    def load_tuned(self, path: Path) -> None:
        """Fills the trained part from a weight file.

        One of version 1 names no input size, and has the paper's. Its one answer stands for a window and for glass,
        and it has no opinion on doors and balconies.
        """
        weights = read_weights(path)
        self.input_size = int(weights.pop("input_size", PAPER_SIZE))
        for name in weights.keys() & {"3.weight", "3.bias"}:
            if len(answer := weights[name]) == 1:
                weights[name] = torch.cat([answer, 0 * answer, 0 * answer, answer])
        load_weights(self.tuned, weights, path)

    def tuned_weights(self) -> dict[str, Tensor]:
        """Returns what `load_tuned` reads."""
        return self.tuned.state_dict() | {"input_size": torch.tensor(self.input_size)}

    def folded(self) -> "VerifierNetwork":
        """Makes it faster, and returns it. Its published part can then no longer be trained."""
        fold_batch_norms(self.published)
        return self

    def features(self, rgb: Tensor) -> Tensor:
        """Runs the published part on (n, 3, side, side) crops in 0..255."""
        return self.published.levels(imagenet_normalised(rgb).contiguous(memory_format=torch.channels_last))[-1]

    def forward(self, rgb: Tensor) -> Tensor:
        """Returns each crop's log-odds for each `Question`."""
        return self.tuned(self.features(rgb))


class Verifier:
    """The verifier with its resizer, loaded on a device."""

    def __init__(self, folders: Folders, device: Device, resizer: Resizer) -> None:
        network = VerifierNetwork(folders.models).folded()
        network.load_tuned(folders.weights / "verifier.safetensors")
        self._network = device.narrow(device.place(network))
        self._device = device
        self._resizer = resizer

    def logits(
        self, crops: Sequence[Pixels], progress: Progress = no_progress, *, as_the_paper: bool = False
    ) -> Floats:
        """Returns each crop's log-odds for each `Question`. They are `context_crop`s, or else `paper_crop`s."""
        side = PAPER_SIZE if as_the_paper else self._network.input_size

        def work(batch: Sequence[Pixels]) -> Tensor:
            return self._network(resize_all(batch, self._resizer, side))

        costs = [side**2 / BATCH_PIXELS] * len(crops)
        logits = np.zeros((len(crops), len(Question)))
        for index, logit in self._device.run(work, crops, [side] * len(crops), costs, progress):
            logits[index] = logit
        return logits

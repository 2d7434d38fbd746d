"""The verifier: a ResNet-50 that says what the box in the middle of a crop shows, and where its edges really lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..settings import Folders
from ..util.arrays import Floats, Pixels
from ..util.progress import Progress, no_progress
from .catalogue import RESNET50
from .device import Device
from .resnet import ResNet, imagenet_normalised, resnet50
from .srim import PAPER_SIZE, Resizer, resize_all
from .weights import WithoutRandomWeights, fold_batch_norms, load_weights, read_weights

#: The side of the network's input in the default preset. A window has so few texels that the paper's shows no more.
INPUT_SIZE = 64
#: The edges are read from the third layer, which has so many cells each way at that size.
EDGE_CELLS = 4
#: The shift of an edge, as a share of the box's side, for which the network's output is 1.
SHIFT_UNIT = 0.1
#: No edge moves by more than this share, so that no weights can turn a box inside out.
LARGEST_SHIFT = 0.4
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


@dataclass(frozen=True)
class Verdicts:
    """What the verifier says of some boxes. Both arrays have a row for each."""

    #: The log-odds for each `Question`.
    logits: Floats
    #: How far its left, top, right and bottom edge must move to fit the opening, in shares of its width and height.
    shifts: Floats


def imagenet_resnet50(models_folder: Path) -> ResNet:
    """Loads ResNet-50 as it is published."""
    with WithoutRandomWeights():
        network = resnet50()
    path = RESNET50.path(models_folder)
    load_weights(network, read_weights(path), path)
    return network


class VerifierNetwork(nn.Module):
    """ImageNet's ResNet-50, with one head for the questions and one for the edges. Both start without an opinion."""

    def __init__(self, models_folder: Path) -> None:
        super().__init__()
        self.trunk = imagenet_resnet50(models_folder)
        del self.trunk.fc
        self.answers = nn.Linear(2048, len(Question))
        self.edges = nn.Linear(1024 * EDGE_CELLS**2, 4)
        for parameter in (*self.answers.parameters(), *self.edges.parameters()):
            nn.init.zeros_(parameter)
        #: The side that it expects of a crop in the default preset.
        self.input_size = INPUT_SIZE

    def load_tuned(self, path: Path) -> None:
        """Reads a weight file, which holds only the tensors that training has changed."""
        tuned = read_weights(path)
        if "3.weight" in tuned:
            tuned = _from_last_block(tuned)
        self.input_size = int(tuned.pop("input_size", INPUT_SIZE))
        own = self.state_dict()
        widened = {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in tuned.items()}
        load_weights(self, own | widened, path)

    def forward(self, rgb: Tensor) -> Tensor:
        """Reads (n, 3, side, side) crops in 0..255. Returns the log-odds of each, and then its shifts in their unit."""
        *_, third, last = self.trunk.levels(imagenet_normalised(rgb).contiguous(memory_format=torch.channels_last))
        cells = F.interpolate(third, (EDGE_CELLS, EDGE_CELLS), mode="nearest")
        return torch.cat([self.answers(last.mean(dim=(2, 3))), self.edges(cells.flatten(1)) / EDGE_CELLS**2], dim=1)


def _from_last_block(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Converts the weights of versions 1 and 2, which are those of the last block and the answers.

    Version 1 names no input size, and has the paper's. Its one answer stands for a window and for glass, and it has no
    opinion on doors and balconies. Neither version moves an edge.
    """
    converted = {"input_size": torch.tensor(PAPER_SIZE)}
    for name, tensor in weights.items():
        if name.startswith("3."):
            answers = tensor if len(tensor) > 1 else torch.cat([tensor, 0 * tensor, 0 * tensor, tensor])
            converted[f"answers.{name.removeprefix('3.')}"] = answers
        elif name.startswith("0."):
            converted[f"trunk.layer4.2.{name.removeprefix('0.')}"] = tensor
        else:
            converted[name] = tensor
    return converted


class Verifier:
    """The verifier with its resizer, loaded on a device."""

    def __init__(self, folders: Folders, device: Device, resizer: Resizer) -> None:
        network = VerifierNetwork(folders.models)
        network.load_tuned(folders.weights / "verifier.safetensors")
        fold_batch_norms(network)
        self._network = device.place(device.narrow(network))
        self._device = device
        self._resizer = resizer

    def judge(
        self, crops: Sequence[Pixels], progress: Progress = no_progress, *, as_the_paper: bool = False
    ) -> Verdicts:
        """Returns the verdict on each crop. They are `context_crop`s, or else `paper_crop`s."""
        side = PAPER_SIZE if as_the_paper else self._network.input_size

        def work(batch: Sequence[Pixels]) -> Tensor:
            return self._network(resize_all(batch, self._resizer, side))

        costs = [side**2 / BATCH_PIXELS] * len(crops)
        outputs = np.zeros((len(crops), len(Question) + 4))
        for index, output in self._device.run(work, crops, [side] * len(crops), costs, progress):
            outputs[index] = output
        shifts = (SHIFT_UNIT * outputs[:, len(Question) :]).clip(-LARGEST_SHIFT, LARGEST_SHIFT)
        return Verdicts(logits=outputs[:, : len(Question)], shifts=shifts)

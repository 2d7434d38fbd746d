"""The window paper's Table 1: how well a verifier learns from crops that each resizer has enlarged."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from ...core.detection.verifier_crops import paper_crop
from ...core.errors import InputError
from ...core.networks.device import Device
from ...core.networks.resnet import ResNet, imagenet_normalised
from ...core.networks.srim import load_resizer, resize_all
from ...core.networks.verifier import imagenet_resnet50
from ...core.networks.weights import fold_batch_norms
from ...core.settings import Folders
from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Ints, Pixels
from ..data.crops import random_negatives
from ..data.datasets import LabelledWall
from ..data.sample import Label
from .metrics import binary_measures

#: The share of the crops in each split.
SHARES = (0.70, 0.15, 0.15)
#: Crops are resized, and are tested, so many at a time.
RESIZE_BATCH = 8
TEST_BATCH = 32


class Split(IntEnum):
    """The part of a crop set that a crop belongs to."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class Recipe:
    """How a verifier is trained. The defaults are the paper's."""

    epochs: int = 20
    batch: int = 256
    rate: float = 1e-3
    #: Whether every layer is trained, or only the last block.
    whole: bool = True


@dataclass(frozen=True)
class CropSet:
    """Crops of windows and of other things, each with its truth and its `Split`."""

    crops: list[Pixels]
    is_window: Bools
    split: Ints


class _Features(nn.Module):
    """Gives a ResNet's last feature map for (n, 3, side, side) crops in 0..255."""

    def __init__(self, network: ResNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> Tensor:
        return self.network.levels(imagenet_normalised(rgb).contiguous(memory_format=torch.channels_last))[-1]


def build_crop_set(walls: Sequence[LabelledWall], count: int, seed: int) -> CropSet:
    """Cuts about `count` crops, half of them windows. No building is in two splits."""
    rng = np.random.default_rng(seed)
    window_count = sum(len(wall.sample.boxes_of(Label.WINDOW)) for wall in walls)
    share = count / 2 / max(window_count, 1)
    crops = []
    is_window = []
    buildings = []
    for wall in walls:
        windows = wall.sample.boxes_of(Label.WINDOW)
        windows = windows[rng.random(len(windows)) < share]
        others = random_negatives(rng, wall.sample, bx.sizes(windows))
        for number, box in enumerate(np.concatenate([windows, others])):
            crops.append(paper_crop(wall.sample.image, box))
            is_window.append(number < len(windows))
            buildings.append(wall.building)
    return CropSet(crops=crops, is_window=np.array(is_window), split=_split_by_building(rng, buildings))


def _split_by_building(rng: Generator, buildings: Sequence[str]) -> Ints:
    """Returns each crop's split. Buildings are lined up at random, and each goes where its middle crop falls."""
    _, building_of, sizes = np.unique(buildings, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    middles = np.cumsum(sizes[order]) - sizes[order] / 2
    split_of = np.empty(len(sizes), dtype=int)
    split_of[order] = np.searchsorted(np.cumsum(SHARES) * len(buildings), middles)
    if len(set(split_of)) < len(Split):
        raise InputError("The labels hold too few buildings to split them 70/15/15; give more pictures or crops.")
    return split_of[building_of]


def _train_and_test(
    network: nn.Module, inputs: Tensor, crops: CropSet, recipe: Recipe, device: Device
) -> dict[str, float]:
    """Trains a network on the crops' `inputs`, and tests it as it was after the epoch of lowest validation loss."""
    truths = torch.tensor(crops.is_window, dtype=torch.float32, device=device.where)
    train, validation, test = (torch.from_numpy(np.flatnonzero(crops.split == split)) for split in Split)

    def logits(rows: Tensor) -> Tensor:
        return network(inputs[rows].to(device.where, torch.float32))[:, 0]

    @torch.no_grad()
    def all_logits(rows: Tensor) -> Tensor:
        return torch.cat([logits(batch) for batch in rows.split(TEST_BATCH)])

    optimiser = torch.optim.Adam(network.parameters(), recipe.rate)
    lowest_loss = np.inf
    test_logits = np.zeros(len(test))
    for _ in range(recipe.epochs):
        network.train()
        for batch in train[torch.randperm(len(train))].split(recipe.batch):
            optimiser.zero_grad()
            F.binary_cross_entropy_with_logits(logits(batch), truths[batch]).backward()
            optimiser.step()
        network.eval()
        loss = F.binary_cross_entropy_with_logits(all_logits(validation), truths[validation]).item()
        if loss < lowest_loss:
            lowest_loss = loss
            test_logits = all_logits(test).cpu().numpy()
    return binary_measures(crops.is_window[crops.split == Split.TEST], test_logits >= 0, test_logits)


def compare_verifiers(
    crops: CropSet, resizer_name: str, recipe: Recipe, seeds: int, folders: Folders, device: Device
) -> Iterator[dict[str, float]]:
    """Yields the test measures of one run for each seed. As in the paper, crops are resized once, before training."""
    resizer = load_resizer(resizer_name, folders, device)
    published = imagenet_resnet50(folders.models)
    last_block = published.layers[-1].pop(-1)
    end = nn.Sequential(last_block, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(published.fc.in_features, 1))
    del published.fc
    start = nn.Sequential(_Features(published), end)
    frozen = device.place(copy.deepcopy(start[0]))
    fold_batch_norms(frozen)
    prepared = []
    firsts = range(0, len(crops.crops), RESIZE_BATCH)
    for first in tqdm(firsts, resizer_name, unit_scale=RESIZE_BATCH, mininterval=2, leave=False):
        with torch.no_grad(), device.autocast():
            resized = resize_all(crops.crops[first : first + RESIZE_BATCH], resizer)
            stored = resized.round().byte() if recipe.whole else frozen(resized).half()
            prepared.append(stored.cpu())
    inputs = torch.cat(prepared)
    for seed in range(seeds):
        torch.manual_seed(seed)
        network = copy.deepcopy(start if recipe.whole else end)
        [classifier] = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
        classifier.reset_parameters()
        yield _train_and_test(device.place(network), inputs, crops, recipe, device)

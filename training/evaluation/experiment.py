"""The window paper's Table 1: how well a verifier learns from crops that each resizer has enlarged."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from ...core.errors import InputError
from ...core.networks.device import Device
from ...core.networks.srim import load_resizer, resize_all
from ...core.networks.verifier import VerifierNetwork, paper_crops
from ...core.settings import Folders
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Ints, Pixels
from ..data.sample import WINDOW, Sample
from .metrics import binary_measures

TRAIN, VALIDATION, TEST = range(3)
SHARES = (0.70, 0.15, 0.15)


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's."""

    epochs: int = 20
    batch: int = 256
    rate: float = 1e-3
    #: Whether every layer is trained, or only the last block.
    whole: bool = True


@dataclass(frozen=True)
class CropSet:
    crops: list[Pixels]
    is_window: Ints
    split: Ints


def negatives(rng: Generator, wall: Sample, sizes: Boxes) -> Boxes:
    """For each size, a random box on the wall that touches no label, where one is found."""
    extent = np.array(wall.image.shape[1::-1])
    sizes = np.minimum(sizes, extent)[:, None]
    tries = bx.around(sizes / 2 + rng.random((len(sizes), 20, 2)) * (extent - sizes), sizes)
    x, y = np.moveaxis(bx.centres(tries).astype(int), -1, 0)
    free = ~bx.overlap(tries[:, :, None], wall.boxes).any(axis=-1) & (wall.image[y, x, 3] > 0)
    return tries[np.arange(len(tries)), free.argmax(axis=1)][free.any(axis=1)]


def build_crop_set(walls: Sequence[tuple[str, Sample]], count: int, seed: int) -> CropSet:
    """About `count` crops, half of them windows, from (building, wall) pairs. No building is in two splits."""
    rng = np.random.default_rng(seed)
    windows = [wall.boxes[wall.kinds == WINDOW] for _, wall in walls]
    share = count / 2 / max(sum(map(len, windows)), 1)
    crops, is_window, buildings = [], [], []
    for (building, wall), boxes in zip(walls, windows, strict=True):
        boxes = boxes[rng.random(len(boxes)) < share]
        for chosen, truth in ((boxes, True), (negatives(rng, wall, bx.sizes(boxes)), False)):
            crops += paper_crops(wall.image, chosen)
            is_window += [truth] * len(chosen)
            buildings += [building] * len(chosen)
    _, building_of, sizes = np.unique(buildings, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    split_of = np.empty(len(sizes), dtype=int)
    split_of[order] = np.searchsorted(np.cumsum(SHARES) * len(crops), np.cumsum(sizes[order]) - sizes[order] / 2)
    if len(set(split_of)) < len(SHARES):
        raise InputError("The labels hold too few buildings to split them 70/15/15; give more pictures or crops.")
    return CropSet(crops, np.array(is_window), split_of[building_of])


def _train_and_test(
    network: nn.Module, inputs: Tensor, crops: CropSet, recipe: Recipe, device: Device
) -> dict[str, float]:
    """Tests the epoch with the lowest validation loss."""
    truths = torch.tensor(crops.is_window, dtype=torch.float32, device=device.where)
    train, validation, test = (torch.from_numpy(np.flatnonzero(crops.split == part)) for part in range(3))

    def logits(chosen: Tensor) -> Tensor:
        return network(inputs[chosen].to(device.where, torch.float32))

    optimiser = torch.optim.Adam(network.parameters(), recipe.rate)
    lowest, tested = np.inf, np.zeros(len(test))
    for _ in range(recipe.epochs):
        network.train()
        for batch in train[torch.randperm(len(train))].split(recipe.batch):
            optimiser.zero_grad()
            F.binary_cross_entropy_with_logits(logits(batch), truths[batch]).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            loss = F.binary_cross_entropy_with_logits(
                torch.cat([logits(b) for b in validation.split(32)]), truths[validation]
            )
            if loss < lowest:
                lowest, tested = float(loss), torch.cat([logits(batch) for batch in test.split(32)]).cpu().numpy()
    return binary_measures(crops.is_window[crops.split == TEST], tested >= 0, tested)


def compare_verifiers(
    crops: CropSet, resizer_name: str, recipe: Recipe, seeds: int, folders: Folders, device: Device
) -> Iterator[dict[str, float]]:
    """The test measures of one run for each seed. As in the paper, crops are resized once, before training."""
    resizer = load_resizer(resizer_name, folders, device)
    start = VerifierNetwork(folders.models)
    frozen = device.place(copy.deepcopy(start).folded())
    prepared = []
    for first in tqdm(range(0, len(crops.crops), 8), resizer_name, unit_scale=8, mininterval=2, leave=False):
        with torch.no_grad(), device.autocast():
            resized = resize_all(crops.crops[first : first + 8], resizer)
            prepared.append((resized.round().byte() if recipe.whole else frozen.features(resized).half()).cpu())
    inputs = torch.cat(prepared)
    for seed in range(seeds):
        torch.manual_seed(seed)
        network = copy.deepcopy(start if recipe.whole else start.tuned)
        next(layer for layer in network.modules() if isinstance(layer, nn.Linear)).reset_parameters()
        yield _train_and_test(device.place(network), inputs, crops, recipe, device)

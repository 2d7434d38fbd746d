"""Training views together with what DINOv2 sees in them."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...core.networks.catalogue import DINOV2
from ...core.networks.device import Device
from ...core.networks.dino import load_dino
from ...core.networks.download import download
from .sample import Sample
from .wall_stream import WallStream

#: DINOv2 costs several times as much as training on a view, so views are used again. A step draws from a pool of
#: the first number of them, and then replaces the second.
POOL = 1000
NEW_VIEWS = 2


@dataclass(frozen=True)
class DescribedView:
    """A view and DINOv2's description of it, which is a batch of one."""

    sample: Sample
    description: Tensor


class DescribedViews:
    """A numbered sequence of views. Each depends only on the seed and its number, so a resumed run sees the same."""

    def __init__(self, walls: WallStream, side: int, seed: int, models_folder: Path, device: Device) -> None:
        download(DINOV2, models_folder)
        self._dino = device.narrow(device.place(load_dino(models_folder)))
        self._walls = walls
        self._side = side
        self._seed = seed
        self._device = device
        self._view = lru_cache(maxsize=3 * POOL // 2)(self._make_view)
        self._oldest = 0

    def go_to(self, step: int) -> None:
        """Moves the pool on to the views of a step."""
        self._oldest = step * NEW_VIEWS

    def draw(self, rng: Generator, count: int) -> list[DescribedView]:
        """Returns some of the views in the pool."""
        return [self._view(self._oldest + offset) for offset in rng.choice(POOL, count, replace=False).tolist()]

    def _make_view(self, number: int) -> DescribedView:
        sample = self._walls.draw(np.random.default_rng([self._seed, 1, number]), self._side)
        with torch.no_grad(), self._device.autocast():
            description = self._dino.describe_walls(self._device.tensor(sample.image[None]))
        return DescribedView(sample=sample, description=description.to(self._device.precision))

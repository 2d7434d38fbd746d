"""Trains EDSR on facade photographs and aerial textures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ...core.errors import InputError
from ...core.networks.edsr import SCALES, Edsr, load_edsr
from ...core.networks.weights import write_weights
from ...core.util.arrays import Pixels
from .loop import Run, fit

#: The side of a training patch after it was reduced.
SMALL_SIDE = 24
BATCH = 16


def shrink(rgb: Tensor, scale: int) -> Tensor:
    """Reduces (n, 3, h, w) pictures by a whole factor, to whole grey levels."""
    return F.interpolate(rgb, scale_factor=1 / scale, mode="bicubic", antialias=True).clamp(0, 255).round()


def _random_patch(rng: Generator, pictures: Sequence[Pixels], side: int) -> Pixels:
    """Cuts a square from one of the pictures, and mirrors half of them."""
    picture = pictures[rng.integers(len(pictures))]
    y = rng.integers(picture.shape[0] - side + 1)
    x = rng.integers(picture.shape[1] - side + 1)
    return picture[y : y + side, x : x + side][:, :: rng.choice([-1, 1])]


def train_edsr(run: Run, pictures: Sequence[Pixels], start_from: Path | None) -> Path:
    """Trains EDSR to undo `shrink`, from random weights or `start_from`, and returns the file that it wrote."""
    torch.manual_seed(run.seed)
    network = run.device.place(load_edsr(start_from) if start_from else Edsr())
    largest_patch = SMALL_SIDE * max(SCALES)
    usable = [picture for picture in pictures if min(picture.shape[:2]) >= largest_patch]
    if not usable:
        raise InputError(f"EDSR needs training pictures of {largest_patch} pixels or more on each side.")

    def loss_of(rng: Generator) -> Tensor:
        scale = int(rng.choice(SCALES))
        sharp = run.device.tensor(np.stack([_random_patch(rng, usable, SMALL_SIDE * scale) for _ in range(BATCH)]))
        return F.l1_loss(network(shrink(sharp, scale), scale), sharp)

    fit(run, "edsr", network, loss_of, rate=2e-3)
    path = run.output / "edsr.safetensors"
    write_weights(network.state_dict(), path)
    return path

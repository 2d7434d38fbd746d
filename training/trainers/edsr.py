"""Trains EDSR on facade photographs and aerial textures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ...core.errors import InputError
from ...core.networks.edsr import SCALES, Edsr
from ...core.networks.weights import write_weights
from ...core.util.arrays import Pixels
from .loop import Run, fit

SMALL_SIDE = 24
BATCH = 16


def shrunk(rgb: Tensor, scale: int) -> Tensor:
    return F.interpolate(rgb, scale_factor=1 / scale, mode="bicubic", antialias=True).clamp(0, 255).round()


def train_edsr(run: Run, pictures: Sequence[Pixels]) -> Path:
    torch.manual_seed(run.seed)
    network = run.device.place(Edsr())
    pictures = [picture for picture in pictures if min(picture.shape[:2]) >= SMALL_SIDE * max(SCALES)]
    if not pictures:
        raise InputError(f"EDSR needs training pictures of {SMALL_SIDE * max(SCALES)} pixels or more on each side.")

    def patch(rng: Generator, side: int) -> Pixels:
        picture = pictures[rng.integers(len(pictures))]
        y, x = (rng.integers(length - side + 1) for length in picture.shape[:2])
        return picture[y : y + side, x : x + side][:, :: rng.choice([-1, 1])]

    def loss_of(rng: Generator) -> Tensor:
        scale = int(rng.choice(SCALES))
        sharp = run.device.tensor(np.stack([patch(rng, SMALL_SIDE * scale) for _ in range(BATCH)]))
        return F.l1_loss(network(shrunk(sharp, scale), scale), sharp)

    fit(run, "edsr", network, loss_of, rate=2e-3)
    path = run.output / "edsr.safetensors"
    write_weights(network.state_dict(), path)
    return path

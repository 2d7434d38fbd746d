"""Trains the adviser."""

from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from ...core.networks.adviser import Adviser, load_adviser
from ...core.networks.prompter import load_prompter
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ..data.described_views import DescribedViews
from ..data.wall_stream import WallStream
from .dense_loss import CROP, dense_loss, images_of
from .loop import Run, fit

BATCH = 10
LEARNING_RATE = 2e-3


def _from_prompter(path: Path) -> Adviser:
    """Makes an adviser that starts with the layers which it has in common with a prompter."""
    network = Adviser()
    common = load_prompter(path).state_dict()
    del common["predict_coarse_map.weight"], common["predict_coarse_map.bias"]
    network.load_state_dict(common, strict=False)
    return network


def train_adviser(run: Run, walls: WallStream, folders: Folders, start_from: Path | None) -> Path:
    """Trains an adviser, and returns the file that it wrote.

    Args:
        start_from: An adviser to go on from. Without one, it starts from the prompter in the folder of weights.
    """
    torch.manual_seed(run.seed)
    network = load_adviser(start_from) if start_from else _from_prompter(folders.weights / "prompter.safetensors")
    # The first layers stay the prompter's, which have been trained far longer.
    network.trunk.requires_grad_(False)
    network.colour.requires_grad_(False)
    run.device.place(network)
    views = DescribedViews(walls, CROP, run.seed, run.models_folder, run.device)

    def loss_of(rng: Generator) -> Tensor:
        batch = views.draw(rng, BATCH)
        samples = [view.sample for view in batch]
        with run.device.autocast():
            prediction = network(run.device.tensor(images_of(samples)), torch.cat([view.description for view in batch]))
        return dense_loss(prediction, samples, run.device)

    fit(run, "adviser", network, loss_of, rate=LEARNING_RATE, before_step=views.go_to)
    path = run.output / "adviser.safetensors"
    write_weights(network.state_dict(), path)
    return path

"""Trains the prompter."""

from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...core.networks.catalogue import RESNET18
from ...core.networks.download import download
from ...core.networks.prompter import Prompter, load_prompter
from ...core.networks.weights import load_weights, read_weights, write_weights
from ..data.wall_stream import WallStream
from .dense_loss import CROP, dense_loss, images_of
from .loop import Run, fit

BATCH = 10
LEARNING_RATE = 1.2e-3
#: The share of an ancestor's weights that `--blend` mixes in.
ANCESTOR_SHARE = 1 / 3


def load_imagenet_trunk(trunk: nn.Module, models_folder: Path) -> None:
    """Fills a ResNet-18 that ends after its third layer with ImageNet's weights, which it downloads if need be."""
    source = download(RESNET18, models_folder)
    imagenet = {key: value for key, value in read_weights(source).items() if not key.startswith(("layer4", "fc"))}
    load_weights(trunk, imagenet, source)


def train_prompter(run: Run, walls: WallStream, start_from: Path | None, blend_with: Path | None = None) -> Path:
    """Trains a prompter, and returns the file that it wrote.

    Args:
        start_from: A prompter to go on from. Without one, the trunk starts from ImageNet.
        blend_with: An ancestor of the result. With some of it mixed in, less is forgotten.
    """
    torch.manual_seed(run.seed)
    if start_from:
        network = load_prompter(start_from)
    else:
        network = Prompter()
        load_imagenet_trunk(network.trunk, run.models_folder)
    # The stem sees the most pixels and has the least to learn.
    network.trunk.conv1.requires_grad_(False)
    network.trunk.bn1.requires_grad_(False)
    run.device.place(network)

    def loss_of(rng: Generator) -> Tensor:
        samples = [walls.draw(rng, CROP) for _ in range(BATCH)]
        with run.device.autocast():
            prediction = network(run.device.tensor(images_of(samples)))
        return dense_loss(prediction, samples, run.device)

    fit(run, "prompter", network, loss_of, rate=LEARNING_RATE)
    weights = network.cpu().state_dict()
    if blend_with:
        for key, value in load_prompter(blend_with).state_dict().items():
            if value.is_floating_point():
                weights[key] = weights[key].lerp(value, ANCESTOR_SHARE)
    path = run.output / "prompter.safetensors"
    write_weights(weights, path)
    return path

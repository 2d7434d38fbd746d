"""Trains the prompter."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import distance_box_iou_loss

from ...core.networks.catalogue import RESNET18
from ...core.networks.download import download
from ...core.networks.prompter import KINDS, STRIDE, Prompter, cell_centres
from ...core.networks.weights import load_weights, read_weights, write_weights
from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats
from ..data.sample import UNSURE, Sample
from ..data.wall_stream import WallStream
from .loop import Run, fit

CROP = 176
BATCH = 12


def _targets(sample: Sample) -> tuple[Floats, Floats, Floats, Floats]:
    """For each output cell: the wanted scores and their weight, and the wanted box and its weight."""
    side = CROP // STRIDE
    cells = cell_centres(side, side).numpy()
    scores, score_weight = np.zeros((len(KINDS), side, side), np.float32), np.ones((side, side), np.float32)
    boxes, box_weight = np.zeros((side, side, 4), np.float32), np.zeros((side, side), np.float32)
    # Small boxes come last, so they win the cells that they share with large ones.
    for index in np.lexsort((-bx.areas(sample.boxes), sample.kinds != UNSURE)):
        box, kind = sample.boxes[index], sample.kinds[index]
        offset, size = abs(cells - bx.centres(box)), bx.sizes(box)
        inside = (offset <= np.maximum(size / 2, STRIDE * 0.75)).all(axis=-1)
        if kind == UNSURE:
            score_weight[inside] = 0
            continue
        core = (offset <= np.maximum(size / 4, STRIDE * 0.6)).all(axis=-1)
        # A tiny window must count about as much as a wide one.
        share = np.sqrt(6 / max(core.sum(), 1))
        scores[:, inside] = 0
        scores[kind, core] = 1
        score_weight[inside], score_weight[core] = 0.15, share
        boxes[inside] = box
        box_weight[inside], box_weight[core] = 0.25 * core.sum() * share / max(inside.sum(), 1), share
    return scores, score_weight, boxes, box_weight


def _loss(network: Prompter, samples: Sequence[Sample], run: Run) -> Tensor:
    columns = zip(*map(_targets, samples), strict=True)
    scores, score_weight, boxes, box_weight = (torch.from_numpy(np.stack(c)).to(run.device.where) for c in columns)
    with run.device.autocast():
        logits, found = network(run.device.tensor(np.stack([sample.image for sample in samples])))
    # Plain cross-entropy, so that a score reads as a probability.
    scoring = F.binary_cross_entropy_with_logits(logits, scores, score_weight[:, None], reduction="sum")
    taught = box_weight > 0
    outlining = (distance_box_iou_loss(found[taught], boxes[taught]) * box_weight[taught]).sum()
    return (scoring + 3 * outlining) / (80 * len(samples))


def load_imagenet_trunk(trunk: nn.Module, models_folder: Path) -> None:
    source = download(RESNET18, models_folder)
    imagenet = {key: value for key, value in read_weights(source).items() if not key.startswith(("layer4", "fc"))}
    load_weights(trunk, imagenet, source)


def train_prompter(run: Run, walls: WallStream, start_from: Path | None, blend_with: Path | None = None) -> Path:
    """`blend_with` is an ancestor of the result. With a third of it mixed in, less is forgotten."""
    torch.manual_seed(run.seed)
    network = Prompter()
    if start_from:
        load_weights(network, read_weights(start_from), start_from)
    else:
        load_imagenet_trunk(network.trunk, run.models_folder)
    # The stem sees the most pixels and has the least to learn.
    network.trunk.conv1.requires_grad_(False)
    network.trunk.bn1.requires_grad_(False)
    run.device.place(network)

    def loss_of(rng: Generator) -> Tensor:
        return _loss(network, [walls.draw(rng, CROP) for _ in range(BATCH)], run)

    fit(run, "prompter", network, loss_of, rate=1.5e-3)
    path = run.output / "prompter.safetensors"
    weights = network.state_dict()
    for key, value in read_weights(blend_with).items() if blend_with else ():
        weights[key] = 0.67 * weights[key].cpu() + 0.33 * value.float() if value.is_floating_point() else value
    write_weights(weights, path)
    return path

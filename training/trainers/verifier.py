"""Trains the verifier on the prompter's hits and mistakes."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import tqdm

from ...core.detection.proposing import Proposer
from ...core.detection.verifier_crops import context_crop, paper_crop
from ...core.detection.wall_picture import WallPicture
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.catalogue import RESNET50
from ...core.networks.download import download
from ...core.networks.srim import PAPER_SIZE, Resizer, load_resizer, resize_all
from ...core.networks.verifier import SHIFT_UNIT, Question, VerifierNetwork
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ...core.util.arrays import Floats, Pixels
from ..data.verifier_boxes import answers, pick_boxes, right_shifts
from ..data.wall_stream import WallStream
from ..synthetic.painting import chance
from .loop import Run, fit

WALL_SIDE = 176
BATCH = 48
LEARNING_RATE = 1e-3
#: How often each crop is seen, on average.
PASSES = 3
#: One verifier serves both presets, so this share of its batches is cut and sized as the paper's, with so many crops.
PAPER_SHARE = 0.08
PAPER_BATCH = 6
#: Crops are resized so many at a time.
CHUNK = 16
#: Targets stay this far from 0 and 1, since some labels are wrong.
LABEL_SMOOTHING = 0.02
#: The weight of the loss for edges, against that for answers.
EDGE_LOSS_WEIGHT = 0.7
#: The filters of these layers are trained. The others hold four fifths of the weights, and stay as published.
TUNED_LAYERS = ("layer1", "layer2", "layer3.0", "layer3.1", "layer3.2")


@dataclass(frozen=True)
class _Examples:
    """Crops at the network's size, with what it should say of each."""

    #: (n, 3, side, side) bytes.
    crops: Tensor
    #: A row for each, like the network's: 1 or 0 for each `Question`, and then the shifts. NaN is not taught.
    truths: Tensor

    def draw(self, rng: Generator, count: int) -> "_Examples":
        """Returns some at random, which are mirrored half of the time."""
        chosen = rng.integers(len(self.truths), size=count)
        crops = self.crops[chosen]
        truths = self.truths[chosen]
        if chance(rng, 0.5):
            crops = crops.flip(3)
            left, right = len(Question), len(Question) + 2
            truths[:, [left, right]] = -truths[:, [right, left]]
        return _Examples(crops=crops, truths=truths)


def _crops(
    rng: Generator, walls: WallStream, proposer: Proposer, *, as_the_paper: bool
) -> Iterator[tuple[Pixels, Floats]]:
    """Yields crops without end, each with its row of `_Examples.truths`."""
    while True:
        wall = walls.draw(rng, WALL_SIDE)
        picture = WallPicture(pixels=wall.image, density=PIXELS_PER_METRE)
        boxes = pick_boxes(rng, wall, proposer.propose(wall.image))
        # The paper moves no edges.
        shifts = np.full(boxes.shape, np.nan) if as_the_paper else right_shifts(wall, boxes) / SHIFT_UNIT
        for box, truths in zip(boxes, np.hstack([answers(wall, boxes), shifts]), strict=True):
            yield paper_crop(wall.image, box) if as_the_paper else context_crop(picture, box), truths


def _collect(run: Run, resizer: Resizer, crops: Iterator[tuple[Pixels, Floats]], count: int, side: int) -> _Examples:
    """Resizes `count` crops. As in the paper, that is done once, before training."""
    resized = []
    truths: list[Floats] = []
    for _ in tqdm(range(0, count, CHUNK), "crops", unit_scale=CHUNK, mininterval=2):
        pictures, their_truths = zip(*itertools.islice(crops, CHUNK), strict=True)
        with run.device.inference():
            resized.append(resize_all(pictures, resizer, side).round().byte().cpu())
        truths.extend(their_truths)
    return _Examples(crops=torch.cat(resized), truths=torch.tensor(np.array(truths), dtype=torch.float32))


def _loss(outputs: Tensor, truths: Tensor) -> Tensor:
    """Returns the summed loss of a batch, for what its labels tell."""
    logits, shifts = outputs.float().split(len(Question), dim=1)
    right_answers, true_shifts = truths.nan_to_num().split(len(Question), dim=1)
    targets = right_answers.clamp(LABEL_SMOOTHING, 1 - LABEL_SMOOTHING)
    answer_losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    edge_losses = F.smooth_l1_loss(shifts, true_shifts, beta=0.1, reduction="none")
    return (torch.cat([answer_losses, EDGE_LOSS_WEIGHT * edge_losses], dim=1) * truths.isfinite()).sum()


def _changed_weights(network: VerifierNetwork, models_folder: Path) -> dict[str, Tensor]:
    """Returns what the network's `load_tuned` reads."""
    published = VerifierNetwork(models_folder).state_dict()
    weights = network.cpu().state_dict()
    changed = {name: tensor for name, tensor in weights.items() if not torch.equal(tensor, published[name])}
    return changed | {"input_size": torch.tensor(network.input_size)}


def train_verifier(run: Run, walls: WallStream, folders: Folders, start_from: Path | None) -> Path:
    """Trains a verifier, and returns the file that it wrote.

    Args:
        folders: Its `weights` hold the prompter and the EDSR that the verifier will work with.
        start_from: A verifier to go on from. Without one, it starts from ImageNet.
    """
    torch.manual_seed(run.seed)
    proposer = Proposer(folders.weights, run.device)
    resizer = load_resizer("edsr", folders, run.device)
    download(RESNET50, folders.models)
    network = VerifierNetwork(folders.models)
    if start_from:
        network.load_tuned(start_from)
    for name, layer in network.trunk.named_modules():
        if isinstance(layer, nn.Conv2d):
            layer.requires_grad_(name.startswith(TUNED_LAYERS))
    network.trunk.bn1.requires_grad_(False)
    run.device.place(network)

    usual_crops = _crops(run.generator(1), walls, proposer, as_the_paper=False)
    paper_crops = _crops(run.generator(2), walls, proposer, as_the_paper=True)
    usual = _collect(run, resizer, usual_crops, max(BATCH, run.steps * BATCH // PASSES), network.input_size)
    papers = _collect(run, resizer, paper_crops, max(BATCH, round(run.steps * PAPER_SHARE * PAPER_BATCH)), PAPER_SIZE)

    def loss_of(rng: Generator) -> Tensor:
        as_the_paper = chance(rng, PAPER_SHARE)
        batch = papers.draw(rng, PAPER_BATCH) if as_the_paper else usual.draw(rng, BATCH)
        # The batch norms keep the statistics of the usual crops alone.
        network.train(not as_the_paper)
        with run.device.autocast():
            outputs = network(batch.crops.to(run.device.where, torch.float32))
        return _loss(outputs, batch.truths.to(run.device.where)) / BATCH

    fit(run, "verifier", network, loss_of, rate=LEARNING_RATE)
    path = run.output / "verifier.safetensors"
    write_weights(_changed_weights(network, folders.models), path)
    return path

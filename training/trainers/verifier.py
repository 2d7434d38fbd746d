"""Trains the verifier's last block on the prompter's hits and mistakes."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from ...core.detection.proposing import Proposer
from ...core.networks.catalogue import RESNET50
from ...core.networks.download import download
from ...core.networks.srim import PAPER_SIZE, Resizer, load_resizer, resize_all
from ...core.networks.verifier import VerifierNetwork, context_crop, paper_crop
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ...core.util.arrays import Floats, Pixels
from ..data.verifier_boxes import answers, pick_boxes
from ..data.wall_stream import WallStream
from .loop import Run, fit

WALL_SIDE = 176
BATCH = 48
#: How often each crop is seen, on average.
PASSES = 4
#: One verifier serves both presets, so this share of its crops is cut and sized as the paper's.
PAPER_SHARE = 0.08
#: Crops go through the published part so many at a time.
CHUNK = 16
#: Targets stay this far from 0 and 1, since some labels are wrong.
LABEL_SMOOTHING = 0.02


@dataclass(frozen=True)
class _Examples:
    """Crops as the published part of the network sees them."""

    #: (n, 2048, h, w) in fp16.
    features: Tensor
    #: (n, len(Question)): 1 for yes, 0 for no, and NaN where the labels do not tell.
    truths: Tensor


def _crops(
    rng: Generator, walls: WallStream, proposer: Proposer, *, as_the_paper: bool
) -> Iterator[tuple[Pixels, Floats]]:
    """Yields crops without end, each with the right answers for it."""
    cut = paper_crop if as_the_paper else context_crop
    while True:
        wall = walls.draw(rng, WALL_SIDE)
        boxes = pick_boxes(rng, wall, proposer.propose(wall.image))
        for box, truths in zip(boxes, answers(wall, boxes), strict=True):
            yield cut(wall.image, box), truths


def _encode(
    run: Run, network: VerifierNetwork, resizer: Resizer, crops: Iterator[tuple[Pixels, Floats]], count: int, side: int
) -> _Examples:
    """Passes `count` crops through the published part. That stays as it is, so each goes through it only once."""
    features = []
    truths: list[Floats] = []
    for _ in tqdm(range(0, count, CHUNK), "crops", unit_scale=CHUNK, mininterval=2):
        pictures, their_truths = zip(*itertools.islice(crops, CHUNK), strict=True)
        with run.device.inference():
            features.append(network.features(resize_all(pictures, resizer, side)).half().cpu())
        truths.extend(their_truths)
    return _Examples(features=torch.cat(features), truths=torch.tensor(np.array(truths), dtype=torch.float32))


def train_verifier(run: Run, walls: WallStream, folders: Folders, start_from: Path | None) -> Path:
    """Trains a verifier, and returns the file that it wrote.

    Args:
        folders: Its `weights` hold the prompter and the EDSR that the verifier will work with.
        start_from: A verifier to go on from. Without one, the last block starts from ImageNet.
    """
    torch.manual_seed(run.seed)
    proposer = Proposer(folders.weights, run.device)
    resizer = load_resizer("edsr", folders, run.device)
    download(RESNET50, folders.models)
    network = VerifierNetwork(folders.models).folded()
    if start_from:
        network.load_tuned(start_from)
    run.device.place(network)

    count = max(BATCH, run.steps * BATCH // PASSES)
    usual_crops = _crops(run.generator(1), walls, proposer, as_the_paper=False)
    paper_crops = _crops(run.generator(2), walls, proposer, as_the_paper=True)
    usual = _encode(run, network, resizer, usual_crops, count, network.input_size)
    papers = _encode(run, network, resizer, paper_crops, round(PAPER_SHARE * count), PAPER_SIZE)

    def loss_of(rng: Generator) -> Tensor:
        examples = papers if rng.random() < PAPER_SHARE else usual
        chosen = rng.integers(len(examples.truths), size=BATCH)
        batch = examples.features[chosen].to(run.device.where, torch.float32, memory_format=torch.channels_last)
        with run.device.autocast():
            logits = network.tuned(F.dropout2d(batch, 0.2))
        targets = examples.truths[chosen].clamp(LABEL_SMOOTHING, 1 - LABEL_SMOOTHING).to(run.device.where)
        losses = F.binary_cross_entropy_with_logits(logits.float(), targets.nan_to_num(), reduction="none")
        return (losses * targets.isfinite()).sum() / BATCH

    fit(run, "verifier", network.tuned, loss_of, rate=2e-3)
    path = run.output / "verifier.safetensors"
    write_weights(network.tuned_weights(), path)
    return path

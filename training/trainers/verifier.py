"""Trains the verifier's last block on the prompter's hits and mistakes, and on the paper's easier crops."""

from collections.abc import Iterator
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
from ...core.networks.srim import load_resizer, resize_all
from ...core.networks.verifier import VerifierNetwork, context_crops, paper_crops
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ...core.shapes import boxes as bx
from ...core.util.arrays import Pixels
from ..data.sample import WINDOW, Sample
from ..data.wall_stream import WallStream
from ..evaluation.experiment import negatives
from .loop import Run, fit

WALL_SIDE = 176
BATCH = 48
#: How often each crop is seen, on average.
PASSES = 5
#: One verifier serves both presets, so some crops are cut as the paper cuts them.
PAPER_SHARE = 0.15


def labelled_crops(rng: Generator, wall: Sample, proposer: Proposer) -> Iterator[tuple[Pixels, bool]]:
    """A few crops of one wall, each with whether it shows a window."""
    found = proposer.propose(wall.image)
    windows = wall.boxes[wall.kinds == WINDOW]
    chosen = rng.permutation(windows)[:2]
    random = negatives(rng, wall, bx.sizes(chosen) if len(chosen) else rng.uniform(9, 34, (1, 2)))
    hit = bx.iou(found.boxes[:, None], windows[None]).max(axis=1, initial=0) > 0.55
    # A pane of a window, or a confident box that the labels forgot, would teach that windows are none.
    mistake = bx.overlap(found.boxes[:, None], wall.boxes[None]).sum(axis=1) < 0.2 * bx.areas(found.boxes)
    mistake &= (found.scores < 0.5) | (len(windows) == 0)
    # The prompter's least certain hits are those on which the verifier's word decides.
    hits = np.concatenate([chosen, found.boxes[hit][np.argsort(found.scores[hit] + rng.random(hit.sum()))[:1]]])
    mistakes = found.boxes[mistake][np.argsort(-found.scores[mistake])[:2]]
    cut = paper_crops if rng.random() < PAPER_SHARE else context_crops
    for boxes, is_window in ((hits, True), (mistakes, False), (random, False)):
        yield from ((crop, is_window) for crop in cut(wall.image, boxes))


def train_verifier(run: Run, walls: WallStream, folders: Folders) -> Path:
    """`folders.weights` holds the prompter and the EDSR that the verifier will work with."""
    torch.manual_seed(run.seed)
    proposer, resizer = Proposer(folders.weights, run.device), load_resizer("edsr", folders, run.device)
    download(RESNET50, folders.models)
    network = run.device.place(VerifierNetwork(folders.models).folded())
    count = max(BATCH, run.steps * BATCH // PASSES)
    # Most of the network stays as published, so each crop passes through that part only once.
    features, truths = torch.empty((count, 2048, 7, 7), dtype=torch.float16), torch.empty(count)
    rng = run.generator(1)
    waiting: list[tuple[Pixels, bool]] = []
    for start in tqdm(range(0, count, 8), "crops", unit_scale=8, mininterval=2):
        size = min(8, count - start)
        while len(waiting) < size:
            waiting += labelled_crops(rng, walls.draw(rng, WALL_SIDE), proposer)
        (crops, answers), waiting = zip(*waiting[:size], strict=True), waiting[size:]
        with run.device.inference():
            features[start : start + size] = network.features(resize_all(crops, resizer))
        truths[start : start + size] = torch.tensor(answers)

    def loss_of(rng: Generator) -> Tensor:
        chosen = rng.integers(count, size=BATCH)
        batch = features[chosen].to(run.device.where, torch.float32, memory_format=torch.channels_last)
        logits = network.tuned(F.dropout2d(batch, 0.2))
        return F.binary_cross_entropy_with_logits(logits, truths[chosen].to(run.device.where) * 0.96 + 0.02)

    fit(run, "verifier", network.tuned, loss_of, rate=2e-3)
    path = run.output / "verifier.safetensors"
    write_weights(network.tuned.state_dict(), path)
    return path

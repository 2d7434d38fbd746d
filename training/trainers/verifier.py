"""Trains the verifier's last block on the prompter's hits and mistakes, and on the paper's easier crops."""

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
from ...core.facade.mullions import PANE_HEIGHTS, PANE_WIDTHS
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.catalogue import RESNET50
from ...core.networks.download import download
from ...core.networks.srim import PAPER_SIZE, Resizer, load_resizer, resize_all
from ...core.networks.verifier import VerifierNetwork, context_crop, paper_crop
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Pixels
from ..data.crops import possible_glass, random_negatives
from ..data.sample import Label, Sample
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
#: A candidate is a hit from this IoU with a window, and a mistake if under this share of it may be glass.
HIT_IOU = 0.55
MISTAKE_SHARE = 0.2
#: A surer candidate that touches no label is likelier a window that the labels forgot, if the wall has any.
SUREST_MISTAKE = 0.7
#: Targets stay this far from 0 and 1, since some labels are wrong.
LABEL_SMOOTHING = 0.02


@dataclass(frozen=True)
class _Examples:
    """Crops as the published part of the network sees them."""

    #: (n, 2048, h, w) in fp16.
    features: Tensor
    #: 1 for a window, 0 for anything else.
    truths: Tensor


def _window_boxes(rng: Generator, wall: Sample, candidates: Boxes) -> Boxes:
    """Picks boxes that show glass: a labelled window, the prompter's least certain hit, and a pane of glazing.

    `candidates` are sorted from the lowest score up.
    """
    windows = wall.boxes_of(Label.WINDOW)
    is_hit = bx.iou(candidates[:, None], windows[None]).max(axis=1, initial=0) > HIT_IOU
    boxes = [rng.permutation(windows)[:1], candidates[is_hit][:1]]
    for glazing in rng.permutation(wall.boxes_of(Label.GLAZING))[:1]:
        pane = np.array([PANE_WIDTHS.usual, PANE_HEIGHTS.usual]) * PIXELS_PER_METRE * rng.uniform(0.7, 1.5, 2)
        size = np.minimum(pane, bx.sizes(glazing))
        corner = glazing[:2] + rng.random(2) * (bx.sizes(glazing) - size)
        boxes.append(np.append(corner, corner + size)[None])
    return np.concatenate(boxes)


def _labelled_boxes(rng: Generator, wall: Sample, proposer: Proposer) -> Iterator[tuple[Boxes, bool]]:
    """Yields a few boxes of one wall, each with whether it shows a window."""
    found = proposer.propose(wall.image)
    found = found[found.are("window")]
    found = found[np.argsort(found.scores)]
    windows = _window_boxes(rng, wall, found.boxes)
    glass_areas = bx.overlap(found.boxes[:, None], possible_glass(wall)[None]).sum(axis=1)
    is_mistake = glass_areas < MISTAKE_SHARE * bx.areas(found.boxes)
    if len(windows):
        is_mistake &= found.scores < SUREST_MISTAKE
    mistakes = found.boxes[is_mistake][-2:]
    sizes = bx.sizes(windows[:1]) if len(windows) else rng.uniform(9, 45, (1, 2))
    for box in windows[bx.sizes(windows).min(axis=1) > 1]:
        yield box, True
    for box in np.concatenate([mistakes, random_negatives(rng, wall, sizes)]):
        yield box, False


def _crops(
    rng: Generator, walls: WallStream, proposer: Proposer, *, as_the_paper: bool
) -> Iterator[tuple[Pixels, bool]]:
    """Yields crops without end, each with whether it shows a window."""
    cut = paper_crop if as_the_paper else context_crop
    while True:
        wall = walls.draw(rng, WALL_SIDE)
        for box, is_window in _labelled_boxes(rng, wall, proposer):
            yield cut(wall.image, box), is_window


def _encode(
    run: Run, network: VerifierNetwork, resizer: Resizer, crops: Iterator[tuple[Pixels, bool]], count: int, side: int
) -> _Examples:
    """Passes `count` crops through the published part. That stays as it is, so each goes through it only once."""
    features = []
    truths: list[bool] = []
    for _ in tqdm(range(0, count, CHUNK), "crops", unit_scale=CHUNK, mininterval=2):
        pictures, answers = zip(*itertools.islice(crops, CHUNK), strict=True)
        with run.device.inference():
            features.append(network.features(resize_all(pictures, resizer, side)).half().cpu())
        truths.extend(answers)
    return _Examples(features=torch.cat(features), truths=torch.tensor(truths, dtype=torch.float32))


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
        return F.binary_cross_entropy_with_logits(logits.float(), targets)

    fit(run, "verifier", network.tuned, loss_of, rate=2e-3)
    path = run.output / "verifier.safetensors"
    write_weights(network.tuned_weights(), path)
    return path

"""Trains the Faster R-CNN that finds facades and windows in pictures."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from ...core.errors import InputError
from ...core.formats.labels import read_labels
from ...core.formats.pictures import read_picture
from ...core.geometry.textures import TextureStore
from ...core.networks.faster_rcnn import CLASSES, FILE, SIDE, curtain_boxes, faster_rcnn
from ...core.networks.weights import load_weights, read_weights, write_weights
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Pixels
from ..data import degrade
from ..data.sample import Sample
from ..synthetic.streets import Street, random_covers, random_front
from .loop import Run, fit
from .prompter import load_imagenet_trunk

BATCH = 4
SHAPES = ((320, 256), (320, 256), (288, 288), (256, 320))
FACADE, WINDOW = (CLASSES.index(name) for name in ("facade", "window"))
#: The survey paper's share of pictures for training, and its learning rate.
PAPER_SHARE, PAPER_RATE = 0.7, 0.0005
#: Pixels; the network's finest grid cannot hold a smaller box.
SMALLEST = 3
#: Most views of a city tile are smears of a few texels. Where there is a choice, only those with windows are used.
FEWEST_WINDOWS, MANY_PICTURES = 5, 200


def load_pictures(files: Sequence[Path]) -> list[tuple[str, Sample]]:
    """Each training picture that has a facade, with its building. Its kinds are the network's classes."""
    samples = []
    pictures = [entry for file in files for entry in read_labels(file) if entry.split == "train"]
    for picture in pictures:
        facades, windows = picture.of("facade", "building"), picture.of("window")
        if len(facades) and (len(windows) >= FEWEST_WINDOWS or len(pictures) < MANY_PICTURES):
            kinds = np.repeat([FACADE, WINDOW], [len(facades), len(windows)])
            sample = Sample.of(read_picture(picture.path), np.concatenate([facades, windows]), kinds)
            zoom = 1.15 * SIDE / np.sqrt(np.prod(sample.image.shape[:2]))
            samples.append((picture.group or str(picture.path), sample.resized(zoom)))
    if files and not samples:
        raise InputError(f'{files[0]} has no picture to use; label some boxes as "facade" or "building".')
    return samples


def _framed(rng: Generator, sample: Sample, size: tuple[int, int]) -> Sample:
    """Mirrored at random, and a little cropped or padded."""
    extent = np.array(sample.image.shape[1::-1])
    linear = np.diag((size / extent).min() * rng.uniform(0.85, 1.2, 2) * (rng.choice([-1, 1]), 1))
    matrix = np.column_stack([linear, np.array(size) * rng.uniform(0.45, 0.55, 2) - linear @ extent / 2])
    image = sample.warped(matrix, *size).image
    image[image[..., 3] == 0, :3] = rng.integers(256)
    moved = bx.bounds(bx.corners(sample.boxes) @ linear + matrix[:, 2])
    boxes = bx.clipped(moved, *size)
    kept = bx.areas(boxes) > 0.3 * bx.areas(moved)
    return Sample(image, boxes[kept], sample.kinds[kept])


@dataclass
class _Pictures:
    photos: Sequence[Sample]
    views: Sequence[Sample]

    def prepare(self, run: Run, scenery: Sequence[Pixels], folder: Path) -> None:
        count = min(900, 2 * run.steps + 4)
        self._fronts = [random_front(run.generator(1, n), folder / f"{n}.npy") for n in tqdm(range(count), "facades")]
        self._covers, self._store = random_covers(run.generator(2), scenery, folder), TextureStore()

    def draw(self, rng: Generator, size: tuple[int, int]) -> Sample:
        shares = np.array([0.25 * bool(self.photos), 0.3 * bool(self.views), 0.45])
        source = rng.choice(3, p=shares / shares.sum())
        if source < 2:
            pool = (self.photos, self.views)[source]
            sample = _framed(rng, pool[rng.integers(len(pool))], size)
        else:
            sample = self._street(rng, size)
        return degrade.relight(rng, sample) if rng.random() < 0.25 and sample.image.mean() > 130 else sample

    def _street(self, rng: Generator, size: tuple[int, int]) -> Sample:
        street = Street(rng, self._fronts[rng.integers(len(self._fronts))], self._fronts, self._covers)
        view, boxes, kinds = street.view(size, self._store), list[Boxes](), list[int]()
        for wall, (box, windows) in view.facades.items():
            # As in the paper, a curtain wall is one window.
            own = [box] if street.front_of[wall].style == "curtain" else list(windows)
            boxes, kinds = [*boxes, box, *own], [*kinds, FACADE, *[WINDOW] * len(own)]
        return Sample.of(view.picture, boxes, kinds)


def _target(sample: Sample, where: torch.device) -> dict[str, Tensor]:
    boxes, kinds = sample.boxes.copy(), sample.kinds
    # A region has one class, so a window that fills its facade is drawn in until the two can be told apart.
    filling = (kinds == WINDOW) & (bx.iou(boxes[:, None], boxes[kinds == FACADE]).max(axis=1, initial=0) > 0.8)
    boxes[filling] = curtain_boxes(boxes[filling])
    kept = np.flatnonzero(bx.sizes(boxes).min(axis=1) >= SMALLEST)
    # True boxes are also offered as regions. Repeats keep a hundred windows from crowding out their one facade.
    kept = np.concatenate([kept, *[np.flatnonzero(kinds == FACADE)] * (len(kept) // 12)])
    kept = kept[bx.sizes(boxes[kept]).min(axis=1) >= SMALLEST]
    return {"boxes": torch.tensor(boxes[kept], device=where).float(), "labels": torch.tensor(kinds[kept], device=where)}


def train_rcnn(
    run: Run,
    photos: Sequence[tuple[str, Sample]],
    views: Sequence[tuple[str, Sample]],
    scenery: Sequence[Pixels],
    start_from: Path | None,
    *,
    as_the_paper: bool = False,
) -> Path:
    """`as_the_paper` holds 30% of the buildings back, and stops when the loss on them no longer falls."""
    torch.manual_seed(run.seed)
    network = faster_rcnn()
    trunk = network.backbone.trunk
    if start_from:
        load_weights(network, read_weights(start_from), start_from)
    else:
        load_imagenet_trunk(trunk, run.models_folder)
    # The first layers see the most pixels and have the least to learn.
    nn.ModuleList([trunk.conv1, trunk.bn1, trunk.layers[0]]).requires_grad_(False)
    run.device.place(network)

    groups = run.generator(3).permutation(sorted({group for group, _ in (*photos, *views)})).tolist()
    held_back = set(groups[round(PAPER_SHARE * len(groups)) :] if as_the_paper else ())
    pictures = _Pictures(*([sample for group, sample in some if group not in held_back] for some in (photos, views)))
    unseen = [sample for group, sample in (*photos, *views) if group in held_back][:64]

    def loss_on(rng: Generator, samples: Sequence[Sample]) -> Tensor:
        # Regions are sampled with PyTorch's own generator, which a resumed run must find in the same state.
        torch.manual_seed(rng.integers(2**31))
        # Four pictures are too few for batch statistics.
        trunk.eval()
        images = run.device.tensor(np.stack([sample.image[..., :3] for sample in samples])) / 255
        losses = network(list(images), [_target(sample, run.device.where) for sample in samples])
        return torch.stack(list(losses.values())).sum()

    def loss_of(rng: Generator) -> Tensor:
        size = SHAPES[rng.integers(len(SHAPES))]
        return loss_on(rng, [pictures.draw(rng, size) for _ in range(BATCH)])

    def unseen_loss() -> float:
        rng = run.generator(4)
        framed = [_framed(rng, sample, SHAPES[0]) for sample in unseen]
        return sum(loss_on(rng, framed[start : start + BATCH]).item() for start in range(0, len(framed), BATCH))

    with tempfile.TemporaryDirectory() as folder:
        pictures.prepare(run, scenery, Path(folder))
        fit(run, "facades", network, loss_of, PAPER_RATE if as_the_paper else 6e-4, unseen_loss if unseen else None)
    write_weights(network.state_dict(), run.output / FILE)
    return run.output / FILE

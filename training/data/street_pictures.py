"""The pictures that the Faster R-CNN learns from: street photographs, views of models, and generated streets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ...core.errors import InputError
from ...core.formats.labels import read_labels
from ...core.formats.pictures import read_picture
from ...core.geometry.textures import TextureStore
from ...core.networks.faster_rcnn import SIDE
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Pixels
from ..synthetic.painting import chance, pick
from ..synthetic.streets import Street, random_covers, random_front
from . import degrade
from .sample import Label, Sample

#: Most views of a city tile are smears of a few texels. Among this many pictures, only those with windows are used.
MANY_PICTURES = 200
FEWEST_WINDOWS = 5
#: Pictures are kept this much larger than the network's input, so that a random zoom need not enlarge them.
HEADROOM = 1.15
#: A box stays labelled while this share of it is in the frame.
LEAST_IN_FRAME = 0.3
#: Only a picture that is brighter than this grey level is darkened further.
BRIGHT_LEVEL = 130


@dataclass(frozen=True)
class StreetPicture:
    """A picture whose facades and windows are labelled."""

    sample: Sample
    #: Pictures of one building share it, and must stay in one split.
    building: str


def load_street_pictures(files: Sequence[Path]) -> list[StreetPicture]:
    """Loads each training picture that has a facade, at about the network's scale."""
    loaded = []
    pictures = [picture for file in files for picture in read_labels(file) if picture.split == "train"]
    for picture in pictures:
        facades = picture.of("facade", "building")
        windows = picture.of("window")
        if len(facades) and (len(windows) >= FEWEST_WINDOWS or len(pictures) < MANY_PICTURES):
            labels = np.repeat([Label.FACADE, Label.WINDOW], [len(facades), len(windows)])
            sample = Sample.of(read_picture(picture.path), np.concatenate([facades, windows]), labels)
            zoom = HEADROOM * SIDE / np.sqrt(np.prod(sample.image.shape[:2]))
            loaded.append(StreetPicture(sample.resized(zoom), building=picture.group or str(picture.path)))
    if files and not loaded:
        raise InputError(f'{files[0]} has no picture to use; label some boxes as "facade" or "building".')
    return loaded


def random_frame(rng: Generator, sample: Sample, size: tuple[int, int]) -> Sample:
    """Fits a picture into a frame of this width and height, mirrored at random, and a little cropped or padded."""
    extent = np.array(sample.image.shape[1::-1])
    linear = np.diag((size / extent).min() * rng.uniform(0.85, 1.2, 2) * (rng.choice([-1, 1]), 1))
    shift = np.array(size) * rng.uniform(0.45, 0.55, 2) - linear @ extent / 2
    image = sample.warped(np.column_stack([linear, shift]), *size).image
    image[image[..., 3] == 0, :3] = rng.integers(256)
    moved = bx.bounds(bx.corners(sample.boxes) @ linear + shift)
    boxes = bx.clipped(moved, *size)
    is_kept = bx.areas(boxes) > LEAST_IN_FRAME * bx.areas(moved)
    return Sample.of(image, boxes[is_kept], sample.labels[is_kept])


class StreetStream:
    """Draws random training pictures from photographs, views of models and generated streets.

    Args:
        front_count: How many house fronts to generate. Their textures are kept in `folder`.
    """

    def __init__(
        self,
        rng: Generator,
        photos: Sequence[StreetPicture],
        views: Sequence[StreetPicture],
        scenery: Sequence[Pixels],
        front_count: int,
        folder: Path,
    ) -> None:
        self._pools = {"photos": photos, "views": views}
        self._fronts = [random_front(rng, folder / f"{number}.npy") for number in tqdm(range(front_count), "facades")]
        self._covers = random_covers(rng, scenery, folder)
        self._store = TextureStore()

    def draw(self, rng: Generator, size: tuple[int, int]) -> Sample:
        """Returns a picture of this width and height."""
        shares = {"photos": 0.25 if self._pools["photos"] else 0, "views": 0.3 if self._pools["views"] else 0}
        source = pick(rng, shares | {"streets": 0.45})
        if source in self._pools:
            pool = self._pools[source]
            sample = random_frame(rng, pool[rng.integers(len(pool))].sample, size)
        else:
            sample = self._street(rng, size)
        if chance(rng, 0.25) and sample.image.mean() > BRIGHT_LEVEL:
            return degrade.relight(rng, sample)
        return sample

    def _street(self, rng: Generator, size: tuple[int, int]) -> Sample:
        street = Street(rng, self._fronts[rng.integers(len(self._fronts))], self._fronts, self._covers)
        view = street.view(size, self._store)
        boxes: list[Boxes] = []
        labels = []
        for wall, (facade_box, window_boxes) in view.facades.items():
            # As in the survey paper, a curtain wall is one window.
            windows = [facade_box] if street.front_of[wall].style == "curtain" else list(window_boxes)
            boxes += [facade_box, *windows]
            labels += [Label.FACADE, *[Label.WINDOW] * len(windows)]
        return Sample.of(view.picture, np.reshape(boxes, (-1, 4)), labels)

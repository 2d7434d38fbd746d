"""The pictures that the facade detector learns from: street photographs, views of models, and generated ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ...core.errors import InputError
from ...core.formats.labels import read_labels
from ...core.formats.pictures import read_picture
from ...core.geometry import scale
from ...core.geometry.camera import BACKGROUND
from ...core.geometry.textures import TextureStore
from ...core.shapes import boxes as bx
from ...core.survey.views import View
from ...core.util.arrays import Boxes, Ints, Pixels
from ..synthetic.blocks import block_view
from ..synthetic.painting import chance, grey, pick
from ..synthetic.streets import PIXELS_PER_METRE, Front, Street, random_covers, random_front
from . import degrade
from .datasets import LabelledWall
from .sample import Label, Sample

#: On a coarse model few windows are found. A view with fewer than this teaches only where its facades are.
FEWEST_WINDOWS = 5
#: Pictures are kept at about this width and height, a little above the network's, so that a zoom need not enlarge.
KEPT_SIZE = (352, 264)
JPEG_QUALITY = 92
#: A box stays labelled while this share of it is in the frame.
LEAST_IN_FRAME = 0.3
#: Only a picture that is brighter than this grey level is darkened further.
BRIGHT_LEVEL = 130
#: A pixel is sky if it is within this many levels of the renderer's background.
SKY_TOLERANCE = 5
#: Rendering a scene costs more than learning from it, so only so many are made for each step, and each serves again.
SCENES_PER_STEP = {"blocks": 1.0, "streets": 0.15}
MOST_FRONTS = 300
#: Where pictures come from if their windows must be labelled, and if they need not be.
SHARES_WITH_WINDOWS = {"photos": 0.25, "views with windows": 0.15, "blocks": 0.5, "streets": 0.25}
SHARES_OF_ANY = {"views": 0.58, "blocks": 0.42}
#: A real wall covers the walls of blocks if it has sides of this many metres, and fills this share of its picture.
SMALLEST_SKIN = 7
LEAST_ON_WALL = 0.7
#: A darker wall is brightened to this mean level, since shade and shadows are still to come.
DARKEST_SKIN = 95
#: Aerial walls are few, and most like those of a 3D map, so each counts this many times.
AERIAL_REPEATS = 3


@dataclass(frozen=True)
class StreetPicture:
    """A picture whose facades are labelled, and perhaps its windows. It is kept packed, since there are thousands."""

    jpeg: Pixels
    boxes: Boxes
    labels: Ints
    #: Pictures of one building share it, and must stay in one split.
    building: str

    @staticmethod
    def of(rgb: Pixels, facades: Boxes, windows: Boxes, building: str = "") -> "StreetPicture":
        """Packs a picture with about as many pixels as `KEPT_SIZE`."""
        labels = np.repeat([Label.FACADE, Label.WINDOW], [len(facades), len(windows)])
        whole = replace(Sample.of(rgb), boxes=np.concatenate([facades, windows]), labels=labels)
        kept = whole.resized(np.sqrt(np.prod(KEPT_SIZE) / np.prod(rgb.shape[:2])))
        _, jpeg = cv2.imencode(".jpg", kept.image[..., :3], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        return StreetPicture(jpeg=jpeg, boxes=kept.boxes, labels=labels, building=building)

    @property
    def has_windows(self) -> bool:
        """Whether enough windows are labelled for the rest of the picture to count as having none."""
        return bool((self.labels == Label.WINDOW).sum() >= FEWEST_WINDOWS)

    def unpacked(self) -> Sample:
        """Returns the picture with its boxes."""
        return replace(Sample.of(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)), boxes=self.boxes, labels=self.labels)


def load_street_pictures(files: Sequence[Path]) -> list[StreetPicture]:
    """Loads each training picture that has a facade."""
    loaded = []
    for picture in (picture for file in files for picture in read_labels(file) if picture.split == "train"):
        facades = picture.of("facade", "building")
        if len(facades):
            building = picture.group or str(picture.path)
            loaded.append(StreetPicture.of(read_picture(picture.path), facades, picture.of("window"), building))
    if files and not loaded:
        raise InputError(f'{files[0]} has no picture to use; label some boxes as "facade" or "building".')
    return loaded


def random_frame(rng: Generator, sample: Sample, size: tuple[int, int]) -> Sample:
    """Fits a picture into a frame of this width and height, mirrored at random, and often cropped or padded."""
    extent = np.array(sample.image.shape[1::-1])
    looseness = rng.choice([0.1, 1], p=[0.6, 0.4])
    fitting_zoom = np.sqrt((size / extent).prod())
    zooms = fitting_zoom * np.exp(looseness * (rng.uniform(-0.25, 0.35) + rng.uniform(-0.15, 0.15, 2)))
    linear = np.diag(zooms * (rng.choice([-1, 1]), 1))
    shift = np.array(size) * (0.5 + looseness * rng.uniform(-0.15, 0.15, 2)) - linear @ extent / 2
    image = sample.warped(np.column_stack([linear, shift]), *size).image
    if looseness == 1:
        image[image[..., 3] == 0, :3] = BACKGROUND if chance(rng, 0.5) else rng.integers(256)
    moved = bx.bounds(bx.corners(sample.boxes) @ linear + shift)
    in_picture = bx.bounds(bx.corners(np.append([0, 0], extent)) @ linear + shift)
    boxes = bx.clipped(moved.clip(np.tile(in_picture[:2], 2), np.tile(in_picture[2:], 2)), *size)
    is_kept = bx.areas(boxes) > LEAST_IN_FRAME * bx.areas(moved)
    return replace(Sample.of(image), boxes=boxes[is_kept], labels=sample.labels[is_kept])


def _under_another_sky(rng: Generator, sample: Sample) -> Sample:
    """Replaces the renderer's background, which other 3D maps do not share."""
    image = sample.image.copy()
    sky = np.array(BACKGROUND)
    is_sky = cv2.inRange(image[..., :3], sky - SKY_TOLERANCE, sky + SKY_TOLERANCE) > 0
    image[is_sky, :3] = grey(rng, 20, 255, 0.12).clip(0, 255)
    return replace(sample, image=image)


def _skins_of_walls(walls: Sequence[LabelledWall]) -> list[Sample]:
    """Returns real walls as covers for those of blocks. A band or a curtain wall is one window there."""
    skins = []
    for wall in walls:
        sample = wall.sample.resized(PIXELS_PER_METRE / scale.PIXELS_PER_METRE)
        is_on_wall = sample.image[..., 3] > 0
        if min(is_on_wall.shape) < SMALLEST_SKIN * PIXELS_PER_METRE or is_on_wall.mean() < LEAST_ON_WALL:
            continue
        rgb = sample.image[..., :3].copy()
        rgb[~is_on_wall] = np.median(rgb[is_on_wall], axis=0)
        rgb = cv2.convertScaleAbs(rgb, alpha=max(DARKEST_SKIN / (rgb.mean() + 1), 1))
        windows = sample.boxes_of(Label.WINDOW, Label.GLAZING)
        skins += [Sample.of(rgb, windows, [Label.WINDOW] * len(windows))] * (AERIAL_REPEATS if wall.is_aerial else 1)
    return skins


def _skin_of_front(front: Front, store: TextureStore) -> Sample:
    from_top = bx.corners(front.windows) * (1.0, -1.0) + (0.0, front.size[1])
    windows = bx.bounds(from_top * float(PIXELS_PER_METRE))
    return Sample.of(store.pixels(front.texture), windows, [Label.WINDOW] * len(windows))


def _packed(view: View, windows: Sequence[Boxes]) -> StreetPicture:
    facades = np.reshape([facade.box for facade in view.facades.values()], (-1, 4))
    return StreetPicture.of(view.picture, facades, np.concatenate([np.zeros((0, 4)), *windows]))


@dataclass(frozen=True, kw_only=True)
class StreetData:
    """The real pictures that a facade detector is trained on."""

    photos: Sequence[StreetPicture]
    views: Sequence[StreetPicture]
    #: These cover the walls of generated blocks.
    walls: Sequence[LabelledWall]
    #: Pictures of roofs and trees.
    scenery: Sequence[Pixels]


class StreetStream:
    """Draws random training pictures from photographs, views of models, and generated streets and blocks.

    Args:
        steps: The length of the run, which decides how many scenes are generated.
        folder: Keeps the textures of painted house fronts.
    """

    def __init__(self, rng: Generator, data: StreetData, steps: int, folder: Path) -> None:
        self._pools = {
            "photos": data.photos,
            "views": data.views,
            "views with windows": [view for view in data.views if view.has_windows],
        }
        self._scenery = data.scenery
        self._store = TextureStore()
        self._steps = steps
        front_count = min(MOST_FRONTS, 2 * steps + 4)
        self._fronts = [random_front(rng, folder / f"{number}.npy") for number in tqdm(range(front_count), "facades")]
        self._covers = random_covers(rng, data.scenery, folder)
        painted = [_skin_of_front(front, self._store) for front in self._fronts if front.style != "curtain"]
        self._skins = painted + _skins_of_walls(data.walls)
        self._seed = rng.integers(2**31)
        self._scenes: dict[tuple[str, int], StreetPicture] = {}

    def draw(self, rng: Generator, size: tuple[int, int], *, with_windows: bool) -> Sample:
        """Returns a picture of this width and height. Only `with_windows` are its windows sure to be labelled."""
        shares = SHARES_WITH_WINDOWS if with_windows else SHARES_OF_ANY
        source = pick(rng, {name: share for name, share in shares.items() if self._pools.get(name, True)})
        if source in self._pools:
            picture = self._pools[source][rng.integers(len(self._pools[source]))]
        else:
            picture = self._scene(source, int(rng.random() * SCENES_PER_STEP[source] * self._steps))
        sample = random_frame(rng, picture.unpacked(), size)
        if chance(rng, 0.2):
            sample = _under_another_sky(rng, sample)
        if chance(rng, 0.2) and sample.image[..., :3].mean() > BRIGHT_LEVEL:
            return degrade.relight(rng, sample)
        return degrade.recolour(rng, sample) if chance(rng, 0.4) else sample

    def _scene(self, source: str, number: int) -> StreetPicture:
        """Returns a generated picture, which is rendered once. Its number alone decides what it shows."""
        if (source, number) not in self._scenes:
            rng = np.random.default_rng([self._seed, number])
            self._scenes[source, number] = self._block(rng) if source == "blocks" else self._street(rng)
        return self._scenes[source, number]

    def _block(self, rng: Generator) -> StreetPicture:
        view = block_view(rng, self._skins, self._scenery, KEPT_SIZE[0])
        return _packed(view, [facade.windows for facade in view.facades.values()])

    def _street(self, rng: Generator) -> StreetPicture:
        street = Street(rng, self._fronts[rng.integers(len(self._fronts))], self._fronts, self._covers)
        view = street.view(KEPT_SIZE, self._store)
        # As in the survey paper, a curtain wall is one window.
        windows = [
            facade.box[None] if street.front_of[wall].style == "curtain" else facade.windows
            for wall, facade in view.facades.items()
        ]
        return _packed(view, windows)

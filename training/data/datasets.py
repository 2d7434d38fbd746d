"""Loads labelled pictures and window-free scenery from disk."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from ...core.errors import InputError
from ...core.formats.labels import LabelledPicture, read_labels
from ...core.formats.pictures import read_picture
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.prompter import MapClass
from ...core.shapes import boxes as bx
from ...core.util.arrays import Pixels
from .sample import Label, Sample, class_bits

#: Photographs carry no scale, so their median window is taken to be this tall, in metres.
TYPICAL_WINDOW_HEIGHT = 1.75
#: Boxes that are closer than this many metres are panes of one window, if they share this much of a side.
FRAME_WIDTH = 0.14
SHARED_SIDE = 0.85
#: Pixels that are kept around a photograph's outermost labels.
LABEL_MARGIN = 8
#: The pixels a metre of mapped walls.
MAPPED_WALL_SCALE = 20
#: Outside a wall a picture is black, but JPEG raises that to about this level.
BLACK_LEVEL = 3
_LABELS = {
    "window": Label.WINDOW,
    "door": Label.DOOR,
    "balcony": Label.BALCONY,
    "glazing": Label.GLAZING,
    "hidden": Label.HIDDEN,
    "ignore": Label.UNSURE,
    # A shop front holds windows, doors and signs that have no labels of their own.
    "shop": Label.UNSURE,
}
#: Where only windows are labelled, the rest may be anything but glass.
_NOT_GLASS = class_bits(MapClass.WALL, MapClass.DOOR, MapClass.BALCONY, MapClass.HIDDEN)


@dataclass(frozen=True)
class LabelledWall:
    """A sample at the prompter's scale, with what is known of its origin."""

    sample: Sample
    #: Walls of one building share it, and must stay in one split.
    building: str
    #: Texels a metre of the picture that it was made from.
    density: float = PIXELS_PER_METRE
    is_aerial: bool = False
    #: The same RGBA picture at a larger scale, where there is one.
    sharp_image: Pixels | None = None


def load_photos(files: Sequence[Path], splits: Collection[str] = ()) -> list[LabelledWall]:
    """Loads rectified photographs, scaled by their windows. Those without a window have no scale and are left out."""
    walls = []
    for file in files:
        pictures = list(_pictures([file], splits))
        background = _unlabelled_classes([picture for _, picture in pictures])
        for building, picture in pictures:
            if bx.areas(picture.of("window")).any():
                sample = _join_panes(_read_sample(picture, background), background)
                zoom = TYPICAL_WINDOW_HEIGHT * PIXELS_PER_METRE / _median_window_height(sample)
                walls.append(LabelledWall(_crop_to_labels(sample, picture).resized(zoom), building))
    return _refuse_none(walls, files)


def _unlabelled_classes(photos: Sequence[LabelledPicture]) -> int:
    """Returns the class bits of what has no label in a set of photographs. Some sets label no doors or balconies."""
    labelled = {name for photo in photos for name in photo.categories}
    left_out = [MapClass[name.upper()] for name in ("door", "balcony") if name not in labelled]
    return class_bits(MapClass.WALL, MapClass.HIDDEN, *left_out)


def load_walls(files: Sequence[Path], splits: Collection[str] = ()) -> list[LabelledWall]:
    """Loads walls at the prompter's scale in which the windows are labelled, and perhaps nothing else."""
    walls = []
    for building, picture in _pictures(files, splits):
        walls.append(LabelledWall(_without_black_surround(_read_sample(picture, _NOT_GLASS)), building, is_aerial=True))
    return _refuse_none(walls, files)


def load_mapped_walls(files: Sequence[Path], splits: Collection[str] = ()) -> list[LabelledWall]:
    """Loads walls at `MAPPED_WALL_SCALE` in which all that has no label is plain wall."""
    walls = []
    for building, picture in _pictures(files, splits):
        sample = _without_black_surround(_read_sample(picture, class_bits(MapClass.WALL)))
        density = 1 / picture.texel_m if picture.texel_m else MAPPED_WALL_SCALE
        scaled = sample.resized(PIXELS_PER_METRE / MAPPED_WALL_SCALE)
        walls.append(
            LabelledWall(scaled, building, density=density, is_aerial=bool(picture.aerial), sharp_image=sample.image)
        )
    return _refuse_none(walls, files)


def _pictures(files: Sequence[Path], splits: Collection[str]) -> Iterator[tuple[str, LabelledPicture]]:
    """Yields each picture of these splits, or of all if none is given, with a name for its building."""
    for file in files:
        for picture in read_labels(file):
            if not splits or picture.split in splits:
                yield f"{file}:{picture.group or picture.path.name}", picture


def _refuse_none(walls: list[LabelledWall], files: Sequence[Path]) -> list[LabelledWall]:
    if files and not walls:
        raise InputError(f'{files[0]} has no picture to use; label some boxes as "window".')
    return walls


def _read_sample(picture: LabelledPicture, background: int) -> Sample:
    labels = [_LABELS[name] for name in picture.categories if name in _LABELS]
    return Sample.of(read_picture(picture.path), picture.of(*_LABELS), labels, background)


def _without_black_surround(sample: Sample) -> Sample:
    """Marks as off the wall the black that reaches the picture's edge. Black elsewhere is a dark window."""
    is_black = sample.image[..., :3].max(axis=-1) <= BLACK_LEVEL
    for x0, y0, x1, y1 in np.round(sample.boxes_of(Label.WINDOW, Label.GLAZING, Label.DOOR)).astype(int).clip(0):
        is_black[y0:y1, x0:x1] = False
    _, patches = cv2.connectedComponents(np.pad(is_black, 1, constant_values=True).view(np.uint8))
    sample.image[patches[1:-1, 1:-1] == patches[0, 0], 3] = 0
    return sample


def _median_window_height(sample: Sample) -> float:
    return float(np.median(bx.sizes(sample.boxes_of(Label.WINDOW))[:, 1]))


def _crop_to_labels(sample: Sample, picture: LabelledPicture) -> Sample:
    """Cuts off what lies beyond the labels: neighbouring houses, whose windows carry none."""
    labelled = bx.bounds(picture.boxes.reshape(-1, 2)) + np.array([-1, -1, 1, 1]) * LABEL_MARGIN
    x0, y0, x1, y1 = bx.clipped(labelled, *sample.image.shape[1::-1])
    shift = np.array([[1.0, 0, -int(x0)], [0, 1, -int(y0)]])
    return sample.warped(shift, int(x1 - x0), int(y1 - y0))


def _join_panes(sample: Sample, background: int) -> Sample:
    """Makes one window of panes that only a frame divides, since some labels give each pane a box."""
    first = sample.boxes[:, None]
    second = sample.boxes[None]
    gap = np.maximum(first[..., :2], second[..., :2]) - np.minimum(first[..., 2:], second[..., 2:])
    shares_a_side = -gap > SHARED_SIDE * np.maximum(bx.sizes(first), bx.sizes(second))
    is_close = gap < FRAME_WIDTH / TYPICAL_WINDOW_HEIGHT * _median_window_height(sample)
    is_window = sample.labels == Label.WINDOW
    # Boxes that are close across must share their height, and the other way round.
    are_panes = (is_close & shares_a_side[..., ::-1]).any(axis=-1) & is_window & is_window[:, None]

    count, window_of = connected_components(are_panes)
    boxes = np.array([bx.bounds(sample.boxes[window_of == window].reshape(-1, 2)) for window in range(count)])
    _, first_panes = np.unique(window_of, return_index=True)
    return Sample.of(sample.image, boxes, sample.labels[first_panes], background)


def listed_names(list_name: str) -> list[str]:
    """Returns the file names in one of the lists beside this module."""
    lines = Path(__file__).with_name(list_name).read_text("utf-8").splitlines()
    return " ".join(line for line in lines if not line.startswith("#")).split()


def load_scenery(aerial_folder: Path, list_name: str = "scenery.txt") -> list[Pixels]:
    """Loads the aerial textures that are known to show no wall."""
    paths = [aerial_folder / name for name in listed_names(list_name)]
    return [read_picture(path) for path in paths if path.exists()]

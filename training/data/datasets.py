"""Loads labelled pictures and window-free scenery from disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...core.errors import InputError
from ...core.formats.labels import read_labels
from ...core.formats.pictures import read_picture
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.shapes import boxes as bx
from ...core.util.arrays import Pixels
from .sample import DOOR, UNSURE, WINDOW, Sample

#: Photographs carry no scale, so their median window is taken to be this tall, in metres.
TYPICAL_WINDOW_HEIGHT = 1.75
FRAME_WIDTH = 0.14
KINDS = {"window": WINDOW, "door": DOOR, "ignore": UNSURE}


def _window_height(sample: Sample) -> float:
    return float(np.median(bx.sizes(sample.boxes[sample.kinds == WINDOW])[:, 1]))


def _with_panes_joined(sample: Sample) -> Sample:
    """Panes divided only by a frame are one window, but some labels give each pane a box."""
    a, b = sample.boxes[:, None], sample.boxes[None]
    is_window = sample.kinds == WINDOW
    gap = np.maximum(a[..., :2], b[..., :2]) - np.minimum(a[..., 2:], b[..., 2:])
    lined_up = -gap > 0.85 * np.maximum(bx.sizes(a), bx.sizes(b))
    close = gap < FRAME_WIDTH / TYPICAL_WINDOW_HEIGHT * _window_height(sample)
    count, group = connected_components((close & lined_up[..., ::-1]).any(axis=-1) & is_window & is_window[:, None])
    boxes = np.array([bx.bounds(sample.boxes[group == index].reshape(-1, 2)) for index in range(count)])
    return Sample(sample.image, boxes, sample.kinds[np.unique(group, return_index=True)[1]])


def load_labelled(files: Sequence[Path], *splits: str, rescale: bool = True) -> list[tuple[str, Sample]]:
    """Each picture with its building. `rescale` brings photographs to the prompter's scale, by their windows."""
    samples = []
    for path, picture in ((file, entry) for file in files for entry in read_labels(file)):
        if (splits and picture.split not in splits) or (rescale and not bx.areas(picture.of("window")).any()):
            continue
        kinds = [KINDS[name] for name in picture.categories if name in KINDS]
        sample = Sample.of(read_picture(picture.path), picture.of(*KINDS), kinds)
        if rescale:
            zoom = TYPICAL_WINDOW_HEIGHT * PIXELS_PER_METRE / _window_height(sample)
            # Beyond the labelled area stand neighbouring houses, whose windows carry no labels.
            labelled = bx.bounds(picture.boxes.reshape(-1, 2)) + np.array([-8, -8, 8, 8])
            x0, y0, x1, y1 = bx.clipped(labelled, *sample.image.shape[1::-1])
            shift = np.array([[1.0, 0, -int(x0)], [0, 1, -int(y0)]])
            sample = _with_panes_joined(sample).warped(shift, int(x1 - x0), int(y1 - y0)).resized(zoom)
        else:
            # Straightening leaves black corners, which are no part of the wall.
            sample.image[~sample.image[..., :3].any(axis=-1), 3] = 0
        samples.append((f"{path}:{picture.group or picture.path.name}", sample))
    if files and not samples:
        raise InputError(f'{files[0]} has no picture to use; label some boxes as "window".')
    return samples


def listed(name: str) -> list[str]:
    """The file names in one of the lists beside this module."""
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


def load_scenery(aerial_folder: Path, names: str = "scenery.txt") -> list[Pixels]:
    """The aerial textures that are known to show no wall."""
    return [read_picture(aerial_folder / name) for name in listed(names) if (aerial_folder / name).exists()]

"""Finds and surveys the facades in a photograph or a screenshot of a 3D map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..errors import InputError
from ..formats.labels import LabelledPicture, read_labels
from ..formats.pictures import encode_jpeg
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels
from ..util.files import write_bytes
from .colour import colour_figures, thumbnail, wall_mean
from .facade import Facade
from .glazing import glazing_figures

#: A window belongs to a facade that holds this share of it.
CONTAINED = 0.5


@dataclass(frozen=True)
class FacadeInPicture:
    box: Boxes
    score: float
    windows: list[Outline]


def sort_by_facade(boxes: Boxes, scores: Floats, windows: Sequence[Outline]) -> list[FacadeInPicture]:
    """Largest first. A window goes to the smallest facade that contains it, and is dropped if none does."""
    facades = [FacadeInPicture(boxes[i], float(scores[i]), []) for i in np.argsort(-bx.areas(boxes), kind="stable")]
    for window in windows:
        box = bx.bounds(window.points)
        if holders := [f for f in facades if bx.overlap(box, f.box) >= CONTAINED * bx.areas(box)]:
            holders[-1].windows.append(window)
    return facades


@lru_cache(maxsize=1)
def _labels_by_name(path: Path, version: int) -> dict[Path, LabelledPicture]:
    pictures = read_labels(path)
    return {key: picture for picture in pictures for key in (picture.path.resolve(), Path(picture.path.name))}


def facades_from_labels(labels: Path, picture: Path, rgb: Pixels) -> list[FacadeInPicture]:
    """Where only windows are labelled, the whole picture is the facade."""
    known = _labels_by_name(labels, labels.stat().st_mtime_ns)
    if not (own := known.get(picture.resolve()) or known.get(Path(picture.name))):
        raise InputError(f"{labels} does not name this picture; label it, or leave --labels out.")
    boxes, windows = own.of("facade", "building"), [Outline(bx.corners(box), 1.0) for box in own.of("window")]
    boxes = np.array([[0.0, 0, *rgb.shape[1::-1]]]) if windows and not len(boxes) else boxes
    return sort_by_facade(boxes, np.ones(len(boxes)), windows)


def write_marked(rgb: Pixels, facades: Sequence[FacadeInPicture], path: Path) -> None:
    """Facades in green with their numbers, and windows in red."""
    marked, thickness = rgb.copy(), max(rgb.shape) // 900 + 1
    for number, facade in enumerate(facades):
        cv2.polylines(marked, [w.points.round().astype(np.int32) for w in facade.windows], True, (255, 0, 0), thickness)
        x0, y0, x1, y1 = facade.box.round().astype(int).tolist()
        cv2.rectangle(marked, (x0, y0), (x1, y1), (0, 255, 0), thickness + 1)
        cv2.putText(marked, str(number), (x0 + 5, y0 + 20 * thickness), 0, 0.6 * thickness, (0, 255, 0), thickness + 1)
    write_bytes(path, encode_jpeg(marked))


def survey_picture(rgb: Pixels, name: str, facades: Sequence[FacadeInPicture], *, as_the_paper: bool) -> list[Facade]:
    """The picture counts as one building, called `name`."""
    means, figures = [], list[dict[str, Any]]()
    for facade in facades:
        x0, y0 = np.floor(facade.box[:2]).astype(int).clip(0, np.array(rgb.shape[1::-1]) - 1)
        x1, y1 = np.maximum(np.ceil(facade.box[2:]).astype(int), (x0 + 1, y0 + 1))
        crop, outlines = rgb[y0:y1, x0:x1], [window.points for window in facade.windows if window.kind == "window"]
        means.append(wall_mean(crop, np.ones(crop.shape[:2], bool), [outline - (x0, y0) for outline in outlines]))
        area = max(float(bx.areas(facade.box)), 1)
        glazing = glazing_figures(outlines, facade.box, area, in_metres=False, as_the_paper=as_the_paper)
        figures.append(glazing | {"picture": thumbnail(crop)})
    colours = colour_figures(means, as_the_paper=as_the_paper)
    return [Facade(name, number, **figures[number], **colour) for number, colour in enumerate(colours)]

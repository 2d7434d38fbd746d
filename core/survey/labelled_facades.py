"""Takes a picture's facades and windows from a file of labels, in place of finding them."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.labels import CATEGORIES, VIA_NAMES, LabelledPicture, read_labels
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Pixels
from ..util.names import valid_text
from .pictures import FacadeInPicture, sort_by_facade


def facades_from_labels(labels: Path, picture: Path, rgb: Pixels) -> list[FacadeInPicture]:
    """Returns what the file `labels` says of a picture. If it labels only windows, the picture is one facade."""
    labelled = _labels_of(picture, labels)
    facade_boxes = labelled.of("facade", "building")
    windows = [Outline(points=bx.corners(box), score=1.0) for box in labelled.of("window") if bx.areas(box) > 0]
    if windows and not len(facade_boxes):
        height, width = rgb.shape[:2]
        facade_boxes = np.array([[0, 0, width, height]], dtype=float)
    return sort_by_facade(facade_boxes, np.ones(len(facade_boxes)), windows)


def _labels_of(picture: Path, labels: Path) -> LabelledPicture:
    """Returns the entry whose path leads to the picture, or else the only one with its file name."""
    by_name = _pictures_by_name(labels, labels.stat().st_mtime_ns)
    namesakes = by_name.get(_comparable_name(picture), [])
    for labelled in namesakes:
        if labelled.path.resolve() == picture.resolve():
            return labelled
    if not namesakes:
        raise InputError(f"{labels} does not name this picture; label it, or leave --labels out.")
    if len(namesakes) > 1:
        raise InputError(f'{labels} names several pictures "{picture.name}"; put it where its paths lead to them.')
    [labelled] = namesakes
    if labelled.path.is_file() and labelled.path.read_bytes() != picture.read_bytes():
        raise InputError(f"{labels} labels {labelled.path}, which is another picture; label this one too.")
    return labelled


def _comparable_name(picture: Path) -> str:
    """Returns a file's name as label files hold it, whichever system has spelt its accents."""
    return unicodedata.normalize("NFC", valid_text(picture.name))


@lru_cache(maxsize=1)
def _pictures_by_name(labels: Path, modified_ns: int) -> dict[str, list[LabelledPicture]]:
    """Reads the labels once for a whole batch. `modified_ns` is part of the cache's key, so that edits count."""
    pictures = read_labels(labels)
    _refuse_misnamed_windows(pictures, labels)
    by_name = defaultdict(list)
    for labelled in pictures:
        by_name[_comparable_name(labelled.path)].append(labelled)
    return dict(by_name)


def _refuse_misnamed_windows(pictures: Sequence[LabelledPicture], labels: Path) -> None:
    """Refuses labels whose windows seem to go by another name. Every facade would otherwise count as blind."""
    categories = {category for picture in pictures for category in picture.categories}
    unknown = sorted(categories.difference(CATEGORIES, VIA_NAMES.values()))
    if unknown and "window" not in categories:
        raise InputError(f'{labels} has the class "{unknown[0]}", but none called "window"; rename that of windows.')

"""Finds the facades of a picture, each with its windows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..model import Outline
from ..networks.device import Device
from ..networks.facade_detector import FacadeDetector, FacadesAndWindows
from ..networks.facade_votes import Detections
from ..networks.faster_rcnn import FACADE_WEIGHTS_FILE, curtain_boxes
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..survey.glazing import CURTAIN_SHARE
from ..survey.pictures import FacadeInPicture, sort_by_facade
from ..util.arrays import Boxes, Pixels
from ..util.paths import SHIPPED_WEIGHTS
from .picture_facades import choose_facades
from .picture_windows import find_windows_in_picture

#: A facade with this score may well be real, so its curtain box is not taken for a window.
POSSIBLE_FACADE = 0.3
#: Faster R-CNN's own windows are rough, so the default preset takes only those with at least this score.
SURE_ROUGH_WINDOW = 0.6
#: A detected window that overlaps a facade's curtain box by this IoU is too like it to count as a window.
LIKE_CURTAIN_IOU = 0.4
#: A detected window that has this IoU with a facade's curtain box marks that facade as a curtain wall.
CURTAIN_IOU = 0.55
#: The lowest score at which a detected curtain wall replaces the outlined windows.
SURE_CURTAIN = 0.7
#: Rough windows that cover this share of a facade contradict a curtain wall.
MOST_ROUGH_COVER_OF_CURTAIN = 0.12
#: Fewer rough windows than this may be an accident, and never replace the outlined ones.
FEWEST_ROUGH_WINDOWS = 4
#: Outlined windows that cover less than this share of what the rough ones do have missed most glass, and give way.
LEAST_OUTLINED_SHARE = 0.4


class PictureSearch:
    """Searches pictures one after another, with the networks loaded once."""

    def __init__(self, settings: Settings, folders: Folders) -> None:
        self._settings = settings
        self._folders = folders
        self.device = Device.choose(settings.device)
        # The user's folder of weights may lack the facade detector; the shipped one then serves.
        weights = folders.weights if (folders.weights / FACADE_WEIGHTS_FILE).exists() else SHIPPED_WEIGHTS
        self._detector = _load_detector(weights, self.device, (weights / FACADE_WEIGHTS_FILE).stat().st_mtime_ns)

    def find(self, rgb: Pixels) -> list[FacadeInPicture]:
        """Returns a picture's facades, largest first, each with its windows."""
        if self._settings.preset == "paper":
            return _as_the_paper(self._detector.detect(rgb), self._settings.threshold)
        return self._with_outlined_windows(rgb, self._detector.detect_densely(rgb))

    def _with_outlined_windows(self, rgb: Pixels, detected: FacadesAndWindows) -> list[FacadeInPicture]:
        """Finds the windows as on a model's walls, and chooses the facades by them."""
        threshold = self._settings.threshold
        rough = _rough_windows(detected, max(threshold, SURE_ROUGH_WINDOW))
        outlined = find_windows_in_picture(rgb, self._settings, self._folders)
        chosen = choose_facades(detected.facades, _boxes_of(outlined), np.array(rgb.shape[1::-1], dtype=float))
        with_outlined = sort_by_facade(chosen.boxes, chosen.scores, outlined)
        with_rough = sort_by_facade(chosen.boxes, chosen.scores, rough)
        return [
            _with_faint_glass(facade, rough_facade, detected.windows, threshold)
            for facade, rough_facade in zip(with_outlined, with_rough, strict=True)
        ]


@lru_cache(maxsize=1)
def _load_detector(weights: Path, device: Device, modified_ns: int) -> FacadeDetector:
    """Loads the network once. `modified_ns` is part of the cache's key, so that retrained weights are read again."""
    return FacadeDetector(weights, device)


def _as_the_paper(detected: FacadesAndWindows, threshold: float) -> list[FacadeInPicture]:
    """Returns Faster R-CNN's facades with its own windows, as the survey paper does."""
    sure = detected.facades[detected.facades.scores >= threshold]
    facades = []
    for facade in sort_by_facade(sure.boxes, sure.scores, _rough_windows(detected, threshold)):
        curtain_score = _curtain_score(facade, detected.windows)
        facades.append(_as_curtain_wall(facade, curtain_score) if curtain_score >= threshold else facade)
    return facades


def _with_faint_glass(
    outlined: FacadeInPicture, rough: FacadeInPicture, detected_windows: Detections, threshold: float
) -> FacadeInPicture:
    """Returns the facade with its outlined windows, or with Faster R-CNN's where those have missed most of the glass.

    The panes of a curtain wall or a band can be too faint to tell apart, while Faster R-CNN still sees the whole.
    """
    outlined_cover = _window_cover(outlined)
    rough_cover = _window_cover(rough)
    curtain_score = _curtain_score(outlined, detected_windows)
    is_curtain_wall = curtain_score >= max(threshold, SURE_CURTAIN) and rough_cover < MOST_ROUGH_COVER_OF_CURTAIN
    if is_curtain_wall and outlined_cover < CURTAIN_SHARE:
        return _as_curtain_wall(outlined, curtain_score)
    if len(rough.windows) >= FEWEST_ROUGH_WINDOWS and outlined_cover < LEAST_OUTLINED_SHARE * rough_cover:
        return rough
    return outlined


def _possible_facades(detected: FacadesAndWindows) -> Boxes:
    return detected.facades.boxes[detected.facades.scores > POSSIBLE_FACADE]


def _rough_windows(detected: FacadesAndWindows, least_score: float) -> list[Outline]:
    """Returns Faster R-CNN's windows, without those that stand for a whole curtain wall."""
    windows = detected.windows
    curtains = curtain_boxes(_possible_facades(detected))
    curtain_overlaps = bx.iou(windows.boxes[:, None], curtains[None]).max(axis=1, initial=0)
    kept = windows[(windows.scores >= least_score) & (curtain_overlaps < LIKE_CURTAIN_IOU)]
    return [Outline(points=bx.corners(box), score=score) for box, score in zip(kept.boxes, kept.scores, strict=True)]


def _curtain_score(facade: FacadeInPicture, detected_windows: Detections) -> float:
    """Returns how sure the network is that a facade is one sheet of glass."""
    is_curtain_box = bx.iou(curtain_boxes(facade.box), detected_windows.boxes) > CURTAIN_IOU
    return float(detected_windows.scores[is_curtain_box].max(initial=0))


def _as_curtain_wall(facade: FacadeInPicture, score: float) -> FacadeInPicture:
    """Returns the facade with one window that fills it."""
    return replace(facade, windows=[Outline(points=bx.corners(facade.box), score=score)])


def _window_cover(facade: FacadeInPicture) -> float:
    """Returns the area of the boxes of a facade's windows, as a share of its own."""
    return float(bx.areas(_boxes_of(facade.windows)).sum() / bx.areas(facade.box))


def _boxes_of(outlines: Sequence[Outline]) -> Boxes:
    return np.reshape([bx.bounds(outline.points) for outline in outlines], (-1, 4))

"""Finds the facades and windows in a picture, whose scale is unknown."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ..detection.default_preset import find_on_walls
from ..detection.loaded_networks import Networks, networks_for
from ..geometry.nms import non_max_suppression
from ..geometry.scale import PIXELS_PER_METRE
from ..model import Outline
from ..networks.device import Device
from ..networks.faster_rcnn import FILE, Detections, FacadeDetector, curtain_boxes
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..survey.pictures import FacadeInPicture, sort_by_facade
from ..util.arrays import Boxes, Floats, Pixels
from ..util.paths import SHIPPED_WEIGHTS
from ..util.stopwatch import Stopwatch

#: Picture sizes to try, as the root of their area: facades from about 9 to 70 m across.
TRIAL_SIZES = (128, 200, 320, 512, 960)
#: The height in pixels at which the prompter sees a window best.
BEST_HEIGHT = 2.0 * PIXELS_PER_METRE
SURE_FACADE = 0.5
#: So many windows outside every facade show that one was missed.
FEWEST_STRAYS = 4


def _scaled(rgb: Pixels, zoom: float) -> Pixels:
    size = np.maximum(np.round(np.array(rgb.shape[1::-1]) * zoom), 1).astype(int)
    scaled = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    return cv2.cvtColor(scaled, cv2.COLOR_RGB2RGBA)


def _best_zoom(rgb: Pixels, networks: Networks) -> float | None:
    """From the trial in which confident windows cover most; too large a picture shows panes, which cover less."""
    side = np.sqrt(rgb.shape[0] * rgb.shape[1])
    most, best = 0.0, None
    for zoom in np.array(TRIAL_SIZES) / side:
        if best is not None and zoom > 1.6 * best:
            break
        found = networks.proposer.propose(_scaled(rgb, zoom))
        found = found[(found.scores > 0.5) & ~found.is_door]
        if (merit := float(found.scores**2 @ np.sqrt(bx.areas(found.boxes))) / zoom) > most:
            most, best = merit, zoom * BEST_HEIGHT / np.median(bx.sizes(found.boxes)[:, 1])
    return best and min(best, 2 * TRIAL_SIZES[-1] / side)


def _windows(rgb: Pixels, facades: Detections, coarse: Boxes, settings: Settings, networks: Networks) -> list[Outline]:
    """By the same stages as on a model's walls. Faster R-CNN's `coarse` windows tell the scale, and where to look."""
    corner = np.zeros(2, int)
    if len(coarse) >= FEWEST_STRAYS:
        height = float(np.median(bx.sizes(coarse)[:, 1]))
        wanted = bx.bounds(np.concatenate([coarse, facades.boxes[facades.scores > 0.3]]).reshape(-1, 2))
        box = bx.clipped(wanted + np.array([-1, -1, 1, 1]) * height, *rgb.shape[1::-1]).astype(int)
        rgb, corner = rgb[box[1] : box[3], box[0] : box[2]], box[:2]
        zoom: float | None = min(BEST_HEIGHT / height, 2 * TRIAL_SIZES[-1] / np.sqrt(bx.areas(box)))
    else:
        zoom = _best_zoom(rgb, networks)
    if not zoom:
        return []
    picture, extent = _scaled(rgb, zoom), np.array(rgb.shape[1::-1])
    [found] = find_on_walls([picture], [PIXELS_PER_METRE / zoom], settings.threshold, networks, Stopwatch())
    return [
        Outline((o.points * extent / picture.shape[1::-1]).clip(0, extent) + corner, o.score, o.kind)
        for o in found
        if settings.accepts(o.kind, o.score)
    ]


def _cover(facade: FacadeInPicture) -> float:
    return float(sum(bx.areas(bx.bounds(window.points)) for window in facade.windows) / bx.areas(facade.box))


def _own_windows(facades: Detections, windows: Detections, threshold: float) -> list[Outline]:
    """Faster R-CNN's, without those that stand for a whole curtain wall."""
    middles = curtain_boxes(facades.boxes[facades.scores > 0.3])
    kept = (windows.scores >= threshold) & (bx.iou(windows.boxes[:, None], middles[None]).max(axis=1, initial=0) < 0.4)
    return [
        Outline(bx.corners(box), score) for box, score in zip(windows.boxes[kept], windows.scores[kept], strict=True)
    ]


def _curtain_scores(facades: Boxes, windows: Detections) -> Floats:
    """How sure the network is that each facade is one sheet of glass."""
    middles = curtain_boxes(facades)
    return ((bx.iou(middles[:, None], windows.boxes[None]) > 0.55) * windows.scores).max(axis=1, initial=0)


def _as_the_paper(facades: Detections, windows: Detections, threshold: float) -> list[FacadeInPicture]:
    sure = facades.scores >= threshold
    found = sort_by_facade(facades.boxes[sure], facades.scores[sure], _own_windows(facades, windows, threshold))
    for facade in found:
        if (score := _curtain_scores(facade.box[None], windows)[0]) >= threshold:
            facade.windows[:] = [Outline(bx.corners(facade.box), score)]
    return found


def _facades_for(facades: Detections, windows: Boxes, extent: Boxes) -> tuple[Boxes, Floats]:
    """The sure facades, and doubtful ones that hold windows which no other does."""
    holds = bx.overlap(facades.boxes[:, None], windows[None]) > 0.5 * bx.areas(windows)
    chosen = np.zeros(len(facades.scores), dtype=bool)
    sure = np.flatnonzero(facades.scores >= SURE_FACADE)
    chosen[sure[non_max_suppression(facades.boxes[sure], facades.scores[sure], 0.85)]] = True
    for index in np.flatnonzero(~chosen):
        strays = (holds[index] & ~holds[chosen].any(axis=0)).sum()
        chosen[index] = strays >= max(FEWEST_STRAYS, 0.6 * holds[index].sum())
    # A close-up shows no edge of its facade.
    if len(windows) and holds[chosen].any(axis=0).mean() < 0.5 and chosen.sum() <= 1:
        return extent[None], np.array([SURE_FACADE])
    boxes, is_stray = facades.boxes[chosen], ~holds[chosen].any(axis=0)
    for box, held in zip(boxes, holds[chosen], strict=True):
        # A facade goes on where its rows and columns do.
        size = bx.sizes(windows[is_stray])[:, None]
        steps = abs(bx.centres(windows[is_stray])[:, None] - bx.centres(windows[held])) / size
        is_alike = (abs(np.log(size / bx.sizes(windows[held]))) < 0.5).all(axis=2)
        continuing = windows[is_stray][(is_alike & (steps.min(axis=2) < 0.25) & (steps.max(axis=2) < 3)).any(axis=1)]
        grown = bx.around(bx.centres(continuing), 1.4 * bx.sizes(continuing))
        box[:] = bx.clipped(bx.bounds(np.vstack([box, grown]).reshape(-1, 2)), *extent[2:])
    return boxes, facades.scores[chosen]


class PictureSearch:
    def __init__(self, settings: Settings, folders: Folders) -> None:
        self._settings, self._folders, self.device = settings, folders, Device.choose(settings.device)
        # A folder of weights for models need not hold this one.
        weights = folders.weights if (folders.weights / FILE).exists() else SHIPPED_WEIGHTS
        self._detector = _detector(weights, self.device, (weights / FILE).stat().st_mtime_ns)

    def find(self, rgb: Pixels) -> list[FacadeInPicture]:
        """The paper's preset takes Faster R-CNN's own windows, as the survey paper does."""
        facades, coarse = self._detector.detect(rgb)
        if self._settings.preset == "paper":
            return _as_the_paper(facades, coarse, self._settings.threshold)
        return _refined(rgb, facades, coarse, self._settings, networks_for(self._settings, self._folders))


@lru_cache(maxsize=1)
def _detector(weights: Path, device: Device, version: int) -> FacadeDetector:
    return FacadeDetector(weights, device)


def _refined(
    rgb: Pixels, facades: Detections, coarse: Detections, settings: Settings, networks: Networks
) -> list[FacadeInPicture]:
    own = _own_windows(facades, coarse, max(settings.threshold, 0.6))
    windows = _windows(rgb, facades, _boxes_of(own), settings, networks)
    chosen = _facades_for(facades, _boxes_of(windows), np.array([0.0, 0, *rgb.shape[1::-1]]))
    found = sort_by_facade(*chosen, windows)
    for facade, roughly in zip(found, sort_by_facade(*chosen, own), strict=True):
        curtain = _curtain_scores(facade.box[None], coarse)[0]
        # Where the panes of a curtain wall or a band are too faint to tell apart, Faster R-CNN still sees the glass.
        if curtain >= max(settings.threshold, 0.7) and _cover(facade) < 0.75 and _cover(roughly) < 0.12:
            facade.windows[:] = [Outline(bx.corners(facade.box), curtain)]
        elif len(roughly.windows) >= FEWEST_STRAYS and _cover(facade) < 0.4 * _cover(roughly):
            facade.windows[:] = roughly.windows
    return found


def _boxes_of(outlines: list[Outline]) -> Boxes:
    return np.reshape([bx.bounds(outline.points) for outline in outlines], (-1, 4))

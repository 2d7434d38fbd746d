"""Runs the Faster R-CNN, and the dense head on its trunk, on pictures of any size."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from ..util.arrays import Boxes, Floats, Ints, Pixels
from .device import Device
from .facade_votes import Cells, Detections, vote_by_cells, vote_by_passes
from .faster_rcnn import CLASSES, FACADE_WEIGHTS_FILE, has_facade_head, load_faster_rcnn
from .resnet import imagenet_normalised
from .weights import read_weights

#: A pass sees a picture with about as many pixels as a square of its side. The Faster R-CNN's passes vote on facades.
PASS_SIDES = (224, 280, 350)
#: The dense head sees a picture and its mirror image at each of these.
DENSE_SIDES = (256, 320)
#: A pass's width and height are multiples of this, which the backbone's strides need,
ALIGN = 32
#: and its longer side is at most this many times the side of the pass.
LONGEST_SIDE_FACTOR = 4


@dataclass(frozen=True)
class FacadesAndWindows:
    """All that the network found in a picture."""

    facades: Detections
    windows: Detections


@dataclass(frozen=True)
class _Pass:
    """A small copy of a picture, which may be mirrored."""

    pixels: Pixels
    full_size: Ints
    is_mirrored: bool

    @staticmethod
    def of(rgb: Pixels, side: int, *, is_mirrored: bool) -> "_Pass":
        full_size = np.array(rgb.shape[1::-1])
        scaled_size = np.round(full_size * side / np.sqrt(full_size.prod()) / ALIGN)
        size = ALIGN * np.clip(scaled_size, 1, LONGEST_SIDE_FACTOR * side // ALIGN).astype(int)
        small = cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)
        return _Pass(pixels=small[:, ::-1] if is_mirrored else small, full_size=full_size, is_mirrored=is_mirrored)

    def points_in_picture(self, points: Floats) -> Floats:
        """Returns (..., 2) points of the copy in the picture's own pixels."""
        shares = points / self.pixels.shape[1::-1]
        return (shares * (-1, 1) + (1, 0) if self.is_mirrored else shares) * self.full_size

    def boxes_in_picture(self, boxes: Boxes) -> Boxes:
        """Returns (n, 4) boxes of the copy in the picture's own pixels, and cut to it."""
        corners = self.points_in_picture(boxes.reshape(-1, 2, 2)).clip(0, self.full_size)
        return np.sort(corners, axis=1).reshape(-1, 4)


class FacadeDetector:
    """The trained network on a device. It runs in full precision, since half would move a box's edge by a pixel."""

    def __init__(self, weights_folder: Path, device: Device) -> None:
        path = weights_folder / FACADE_WEIGHTS_FILE
        weights = read_weights(path)
        self._network = device.place(load_faster_rcnn(weights, path))
        self._has_facade_head = has_facade_head(weights)
        self._device = device

    def detect(self, rgb: Pixels) -> FacadesAndWindows:
        """Finds facades and windows with the Faster R-CNN alone: at three sizes, two of them mirrored."""
        passes = [self._regions(_Pass.of(rgb, side, is_mirrored=side != PASS_SIDES[1])) for side in PASS_SIDES]
        facades = vote_by_passes([found.facades for found in passes])
        # Small windows show only at the largest size.
        return FacadesAndWindows(facades=facades, windows=passes[-1].windows)

    def detect_densely(self, rgb: Pixels) -> FacadesAndWindows:
        """Finds the facades with the dense head, if the weights have one, and the windows with the Faster R-CNN."""
        if not self._has_facade_head:
            return self.detect(rgb)
        windows = self._regions(_Pass.of(rgb, PASS_SIDES[-1], is_mirrored=False)).windows
        return FacadesAndWindows(facades=vote_by_cells(self._all_cells(rgb)), windows=windows)

    @torch.inference_mode()
    def _regions(self, seen: _Pass) -> FacadesAndWindows:
        """Runs the Faster R-CNN once."""
        [output] = self._network(list(self._device.tensor(seen.pixels[None]) / 255))
        found = Detections(
            boxes=seen.boxes_in_picture(self._fetch(output["boxes"])), scores=self._fetch(output["scores"])
        )
        classes = output["labels"].cpu().numpy()
        return FacadesAndWindows(
            facades=found[classes == CLASSES.index("facade")], windows=found[classes == CLASSES.index("window")]
        )

    def _all_cells(self, rgb: Pixels) -> Cells:
        """Returns the dense head's answers from all its passes."""
        passes = [_Pass.of(rgb, side, is_mirrored=is_mirrored) for side in DENSE_SIDES for is_mirrored in (False, True)]
        answers = [self._cells(seen) for seen in passes]
        return Cells(
            centres=np.concatenate([cells.centres for cells in answers]),
            boxes=np.concatenate([cells.boxes for cells in answers]),
            scores=np.concatenate([cells.scores for cells in answers]),
        )

    @torch.inference_mode()
    def _cells(self, seen: _Pass) -> Cells:
        """Runs the dense head once."""
        levels = self._network.backbone.trunk_levels(imagenet_normalised(self._device.tensor(seen.pixels[None])))
        answers = self._network.facade_head(*levels)
        return Cells(
            centres=seen.points_in_picture(self._fetch(answers.centres).reshape(-1, 2)),
            boxes=seen.boxes_in_picture(self._fetch(answers.boxes).reshape(-1, 4)),
            scores=self._fetch(answers.score_logits.sigmoid()).ravel(),
        )

    def _fetch(self, values: Tensor) -> Floats:
        return self._device.fetch(values).astype(float)

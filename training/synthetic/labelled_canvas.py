"""A canvas that remembers the labels of what was painted on it."""

import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats
from ..data.sample import Label, Sample
from .painting import Canvas, Rect, weather


class LabelledCanvas(Canvas):
    """A canvas that collects labelled rectangles, and ends as a training sample."""

    def __init__(self, width: float, height: float, pixels_per_metre: float, colour: Floats) -> None:
        super().__init__(width, height, pixels_per_metre, colour)
        self._boxes: list[tuple[int, int, int, int]] = []
        self._labels: list[Label] = []

    def label(self, rect: Rect, label: Label) -> None:
        """Notes what a rectangle shows."""
        self._boxes.append(self.snap(rect))
        self._labels.append(label)

    def finish(self, rng: Generator) -> Sample:
        """Weathers the picture, and returns it with its labels in pixels."""
        weather(self, rng)
        rgb = self.rgb.clip(0, 255).astype(np.uint8)
        # Warping by nothing cuts the labels to the picture.
        return Sample.of(rgb, self._boxes, self._labels).warped(np.eye(2, 3), rgb.shape[1], rgb.shape[0])

"""The stream of training walls: photographs, synthetic facades and aerial textures, at the prompter's scale."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.util.arrays import Pixels
from ..synthetic.facades import random_facade
from ..synthetic.glass_facades import clad_wall, curtain_wall, ribbon_facade
from . import degrade
from .sample import Sample

SYNTHETIC_OVERSAMPLING = 2


def _random_view(rng: Generator, sample: Sample, size: int, stretch: tuple[float, float]) -> Sample:
    """A square cut, perhaps mirrored, and a little askew as a badly registered texture is."""
    skew = rng.normal(0, 0.03, 2) if rng.random() < 0.4 else np.zeros(2)
    linear = np.array([[rng.choice([-1, 1]), skew[0]], [skew[1], 1]]) * stretch
    extent = np.array(sample.image.shape[1::-1])
    slack = np.maximum(extent - size / np.array(stretch), 0) / 2
    middle = extent / 2 + rng.uniform(-1, 1, 2) * slack
    return sample.warped(np.column_stack([linear, size / 2 - linear @ middle]), size, size)


@dataclass(frozen=True)
class WallStream:
    photos: Sequence[Sample]
    scenery: Sequence[Pixels]
    #: Straightened aerial textures, labelled by an earlier prompter.
    aerial: Sequence[Sample] = field(default_factory=list)

    def draw(self, rng: Generator, size: int) -> Sample:
        shares = np.array([0.36 * bool(self.photos), 0.38, 0.09 * bool(self.scenery), 0.25 * bool(self.aerial)])
        source = (self.photo, self.synthetic, self.no_wall, self.real_aerial)[rng.choice(4, p=shares / shares.sum())]
        sample = source(rng, size)
        return degrade.trim(rng, sample) if rng.random() < 0.25 else sample

    def photo(self, rng: Generator, size: int) -> Sample:
        zoom = np.exp(rng.uniform(np.log(0.65), np.log(1.6)))
        # Old street fronts have tall windows only; stretching them supplies square and wide ones.
        widen = np.exp(rng.uniform(-0.15, 0.25) if rng.random() < 0.65 else rng.uniform(0.25, 0.9))
        photo = self.photos[rng.integers(len(self.photos))]
        return self._seen_from_the_air(rng, _random_view(rng, photo, size, (zoom * widen, zoom)), sharp_share=0.22)

    def synthetic(self, rng: Generator, size: int) -> Sample:
        side = size / PIXELS_PER_METRE
        paint = (random_facade, clad_wall, curtain_wall, ribbon_facade)[rng.choice(4, p=[0.76, 0.16, 0.04, 0.04])]
        facade = paint(rng, side, side, PIXELS_PER_METRE * SYNTHETIC_OVERSAMPLING)
        view = _random_view(rng, facade.resized(1 / SYNTHETIC_OVERSAMPLING), size, (1, 1))
        return self._seen_from_the_air(rng, view, sharp_share=0.08)

    def no_wall(self, rng: Generator, size: int) -> Sample:
        scenery = self.scenery[rng.integers(len(self.scenery))]
        sample = degrade.relight(rng, Sample.of(degrade.smeared(rng, scenery, size, size)))
        # Coarse city tiles are full of enlarged JPEG blocks, which are square but are not windows.
        return degrade.photograph(rng, sample, tuple(rng.uniform(2, 4.5, 2))) if rng.random() < 0.35 else sample

    def real_aerial(self, rng: Generator, size: int) -> Sample:
        wall = self.aerial[rng.integers(len(self.aerial))]
        view = _random_view(rng, wall, size, (np.exp(rng.normal(0, 0.18)), np.exp(rng.normal(0, 0.15))))
        # The student sees a harder picture than its teacher labelled.
        if rng.random() < 0.5 and view.image[..., :3].mean() > 70:
            view = degrade.relight(rng, view)
        return degrade.photograph(rng, view, (rng.uniform(1, 2), rng.uniform(1, 2.5))) if rng.random() < 0.5 else view

    def _seen_from_the_air(self, rng: Generator, sample: Sample, sharp_share: float) -> Sample:
        if rng.random() < sharp_share:
            return sample
        if rng.random() < 0.22:
            sample = degrade.obstruct(rng, sample, self.scenery)
        across = np.exp(rng.uniform(np.log(0.065), np.log(0.24))) * PIXELS_PER_METRE
        down = min(across * rng.uniform(1, 1.8), 0.3 * PIXELS_PER_METRE)
        return degrade.photograph(rng, degrade.relight(rng, sample), (across, down))

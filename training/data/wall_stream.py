"""The stream of training walls: square views of labelled walls, photographs and synthetic facades."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.prompter import MapClass
from ...core.util.arrays import Floats, Pixels
from ..synthetic.facades import random_facade
from ..synthetic.glass_facades import clad_wall, curtain_wall, panelled_ribbons, ribbon_facade
from ..synthetic.painting import chance, log_uniform, pick
from . import degrade
from .datasets import LabelledWall
from .sample import Label, Sample, class_bits

#: Synthetic facades are painted this much larger and then reduced, so that their edges fall between pixels.
SYNTHETIC_OVERSAMPLING = 2
#: The most pixels that a texel of a degraded picture is tall. It is 30 cm.
TALLEST_TEXEL = 0.3 * PIXELS_PER_METRE
#: A view that is darker than this grey level is in shade already, and is not darkened further.
SHADE_LEVEL = 70
#: A wall with fewer texels a metre is as blurred as an aerial one.
SHARP_DENSITY = 8
#: A wall with more pixels, which are 600 m², only repeats itself, and is drawn no more often for that.
LARGEST_COUNTED_AREA = 600 * PIXELS_PER_METRE**2


def _random_view(rng: Generator, sample: Sample, size: int, stretch: tuple[float, float]) -> Sample:
    """Cuts a square from a sample, perhaps mirrored, and a little askew as a badly registered texture is."""
    skew = rng.normal(0, 0.03, 2) if chance(rng, 0.4) else np.zeros(2)
    mirror = rng.choice([-1, 1])
    linear = np.array([[mirror, skew[0]], [skew[1], 1]]) * stretch
    extent = np.array(sample.image.shape[1::-1])
    # A small picture may lie anywhere in the square, and a large one may be cut anywhere.
    slack = abs(extent - size / np.array(stretch)) / 2
    middle = extent / 2 + rng.uniform(-1, 1, 2) * slack
    return sample.warped(np.column_stack([linear, size / 2 - linear @ middle]), size, size)


@dataclass(frozen=True)
class WallStream:
    """Draws random training views from all the data at hand. Any source may be empty.

    Args:
        photos: Rectified street photographs.
        walls: Aerial walls in which only the windows are labelled.
        mapped_walls: Walls of city models in which every class of the facade map is labelled.
        scenery: Aerial pictures of roofs and trees.
    """

    photos: Sequence[LabelledWall] = ()
    walls: Sequence[LabelledWall] = ()
    mapped_walls: Sequence[LabelledWall] = ()
    scenery: Sequence[Pixels] = ()

    def draw(self, rng: Generator, size: int) -> Sample:
        """Returns a square view of `size` pixels."""
        shares = {
            self._synthetic: 0.28,
            self._photo: 0.25 if self.photos else 0,
            self._wall: 0.13 if self.walls else 0,
            self._mapped_wall: 0.44 if self.mapped_walls else 0,
            self._party_wall: 0.03 if self.scenery else 0,
        }
        source = pick(rng, shares)
        sample = source(rng, size)
        if chance(rng, 0.05):
            return degrade.tatter(rng, sample)
        return degrade.trim(rng, sample) if chance(rng, 0.12) else sample

    def _photo(self, rng: Generator, size: int) -> Sample:
        zoom = log_uniform(rng, 0.65, 1.5)
        # Old street fronts have tall windows only; stretching them supplies square and wide ones.
        widening = log_uniform(rng, 0.85, 1.3) if chance(rng, 0.72) else log_uniform(rng, 1.3, 2.2)
        photo = self.photos[rng.integers(len(self.photos))]
        view = _random_view(rng, photo.sample, size, (zoom * widening, zoom))
        return view if chance(rng, 0.25) else self._seen_from_the_air(rng, view)

    def _synthetic(self, rng: Generator, size: int) -> Sample:
        shares = {random_facade: 0.6, clad_wall: 0.12, curtain_wall: 0.07, ribbon_facade: 0.07, panelled_ribbons: 0.14}
        paint = pick(rng, shares)
        side = size / PIXELS_PER_METRE
        facade = paint(rng, side, side, PIXELS_PER_METRE * SYNTHETIC_OVERSAMPLING)
        view = _random_view(rng, facade.resized(1 / SYNTHETIC_OVERSAMPLING), size, (1, 1))
        return view if chance(rng, 0.2) else self._seen_from_the_air(rng, view)

    def _party_wall(self, rng: Generator, size: int) -> Sample:
        """Draws a wall that shows only its neighbour's roof, or trees."""
        scenery = self.scenery[rng.integers(len(self.scenery))]
        sample = Sample.of(degrade.smear(rng, scenery, size, size), background=class_bits(MapClass.HIDDEN))
        sample = degrade.relight(rng, sample)
        if chance(rng, 0.35):
            # Coarse city tiles are full of enlarged JPEG blocks, which are square but are not windows.
            return degrade.photograph(rng, sample, (rng.uniform(2, 4.5), rng.uniform(2, 4.5)))
        return sample

    def _wall(self, rng: Generator, size: int) -> Sample:
        return self._aerial_view(rng, self.walls[rng.integers(len(self.walls))], size)

    @cached_property
    def _mapped_wall_chances(self) -> Floats:
        """How often each mapped wall is drawn. Plain ones teach little, and doors and balconies are scarce."""
        weights = []
        for wall in self.mapped_walls:
            area = min((wall.sample.image[..., 3] > 0).sum(), LARGEST_COUNTED_AREA)
            interest = 1 if len(wall.sample.boxes) else 0.5
            if len(wall.sample.boxes_of(Label.DOOR, Label.BALCONY)):
                interest = 1.4
            weights.append(np.sqrt(area) * interest)
        return np.array(weights) / sum(weights)

    def _mapped_wall(self, rng: Generator, size: int) -> Sample:
        wall = self.mapped_walls[rng.choice(len(self.mapped_walls), p=self._mapped_wall_chances)]
        if wall.is_aerial or wall.density < SHARP_DENSITY:
            return self._aerial_view(rng, wall, size)
        # Only its width tells a pier from a mullion, so a wall is never enlarged much.
        zoom = log_uniform(rng, 0.7, 1.3)
        view = _random_view(rng, wall.sample, size, (zoom * log_uniform(rng, 0.8, 1.3), zoom))
        view = degrade.recolour(rng, view)
        return view if chance(rng, 0.55) else self._seen_from_the_air(rng, view)

    def _aerial_view(self, rng: Generator, wall: LabelledWall, size: int) -> Sample:
        """Draws a view of a wall that is aerial already, and makes it only a little harder."""
        stretch = (np.exp(rng.normal(0, 0.18)), np.exp(rng.normal(0, 0.15)))
        view = _random_view(rng, wall.sample, size, stretch)
        if chance(rng, 0.08):
            view = degrade.obstruct(rng, view, self.scenery)
        if chance(rng, 0.5) and view.image[..., :3].mean() > SHADE_LEVEL:
            view = degrade.relight(rng, view)
        else:
            view = degrade.recolour(rng, view)
        if chance(rng, 0.4):
            view = degrade.photograph(rng, view, (rng.uniform(1, 2), rng.uniform(1, 2.5)))
        return view

    def _seen_from_the_air(self, rng: Generator, sample: Sample) -> Sample:
        """Degrades a sharp, frontal view to a texture of 6 to 24 cm a texel."""
        if chance(rng, 0.2):
            sample = degrade.obstruct(rng, sample, self.scenery)
        if chance(rng, 0.2):
            sample = degrade.ripple(rng, sample)
        across = log_uniform(rng, 0.06, 0.24) * PIXELS_PER_METRE
        down = min(across * rng.uniform(1, 1.8), TALLEST_TEXEL)
        return degrade.photograph(rng, degrade.relight(rng, sample), (across, down))

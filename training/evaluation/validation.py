"""Walls with labels that no network is trained on. Settings are chosen by these, never by the test buildings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.util.arrays import Pixels
from ..data import degrade
from ..data.sample import Sample
from ..synthetic.facades import random_facade

#: Training draws from other seeds.
SEED = 987_654


@dataclass(frozen=True)
class Case:
    sample: Sample
    #: Texels a metre.
    density: float

    def at_texel_size(self) -> Sample:
        return self.sample.resized(self.density / PIXELS_PER_METRE)


def generated_walls(count: int, texel: float = 0.12) -> list[Case]:
    """Synthetic facades with exact labels, seen at `texel` metres a texel."""
    cases = []
    for number in range(count):
        rng = np.random.default_rng([SEED, 0, number])
        clean = random_facade(rng, 20, 16, 2 * PIXELS_PER_METRE).resized(0.5)
        cases.append(Case(degrade.photograph(rng, clean, (texel * PIXELS_PER_METRE,) * 2), 1 / texel))
    return cases


def degraded_photos(photos: Sequence[Sample], scenery: Sequence[Pixels] = ()) -> list[Case]:
    """Photographs made to look aerial, at 7 to 20 cm a texel, some of them partly hidden."""
    cases = []
    for number, photo in enumerate(photos):
        rng = np.random.default_rng([SEED, 1, number])
        texel = rng.uniform(0.07, 0.2)
        seen = degrade.relight(rng, degrade.obstruct(rng, photo, scenery) if number % 3 == 0 else photo)
        cases.append(Case(degrade.photograph(rng, seen, (texel * PIXELS_PER_METRE,) * 2), 1 / texel))
    return cases


def exactly_labelled(count: int, scenery: Sequence[Pixels]) -> list[Case]:
    """Synthetic facades in hard light and behind things, and as many party walls that show only scenery."""
    side = round(16 * PIXELS_PER_METRE)
    facades, party_walls = [], []
    for number in range(count):
        rng = np.random.default_rng([SEED, 2, number])
        facades.append(random_facade(rng, 16, 16, 2 * PIXELS_PER_METRE).resized(0.5))
        party_walls.append(Sample.of(degrade.smeared(rng, scenery[number % len(scenery)], side, side)))
    return degraded_photos(facades, scenery) + [Case(wall, PIXELS_PER_METRE) for wall in party_walls]

"""The few windows of each type that the verifier and SAM2 look at on behalf of all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..facade.window_types import pick_samples
from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Ints, group_indices
from .openings import Openings
from .wall_picture import WallPicture

#: With fewer texels a metre a window is a blob, in which the other networks see no more than the prompter did.
DETAIL_FROM = 5.0


@dataclass(frozen=True)
class Sighting:
    """One window in its wall's picture."""

    wall: WallPicture
    box: Boxes

    @property
    def texels_across(self) -> float:
        """The texels along its shorter side."""
        return float(bx.sizes(self.box).min()) * self.wall.density / PIXELS_PER_METRE


def samples_of(types: Ints, walls: Sequence[WallPicture], openings: Openings) -> dict[int, list[Sighting]]:
    """Returns the samples of each of `types`, unless its texture is too coarse for a closer look."""
    members_by_type = group_indices(openings.type_of)
    samples_by_type = {}
    for number in np.unique(types).tolist():
        rows = pick_samples(members_by_type[number], openings.descriptors, openings.found.scores)
        samples = [Sighting(walls[openings.wall_of[row]], openings.found.boxes[row]) for row in rows]
        if detailed := [sample for sample in samples if sample.wall.density >= DETAIL_FROM]:
            samples_by_type[number] = detailed
    return samples_by_type

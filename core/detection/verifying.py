"""Asks the verifier about a few samples of each type, and gives its verdict to all the type's openings."""

from collections.abc import Sequence

import numpy as np

from ..networks.verifier import Question, Verdicts
from ..util.arrays import Bools, Floats
from ..util.progress import Progress, no_progress
from .loaded_networks import Networks
from .openings import Openings
from .type_samples import samples_of
from .verifier_crops import context_crop
from .wall_picture import WallPicture


def verify_types(
    walls: Sequence[WallPicture],
    openings: Openings,
    is_asked: Bools,
    networks: Networks,
    progress: Progress = no_progress,
) -> Verdicts:
    """Returns each opening's verdict: the mean over its type's samples, or 0 if none of its type `is_asked` about."""
    asked = samples_of(openings.type_of[is_asked], walls, openings)
    type_count = openings.type_of.max(initial=-1) + 1
    crops = [context_crop(sample.wall, sample.box) for samples in asked.values() for sample in samples]
    # A network is loaded only if it has work.
    if not crops:
        return Verdicts(logits=np.zeros((len(is_asked), len(Question))), shifts=np.zeros((len(is_asked), 4)))
    verdicts = networks.verifier.judge(crops, progress)
    type_of_crop = np.repeat(list(asked), [len(samples) for samples in asked.values()])

    def mean_of_type(values: Floats) -> Floats:
        sums = np.zeros((type_count, values.shape[1]))
        np.add.at(sums, type_of_crop, values)
        means = sums / np.bincount(type_of_crop, minlength=type_count).clip(1)[:, None]
        return means[openings.type_of]

    return Verdicts(logits=mean_of_type(verdicts.logits), shifts=mean_of_type(verdicts.shifts))

"""Sorts a building's windows into types, picks the samples that speak for each, and gives each type one size."""

import numpy as np

from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, group_indices
from .repetition import have_similar_sizes

#: The correlation with a type that lets a candidate join it. Blinds and curtains make true twins differ, so it is low
#: for a candidate that is a window beyond doubt. A doubtful one takes on its type's verdict, and must match closely.
SURE_LIKENESS = 0.3
DOUBTFUL_LIKENESS = 0.6
#: A drawn blind can make a twin look quite unlike. So if a window beyond doubt has a type's sides to within this
#: share, the faintest likeness will do. None is needed if such odd ones are fewer than this share of the type.
SAME_SIZE_SHARE = 0.07
SAME_SIZE_LIKENESS = 0.1
ODD_SHARE = 0.15
#: A type has one sample, and one more from each of these numbers of members.
FURTHER_SAMPLES_FROM = (6, 30)
#: A window takes its type's size if each side is within this share of it, or within this many pixels.
SIZE_NOISE_SHARE = 0.12
SIZE_NOISE_PIXELS = 2.0
#: The windows of a type on one wall take the whole building's size if theirs is within this share of it. An oblique
#: camera sees each wall's reveals differently, so a larger difference is in the picture.
WALL_SIZE_SHARE = 0.04


def sort_into_types(boxes: Boxes, descriptors: Floats, scores: Floats, is_sure: Bools) -> Ints:
    """Returns each candidate's type, counting from 0. The best candidate that is left founds the next type."""
    type_of = np.zeros(len(boxes), int)
    least_likeness = np.where(is_sure, SURE_LIKENESS, DOUBTFUL_LIKENESS)
    waiting = np.argsort(-scores, kind="stable")
    count = 0
    while len(waiting):
        founder = waiting[0]
        fits = have_similar_sizes(boxes[waiting], boxes[founder])
        similar = waiting[fits]
        is_alike = descriptors[similar] @ descriptors[founder] >= least_likeness[similar]
        is_alike[0] = True
        # The mean of the first members is free of the founder's own blinds, and so finds the rest.
        typical = descriptors[similar[is_alike]].mean(axis=0)
        typical /= np.linalg.norm(typical) + 1e-9
        likeness = descriptors[similar] @ typical
        is_alike |= likeness >= least_likeness[similar]
        sizes = bx.sizes(boxes[similar])
        has_same_size = (abs(sizes / np.median(sizes[is_alike], axis=0) - 1) < SAME_SIZE_SHARE).all(axis=1)
        is_twin = has_same_size & is_sure[similar]
        is_alike |= is_twin & (likeness >= SAME_SIZE_LIKENESS)
        if (is_twin & ~is_alike).sum() < ODD_SHARE * is_alike.sum():
            is_alike |= is_twin
        type_of[similar[is_alike]] = count
        fits[fits] = is_alike
        waiting = waiting[~fits]
        count += 1
    return type_of


def pick_samples(members: Ints, descriptors: Floats, scores: Floats) -> Ints:
    """Returns the few members of a type that speak for it: those that are both clear and ordinary."""
    typical = descriptors[members].mean(axis=0)
    merit = descriptors[members] @ typical + scores[members]
    count = 1 + sum(len(members) >= least for least in FURTHER_SAMPLES_FROM)
    # They are spread over the better half, since the very best are often copies of the same texels.
    better_half = members[np.argsort(-merit, kind="stable")][: (len(members) + 1) // 2]
    return better_half[np.arange(count) * len(better_half) // count]


def shared_sizes(boxes: Boxes, type_of: Ints, wall_of: Ints) -> Floats:
    """Returns each box's width and height: its type's, unless the picture clearly disagrees."""
    sizes = bx.sizes(boxes)
    for members in group_indices(type_of):
        building_size = np.median(sizes[members], axis=0)
        for on_wall in group_indices(wall_of[members]):
            windows = members[on_wall]
            wall_size = np.median(sizes[windows], axis=0)
            is_like_building = abs(wall_size - building_size) < WALL_SIZE_SHARE * building_size
            size = np.where(is_like_building, building_size, wall_size)
            is_noise = abs(sizes[windows] - size) < np.maximum(SIZE_NOISE_SHARE * size, SIZE_NOISE_PIXELS)
            sizes[windows] = np.where(is_noise, size, sizes[windows])
    return sizes

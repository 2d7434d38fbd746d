"""Finds the affine map between two sets of corresponding points."""

import numpy as np

from ..util.arrays import Floats, Ints
from .outlines import transformed

#: Points whose spread along an axis is under this share of their widest spread lie in a plane.
_FLAT = 1e-4
#: A point agrees with a map if it lands within this share of the whole set's size.
_AGREES_WITHIN = 1e-4
#: RANSAC draws this many samples of so many points. With 60% of the points unmoved, it misses once in 30,000 times.
_TRIALS = 128
_SAMPLE_SIZE = 5
#: Each trial is judged on at most this many points.
_MOST_JUDGED = 500
#: Fewer points span no plane.
_FEWEST_POINTS = 3


def float32_rounding(*point_sets: Floats) -> float:
    """Returns how far a few operations in float32, as Blender does them, can displace any of these points."""
    reach = max(float(abs(points).max(initial=0)) for points in point_sets)
    return 8 * float(np.finfo(np.float32).eps) * reach


def least_squares_map(sources: Floats, targets: Floats) -> Floats:
    """Returns the 4 x 4 matrix that takes (n, 3) sources closest to their targets.

    Points in one plane say nothing of the direction across it. That direction then stays at right angles to the plane.
    """
    source_middle = sources.mean(axis=0)
    target_middle = targets.mean(axis=0)
    weights, spreads, directions = np.linalg.svd(sources - source_middle, full_matrices=False)
    is_spanned = spreads > _FLAT * spreads[0]
    # Row by row, where each direction that the sources span is taken to.
    images = (weights[:, is_spanned] / spreads[is_spanned]).T @ (targets - target_middle)

    matrix = np.eye(4)
    if is_spanned.all():
        matrix[:3, :3] = images.T @ directions
    elif is_spanned[1]:
        normal = np.cross(directions[0], directions[1])
        normal_image = np.cross(images[0], images[1])
        normal_image /= np.sqrt(max(float(np.linalg.norm(normal_image)), 1e-30))
        matrix[:3, :3] = images.T @ directions[:2] + np.outer(normal_image, normal)
    matrix[:3, 3] = target_middle - matrix[:3, :3] @ source_middle
    return matrix


def consensus_map(sources: Floats, targets: Floats) -> Floats:
    """Returns the 4 x 4 matrix that most pairs of points agree on, ignoring those that were moved on their own.

    It is exactly the identity if no other map explains more of the points, or if there are too few to tell.
    """
    is_finite = np.isfinite(sources).all(axis=1) & np.isfinite(targets).all(axis=1)
    sources = sources[is_finite]
    targets = targets[is_finite]
    if len(sources) < _FEWEST_POINTS or np.array_equal(sources, targets):
        return np.eye(4)

    random = np.random.default_rng(0)
    judged = random.choice(len(sources), min(len(sources), _MOST_JUDGED), replace=False)
    sources = sources[judged]
    targets = targets[judged]
    tolerance = _AGREES_WITHIN * np.ptp(targets, axis=0).max() + float32_rounding(targets)

    def agreeing(matrix: Floats) -> Ints:
        return np.flatnonzero(abs(transformed(matrix, sources) - targets).max(axis=1) <= tolerance)

    overall = least_squares_map(sources, targets)
    if len(agreeing(overall)) == len(sources):
        return _if_invertible(overall)

    samples = random.integers(len(sources), size=(_TRIALS, _SAMPLE_SIZE))
    trials = (agreeing(least_squares_map(sources[sample], targets[sample])) for sample in samples)
    largest = max(trials, key=len)
    # Any four points fit some map, so a handful of them prove nothing against the points that have stayed in place.
    staying = agreeing(np.eye(4))
    if len(staying) >= min(len(largest), len(sources) / 2):
        return np.eye(4)
    if len(largest) < _SAMPLE_SIZE:
        return _if_invertible(overall)
    return _if_invertible(least_squares_map(sources[largest], targets[largest]))


def _if_invertible(matrix: Floats) -> Floats:
    """Returns the matrix, or the identity if it flattens space."""
    return matrix if np.linalg.matrix_rank(matrix[:3, :3]) == len(matrix) - 1 else np.eye(4)

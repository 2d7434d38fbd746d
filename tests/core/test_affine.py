"""Recovering what was done to a mesh from its vertices before and after."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.shapes.affine import consensus_map
from windowsmith.core.shapes.outlines import transformed

seeds = st.integers(0, 2**32 - 1)


def random_map(random):
    """A turn, which may mirror, with a stretch and a shift."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0] * random.uniform(0.5, 2, 3)
    matrix[:3, 3] = random.uniform(-500, 500, 3)
    return matrix


@given(seeds, st.integers(20, 2000), st.floats(0, 0.3))
def test_the_map_is_found_through_float32_though_some_points_moved_on_their_own(seed, count, share_moved):
    random = np.random.default_rng(seed)
    sources = random.uniform(-20, 20, (count, 3))
    matrix = random_map(random)
    targets = transformed(matrix, sources).astype(np.float32).astype(float)
    moved = int(share_moved * count)
    targets[:moved] += random.uniform(1, 5, (moved, 3))
    assert np.allclose(transformed(consensus_map(sources, targets), sources), transformed(matrix, sources), atol=1e-3)


@given(seeds)
def test_modelling_a_few_points_is_exactly_no_change(seed):
    random = np.random.default_rng(seed)
    sources = random.uniform(-20, 20, (30, 3))
    targets = sources.copy()
    targets[:10] += random.uniform(1, 5, 3)
    assert np.array_equal(consensus_map(sources, targets), np.eye(4))


@given(seeds)
def test_what_stands_off_a_single_flat_wall_turns_with_it(seed):
    random = np.random.default_rng(seed)
    wall = random.uniform(-20, 20, (4, 3)) * (1, 0, 1)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    matrix = np.eye(4)
    matrix[:3, :3] = turn * np.linalg.det(turn)
    assert np.allclose(consensus_map(wall, transformed(matrix, wall)), matrix, atol=1e-6)

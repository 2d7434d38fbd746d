"""The shared tests of "the same window" and "on this wall", the reading order and normals. No model is needed."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes import neighbours
from windowsmith.core.shapes.on_wall import UNDER_WINDOW, distance_to_wall, is_on_wall
from windowsmith.core.shapes.outlines import axes_facing, normal_of, unit_vectors
from windowsmith.core.shapes.reading_order import reading_order
from windowsmith.core.shapes.same_window import all_matches, best_matches, distinct_windows, one_to_one_matches
from windowsmith.core.shapes.triangles import triangle_areas, triangle_normals

seeds = st.integers(0, 2**32 - 1)
MAP_ORIGIN = np.array([458_900.12, 5_438_785.37, 110])


def random_wall_axes(rng):
    turn = rng.uniform(0, 2 * np.pi)
    return axes_facing(unit_vectors(np.array([np.cos(turn), np.sin(turn), rng.uniform(-0.3, 0.3)])))


def rectangles(boxes, axes, depth=0.0):
    return list(MAP_ORIGIN + bx.corners(np.array(boxes, float)) @ axes[:2] + depth * axes[2])


def panes(columns, rows):
    """Boxes of 1.5 x 3 m that touch one another, in reading order."""
    y, x = np.mgrid[rows:0:-1, :columns].reshape(2, -1)
    return np.column_stack([x * 1.5, y * 3 - 3, x * 1.5 + 1.5, y * 3])


@given(seeds)
def test_outlines_are_the_same_window_when_they_share_a_quarter_of_the_smaller(seed):
    rng = np.random.default_rng(seed)
    axes = random_wall_axes(rng)
    boxes, others = bx.around(rng.uniform(0, 8, (2, 12, 2)), rng.uniform(0.3, 3, (2, 12, 2)))
    matches = all_matches(rectangles(boxes, axes), rectangles(others, axes, depth=rng.uniform(-1, 1)))
    shapes = shapely.box(*boxes.T)[:, None]
    other_shapes = shapely.box(*others.T)
    smaller = np.minimum(shapely.area(shapes), shapely.area(other_shapes))
    expected = np.argwhere(shapely.area(shapely.intersection(shapes, other_shapes)) > smaller / 4)
    assert sorted(np.column_stack([matches.indices, matches.other_indices]).tolist()) == expected.tolist()


def test_each_of_5000_touching_panes_matches_only_itself():
    rng = np.random.default_rng(0)
    axes = random_wall_axes(rng)
    boxes = panes(100, 50)
    shuffled = rng.permutation(len(boxes))
    found_again = rectangles(boxes[shuffled] + rng.uniform(-0.1, 0.1, boxes.shape), axes)
    matches = all_matches(found_again, rectangles(boxes, axes))
    assert len(matches.indices) == len(boxes)
    assert np.array_equal(shuffled[matches.indices], matches.other_indices)


def test_windows_on_another_wall_are_not_the_same():
    axes = random_wall_axes(np.random.default_rng(1))
    [window] = rectangles([(0, 0, 1, 2)], axes)
    on_the_back = window[::-1] - 0.2 * axes[2]
    far_behind = window - 1.5 * axes[2]
    broken = np.full((4, 3), np.nan)
    assert best_matches([window, broken], [on_the_back, far_behind, broken, window[[0, 0, 0]]]).tolist() == [-1, -1]
    assert best_matches([window], [far_behind, window[[0, 2, 1, 3]]], unordered=True).tolist() == [1]
    assert best_matches([window], []).tolist() == [-1]
    assert best_matches([], [window]).tolist() == []


def test_the_closest_likeness_gets_the_match():
    axes = random_wall_axes(np.random.default_rng(2))
    outlines = rectangles([(0, 0, 1, 2), (0, 0, 2, 2)], axes)
    others = rectangles([(0, 0, 2, 2)], axes, depth=0.8) + rectangles([(0, 0, 2, 2)], axes)
    assert best_matches(outlines, others).tolist() == [1, 1]
    assert one_to_one_matches(outlines, others[1:]).tolist() == [-1, 0]


def test_a_dropped_repeat_does_not_drop_the_next_window():
    axes = random_wall_axes(np.random.default_rng(3))
    outlines = rectangles([(0, 0, 1, 1), (0.5, 0, 1.5, 1), (1, 0, 2, 1), (1, 0, 2, 1)], axes)
    assert distinct_windows(outlines).tolist() == [0, 2]
    barely_overlapping = rectangles([(0, 0, 1, 1), (0.9, 0, 1.9, 1)], axes)
    assert distinct_windows(barely_overlapping).tolist() == [0, 1]
    assert distinct_windows(barely_overlapping, least_shared=0.01).tolist() == [0]


@given(seeds)
def test_dividing_the_boxes_finds_the_pairs_that_comparing_all_does(seed):
    rng = np.random.default_rng(seed)
    low, other_low = rng.uniform(0, 30, (2, 300, 3))
    high = low + rng.exponential(2, low.shape)
    other_high = other_low + rng.exponential(2, low.shape)
    found = np.column_stack(neighbours.meeting_pairs(low, high, other_low, other_high))
    expected = np.argwhere(((low[:, None] <= other_high) & (high[:, None] >= other_low)).all(axis=2))
    assert sorted(found.tolist()) == expected.tolist()


@given(seed=seeds, turn=st.sampled_from([0, 30, 45, 90, 180]), depth=st.sampled_from([-1.5, -1, 0, 0.4, 1, 1.5]))
def test_a_window_is_on_a_wall_that_is_near_and_faces_its_way(seed, turn, depth):
    rng = np.random.default_rng(seed)
    axes = random_wall_axes(rng)
    middle = MAP_ORIGIN + np.array([*rng.uniform(-50, 50, 2), depth]) @ axes
    normal = np.array([np.sin(np.radians(turn)), 0, np.cos(np.radians(turn))]) @ axes
    expected = abs(depth) if turn < 45 and abs(depth) <= 1 else np.inf
    assert distance_to_wall(middle, normal, MAP_ORIGIN, axes[2]) == pytest.approx(expected, abs=1e-6)
    is_under = is_on_wall(middle, normal, MAP_ORIGIN, axes[2], UNDER_WINDOW, either_side=True)
    assert is_under == (turn != 90 and abs(depth) < 0.5)


@given(seeds)
def test_windows_are_read_by_wall_row_and_column_though_they_are_uneven(seed):
    rng = np.random.default_rng(seed)
    outlines = []
    for _ in range(3):
        outlines += rectangles(panes(5, 4) + rng.uniform(-0.2, 0.2, (20, 4)), random_wall_axes(rng))
    outlines = np.array(outlines) + rng.uniform(-0.03, 0.03, (60, 4, 3))
    walls = np.repeat([(0, 2), (0, 10), (1, 0)], 20, axis=0)
    shuffled = rng.permutation(60)
    assert shuffled[reading_order(list(outlines[shuffled]), walls[shuffled])].tolist() == list(range(60))


@given(seeds)
def test_a_triangles_normal_and_area_agree_with_those_of_its_outline(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-5, 5, (6, 3, 3))
    normals = triangle_normals(corners + MAP_ORIGIN)
    assert np.allclose(normals, [normal_of(triangle) for triangle in corners], atol=1e-6)
    in_plane = np.einsum("ncd,nkd->nck", corners, axes_facing(normals)[:, :2])
    assert np.allclose(triangle_areas(corners), shapely.area(shapely.polygons(in_plane)))
    assert not triangle_normals(corners[:, [0, 0, 1]]).any()

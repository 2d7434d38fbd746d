"""Panes, types, floors, columns, completing, shapes and score fusion. None of these tests runs a network."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.detection.mask_shapes import fit_shape
from windowsmith.core.detection.score_fusion import USUAL_SUPPORT, Cues
from windowsmith.core.facade.completing import complete_grid
from windowsmith.core.facade.facade_map import FacadeMap, box_means
from windowsmith.core.facade.grid import number_columns, number_floors
from windowsmith.core.facade.panes import cut_into_panes, find_glazing
from windowsmith.core.facade.window_types import pick_samples, shared_sizes, sort_into_types
from windowsmith.core.networks.prompter import STRIDE, MapClass
from windowsmith.core.shapes import boxes as bx

seeds = st.integers(0, 10_000)


def grey_wall(width, height, level=150):
    picture = np.full((height, width, 4), level, np.uint8)
    picture[..., 3] = 255
    return picture


def map_of(picture, **boxes_by_class):
    """A map of plain wall, with each named class certain in its boxes."""
    classes = np.full(np.array(picture.shape[:2]) // STRIDE, MapClass.WALL)
    for name, boxes in boxes_by_class.items():
        for x0, y0, x1, y1 in np.array(boxes) // STRIDE:
            classes[y0:y1, x0:x1] = MapClass[name.upper()]
    return FacadeMap(np.eye(len(MapClass))[classes])


def panes_of(picture, **boxes_by_class):
    return cut_into_panes(picture, find_glazing(picture, map_of(picture, **boxes_by_class)))


@given(seeds)
def test_box_means_are_those_of_the_pixels(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((20, 30)).astype(np.float32)
    x0, x1 = np.sort(rng.choice(31, 2, replace=False))
    y0, y1 = np.sort(rng.choice(21, 2, replace=False))
    assert box_means(values, np.array([[x0, y0, x1, y1]], float)) == pytest.approx(
        values[y0:y1, x0:x1].mean(), abs=1e-5
    )


@given(width=st.integers(16, 50), height=st.integers(32, 60))
def test_a_curtain_wall_is_cut_along_its_mullions(width, height):
    picture = grey_wall(width * 8, height * 4, level=70)
    for x in range(width, 8 * width, width):
        picture[:, x - 1 : x + 1, :3] = 200
    for y in range(height, 4 * height, height):
        picture[y - 1 : y + 1, :, :3] = 200
    panes = panes_of(picture, glazing=[[0, 0, width * 8, height * 4]])
    expected = [[x * width, y * height, (x + 1) * width, (y + 1) * height] for y in range(4) for x in range(8)]
    assert panes == pytest.approx(np.array(expected), abs=1)


def test_glass_without_mullions_is_cut_by_storey():
    panes = panes_of(grey_wall(168, 196), glazing=[[0, 0, 168, 196]])
    assert bx.sizes(panes) / 14 == pytest.approx(np.tile([1.5, 3.5], (32, 1)))


@given(seeds)
def test_panes_cover_bands_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    bands = [
        [4 * rng.integers(10), top, 200 - 4 * rng.integers(10), top + 4 * rng.integers(4, 8)] for top in (12, 60, 108)
    ]
    panes = shapely.box(*panes_of(grey_wall(200, 160), glazing=bands).T)
    glass = shapely.union_all(shapely.box(*np.transpose(bands)))
    assert shapely.area(panes).sum() == pytest.approx(shapely.union_all(panes).area), "no two panes may overlap"
    assert shapely.symmetric_difference(shapely.union_all(panes), glass).area < 0.03 * glass.area


def test_single_windows_are_no_glazing():
    assert not len(panes_of(grey_wall(200, 160), window=[[20, 20, 120, 60]]))


@given(storey=st.floats(2.7, 4.5), floors=st.sets(st.integers(0, 14), min_size=1), seed=seeds)
def test_floors_count_from_the_ground_across_floors_without_windows(storey, floors, seed):
    # The top sixteen floors are whole, and so tell the storey's height.
    floors = np.repeat([*floors, *range(15, 31)], 3)
    levels = (floors + 0.55) * storey + np.random.default_rng(seed).normal(0, 0.05, len(floors))
    assert number_floors(levels, np.ones(len(floors), bool)).tolist() == floors.tolist()


def test_a_door_takes_the_floor_and_the_column_of_the_windows_near_it():
    is_window = np.array([True, True, True, True, False])
    assert number_floors(np.array([4.9, 4.9, 8.0, 8.0, 1.1]), is_window).tolist() == [1, 1, 2, 2, 0]
    assert number_columns(np.array([2, 5, 2.1, 5.1, 4.2]), np.full(5, 1.2), is_window).tolist() == [0, 1, 0, 1, 1]


def test_types_follow_size_and_looks():
    rng = np.random.default_rng(0)
    looks = np.eye(144)[[0] * 8 + [1] * 4] + rng.normal(0, 0.02, (12, 144))
    sizes = np.array([(18, 24)] * 4 + [(30, 24)] * 4 + [(18, 24)] * 4) + rng.normal(0, 0.4, (12, 2))
    types = sort_into_types(bx.around(np.zeros((12, 2)), sizes), looks, np.linspace(0.99, 0.9, 12), np.ones(12, bool))
    assert types.tolist() == [0] * 4 + [1] * 4 + [2] * 4


@pytest.mark.parametrize(("members", "samples"), [(1, 1), (5, 1), (6, 2), (5000, 3)])
def test_a_type_has_a_few_samples_however_large_it_is(members, samples):
    rng = np.random.default_rng(0)
    assert len(set(pick_samples(np.arange(members), rng.random((members, 9)), rng.random(members)))) == samples


def test_a_type_has_one_size_unless_the_picture_clearly_disagrees():
    sizes = np.array([(20, 30), (21, 29), (20, 30), (19.5, 30.5), (20, 24)])
    shared = shared_sizes(bx.around(np.zeros((5, 2)), sizes), np.zeros(5, int), np.array([0, 0, 1, 1, 1]))
    assert shared.tolist() == [[20, 30]] * 4 + [[20, 24]]


@pytest.mark.parametrize("cover", ["tree", "shade", None])
def test_the_grid_goes_on_only_where_the_wall_cannot_be_seen(cover):
    picture = grey_wall(240, 200)
    grid = bx.around(np.array([(30 + 44 * x, 30 + 46 * y) for y in range(4) for x in range(5)]), np.array([18, 22]))
    is_missing = (grid[:, 0] > 140) & (grid[:, 1] > 100)
    if cover == "shade":
        picture[100:, 140:, :3] = 15
    facade_map = map_of(picture, hidden=[[140, 100, 240, 200]]) if cover == "tree" else map_of(picture)
    inferred = complete_grid(picture, facade_map, grid[~is_missing], np.zeros(16, int))
    assert sorted(inferred.boxes.tolist()) == (sorted(grid[is_missing].tolist()) if cover else [])


def blurred_mask(points):
    mask = cv2.fillPoly(np.zeros((200, 200), np.float32), [np.round(points).astype(np.int32)], 1)
    return cv2.GaussianBlur(mask, (0, 0), 5) > 0.5


HALF_CIRCLE = np.column_stack([np.cos(np.linspace(0, np.pi, 30)), -np.sin(np.linspace(0, np.pi, 30))])


@pytest.mark.parametrize(
    "outline",
    [
        np.vstack([HALF_CIRCLE * 50 + (100, 80), (50, 170), (150, 170)]),
        np.vstack([HALF_CIRCLE, -HALF_CIRCLE]) * 60 + 100,
        np.array([(40, 70), (160, 45), (160, 135), (40, 160)]),
        np.array([(100, 20), (130, 45), (146, 75), (150, 100), (150, 180), (50, 180), (50, 100), (54, 75), (70, 45)]),
    ],
    ids=["round arch", "circle", "parallelogram", "pointed arch"],
)
def test_a_mask_gives_a_clean_shape(outline):
    true = shapely.Polygon((outline - outline.min(axis=0)) / np.ptp(outline, axis=0))
    assert shapely.symmetric_difference(shapely.Polygon(fit_shape(blurred_mask(outline))), true).area < 0.04


@given(seeds)
def test_a_blurred_and_lumpy_rectangle_stays_a_rectangle(seed):
    corners = bx.corners(np.array([45.0, 40, 155, 160]))
    edge = np.concatenate([np.linspace(corners[side - 1], corners[side], 8) for side in range(4)])
    assert fit_shape(blurred_mask(edge + np.random.default_rng(seed).normal(0, 2, edge.shape))) is None


def cues(score=0.5, type_score=0.5, glass=0.5, support=USUAL_SUPPORT):
    return Cues(np.array([0]), *(np.array([value]) for value in (score, type_score, glass, support)))


def test_each_cue_moves_an_undecided_score_its_own_way():
    # Most candidates of which nothing is known are false.
    undecided = cues().fuse(0)
    assert undecided == pytest.approx(0.221, abs=0.001)
    for name in ("score", "type_score", "glass", "support"):
        assert cues(**{name: 0.1}).fuse(0) < undecided < cues(**{name: 0.9}).fuse(0)
    assert cues().fuse(-2) < undecided < cues().fuse(2)


def test_the_map_and_the_verifier_veto_a_box_on_plain_wall():
    assert cues(score=0.8, type_score=0.8, glass=0.02).fuse(-3) < 0.5


def test_one_blind_floor_among_three_rows_keeps_its_number():
    assert number_floors(np.array([1.7, 4.8, 11.0]), np.ones(3, bool)).tolist() == [0, 1, 3]

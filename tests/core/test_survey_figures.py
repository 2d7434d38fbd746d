"""The figures of facades and of buildings. No network runs here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.painted_walls import as_windows
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.settings import ViewSettings
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.survey.building_figures import sum_up_building
from windowsmith.core.survey.capture import view_pictures
from windowsmith.core.survey.facade import MEASURED, NOT_SEARCHED, Facade
from windowsmith.core.survey.glazing import with_glazing
from windowsmith.core.survey.training_walls import wall_pictures
from windowsmith.core.survey.walls import survey_wall_set
from windowsmith.core.util.progress import no_progress


def test_hidden_walls_are_left_out_and_unreadable_ones_marked(house, tmp_path):
    atlas = read_picture(house.building.textures[0].path)
    atlas[:, :480] = 4
    atlas[:, 480:672] = 170 + np.random.default_rng(0).normal(0, 3, (len(atlas), 192, 1))
    atlas[:, 672:960] = 128
    (tmp_path / "atlas.png").write_bytes(encode_png(atlas))
    building = replace(
        house.building,
        textures=(replace(house.building.textures[0], path=tmp_path / "atlas.png"),),
        texture_of=np.where(np.isin(np.arange(16), (6, 7)), -1, 0),
    )
    # Neighbours cover all of the north wall, and half of the west one.
    north = replace(building, vertices=building.vertices * (1, -1, 1) + (0, 18, 0))
    west = replace(building, vertices=building.vertices * (-1, 0.5, 1) + (-24, 4.5, 0))
    [facades] = survey_wall_set(WallSet([building], [north, west]), [[]])
    states = {(facade.azimuth, round(facade.area_m2)): facade.has_windows for facade, _ in facades}
    assert states == {(90, 46): False, (180, 116): None, (180, 69): None, (270, 62): False, (90, 77): None}


@pytest.fixture(scope="module")
def north_searched(house):
    """The house's walls, of which only the north one was searched, and that wall's windows."""
    is_north = np.isclose(house.building.corners()[..., 1], 9).all(axis=1)
    windows = house.windows[np.isclose(house.windows[..., 1], 9).all(axis=1)]
    return WallSet([replace(house.building, searched=is_north)]), [list(windows)]


def test_a_wall_that_was_never_searched_is_not_blind(north_searched):
    wall_set, [outlines] = north_searched
    [[north, *others]] = survey_wall_set(wall_set, [as_windows(outlines)])
    assert (north.facade.status, north.facade.window_count) == (MEASURED, 16)
    states = [(wall.facade.status, wall.facade.has_windows, wall.facade.window_ratio) for wall in others]
    assert states == [(NOT_SEARCHED, None, None)] * 5


def test_half_a_wall_does_not_make_it_searched(house):
    searched = np.arange(len(house.building.triangles)) % 2 == 0
    [walls] = survey_wall_set(WallSet([replace(house.building, searched=searched)]), [[]])
    assert [wall.facade.status for wall in walls] == [NOT_SEARCHED] * 6


def test_a_wall_that_was_never_searched_is_no_training_data(north_searched):
    wall_set, [outlines] = north_searched
    [wall] = wall_pictures(wall_set, [as_windows(outlines)], no_progress)
    assert (wall.file_name, len(wall.outlines["window"])) == ("Apartments_0.png", 16)
    north, *others = view_pictures(*north_searched, ViewSettings(width=128), no_progress)
    assert len(north.outlines["window"]) == 16
    assert [view.outlines for view in others] == [None] * 5


def grid(width, height, step_x, step_y=3.0):
    """Boxes in rows and columns, on a facade of 24 by 18 m."""
    corners = np.stack(np.meshgrid(np.arange(0.1, 24 - width, step_x), np.arange(0.1, 18 - height, step_y)), -1)
    return np.concatenate([corners, corners + np.array([width, height])], axis=-1).reshape(-1, 4)


def facade_with(boxes, width, height, *, as_the_paper):
    outlines = list(bx.corners(np.array(boxes, float)))
    extent = np.array([0, 0, width, height])
    return with_glazing(Facade("", 0), outlines, extent, width * height, in_metres=True, as_the_paper=as_the_paper)


@pytest.mark.parametrize(
    ("boxes", "ours", "the_papers", "ratio_class"),
    [
        (grid(1.2, 1.6, 3), "repeated_single", "repeated_single", 25),
        (grid(2.4, 2, 3), "repeated_single", "repeated_single", 75),
        (grid(1.4, 2.85, 1.5), "curtain_wall", "repeated_single", 100),
        ([(1, 1, 23, 17)], "curtain_wall", "curtain_wall", 100),
        (grid(23.8, 1.25, 30, 1.5), "curtain_wall", "repeated_single", 100),
        (grid(23, 1.4, 30), "other", "repeated_single", 50),
        (grid(1.4, 1.4, 1.5), "other", "repeated_single", 50),
        ([*grid(1.2, 1.6, 3)[:16], (1, 8, 20, 15)], "other", "repeated_single", 50),
        ([(1, 1, 2, 2)], "other", "other", 25),
    ],
)
def test_facade_types(boxes, ours, the_papers, ratio_class):
    for as_the_paper, wanted in ((False, ours), (True, the_papers)):
        facade = facade_with(boxes, 24, 18, as_the_paper=as_the_paper)
        assert (facade.facade_type, facade.ratio_class) == (wanted, ratio_class)


@given(st.integers(0, 2**32 - 1))
def test_overlapping_windows_count_once_except_as_the_paper(seed):
    corners = np.random.default_rng(seed).integers(0, 15, (12, 2))
    boxes = np.column_stack([corners, corners + 5])
    covered = np.zeros((20, 20))
    for x0, y0, x1, y1 in boxes:
        covered[y0:y1, x0:x1] = 1
    assert facade_with(boxes, 20, 20, as_the_paper=False).window_ratio == pytest.approx(covered.mean())
    assert facade_with(boxes, 20, 20, as_the_paper=True).window_ratio == pytest.approx(12 * 25 / 400)


def wall(area, azimuth, count=None, ratio=None):
    """A facade that is unreadable unless it has a count."""
    has_windows = None if count is None else count > 0
    seen = {} if count is None else {"status": MEASURED, "visible_share": 1}
    return Facade("", 0, has_windows, count, ratio, area_m2=area, azimuth=azimuth, **seen)


def test_an_unreadable_building_has_no_count_and_a_blind_one_has_none_but_zero():
    unreadable = sum_up_building([wall(40, 0), wall(60, 90)])
    assert (unreadable.window_count, unreadable.window_ratio) == (None, None)
    assert (unreadable.wall_area_m2, unreadable.measured_area_m2, unreadable.visible_share) == (100, 0, 0)
    blind = sum_up_building([wall(40, 0, count=0, ratio=0)])
    assert (blind.window_count, blind.window_ratio, blind.visible_share) == (0, 0, 1)


def test_a_sliver_does_not_speak_for_its_building():
    figures = sum_up_building([wall(9, 0, count=1, ratio=0.238), wall(111, 350), wall(222, 180)])
    assert (figures.window_count, figures.window_ratio, figures.window_ratio_north) == (None, None, None)
    assert (figures.wall_area_m2, figures.measured_area_m2) == (342, 9)


def test_a_buildings_ratios_come_with_the_area_that_they_are_of():
    figures = sum_up_building([wall(30, 315, count=3, ratio=0.2), wall(10, 45, count=2, ratio=0.6), wall(60, 180)])
    assert (figures.window_count, figures.measured_area_m2, figures.visible_share) == (5, 40, 0.4)
    assert figures.window_ratio * figures.measured_area_m2 == pytest.approx(30 * 0.2 + 10 * 0.6)
    assert (figures.window_ratio_north, figures.window_ratio_east, figures.window_ratio_south) == (0.2, 0.6, None)

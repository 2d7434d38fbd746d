"""A window that crosses coplanar surfaces or two meshes is found once and whole. A colour key stands in for the
networks, so no model is needed."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.box_houses import GLASS, HEIGHT, WIDTH, WINDOWS, box_house, front_piece, moved, painted_front
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.geometry.collecting import WindowCollector
from windowsmith.core.geometry.placing import place
from windowsmith.core.geometry.rectify import rectify_wall
from windowsmith.core.geometry.textures import TextureStore
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Layout, Outline
from windowsmith.core.pipelines import edit
from windowsmith.core.shapes import boxes as bx

SCALE = 40
#: The painted windows' edges are blurred over one texel of 5 cm.
EDGE_ERROR = 0.06
LAYOUT = Layout(floor=1, column=2, type=3, glazing=True)


@pytest.fixture(scope="module")
def texture(tmp_path_factory):
    return painted_front(tmp_path_factory.mktemp("front") / "front.png")


def glass_outlines(surface):
    picture = rectify_wall(surface, SCALE)
    is_glass = (picture[..., 2].astype(int) - picture[..., 0] > 10) & (picture[..., 3] > 0)
    # A real network sees past the hairline between two tiles.
    is_glass = cv2.morphologyEx(is_glass.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    _, _, regions, _ = cv2.connectedComponentsWithStats(is_glass)
    outlines = []
    for left, top, width, height, _ in regions[1:]:
        box = np.array([left, len(picture) - top - height, left + width, len(picture) - top]) / SCALE
        outlines.append(Outline(bx.corners(box), score=0.9, layout=LAYOUT))
    return outlines


def collect(wall_set):
    collector = WindowCollector(wall_set)
    for surface in wall_set.joined_walls.surfaces:
        collector.place(surface, glass_outlines(surface))
    return collector


def boxes_of(windows):
    return np.reshape([bx.bounds(window.outline[:, [0, 2]]) for window in windows], (-1, 4))


def assert_are_all_the_windows(windows):
    assert len(windows) == len(WINDOWS)
    assert all(len(window.outline) == 4 for window in windows)
    errors = abs(boxes_of(windows)[:, None] - WINDOWS).max(axis=2).min(axis=0)
    assert errors.max() < EDGE_ERROR


def assert_crop_is_glass(window, pages):
    page = read_picture(pages[window.page])
    x0, y0, x1, y1 = bx.bounds((window.uvs * (1, -1) + (0, 1)) * page.shape[1::-1]).round().astype(int)
    assert abs(page[y0 + 3 : y1 - 3, x0 + 3 : x1 - 3].astype(int) - GLASS).max() < 20


def halves(texture, axis, cut, gap=0.0):
    """The front in two meshes, cut at x (axis 0) or z (axis 1). A negative gap makes them overlap."""
    first_box = np.array([0.0, 0, WIDTH, HEIGHT])
    second_box = first_box.copy()
    first_box[axis + 2] = cut - gap / 2
    second_box[axis] = cut + gap / 2
    return front_piece("first", texture, first_box), front_piece("second", texture, second_box)


def in_world(box):
    return np.insert(bx.corners(box), 1, 0, axis=1)


@given(
    axis=st.sampled_from([0, 1]),
    cut=st.floats(3.5, 6.8),
    gap=st.sampled_from([0, 0.02, -0.6]),
    step=st.sampled_from([0, 0.01]),
)
@example(axis=0, cut=5.5, gap=0, step=0)
@example(axis=0, cut=6.0, gap=0.02, step=0.01)
@example(axis=1, cut=4.6, gap=0, step=0)
def test_a_tile_border_cuts_and_doubles_no_window(texture, axis, cut, gap, step):
    first, second = halves(texture, axis, cut, gap)
    wall_set = WallSet([first, moved(second, (0, step, 0))])
    on_first, on_second = collect(wall_set).by_building()
    assert_are_all_the_windows(on_first + on_second)
    assert (bx.centres(boxes_of(on_first))[:, axis] < cut + abs(gap) + EDGE_ERROR).all()
    assert (bx.centres(boxes_of(on_second))[:, axis] > cut - abs(gap) - EDGE_ERROR).all()
    # The survey counts each of them, on its owner's wall.
    by_wall = wall_set.sort_by_wall([[window.outline for window in windows] for windows in (on_first, on_second)])
    assert [len(outlines) for outlines in by_wall.values()] == [len(on_first), len(on_second)]


def test_a_diagonal_border_cuts_no_window(texture):
    front = front_piece("front", texture)
    tiles = [front.only(np.array([0])), front.only(np.array([1]))]
    assert_are_all_the_windows(sum(collect(WallSet(tiles)).by_building(), ()))


def test_a_window_on_the_border_has_its_owners_labels_and_a_whole_crop(texture, tmp_path):
    lower, upper = halves(texture, axis=1, cut=4.3)
    unused = replace(texture, name="unused")
    upper = replace(upper, textures=(unused, texture), texture_of=upper.texture_of + 1)
    collector = collect(WallSet([lower, upper]))
    pages = collector.write_crops(tmp_path, share=True)
    on_lower, on_upper = collector.by_building()
    assert abs(boxes_of(on_upper + on_lower) - WINDOWS).max() < EDGE_ERROR
    assert [(w.building, w.wall, w.texture, w.layout) for w in on_upper] == [("second", 0, 1, LAYOUT)] * 10
    assert [(w.building, w.wall, w.texture, w.layout) for w in on_lower] == [("first", 0, 0, LAYOUT)] * 5
    for window in on_upper:
        assert_crop_is_glass(window, pages)


@pytest.mark.parametrize("step", [0, 0.008, 0.03])
def test_a_window_across_two_surfaces_of_one_building_is_whole_and_in_front_of_both(texture, step):
    lower, upper = halves(texture, axis=1, cut=4.9)
    strips = replace(
        lower,
        vertices=np.vstack([lower.vertices, moved(upper, (0, -step, 0)).vertices]),
        triangles=np.vstack([lower.triangles, upper.triangles + 4]),
        uvs=np.vstack([lower.uvs, upper.uvs]),
        texture_of=np.zeros(4, int),
    )
    [windows] = collect(WallSet([strips])).by_building()
    assert_are_all_the_windows(windows)
    assert windows[7].outline[:, 1] == pytest.approx(-step, abs=1e-6)


def test_terraced_houses_keep_their_own_walls_and_windows(texture, tmp_path):
    red = painted_front(tmp_path / "red.png", plaster=(170, 90, 70))
    terrace = [
        moved(box_house(f"house {n}", paint), (n * WIDTH, 0, 0)) for n, paint in enumerate([texture, texture, red])
    ]
    wall_set = WallSet(terrace)
    assert wall_set.joined_walls.surfaces == [wall_set.surfaces[house][0] for house in terrace]
    for number, windows in enumerate(collect(wall_set).by_building()):
        assert abs(boxes_of(windows) - WINDOWS - np.multiply((WIDTH, 0, WIDTH, 0), number)).max() < EDGE_ERROR


def test_a_window_across_a_party_wall_is_found_once_and_the_houses_keep_their_walls(texture):
    house = box_house("house", texture)
    cut = 6.2 / WIDTH
    left = replace(moved(house, scale=(cut, 1, 1)), uvs=house.uvs * (cut, 1))
    right = replace(moved(house, (cut * WIDTH, 0, 0), scale=(1 - cut, 1, 1)), uvs=house.uvs * (1 - cut, 1) + (cut, 0))
    wall_set = WallSet([left, right])
    on_left, on_right = collect(wall_set).by_building()
    assert_are_all_the_windows(on_left + on_right)
    assert (len(on_left), len(on_right)) == (9, 6)
    assert [wall_set.surfaces[half][0].wall.size[0] for half in (left, right)] == pytest.approx([6.2, 5.8])


def test_a_shadow_along_a_terrace_does_not_join_its_houses(texture, tmp_path):
    picture = cv2.imread(str(texture.path))
    picture[100:] //= 2
    cv2.imwrite(str(tmp_path / "shaded.png"), picture)
    house = box_house("house", replace(texture, path=tmp_path / "shaded.png"))
    assert len(WallSet([house, moved(house, (WIDTH, 0, 0))]).joined_walls.surfaces) == 2


def test_a_copy_in_place_keeps_its_windows(texture):
    lower, upper = halves(texture, axis=1, cut=3)
    found = collect(WallSet([lower, upper, replace(upper, name="copy")])).by_building()
    assert [len(windows) for windows in found] == [5, 10, 10]


def test_only_the_chosen_faces_of_joined_meshes_stay_chosen(texture):
    lower, upper = halves(texture, axis=1, cut=4.3)
    tiles = [replace(lower, chosen=np.zeros(2, bool)), replace(upper, chosen=np.ones(2, bool))]
    [surface] = WallSet(tiles).joined_walls.surfaces
    rows = surface.row_at(np.array([[6.0, 1], [6, 8]]))
    assert surface.building.chosen[surface.triangles[rows]].tolist() == [False, True]


@pytest.mark.parametrize("trim", [True, False])
def test_an_edited_window_stays_whole_across_the_border(texture, tmp_path, trim):
    # The edited building holds under half of the middle row, and none of the top one.
    lower, upper = halves(texture, axis=1, cut=4.3)
    wall_set = WallSet([lower], adjoining=[upper])
    outlines = [in_world(WINDOWS[7]), in_world(WINDOWS[2])]
    [across, elsewhere], pages = edit.crop(edit.lay(wall_set, outlines, trim=trim), tmp_path, share=False)
    assert across.outline == pytest.approx(outlines[0], abs=1e-6)
    assert (across.building, across.wall) == ("first", 0)
    assert_crop_is_glass(across, pages)
    assert elsewhere is None


def test_an_export_lays_a_window_whole_that_crosses_onto_an_adjoining_mesh(texture):
    lower, upper = halves(texture, axis=1, cut=4.9)
    outlines = [in_world(WINDOWS[12]), in_world(WINDOWS[7])]
    laid = edit.lay_on_building(lower, [upper], outlines, TextureStore())
    assert np.array([one.window.outline for one in laid]) == pytest.approx(np.array(outlines), abs=1e-6)


def test_an_adjoining_mesh_hides_no_wall_from_an_edit(texture):
    house = box_house("house", texture)
    wall_set = WallSet([house], adjoining=[moved(house, (-6, -0.3, 0), scale=2)])
    [laid] = edit.lay(wall_set, [in_world(WINDOWS[7])], trim=True)
    assert laid.window.outline == pytest.approx(in_world(WINDOWS[7]), abs=1e-6)


def test_look_alikes_cross_the_border_but_stay_with_their_building(texture):
    lower, upper = halves(texture, axis=1, cut=4.9)
    wall_set = WallSet([lower], adjoining=[upper])
    found = edit.similar(wall_set, in_world(WINDOWS[7]), 0.7, everywhere=True)
    boxes = np.array([bx.bounds(outline[:, [0, 2]]) for outline in found])
    assert len(bx.pair_up(boxes, WINDOWS[5:], 0.9)) == len(found) == 10


def test_panes_that_touch_each_other_and_the_walls_edges_stay_rectangles(texture):
    [surface] = WallSet([front_piece("front", texture)]).joined_walls.surfaces
    x, y = np.mgrid[:WIDTH, :HEIGHT].reshape(2, -1)
    panes = np.column_stack([x, y, x + 1, y + 1]) * 1.004
    windows = place(surface, [Outline(corners, 1) for corners in bx.corners(panes)], 0)
    assert all(len(window.outline) == 4 for window in windows)
    assert boxes_of(windows) == pytest.approx(bx.clipped(panes, WIDTH, HEIGHT), abs=1e-6)


def test_a_new_window_is_not_pulled_onto_a_wall_far_behind_it(texture):
    wall_set = WallSet([front_piece("front", texture)])
    in_the_air = [in_world(WINDOWS[7]) - (0, 3, 0)]
    assert edit.lay(wall_set, in_the_air, trim=True) == [None]
    [pulled_back] = edit.lay(wall_set, in_the_air, trim=False)
    assert pulled_back.window.outline == pytest.approx(in_world(WINDOWS[7]), abs=1e-6)


def test_a_window_that_is_found_twice_is_kept_once_and_a_balcony_stays_before_it(texture):
    wall_set = WallSet(list(halves(texture, 1, HEIGHT / 2)))
    [front] = wall_set.joined_walls.surfaces
    collector = WindowCollector(wall_set)
    outlines = glass_outlines(front)
    collector.place(front, [replace(outline, points=outline.points + 0.2, score=0.6) for outline in outlines])
    collector.place(front, outlines)
    collector.place(front, [replace(outlines[0], kind="balcony", score=0.7)])
    collector.drop_doubles()
    found = sum(collector.by_building(), ())
    on_front = [window for window in found if window.kind == "window"]
    assert_are_all_the_windows(on_front)
    assert len(found) == len(on_front) + 1

"""What the survey reads from a wall's picture: its hidden parts, its floors, its colour and its material."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from support.city_models import WallPicture, box_house, gml_building, write_gml
from support.helpers import flat_wall
from support.painted_walls import as_windows, repainted
from windowsmith.core.city.mesh_frame import mesh_frame
from windowsmith.core.city.sources import open_city
from windowsmith.core.detection.proposing import Proposer
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Outline
from windowsmith.core.pipelines.city import Wanted, enrich_city
from windowsmith.core.pipelines.find_windows import find_windows
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.survey import floors
from windowsmith.core.survey.building_figures import sum_up_building
from windowsmith.core.survey.colour import WallColour, agreed_paints
from windowsmith.core.survey.facade import Facade
from windowsmith.core.survey.palette import REFERENCES
from windowsmith.core.survey.picture_figures import survey_picture
from windowsmith.core.survey.pictures import FacadeInPicture
from windowsmith.core.survey.placing import placed
from windowsmith.core.survey.training_walls import wall_pictures
from windowsmith.core.survey.walls import survey_wall_set
from windowsmith.core.util.progress import no_progress
from windowsmith.training.synthetic.demo_building import generate_building
from windowsmith.training.synthetic.painting import grain

#: The columns of the house's atlas that show its north wall. That is 24 m wide, and starts at x = 12 m.
NORTH = slice(1280, 2048)
RED_BRICK = (150, 78, 60)
CREAM = (232, 220, 190)


def survey(building, openings, **options):
    [walls] = survey_wall_set(WallSet([building]), [openings], Settings(**options))
    return [wall.facade for wall in walls]


def is_on_north_wall(house, metres=24):
    """Which windows lie on so many metres of the north wall, from its left."""
    return np.isclose(house.windows[..., 1], 9).all(axis=1) & (house.windows[..., 0].min(axis=1) > 12 - metres)


def leaves(pixels):
    rng = np.random.default_rng(0)
    light = np.exp(0.3 * grain(rng, pixels.shape, 5, 5) + 0.3 * grain(rng, pixels.shape, 16, 16))
    return light[..., None] * (55, 85, 40)


def deep_shade(pixels):
    return pixels * 0.03 + (10, 14, 18)


def covered(house, path, cover, metres):
    """Returns the house with the left of its north wall covered, and the windows that still show."""

    def paint(atlas):
        part = atlas[:, NORTH][:, : metres * 32]
        part[...] = cover(part)
        return atlas

    return repainted(house.building, path, paint), as_windows(house.windows[~is_on_north_wall(house, metres)])


@pytest.fixture(scope="module")
def clear(house):
    return survey(house.building, as_windows(house.windows))


def test_a_clear_house_is_wholly_visible_and_of_one_colour(house, clear):
    sides = np.linalg.norm(np.diff(house.windows[:, :3], axis=1), axis=-1)
    figures = sum_up_building(clear)
    assert figures.glass_area_m2 == pytest.approx(sides.prod(axis=1).sum(), abs=0.1)
    assert (figures.visible_share, figures.estimated_glass_m2, figures.door_count) == (1, 0, 1)
    assert [facade.hidden for facade in clear] == [[]] * 6
    assert len({facade.colour_name for facade in clear}) == 1


@pytest.mark.parametrize("cover", [leaves, deep_shade])
def test_what_is_hidden_does_not_count_as_blind_wall(house, clear, tmp_path, cover):
    facades = survey(*covered(house, tmp_path / "atlas.png", cover, metres=9))
    north = facades[0]
    assert north.visible_share == pytest.approx(15 / 24, abs=0.04)
    assert north.window_ratio == pytest.approx(clear[0].window_ratio, abs=0.01)
    assert north.glass_area_m2 + north.estimated_glass_m2 == pytest.approx(clear[0].glass_area_m2, rel=0.05)
    assert north.colour_name == clear[0].colour_name
    [hidden] = map(shapely.Polygon, north.hidden)
    assert hidden.bounds == pytest.approx((0, 0, 9, 7.7), abs=0.7)

    figures = sum_up_building(facades)
    all_glass = figures.glass_area_m2 + figures.estimated_glass_m2
    assert all_glass == pytest.approx(figures.window_ratio * figures.wall_area_m2, abs=0.1)
    assert figures.measured_area_m2 == pytest.approx(616 - 9 * 7.7, abs=8)


def test_a_wall_that_is_mostly_hidden_has_no_figures_except_as_the_paper(house, tmp_path):
    building, windows = covered(house, tmp_path / "atlas.png", leaves, metres=18)
    north = survey(building, windows)[0]
    assert (north.status, north.visible_share) == ("hidden", pytest.approx(0.25, abs=0.04))
    assert {north.has_windows, north.window_ratio, north.glass_area_m2, north.colour_name, north.material} == {None}
    as_the_paper = survey(building, windows, preset="paper")[0]
    assert (as_the_paper.status, as_the_paper.visible_share, as_the_paper.window_count) == ("measured", 1, 4)


def test_inferred_windows_are_estimated_and_not_measured(house, clear, tmp_path):
    building, seen = covered(house, tmp_path / "atlas.png", leaves, metres=9)
    inferred = as_windows(house.windows[is_on_north_wall(house, 9)], inferred=True)
    without = survey(building, seen)[0]
    north = survey(building, seen + inferred)[0]
    assert (north.window_count, north.glass_area_m2) == (10, pytest.approx(without.glass_area_m2, abs=0.05))
    assert north.glass_area_m2 + north.estimated_glass_m2 == pytest.approx(clear[0].glass_area_m2, rel=0.05)
    assert sum(opening.inferred for opening in north.openings) == 6


def test_a_blind_floor_has_a_ratio_of_its_own(tmp_path):
    house = generate_building(tmp_path, storeys=5)
    is_second_floor = abs(house.windows[..., 2].mean(axis=1) - 8.6) < 1

    def wall_up(atlas):
        atlas[7 * 32 : 10 * 32] = atlas[20:21]
        return atlas

    building = repainted(house.building, tmp_path / "blind.png", wall_up)
    north = survey(building, as_windows(house.windows[~is_second_floor]))[0]
    # A floor has 8 windows of 1.65 m, which are 12.5 m wide together, on 24 by 3.1 m.
    ground, first, second, third, top = floors.from_text(north.floor_ratios)
    assert (first, second) == (pytest.approx(12.5 * 1.65 / (24 * 3.1), abs=0.02), 0)
    assert 0.2 < ground < first + 0.02
    assert third == pytest.approx(first, abs=0.02)
    assert 0.2 < top < first + 0.02


def colours_of(*facades):
    """Surveys pictures of 100 by 100 pixels side by side, each with one window."""
    found = []
    for left in range(0, 100 * len(facades), 100):
        window = Outline(bx.corners(np.array([left + 40.0, 40, left + 52, 56])), score=1)
        found.append(FacadeInPicture(box=np.array([left, 0, left + 100, 100]), score=1, windows=[window]))
    picture = np.hstack(facades).clip(0, 255).astype(np.uint8)
    return survey_picture(picture, "", found, as_the_paper=False)


def painted(colour):
    """A wall with a white cornice, its black shadow, and a window."""
    wall = np.full((100, 100, 3), colour, float)
    wall[4:8] = 250
    wall[8:11] = 5
    wall[40:56, 40:52] = (60, 80, 100)
    return wall


def from_the_air(wall, light):
    haze = np.array([18, 40, 60])
    return haze + wall * light * (np.array([255, 252, 232]) - haze) / 255


@pytest.mark.parametrize(
    ("colour", "name", "paper_name"),
    [
        ((244, 244, 242), "white", "silver"),
        (CREAM, "cream", "silver"),
        ((140, 140, 140), "grey", "silver"),
        (RED_BRICK, "brick red", "maroon"),
        ((110, 82, 58), "brown", "maroon"),
        ((50, 95, 60), "green", "green"),
    ],
)
def test_one_paint_has_one_name_in_the_sun_and_in_hazy_shade(colour, name, paper_name):
    [clean] = colours_of(painted(colour))
    assert (clean.colour_name, clean.wall_colour, clean.wall_rgb) == (name, paper_name, f"#{bytes(colour).hex()}")
    sunlit = from_the_air(painted(colour), 1)
    shaded = from_the_air(painted(colour), np.array([0.3, 0.32, 0.37]))
    facades = colours_of(shaded, sunlit)
    assert [(facade.colour_name, facade.wall_colour) for facade in facades] == [(name, paper_name)] * 2
    assert facades[0].wall_rgb == facades[1].wall_rgb


def test_an_overexposed_wall_takes_the_colour_of_a_well_exposed_one():
    facades = colours_of(painted((250, 238, 224)), painted((204, 178, 152)))
    assert [facade.wall_rgb for facade in facades] == ["#ccb298"] * 2


def test_a_bright_sliver_does_not_set_its_buildings_colour():
    sliver = WallColour(rgb=np.full(3, 235.0), level=235, area=2)
    front = WallColour(rgb=np.full(3, 120.0), level=120, area=100)
    assert [paint.as_hex() for paint in agreed_paints([sliver, front])] == ["#787878"] * 2


def test_two_paints_of_one_building_stay_apart():
    facades = colours_of(painted(RED_BRICK), painted(CREAM), painted(RED_BRICK) * 0.5, painted(CREAM) * 0.5)
    assert [facade.colour_name for facade in facades] == ["brick red", "cream"] * 2


@pytest.mark.parametrize("name", ["maroon", "silver", "orange", "green", "blue"])
def test_the_papers_colours_keep_their_names(name):
    [facade] = colours_of(painted(REFERENCES[name]))
    assert (facade.wall_colour, facade.visible_share) == (name, 1)


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1))
def test_any_picture_gives_figures_that_agree_and_travel_as_json(seed):
    rng = np.random.default_rng(seed)
    width, height = rng.choice([1, 3, 20, 150], 2)
    picture = cv2.resize(rng.integers(0, 256, (6, 6, 3), np.uint8) // np.uint8(rng.choice([1, 20])), (width, height))
    corners = rng.uniform(-0.1, 0.9, (rng.integers(6), 2)) * (width, height)
    windows = [Outline(bx.corners(np.append(corner, corner + rng.uniform(0.5, 30, 2))), score=1) for corner in corners]
    found = FacadeInPicture(box=np.array([0, 0, width, height]), score=1, windows=windows)
    [facade] = survey_picture(picture, "", [found], as_the_paper=False)
    assert 0 <= facade.visible_share <= 1
    assert (facade.window_ratio is None) == (facade.colour_name is None) == (facade.visible_share < 0.35)
    assert all(0 <= (ratio or 0) <= 1 for ratio in [facade.window_ratio, *floors.from_text(facade.floor_ratios)])
    assert Facade.from_json(facade.to_json()) == facade


def corrugated_sheet(pixels_per_metre):
    ribs = 170 + 25 * np.sin(np.arange(12 * pixels_per_metre) / pixels_per_metre * 2 * np.pi / 0.5)
    noise = np.random.default_rng(0).normal(0, 2, (9 * pixels_per_metre, len(ribs), 1))
    return (ribs[:, None] * (0.95, 1, 1.05) + noise).astype(np.uint8)


@pytest.mark.parametrize(("pixels_per_metre", "material"), [(20, "metal"), (5, None)])
def test_the_material_is_named_only_on_a_sharp_texture(models, tmp_path, pixels_per_metre, material):
    [facade] = survey(flat_wall(tmp_path, corrugated_sheet(pixels_per_metre), 12, 9), [])
    assert (facade.status, facade.material) == ("measured", material)


def test_the_survey_of_searched_walls_does_not_run_the_prompter_again(models, tmp_path, monkeypatch):
    wall_set = WallSet([flat_wall(tmp_path, corrugated_sheet(14), 12, 9)])
    findings = find_windows(wall_set, Settings(), Folders(), None)
    monkeypatch.delattr(Proposer, "propose_many")
    [[wall]] = survey_wall_set(wall_set, findings.windows)
    assert wall.facade.status == "measured"


def test_azimuths_count_from_true_north(clear):
    # In UTM, 3° east of the middle of a zone at 52° north, the grid's north lies 3° times sin 52° east of true north.
    frame = mesh_frame("EPSG:32632")
    facades = placed(clear, frame, shift=(705_929, 5_765_288, 0))
    assert (facades[0].longitude, facades[0].latitude) == pytest.approx((12, 52), abs=0.001)
    assert [facade.azimuth for facade in facades] == [2.4, 92.4, 92.4, 182.4, 182.4, 272.4]
    assert facades[0].shape.placement.crs == "EPSG:32632"


def test_panes_are_glazing_in_training_data_and_inferred_windows_are_ignored(house):
    north = house.windows[is_on_north_wall(house)]
    openings = as_windows(north[:3], glazing=True) + as_windows(north[3:5], inferred=True) + as_windows(north[5:])
    building = replace(house.building, searched=np.isclose(house.building.corners()[..., 1], 9).all(axis=1))
    [wall] = wall_pictures(WallSet([building]), [openings], no_progress)
    assert {name: len(found) for name, found in wall.outlines.items()} == {"window": 11, "glazing": 3, "ignore": 2}


def test_a_facade_names_the_surface_or_else_the_polygon_that_it_comes_from(house, tmp_path):
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    box = box_house(picture)
    member = gml_building(box, "face").replace("<bldg:WallSurface>", '<bldg:WallSurface gml:id="front">', 1)
    write_gml(tmp_path / "city.gml", [member])
    no_windows = SimpleNamespace(prepare=lambda _, mesh: mesh, windows=lambda objects, *_: [[] for _ in objects])
    wanted = Wanted(facades=True, settings=Settings(preset="paper"))
    results = enrich_city(open_city(tmp_path / "city.gml"), no_windows, wanted, no_progress)

    walls = {f"face{number}": face for number, face in enumerate(box.faces) if face.type == "WallSurface"}
    walls["front"] = walls.pop(next(iter(walls)))
    middles = {facade.surface_id: np.mean(facade.outline[0][0], axis=0) for facade in results.facades()}
    assert middles == {name: pytest.approx(face.ring.mean(axis=0), abs=0.01) for name, face in walls.items()}

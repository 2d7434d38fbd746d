"""The commands survey, capture and detect, on what the networks find in models and pictures."""

import shutil

import bpy
import numpy as np
import pytest
from PIL import Image

from support.helpers import flat_wall, windowsmith
from support.survey_helpers import query, rows
from windowsmith.core.formats.labels import read_labels
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes import boxes as bx
from windowsmith.training.synthetic.glass_facades import curtain_wall, ribbon_facade

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture(scope="module")
def surveyed(house, house_folder, models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveyed")
    assert windowsmith("survey", house_folder, "-o", folder) == 0
    return folder


def test_a_model_gives_a_row_for_each_facade(surveyed, house):
    facades = rows(surveyed)
    figures = [(float(row["azimuth"]), float(row["area_m2"]), int(row["window_count"])) for row in facades]
    assert figures == [(0, 184.8, 16), (90, 46.2, 4), (90, 77, 6), (180, 115.5, 9), (180, 69.3, 6), (270, 123.2, 10)]
    alike = {
        "source": "house.obj",
        "building": "Apartments",
        "has_windows": "true",
        "ratio_class": "25",
        "storeys": "2",
    }
    assert all((alike | {"facade_type": "repeated_single"}).items() <= row.items() for row in facades)
    north = house.windows[np.isclose(house.windows[..., 1], 9).all(axis=1)]
    painted = np.ptp(north[..., [0, 2]], axis=1).prod(axis=1).sum() / 184.8
    assert query(surveyed, "SELECT window_ratio_north, window_count FROM buildings") == [
        (pytest.approx(painted, abs=0.01), 51)
    ]
    assert query(surveyed, "SELECT count(*) FROM windows") == [(51,)]


def test_a_model_whose_image_is_missing_is_unreadable_and_says_why(house, house_folder, tmp_path, capsys):
    folder = shutil.copytree(house_folder, tmp_path / "house")
    image = house.building.textures[0].path.name
    (folder / image).unlink()
    assert windowsmith("survey", folder / "house.obj", "-o", tmp_path) == 0
    assert image in capsys.readouterr().err
    assert query(tmp_path, "SELECT window_count, wall_area_m2, measured_area_m2 FROM buildings") == [(None, 616, 0)]


def test_a_refusal_during_the_search_is_not_taken_for_unreadable_walls(house, house_folder, tmp_path, capsys):
    options = "--resizer", "espcn", "--sr-models", tmp_path
    assert windowsmith("survey", house_folder, "-o", tmp_path, *options) == 1
    assert "espcn" in capsys.readouterr().err.lower()
    assert query(tmp_path, "SELECT count(*) FROM facades") == [(0,)]


@pytest.mark.parametrize(
    ("paint", "kind", "classes"), [(curtain_wall, "curtain_wall", ["100"]), (ribbon_facade, "other", ["50", "75"])]
)
def test_glass_facades_of_a_model(tmp_path, paint, kind, classes):
    picture = paint(np.random.default_rng(4), 20, 15, 20).image[..., :3]
    write_obj(flat_wall(tmp_path, picture, 20, 15), tmp_path / "glass.obj")
    assert windowsmith("survey", tmp_path / "glass.obj", "-o", tmp_path) == 0
    [row] = rows(tmp_path)
    assert row["facade_type"] == kind
    assert row["ratio_class"] in classes


@pytest.fixture(scope="module")
def views(enriched_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    assert windowsmith("capture", enriched_file, "-o", folder, "--labels", "--width", 640) == 0
    return folder / "house"


def test_captured_views_carry_the_models_boxes(views, enriched, tmp_path):
    north = read_labels(views / "via_region_data.json")[0]
    [facade] = north.of("building")
    windows = north.of("window")
    assert (len(list(views.glob("*.png"))), len(windows)) == (6, 16)
    assert np.allclose(bx.centres(facade), (320, 240), atol=1)
    assert bx.sizes(facade)[1] / bx.sizes(facade)[0] == pytest.approx(7.7 / 24 * np.cos(np.radians(14)), abs=0.005)
    x, y = (bx.centres(windows) + np.array([5, 8])).astype(int).T
    picture = read_picture(north.path)
    assert np.median(picture[y, x, 2].astype(int) - picture[y, x, 0]) > 15

    bpy.ops.windowsmith.capture_views(directory=str(tmp_path), tilt=40, altitude=300, width=640, labels=True)
    [steeper] = read_labels(tmp_path / "via_region_data.json")[0].of("building")
    assert bx.sizes(steeper)[1] / bx.sizes(facade)[1] == pytest.approx(
        np.cos(np.radians(40)) / np.cos(np.radians(14)), abs=0.02
    )


def test_pictures_of_every_kind_and_one_that_is_broken(views, tmp_path, capsys):
    folder = tmp_path / "pictures"
    picture = Image.open(views / "Apartments_0.png")
    folder.mkdir()
    turned = Image.Exif()
    turned[274] = 6
    picture.rotate(90, expand=True).save(folder / "turned.jpg", exif=turned, quality=95)
    picture.save(folder / "plain.TIFF")
    picture.save(folder / "=web.webp", quality=95)
    (folder / "broken.png").write_text("no picture")
    assert windowsmith("survey", folder, "-o", tmp_path, "--marked") == 1
    assert "broken.png" in capsys.readouterr().err
    assert [row["building"] for row in rows(tmp_path)] == ["'=web", "plain", "turned"]
    for row in rows(tmp_path):
        assert (row["window_count"], row["facade_type"], row["ratio_class"]) == ("16", "repeated_single", "25")
    assert read_picture(tmp_path / "turned.marked.jpg").shape == (480, 640, 3)


@pytest.mark.parametrize(("form", "preset"), [("via", "default"), ("via-project", "paper")])
def test_detect_writes_the_facade_and_its_windows_for_via(views, tmp_path, form, preset):
    options = "--format", form, "--preset", preset
    assert windowsmith("detect", views / "Apartments_0.png", "-o", tmp_path / "via.json", *options) == 0
    [found] = read_labels(tmp_path / "via.json")
    truth = read_labels(views / "via_region_data.json")[0]
    assert bx.iou(found.of("building")[0], truth.of("building")[0]) > 0.8
    assert len(bx.pair_up(found.of("window"), truth.of("window"), 0.5)) >= (16 if preset == "default" else 12)


def test_a_real_via_file_is_surveyed(data, tmp_path):
    folder = data / "photos" / "freiburg_via"
    assert windowsmith("survey", folder, "--labels", folder / "via_region_data.json", "-o", tmp_path) == 0
    assert len(rows(tmp_path)) >= 87

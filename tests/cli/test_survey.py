"""The facade survey, from models and from pictures, and its database."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import bpy
import cv2
import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import sync_playwright

from support.helpers import flat_wall, windowsmith
from support.scene_helpers import select, windows_in_scene
from windowsmith.core.formats.labels import CocoWriter, read_labels, write_via
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.survey.colour import REFERENCES, colour_figures
from windowsmith.core.survey.database import open_database
from windowsmith.core.survey.facade import Facade
from windowsmith.core.survey.glazing import glazing_figures
from windowsmith.core.survey.walls import survey_wall_set
from windowsmith.training.synthetic.glass_facades import curtain_wall, ribbon_facade

pytestmark = pytest.mark.usefixtures("models")


def rows(folder, name="facades.csv"):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def query(folder, sql):
    with closing(sqlite3.connect(folder / "facades.sqlite")) as database:
        return database.execute(sql).fetchall()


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
    assert query(surveyed, "SELECT count(*) FROM windows") + query(surveyed, "PRAGMA user_version") == [(51,), (1,)]


def test_the_panel_counts_corrections_and_replaces_the_buildings_rows(enriched, tmp_path):
    bpy.ops.windowsmith.save_survey(directory=str(tmp_path))
    select(*windows_in_scene()[:16])
    bpy.ops.windowsmith.remove()
    for x in (0, 1):
        bpy.ops.windowsmith.add_window(point=(x, 9, 3), corner=(x + 2, 9, 4))
    bpy.ops.windowsmith.save_survey(directory=str(tmp_path))
    north, *others = rows(tmp_path)
    assert (len(others), north["window_count"], north["window_ratio"]) == (5, "2", f"{3 / 184.8:.4f}")
    assert query(tmp_path, "SELECT count(*) FROM windows") == [(37,)]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "corrected.blend"))
    assert windowsmith("survey", tmp_path / "corrected.blend", "-o", tmp_path / "command") == 0
    assert rows(tmp_path / "command")[0]["window_ratio"] == north["window_ratio"]


def test_a_building_that_was_never_searched_is_not_called_blind(building):
    with pytest.raises(RuntimeError, match="click Find Windows first"):
        bpy.ops.windowsmith.survey()


def test_hidden_walls_are_left_out_and_unreadable_ones_marked(house, tmp_path):
    atlas = read_picture(house.building.textures[0].path)
    noise = np.random.default_rng(0).normal(0, 3, (len(atlas), 192, 1))
    atlas[:, :480], atlas[:, 480:672], atlas[:, 672:960] = 4, 170 + noise, 128
    (tmp_path / "atlas.png").write_bytes(encode_png(atlas))
    texture_of = np.where(np.isin(np.arange(16), (6, 7)), -1, 0)
    building = replace(
        house.building,
        textures=(replace(house.building.textures[0], path=tmp_path / "atlas.png"),),
        texture_of=texture_of,
    )
    # Neighbours cover all of the north wall, and half of the west one.
    north = replace(building, vertices=building.vertices * (1, -1, 1) + (0, 18, 0))
    west = replace(building, vertices=building.vertices * (-1, 0.5, 1) + (-24, 4.5, 0))
    [facades] = survey_wall_set(WallSet([building], [north, west]), [[]])
    states = {(facade.azimuth, round(facade.area_m2)): facade.has_windows for facade, _ in facades}
    assert states == {(90, 46): False, (180, 116): None, (180, 69): None, (270, 62): False, (90, 77): None}


def grid(width, height, step_x, step_y=3.0):
    corners = np.stack(np.meshgrid(np.arange(0.1, 24 - width, step_x), np.arange(0.1, 18 - height, step_y)), -1)
    return np.concatenate([corners, corners + np.array([width, height])], axis=-1).reshape(-1, 4)


@pytest.mark.parametrize(
    ("boxes", "ours", "the_papers", "ratio_class"),
    [
        (grid(1.2, 1.6, 3), "repeated_single", "repeated_single", 25),
        (grid(2.4, 2, 3), "repeated_single", "repeated_single", 75),
        (grid(1.4, 2.85, 1.5), "curtain_wall", "repeated_single", 100),
        ([(1, 1, 23, 17)], "curtain_wall", "curtain_wall", 100),
        (grid(23, 1.4, 30), "other", "repeated_single", 50),
        (grid(1.4, 1.4, 1.5), "other", "repeated_single", 50),
        ([*grid(1.2, 1.6, 3)[:16], (1, 8, 20, 15)], "other", "repeated_single", 50),
        ([(1, 1, 2, 2)], "other", "other", 25),
    ],
)
def test_facade_types(boxes, ours, the_papers, ratio_class):
    for as_the_paper, wanted in ((False, ours), (True, the_papers)):
        figures = glazing_figures(
            list(bx.corners(np.array(boxes, float))),
            np.array([0, 0, 24, 18]),
            432,
            in_metres=True,
            as_the_paper=as_the_paper,
        )
        assert (figures["facade_type"], figures["ratio_class"]) == (wanted, ratio_class)


@given(st.integers(0, 2**32 - 1))
def test_overlapping_windows_count_once_except_as_the_paper(seed):
    corners = np.random.default_rng(seed).integers(0, 15, (12, 2))
    covered, boxes = np.zeros((20, 20)), np.column_stack([corners, corners + 5])
    for x0, y0, x1, y1 in boxes:
        covered[y0:y1, x0:x1] = 1
    ratios = [
        glazing_figures(
            list(bx.corners(boxes * 1.0)), np.array([0, 0, 20, 20]), 400, in_metres=False, as_the_paper=paper
        )["window_ratio"]
        for paper in (False, True)
    ]
    assert ratios == pytest.approx([covered.mean(), 12 * 25 / 400])


def test_shade_does_not_change_a_walls_colour():
    def names(*walls, as_the_paper=False):
        return [figures["wall_colour"] for figures in colour_figures(np.array(walls, float), as_the_paper=as_the_paper)]

    lit, shaded, deeply_shaded = (200, 198, 192), (80, 80, 84), (42, 50, 62)
    assert names(lit, shaded, deeply_shaded, as_the_paper=True) == ["silver", "maroon", "black"]
    assert names(lit, shaded, deeply_shaded) == ["silver"] * 3
    assert names(shaded) == ["black"]
    assert names((240, 140, 40), (90, 55, 22)) == ["orange"] * 2
    assert names(*REFERENCES.values()) == list(REFERENCES)
    assert colour_figures(np.array([lit, shaded], float), as_the_paper=False)[1]["wall_rgb"] == "#505054"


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
    [facade], windows = north.of("building"), north.of("window")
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


def test_labels_in_a_folder_are_never_overwritten(views, enriched):
    with pytest.raises(RuntimeError, match="already; choose an empty folder"):
        bpy.ops.windowsmith.export_labels(directory=str(views))


def test_pictures_of_every_kind_and_one_that_is_broken(views, tmp_path, capsys):
    folder, picture = tmp_path / "pictures", Image.open(views / "Apartments_0.png")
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
    assert (
        windowsmith(
            "detect", views / "Apartments_0.png", "-o", tmp_path / "via.json", "--format", form, "--preset", preset
        )
        == 0
    )
    [found], truth = read_labels(tmp_path / "via.json"), read_labels(views / "via_region_data.json")[0]
    assert bx.iou(found.of("building")[0], truth.of("building")[0]) > 0.8
    assert len(bx.pair_up(found.of("window"), truth.of("window"), 0.5)) >= (16 if preset == "default" else 12)


def test_labelled_pictures_and_a_window_outside_every_facade(tmp_path):
    picture = np.full((100, 200, 3), (20, 30, 220), np.uint8)
    writer = CocoWriter("", ("window", "facade"))
    writer.add_picture("street.png", 200, 100)
    for kind, box in (("facade", (0, 0, 100, 100)), ("window", (10, 10, 60, 70)), ("window", (120, 10, 150, 40))):
        writer.add_outline(kind, bx.corners(np.array(box)))
    cv2.rectangle(picture, (10, 10), (59, 69), (255, 255, 255), -1)
    (tmp_path / "street.png").write_bytes(encode_png(picture))
    write_via(writer, tmp_path / "via.json", tmp_path)
    assert windowsmith("survey", tmp_path / "street.png", "--labels", tmp_path / "via.json", "-o", tmp_path) == 0
    [row] = rows(tmp_path)
    wanted = {
        "window_count": "1",
        "window_ratio": "0.3",
        "ratio_class": "50",
        "wall_colour": "blue",
        "wall_rgb": "#141edc",
    }
    assert wanted.items() <= row.items()


def test_a_real_via_file_is_surveyed(data, tmp_path):
    folder = data / "photos" / "freiburg_via"
    assert windowsmith("survey", folder, "--labels", folder / "via_region_data.json", "-o", tmp_path) == 0
    assert len(rows(tmp_path)) >= 87


REGISTERS = {
    "plain.csv": "ID,Straße\n007,Weg 1\n8,=1+1\n".encode(),
    "german.csv": "Gebäudeliste\r\n\r\nID;Straße\r\n007;Weg 1\r\n8;=1+1\r\n;\r\n".encode("cp1252"),
    "unicode.txt": 'id\tStraße\r\n="007"\tWeg 1\r\n8\t=1+1\r\n'.encode("utf-16"),
    "hinted.csv": 'sep=;\n"ID ";Straße\n"007";Weg 1\n8;=1+1\n'.encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", [*REGISTERS, "book.xlsx"])
def test_a_register_is_joined_by_text(surveyed, house_folder, tmp_path, capsys, name):
    folder = shutil.copytree(surveyed, tmp_path / "out")
    with open_database(folder) as database:
        database.store("other", "other", [Facade("007", 0), Facade("7", 0), Facade("wing'); --", 0, parent="8")])
    if name in REGISTERS:
        (tmp_path / name).write_bytes(REGISTERS[name])
    else:
        book = openpyxl.Workbook()
        for row in (("ID", "Straße"), (7, "Weg 1"), (8.0, "=1+1")):
            book.active.append(row)
        book.active["A2"].number_format, book.active["B3"].data_type = "000", "s"
        book.save(tmp_path / name)
    assert windowsmith("survey", house_folder, "-o", folder, "--register", tmp_path / name, "--key", "ID") == 0
    printed = capsys.readouterr().out
    assert "1 up to date" in printed
    assert "Only in the survey: 7, Apartments" in printed
    joined = {row["building"]: row["register_Straße"] for row in rows(folder)}
    assert joined == {"Apartments": "", "007": "Weg 1", "7": "", "wing'); --": "'=1+1"}


@pytest.mark.parametrize(
    ("text", "message"), [("name\na\n", 'no column "ID"'), ("ID,x\n1,a\n1,b\n", 'repeats the id "1"')]
)
def test_an_unusable_register_is_refused_before_any_work(house_folder, tmp_path, capsys, text, message):
    (tmp_path / "register.csv").write_text(text)
    assert (
        windowsmith(
            "survey", house_folder, "-o", tmp_path / "out", "--register", tmp_path / "register.csv", "--key", "ID"
        )
        == 1
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_failed_replacement_keeps_the_old_rows_and_a_newer_database_is_refused(
    surveyed, house_folder, tmp_path, capsys
):
    def interrupted():
        yield Facade("Apartments", 0)
        raise KeyboardInterrupt

    folder = shutil.copytree(surveyed, tmp_path / "out")
    with open_database(folder) as database, pytest.raises(KeyboardInterrupt):
        database.store("house.obj", "house.obj", interrupted(), json.dumps(None))
    assert query(folder, "SELECT count(*) FROM facades") == [(6,)]
    query(folder, "PRAGMA user_version = 2")
    assert windowsmith("survey", house_folder, "-o", folder) == 1
    assert "newer Windowsmith" in capsys.readouterr().err


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_shows_its_pictures_and_sorts_in_a_browser(surveyed, house_folder, tmp_path):
    folder, name = shutil.copytree(surveyed, tmp_path / "out"), "<b>$rows</b>"
    with open_database(folder) as database:
        database.store("other", "other", [Facade(name, 0)])
    windowsmith("survey", house_folder, "-o", folder)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "facades.html").as_uri())
        assert len(requests) == 1
        assert page.evaluate("[...document.images].filter((image) => image.naturalWidth > 50).length") == 6
        assert page.get_by_text(name, exact=True).count() == 1
        areas = page.locator(f"td:nth-child({page.locator('th').all_inner_texts().index('area m2') + 1})")
        for order in (1, -1):
            page.get_by_role("button", name="area m2").click()
            assert areas.all_inner_texts() == [*["46.2", "69.3", "77.0", "115.5", "123.2", "184.8"][::order], ""]
        page.screenshot(path=tmp_path / "page.png")

"""facades.html, in a real browser."""

import base64
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from support.surveyed_blocks import block, publish_facades, rectangle
from windowsmith.core.formats.pictures import encode_jpeg
from windowsmith.core.survey.database import open_database
from windowsmith.core.survey.facade import UNREADABLE, Facade
from windowsmith.core.survey.page import writing

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

ODD_NAME = '</script><img src=x onerror="document.title=1">$script'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a folder's page, which must raise no error and ask for no other file."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("facades.html") or problems.append(request.url))

    def go_to(folder):
        page.goto((folder / "facades.html").as_uri(), timeout=120_000)
        return page

    yield go_to
    page.close()
    assert not problems


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """A house whose south wall is half hidden, a tower with a sliver, and an unreadable shed with an odd name."""
    house = block("House")
    house[0] = replace(house[0], hidden=[[[5, 0], [10, 0], [10, 6], [5, 6]]], visible_share=0.5, estimated_glass_m2=3)
    tower = block("Tower", [(20, 0), (30, 0), (30, 7), (29.5, 7.5), (20, 7.5)], height=20, facade_type="curtain_wall")
    shed = [Facade(ODD_NAME, 0, status=UNREADABLE, area_m2=30, azimuth=0)]
    folder = tmp_path_factory.mktemp("street")
    publish_facades(folder, [*house, *tower, *shed], register={"Tower": {"Owner": "Müller <b>"}})
    return folder


def column(page, heading):
    number = page.locator("th").all_text_contents().index(heading) + 1
    return page.locator(f"tr.row td:nth-child({number})").all_text_contents()


def listed_names(page):
    return page.locator(".name button").all_text_contents()


def test_buildings_come_first_with_their_totals_and_ratios_by_direction(open_page, street):
    page = open_page(street)
    assert listed_names(page) == [ODD_NAME, "House", "Tower"]
    assert page.title() == "Facade survey"
    assert column(page, "Owner") == ["\N{EN DASH}", "\N{EN DASH}", "Müller <b>"]
    assert column(page, "Window ratio") == ["\N{EN DASH}", "5.6%", "1.7%"]
    assert page.locator("#total-wall strong").text_content() == "940 m²"
    assert page.locator("#total-glass strong").text_content() == "24 m²"

    page.get_by_label("Find a building").fill("hou")
    assert listed_names(page) == ["House"]
    assert page.locator("#total-wall").text_content() == "Wall area216 m²86% of it seen"
    assert page.locator("#total-glass small").text_content() == "3.0 m² more estimated"
    assert page.locator("#directions .number").all_text_contents() == ["5.0%", "6.3%", "5.0%", "6.3%"]


def test_filters_and_sorting(open_page, street):
    page = open_page(street)
    for expected in (["House", "Tower", ODD_NAME], ["Tower", "House", ODD_NAME]):
        page.get_by_role("button", name="Window ratio").click()
        assert listed_names(page) == expected
    page.get_by_label("Lowest window ratio").fill("3")
    assert listed_names(page) == ["House"]

    page.get_by_role("button", name="Facades", exact=True).click()
    page.get_by_label("Any direction").select_option("North")
    assert column(page, "Status") == ["Unreadable", "Measured", "Measured"]
    page.get_by_label("Any type").select_option("Curtain wall")
    assert listed_names(page) == ["Tower"]
    page.get_by_label("Find a building").fill("nothing")
    assert page.get_by_role("status").text_content() == "No facade matches."
    page.get_by_label("Find a building").fill("müller")
    assert listed_names(page) == ["Tower"]


def test_slivers_are_folded_away(open_page, street):
    page = open_page(street)
    page.get_by_role("button", name="Tower").click()
    assert page.locator(".card").count() == 4
    page.get_by_text("1 sliver").click()
    page.locator("details .card").click()
    assert page.locator("#viewer-title").text_content() == "Tower, wall 2"
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Facades", exact=True).click()
    assert len(listed_names(page)) == 9
    page.get_by_label("Show 1 sliver").check()
    assert len(listed_names(page)) == 10


def test_a_click_shows_a_facade_large_with_its_windows_and_hidden_parts_in_place(open_page, street):
    page = open_page(street)
    page.get_by_role("button", name="House").click()
    page.get_by_role("button", name="Wall 0").click()
    picture = page.locator("#stage image").bounding_box()
    assert picture["width"] > 800

    def metres_from_top_left(layer):
        box = page.locator(f"#stage path.{layer}").bounding_box()
        in_pixels = np.array([box["x"] - picture["x"], box["y"] - picture["y"], box["width"], box["height"]])
        return in_pixels * 10 / picture["width"]

    assert metres_from_top_left("window") == pytest.approx([1, 0.5, 2, 1.5], abs=0.1)
    assert metres_from_top_left("door") == pytest.approx([4, 4, 1, 2], abs=0.1)
    assert metres_from_top_left("hidden") == pytest.approx([5, 0, 5, 6], abs=0.1)
    page.get_by_label("Not visible").uncheck()
    assert not page.locator("#stage path.hidden").is_visible()
    shot = np.array(Image.open(io.BytesIO(page.screenshot(clip=picture))).convert("RGB").resize((10, 6), Image.NEAREST))
    assert shot[2, 0] == pytest.approx([255, 255, 255], abs=20)
    assert shot[5, 8] == pytest.approx([200, 0, 0], abs=20)

    page.keyboard.press("ArrowRight")
    assert page.locator("#viewer-title").text_content() == "House, wall 2"


def test_ten_thousand_facades_make_a_small_document(open_page, tmp_path):
    publish_facades(tmp_path, [replace(facade, outline=[], openings=[], shape=None) for facade in block("")])
    with open_database(tmp_path) as database, writing.open_page(tmp_path / "facades.html", database) as written:
        [building] = database.buildings()
        for number in range(2500):
            written.add(replace(building, cells=building.cells | {"building": f"B{number}"}))
    page = open_page(tmp_path)
    page.get_by_role("button", name="Facades", exact=True).click()
    page.get_by_role("button", name="Wall area").click()
    page.get_by_role("button", name="Next", exact=True).click()
    assert page.get_by_role("status").text_content() == "51 to 100 of 10,000 facades"
    assert page.locator("main *").count() < 3000
    page.get_by_label("Find a building").fill("B2499")
    assert page.locator("tr.row image").count() == 4


def test_a_large_survey_gets_smaller_pictures_and_says_what_it_leaves_out(open_page, tmp_path, monkeypatch):
    noise = encode_jpeg(np.random.default_rng(0).integers(0, 255, (384, 640, 3), np.uint8))
    monkeypatch.setattr(writing, "MOST_FACADES", 8)
    monkeypatch.setattr(writing, "PICTURE_BUDGET", 2 * len(noise))
    large = base64.b64encode(noise).decode()
    blocks = [block(name, rectangle(), large_picture=large) for name in "ABC"]
    publish_facades(tmp_path, [facade for facades in blocks for facade in facades])
    page = open_page(tmp_path)
    assert "the first 2 of 3 buildings" in page.locator("#scope").text_content()
    _, jpeg = page.locator("tr.row image").first.get_attribute("href").split(",")
    assert Image.open(io.BytesIO(base64.b64decode(jpeg))).size == (320, 192)


def test_an_empty_survey_has_a_page(open_page, tmp_path):
    publish_facades(tmp_path, [])
    assert open_page(tmp_path).get_by_role("status").text_content() == "No building matches."

"""A database that release 0.2.0 wrote gets the figures that can be worked out from its rows, and no others."""

import zipfile
from pathlib import Path

import pytest

from windowsmith.core.survey.database import open_database

RELEASED_SURVEY = Path(__file__).parents[1] / "cli" / "released_files" / "survey_0.2.0.zip"


def test_old_rows_get_their_glass_and_visible_share(tmp_path):
    with zipfile.ZipFile(RELEASED_SURVEY) as archive:
        archive.extractall(tmp_path)
    with open_database(tmp_path) as database:
        buildings = {building.cells["building"]: building for building in database.buildings()}

    house = buildings["Apartments"]
    windows = [window for stored in house.facades for window in stored.facade.openings]
    assert len(windows) == house.cells["window_count"] == 51
    glass = sum(window.width * window.height for window in windows)
    assert house.cells["glass_area_m2"] == pytest.approx(glass, rel=0.02)
    assert (house.cells["visible_share"], house.cells["estimated_glass_m2"], house.cells["checked"]) == (1, 0, "false")
    assert house.cells["wall_colour"] == "silver"
    assert {house.cells[column] for column in ("door_count", "colour_name", "material", "floor_ratios")} == {None}

    shed = buildings["Shed"]
    assert (shed.cells["glass_area_m2"], shed.cells["estimated_glass_m2"]) == (None, None)
    assert {(stored.cells["status"], stored.cells["visible_share"]) for stored in shed.facades} == {("unreadable", 0)}
    [in_picture] = buildings["street"].facades
    assert (in_picture.cells["visible_share"], in_picture.cells["glass_area_m2"]) == (1, None)

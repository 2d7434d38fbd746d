"""Windows on mansards are found, and no roof is a facade."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from support.city_checks import assert_closed_stays_closed, assert_real_openings
from support.city_models import PLACE, Face, WallPicture, box_house, write_city
from support.helpers import assert_same_windows, reported, windowsmith


def house_with_roof(picture, pitch):
    """A box house under a roof whose south slope shows the wall's picture. Returns it, and the windows on that."""
    house = box_house(picture)
    side = picture.width
    up_the_slope = np.array([0, np.cos(np.radians(pitch)), np.sin(np.radians(pitch))])
    eaves = np.array([(0, 0, 0), (side, 0, 0), (side, side, 0), (0, side, 0)]) + PLACE + (0, 0, picture.height)
    ridge = (eaves[:2] + picture.height * up_the_slope).round(3)
    faces = [face for face in house.faces if face.type != "RoofSurface"] + [
        Face(np.vstack([eaves[:2], ridge[::-1]]), "RoofSurface", house.faces[0].uvs),
        Face(np.vstack([eaves[2:], ridge]), "RoofSurface"),
        Face(np.array([eaves[1], eaves[2], ridge[1]]), "WallSurface"),
        Face(np.array([eaves[3], eaves[0], ridge[0]]), "WallSurface"),
    ]
    roof_windows = eaves[0] + picture.windows @ np.array([(1, 0, 0), up_the_slope])
    return replace(house, faces=faces), roof_windows


@pytest.mark.parametrize(("pitch", "is_searched"), [(45, False), (62, True), (75, True)])
def test_only_a_steep_roof_gets_windows_and_none_gets_a_row(house, models, tmp_path, pitch, is_searched):
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    roofed, roof_windows = house_with_roof(picture, pitch)
    path = write_city(tmp_path / "a.gml", [roofed])
    assert windowsmith("enrich", path, "-o", tmp_path / "out", "--export", "cityjson") == 0
    wanted = [*roofed.windows, *(roof_windows if is_searched else ())]
    assert_same_windows([window["outline"] for window in reported(tmp_path / "out" / "a.windows.json")], wanted)
    assert_same_windows(assert_real_openings(tmp_path / "out" / "a.city.json"), wanted)
    assert assert_closed_stays_closed(tmp_path / "out" / "a.city.json") == 1

    assert windowsmith("survey", path, "-o", tmp_path / "out") == 0
    rows = list(csv.DictReader((tmp_path / "out" / "facades.csv").read_text("utf-8-sig").splitlines()))
    # There the map's north is under half a degree from true north.
    [south] = [row for row in rows if abs(float(row["azimuth"]) - 180) < 0.5]
    assert int(south["window_count"]) == len(picture.windows)

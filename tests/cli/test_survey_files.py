"""Whose rows and files a survey replaces, and the databases of earlier releases. Labelled pictures need no network."""

import json
import os
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest

from support.helpers import windowsmith
from support.links import needs_links
from support.survey_helpers import BLUE, RED, query, rows, write_shed, write_street, write_street_labels
from windowsmith.core.survey.database import open_database
from windowsmith.core.survey.facade import Facade
from windowsmith.core.survey.source import SurveySource

#: What release 0.2.0 wrote for `write_street`'s picture, surveyed once as photos/ and once as photos/north/street.png,
#: and then for the `house` and `write_shed`'s box, with a register of "Apartments" and "007".
RELEASED_SURVEY = Path(__file__).parent / "released_files" / "survey_0.2.0.zip"
OTHER_INPUT = SurveySource(path=None, name="other", unsaved_id="other")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def survey(tmp_path, out):
    """Runs the command on pictures called street.png, with their labels."""
    labels = write_street_labels(tmp_path / "labels.json", "street.png")
    return lambda *arguments: windowsmith("survey", *arguments, "--labels", labels, "-o", out)


@pytest.fixture
def north(tmp_path):
    return write_street(tmp_path / "photos" / "north" / "street.png", BLUE)


@pytest.fixture
def south(tmp_path):
    return write_street(tmp_path / "photos" / "south" / "street.png", RED)


def colours_by_input(folder):
    return [(row["input"], row["wall_colour"]) for row in rows(folder)]


def test_labelled_pictures_and_a_window_outside_every_facade(survey, north, out):
    assert survey(north) == 0
    [row] = rows(out)
    assert (row["window_count"], row["window_ratio"], row["ratio_class"]) == ("1", "0.3", "50")
    assert (row["wall_colour"], row["wall_rgb"]) == ("blue", "#141edc")


def test_windows_under_another_class_name_do_not_make_a_facade_blind(survey, north, tmp_path, capsys):
    labels = tmp_path / "labels.json"
    labels.write_text(labels.read_text().replace('"window"', '"Fenster"'))
    assert survey(north) == 1
    assert 'has the class "fenster", but none called "window"' in capsys.readouterr().err


def test_a_picture_does_not_take_the_labels_of_its_namesake(tmp_path, north, south, out, capsys):
    labels = write_street_labels(tmp_path / "photos" / "labels.json", "north/street.png")
    assert windowsmith("survey", tmp_path / "photos", "--labels", labels, "-o", out) == 1
    assert "which is another picture" in capsys.readouterr().err
    assert colours_by_input(out) == [("north/street.png", "blue")]


def test_inputs_of_one_name_keep_their_own_rows_and_marked_pictures(survey, north, south, out, capsys):
    for picture in (north, south):
        survey(picture, "--marked")
    assert 'have "south/street.png"' in capsys.readouterr().err
    write_street(south, (0, 255, 0))
    for picture in (south, north):
        survey(picture, "--marked", "--again")
    assert colours_by_input(out) == [("south/street.png", "green"), ("street.png", "blue")]
    assert sorted(path.name for path in out.glob("*.jpg")) == ["street-2.marked.jpg", "street.marked.jpg"]


@needs_links
def test_one_input_counts_once_by_whichever_path(survey, north, out, tmp_path, monkeypatch, capsys):
    (tmp_path / "link").symlink_to(north.parent)
    monkeypatch.chdir(north.parent)
    for paths in ([tmp_path / "photos"], [north], ["street.png", tmp_path / "link"]):
        assert survey(*paths, "--again") == 0
        assert colours_by_input(out) == [("north/street.png", "blue")]

    moved = north.rename(write_street(tmp_path / "moved" / "street.png"))
    capsys.readouterr()
    survey(moved)
    assert "1 up to date" in capsys.readouterr().out
    survey(write_street(moved, RED))
    assert colours_by_input(out) == [("north/street.png", "maroon")]


def test_a_renamed_picture_renames_its_building_and_counts_once(north, out, tmp_path):
    labels = write_street_labels(tmp_path / "labels.json", "street.png", "4711.png")
    assert windowsmith("survey", north, "--labels", labels, "-o", out) == 0
    renamed = north.rename(north.with_name("4711.png"))
    assert windowsmith("survey", renamed, "--labels", labels, "-o", out) == 0
    assert query(out, "SELECT building FROM buildings") == [("4711",)]


@pytest.mark.parametrize(
    "name", ["facades.csv", "buildings.csv", "facades.gpkg", "facades.html", "unmatched.csv", "street.marked.jpg"]
)
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_that_is_not_exactly_ours_is_kept(survey, north, out, tmp_path, capsys, name, was_ours):
    (tmp_path / "register.csv").write_text("ID\n1\n")
    arguments = north, "--marked", "--again", "--register", tmp_path / "register.csv", "--key", "ID"
    out.mkdir()
    if was_ours:
        survey(*arguments)
    (out / name).write_text("checked by hand")
    for _ in range(2):
        assert survey(*arguments) == 0
    assert (out / name).read_text() == "checked by hand"
    assert [path.name for path in out.glob("*-new*")] == [name.replace(".", "-new.", 1)]
    assert f"Kept {out / name}" in capsys.readouterr().err


def test_a_deleted_marked_picture_is_written_again(survey, north, out):
    survey(north, "--marked")
    (out / "street.marked.jpg").unlink()
    survey(north, "--marked")
    assert (out / "street.marked.jpg").exists()


def test_detect_keeps_corrected_labels_and_pictures(north, out, capsys):
    arguments = "detect", north, "-o", out / "found.json", "--marked", out, "--preset", "paper"
    for _ in range(2):
        assert windowsmith(*arguments) == 0
    assert not list(out.glob("*-new*"))
    for name in ("found.json", "street.marked.jpg"):
        (out / name).write_text("corrected")
    assert windowsmith(*arguments) == 0
    assert (out / "found.json").read_text() == (out / "street.marked.jpg").read_text() == "corrected"
    assert f"{out / 'found-new.json'}: " in capsys.readouterr().out
    assert (out / "street-new.marked.jpg").exists()


def test_capture_keeps_corrected_labels_with_their_pictures(enriched_file, out):
    assert windowsmith("capture", enriched_file, "-o", out, "--labels", "--width", 64) == 0
    (out / "house" / "via_region_data.json").write_text("corrected")
    before = {path: path.read_bytes() for path in (out / "house").iterdir()}
    assert windowsmith("capture", enriched_file, "-o", out, "--labels", "--width", 80) == 0
    assert {path: path.read_bytes() for path in (out / "house").iterdir()} == before
    assert len(list((out / "house-new").iterdir())) == len(before) == 7


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has file names that are not Unicode")
def test_file_names_that_are_not_utf_8(models, tmp_path, house, house_folder):
    name = os.fsdecode(b"caf\xe9")
    out = tmp_path / f"{name} out"
    picture = write_street(tmp_path / name / f"{name}.png")
    shed = write_shed(tmp_path / name / f"{name}.obj")
    labels = write_street_labels(tmp_path / "labels.json", "caf%E9.png")
    for _ in range(2):
        assert windowsmith("survey", picture, shed, "--labels", labels, "--marked", "-o", out) == 0
    names = {(row["source"], row["building"]) for row in rows(out)}
    assert names == {("caf%E9.png", "caf%E9"), ("caf%E9.obj", "Shed")}
    assert len(rows(out)) == 5
    assert "caf%E9.png" in (out / "facades.html").read_text("utf-8")

    assert windowsmith("detect", picture, "-o", out / f"{name}.json", "--preset", "paper", "--marked", out) == 0
    assert json.loads((out / f"{name}.json").read_bytes())["images"][0]["file_name"] == "caf%E9.png"

    folder = shutil.copytree(house_folder, tmp_path / "house")
    model = (folder / "house.obj").rename(folder / f"{name}.obj")
    assert windowsmith("capture", model, "-o", out, "--width", 64) == 0
    assert len(list((out / name).glob("*.png"))) == 6


REGISTERS = {
    "plain.csv": "ID,Straße\n007,Weg 1\n8,=1+1\n".encode(),
    "german.csv": "Gebäudeliste\r\n\r\nID;Straße\r\n007;Weg 1\r\n8;=1+1\r\n;\r\n".encode("cp1252"),
    "unicode.txt": 'id\tStraße\r\n="007"\tWeg 1\r\n8\t=1+1\r\n'.encode("utf-16"),
    "hinted.csv": 'sep=;\n"ID ";Straße\n"007";Weg 1\n8;=1+1\n'.encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", [*REGISTERS, "book.xlsx"])
def test_a_register_is_joined_by_text(survey, north, out, tmp_path, capsys, name):
    survey(north)
    with open_database(out) as database:
        database.store_buildings(OTHER_INPUT, [Facade("007", 0), Facade("7", 0), Facade("wing'); --", 0, parent="8")])
    if name in REGISTERS:
        (tmp_path / name).write_bytes(REGISTERS[name])
    else:
        book = openpyxl.Workbook()
        for row in (("ID", "Straße"), (7, "Weg 1"), (8.0, "=1+1")):
            book.active.append(row)
        book.active["A2"].number_format = "000"
        book.active["B3"].data_type = "s"
        book.save(tmp_path / name)
    assert survey(north, "--register", tmp_path / name, "--key", "ID") == 0
    printed = capsys.readouterr().out
    assert "1 up to date" in printed
    assert "Only in the survey: 7, street" in printed
    joined = {row["building"]: row["register_Straße"] for row in rows(out)}
    assert joined == {"street": "", "007": "Weg 1", "7": "", "wing'); --": "'=1+1"}


def test_a_register_in_an_unknown_code_page_is_refused_before_any_work(survey, north, out, tmp_path, capsys):
    (tmp_path / "register.csv").write_text("ID,Name\nstreet,São João\n", "cp1252")
    arguments = north, "--register", tmp_path / "register.csv", "--key", "ID"
    assert survey(*arguments) == 1
    assert "--encoding" in capsys.readouterr().err
    assert not out.exists()
    assert survey(*arguments, "--encoding", "cp1252") == 0
    assert rows(out)[0]["register_Name"] == "São João"


def test_a_failed_replacement_keeps_the_old_rows(survey, north, out):
    def interrupted():
        yield Facade("street", 0)
        yield Facade("yard", 0)
        raise KeyboardInterrupt

    survey(north)
    with open_database(out) as database, pytest.raises(KeyboardInterrupt):
        database.store_input(SurveySource(path=north, name="street.png"), interrupted(), None)
    assert query(out, "SELECT input, building, window_count FROM buildings") == [("street.png", "street", 1)]


@pytest.mark.parametrize(
    ("change", "message"), [("PRAGMA user_version = 3", "newer Windowsmith"), ("DROP TABLE inputs", "another program")]
)
def test_a_database_that_is_not_ours_is_refused_and_left_alone(survey, north, out, capsys, change, message):
    survey(north)
    query(out, change)
    before = (out / "facades.sqlite").read_bytes()
    assert survey(north) == 1
    assert message in capsys.readouterr().err
    assert (out / "facades.sqlite").read_bytes() == before


@pytest.fixture
def released(out):
    """The output folder, as release 0.2.0 left it."""
    with zipfile.ZipFile(RELEASED_SURVEY) as archive:
        archive.extractall(out)
    return out


def tables_of(folder):
    """Each table's rows, as dicts."""
    with closing(sqlite3.connect(folder / "facades.sqlite")) as database:
        database.row_factory = sqlite3.Row
        names = ("inputs", "buildings", "facades", "windows", "register")
        return {name: [dict(row) for row in database.execute(f"SELECT * FROM {name}")] for name in names}


def test_a_database_of_release_0_2_0_opens_whole(released, tmp_path):
    before = tables_of(released)
    [shed] = [building for building in before["buildings"] if building["building"] == "Shed"]
    assert shed["window_count"] == 0
    shed["window_count"] = None
    for folder in (released, tmp_path / "new"):
        with open_database(folder):
            assert query(folder, "PRAGMA user_version") == [(2,)]

    for name, new_rows in tables_of(released).items():
        for old_row, new_row in zip(before[name], new_rows, strict=True):
            assert old_row.items() <= new_row.items()
        columns = f"PRAGMA table_info({name})"
        assert query(released, columns) == query(tmp_path / "new", columns)
    measured = "SELECT building, measured_area_m2, visible_share FROM buildings WHERE wall_area_m2 ORDER BY 1"
    assert query(released, measured) == [("Apartments", 616, 1), ("Shed", 0, 0)]
    assert query(released, "SELECT status, count(*) FROM facades GROUP BY 1") == [("measured", 8), ("unreadable", 4)]


def test_a_survey_of_release_0_2_0_is_carried_on(models, released, survey, north, south, tmp_path):
    (released / "facades.html").write_text("changed by hand")
    assert survey(south, write_shed(tmp_path / "annex" / "shed.obj", length=12)) == 0
    inputs = "SELECT input FROM buildings ORDER BY 1"
    other_inputs = [("annex/shed.obj",), ("house.obj",), ("north/street.png",), ("shed.obj",), ("south/street.png",)]
    assert query(released, inputs) == [*other_inputs, ("street.png",)]

    # That release had counted this picture twice.
    assert survey(north.parents[1], write_shed(tmp_path / "shed.obj")) == 0
    assert query(released, inputs) == other_inputs
    assert len(rows(released)) == 16
    assert {row["register_Straße"] for row in rows(released) if row["source"] == "house.obj"} == {"Weg 1"}
    assert [path.name for path in released.glob("*-new*")] == ["facades-new.html"]
    assert (released / "facades.html").read_text() == "changed by hand"


@pytest.mark.parametrize("changed", [None, "facades.csv", "facades.html"])
def test_the_files_of_release_0_2_0_are_replaced_unless_they_were_changed(released, survey, south, changed):
    if changed:
        content = (released / changed).read_bytes().replace(b"184.8", b"190.0")
        (released / changed).write_bytes(content)
    assert survey(south) == 0
    assert [path.name.replace("-new", "") for path in released.glob("*-new*")] == [changed] * bool(changed)
    assert not changed or (released / changed).read_bytes() == content


def test_hbjson_is_refused_for_pictures_and_without_its_library(survey, north, out, capsys, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setitem(sys.modules, "honeybee", None)
        survey(north, "--export", "hbjson")
    assert "install windowsmith[hbjson]" in capsys.readouterr().err
    assert not out.exists()
    assert survey(north, "--export", "hbjson") == 1
    assert "needs models" in capsys.readouterr().err
    assert len(rows(out)) == 1

"""A survey that is stopped inside one large file keeps the buildings that are done, and goes on from there."""

from dataclasses import replace

import numpy as np
import pytest
from honeybee.model import Model

from support import city_models
from support.box_houses import HEIGHT, WIDTH, WINDOWS, box_house, moved, painted_front
from support.helpers import windowsmith
from support.survey_helpers import query, rows
from support.tilesets import Model as TileModel
from support.tilesets import b3dm, write_flat_tileset
from windowsmith.core.city import groups
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.pipelines import find_windows, survey_meshes
from windowsmith.core.tiles import plan

pytestmark = pytest.mark.usefixtures("models")

#: Fewer houses in one mesh would count as one building.
HOUSE_COUNT = 5
SPACING = 40


def write_city(folder, texture, count=HOUSE_COUNT):
    picture = city_models.WallPicture(texture.path, WIDTH, HEIGHT, np.array([(0, 0), (1, 1)]), np.zeros((0, 4, 2)))
    houses = []
    for number in range(count):
        house = city_models.box_house(picture, f"house{number}", city_models.PLACE + np.array([SPACING * number, 0, 0]))
        front, *others = house.faces
        houses.append(replace(house, faces=[front, *(replace(face, uvs=None) for face in others)]))
    return city_models.write_city(folder / "street.gml", houses)


def write_mesh(folder, texture):
    house = box_house("street", texture)
    copies = [moved(house, (SPACING * number, 0, 0)) for number in range(HOUSE_COUNT)]
    street = replace(
        house,
        vertices=np.concatenate([copy.vertices for copy in copies]),
        triangles=np.concatenate([house.triangles + number * len(house.vertices) for number in range(HOUSE_COUNT)]),
        uvs=np.tile(house.uvs, (HOUSE_COUNT, 1, 1)),
        texture_of=np.tile(house.texture_of, HOUSE_COUNT),
    )
    write_obj(street, folder / "street.obj")
    return folder / "street.obj"


def write_tileset(folder, texture):
    front = box_house("house", texture).only(np.arange(2))
    tiles = [
        b3dm(TileModel(moved(front, (100 * number, 0, 0)), feature=0).glb(), {"gml_id": [str(number)]}, count=1)
        for number in range(HOUSE_COUNT)
    ]
    return write_flat_tileset(folder / "street", tiles)


@pytest.fixture
def texture(tmp_path):
    return painted_front(tmp_path / city_models.WALL_IMAGE)


@pytest.fixture
def searches(monkeypatch, tmp_path):
    """Makes batches of two houses, and presses Ctrl+C in the second search. Lists the database's buildings at each."""
    monkeypatch.setattr(groups, "GROUP_SIZE", 2)
    monkeypatch.setattr(plan, "PART_BUILDINGS", 2)
    monkeypatch.setattr(survey_meshes, "BATCH_AREA", 2 * WIDTH * HEIGHT)
    stored_counts = []
    search = find_windows.find_windows

    def note_and_search(*arguments, **options):
        stored_counts.append(len(query(tmp_path / "out", "SELECT * FROM buildings")))
        if len(stored_counts) == 2:
            raise KeyboardInterrupt
        return search(*arguments, **options)

    monkeypatch.setattr(find_windows, "find_windows", note_and_search)
    return stored_counts


@pytest.mark.parametrize("write", [write_city, write_mesh, write_tileset])
def test_a_stopped_survey_keeps_what_is_done_and_goes_on(write, texture, searches, tmp_path, capsys):
    model = write(tmp_path, texture)
    out = tmp_path / "out"
    assert windowsmith("survey", model, "-o", out) == 130
    assert "is not finished" in capsys.readouterr().err
    kept = rows(out, "buildings.csv")
    assert len(kept) == 2

    assert windowsmith("survey", model, "-o", out) == 0
    assert "is not finished" not in capsys.readouterr().err
    # The database has each batch before the next is searched, so even a process that is killed keeps it.
    assert searches == [0, 2, 2, 4]
    finished = rows(out, "buildings.csv")
    assert len(finished) == HOUSE_COUNT
    assert all(row in finished for row in kept)
    assert [row["window_count"] for row in rows(out) if row["has_windows"]] == [str(len(WINDOWS))] * HOUSE_COUNT
    assert [path.name for path in out.glob(".*")] == [".windowsmith"]
    assert windowsmith("survey", model, "-o", out) == 0
    assert len(searches) == 4


@pytest.mark.parametrize("change", ["texture", "option", "again"])
def test_nothing_is_reused_after_a_change(change, texture, searches, tmp_path):

    model = write_city(tmp_path, texture, count=3)
    assert windowsmith("survey", model, "-o", tmp_path / "out") == 130
    if change == "texture":
        painted_front(texture.path, windows=WINDOWS[:10])
    options = {"texture": [], "option": ["--threshold", 0.6], "again": ["--again"]}[change]
    assert windowsmith("survey", model, "-o", tmp_path / "out", *options) == 0
    assert len(searches) == 4


def test_a_stopped_second_survey_keeps_the_first_ones_other_rows(texture, searches, tmp_path, capsys):
    model = write_city(tmp_path, texture, count=3)
    out = tmp_path / "out"
    searches += [0, 0]
    assert windowsmith("survey", model, "-o", out) == 0
    before = (out / "facades.csv").read_bytes()
    searches.clear()
    assert windowsmith("survey", model, "-o", out, "--again") == 130
    assert (out / "facades.csv").read_bytes() == before
    assert '"unfinishedInputs":["street.gml"]' in (out / "facades.html").read_text("utf-8")


def test_a_survey_that_is_up_to_date_is_exported_without_a_search(texture, searches, tmp_path, capsys):
    model = write_mesh(tmp_path, texture)
    out = tmp_path / "out"
    searches += [0, 0]
    assert windowsmith("survey", model, "-o", out) == 0
    searches.clear()
    assert windowsmith("survey", model, "-o", out, "--export", "hbjson") == 0
    assert not searches
    assert f"street.hbjson: 5 rooms with {HOUSE_COUNT * len(WINDOWS)} apertures" in capsys.readouterr().out
    assert Model.from_hbjson(str(out / "street.hbjson")).check_all(raise_exception=False) == ""

    (out / "street.hbjson").write_text("with constructions")
    assert windowsmith("survey", model, "-o", out, "--export", "hbjson") == 0
    assert (out / "street.hbjson").read_text() == "with constructions"
    assert (out / "street-new.hbjson").is_file()

"""CityJSONSeq, projected textures and a chosen theme give what the plain file gives."""

import json
import re

import numpy as np
import pytest

from support.city_checks import schema_errors
from support.city_models import PLACE, WallPicture, box_house, cityjson_model, write_city
from windowsmith.core.city.images import ExportedImages
from windowsmith.core.city.json_sequence_writing import write_sequence
from windowsmith.core.city.model import objects_of
from windowsmith.core.city.sources import open_city
from windowsmith.core.errors import InputError
from windowsmith.core.formats.pictures import encode_png


@pytest.fixture
def picture(house, tmp_path):
    picture = WallPicture.of_generated(house)
    picture.copy_to(tmp_path)
    return picture


def polygons_in(path, **options):
    return [polygon for obj in objects_of(open_city(path, **options)) for polygon in obj.geometry_to_search.polygons]


def assert_same_polygons(path, other):
    assert any(polygon.texture for polygon in polygons_in(path))
    for found, wanted in zip(polygons_in(path), polygons_in(other), strict=True):
        assert np.allclose(found.rings, wanted.rings, atol=1e-6, rtol=0)
        assert np.allclose(found.uvs, wanted.uvs, atol=1e-6)
        assert found.surface.type == wanted.surface.type
        if wanted.texture:
            assert found.texture.path.read_bytes() == wanted.texture.path.read_bytes()


def street(picture):
    return [box_house(picture, f"house_{number}", PLACE + np.array([40 * number, 0, 0])) for number in range(3)]


def sequence_lines(houses):
    header = cityjson_model([])
    features = []
    for house in houses:
        members = {name: cityjson_model([house])[name] for name in ("CityObjects", "vertices", "appearance")}
        features.append({"type": "CityJSONFeature", "id": house.id, **members})
    return [json.dumps(line) for line in (header, *features)]


@pytest.mark.parametrize(("start", "separator"), [("", "\n"), ("\ufeff", "\r\n\r\n"), ("\x1e", "\n\x1e")])
def test_a_sequence_reads_as_the_one_file_does(picture, tmp_path, start, separator):
    (tmp_path / "a.city.jsonl").write_bytes((start + separator.join(sequence_lines(street(picture)))).encode())
    assert_same_polygons(tmp_path / "a.city.jsonl", write_city(tmp_path / "a.city.json", street(picture)))


@pytest.mark.parametrize("name", ["a.gml", "a.city.json"])
def test_a_written_sequence_has_a_whole_feature_on_each_line(picture, tmp_path, name):
    source = write_city(tmp_path / name, street(picture))
    written = tmp_path / "out" / "a.city.jsonl"
    images = ExportedImages(written.parent, "a", convert=True, from_blender=False)
    write_sequence(open_city(source), written, images, lambda obj: None)
    assert_same_polygons(written, source)

    header, *features = map(json.loads, written.read_text().splitlines())
    assert (header["CityObjects"], header["vertices"]) == ({}, [])
    assert [(feature["id"], len(feature["vertices"])) for feature in features] == [(f"house_{n}", 8) for n in range(3)]
    # The schema of a feature is that of a file without the first line's members.
    last = {name: value for name, value in features[-1].items() if name not in ("type", "id")}
    (tmp_path / "last.json").write_text(json.dumps(header | last))
    assert schema_errors(tmp_path / "last.json") == set()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[1:], "lacks its first line"),
        (lambda lines: [*lines[:2], lines[2][:50]], "Line 3 is broken"),
        (lambda lines: [lines[0], lines[1].replace("[[[[0,", "[[[[8,"), lines[2]], "outside the vertices"),
    ],
)
def test_a_damaged_sequence_is_refused(picture, tmp_path, spoil, cause):
    (tmp_path / "a.city.jsonl").write_text("\n".join(spoil(sequence_lines(street(picture)))))
    with pytest.raises(InputError, match=cause):
        polygons_in(tmp_path / "a.city.jsonl")


def test_a_projected_texture_gives_the_listed_coordinates(picture, tmp_path):
    house = box_house(picture)
    listed = write_city(tmp_path / "listed.gml", [house])

    def generator(target):
        face = house.faces[int(target[1])]
        slopes = np.linalg.lstsq(face.ring - face.ring[0], face.uvs - face.uvs[0], rcond=1e-9)[0].T
        affine = np.column_stack([slopes, face.uvs[0] - slopes @ face.ring[0]])
        # The matrix is homogeneous, so any multiple of it means the same.
        matrix = " ".join(map(repr, (2 * np.vstack([affine, (0, 0, 0, 1)])).ravel().tolist()))
        return f"<app:TexCoordGen><app:worldToTexture>{matrix}</app:worldToTexture></app:TexCoordGen>"

    text = re.sub(r'<app:TexCoordList>.*?"#b0_(\d)_ring".*?</app:TexCoordList>', generator, listed.read_text())
    assert "TexCoordList" not in text
    (tmp_path / "projected.gml").write_text(text)
    assert_same_polygons(tmp_path / "projected.gml", listed)


@pytest.mark.parametrize("name", ["a.gml", "a.city.json"])
def test_a_named_theme_is_searched_whatever_it_shows(picture, tmp_path, name):
    (tmp_path / "map.png").write_bytes(encode_png(np.full((8, 8, 3), (255, 0, 0), np.uint8)))
    path = write_city(tmp_path / name, [box_house(picture)], [("photo", None), ("heat", "map.png")])
    assert polygons_in(path)[0].theme == "photo"
    assert polygons_in(path, theme="heat")[0].texture.path == tmp_path / "map.png"
    with pytest.raises(InputError, match='choose from "photo", "heat"'):
        open_city(path, theme="night")

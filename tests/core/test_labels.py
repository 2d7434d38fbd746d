"""COCO and VIA files, and the measures computed from them."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.errors import InputError
from windowsmith.core.formats.labels import CATEGORIES, CocoWriter, read_labels, write_via
from windowsmith.core.shapes import boxes as bx
from windowsmith.training.evaluation.metrics import binary_measures
from windowsmith.training.evaluation.results import evaluate
from windowsmith.training.evaluation.scoring import Scene, score


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("labels")


@given(labels=st.lists(st.tuples(st.sampled_from(["window", "door"]), *[st.integers(1, 900)] * 4)), group=st.text())
def test_coco_survives_a_round_trip(folder, labels, group):
    boxes = np.array([(x, y, x + width, y + height) for _, x, y, width, height in labels]).reshape(-1, 4) / 4
    writer = CocoWriter("test", ("window", "door"))
    writer.add_picture("a.png", 500, 500, group=group)
    for (kind, *_), box in zip(labels, boxes, strict=True):
        writer.add_outline(kind, bx.corners(box))
    writer.write(folder / "coco.json")
    [picture] = read_labels(folder / "coco.json")
    assert np.array_equal(picture.boxes, boxes)
    assert (picture.categories, picture.group) == (tuple(kind for kind, *_ in labels), group)


def test_stored_category_ids_keep_their_meaning(tmp_path):
    writer = CocoWriter("test", CATEGORIES)
    writer.write(tmp_path / "coco.json")
    listed = json.loads((tmp_path / "coco.json").read_bytes())["categories"]
    ids = {category["name"]: category["id"] for category in listed}
    assert ids == {"window": 1, "facade": 2, "door": 3, "ignore": 4, "glazing": 5, "balcony": 6, "hidden": 7}


def test_a_picture_carries_its_texel_size_and_whether_it_is_aerial(tmp_path):
    writer = CocoWriter("test", ("window",))
    writer.add_picture("aerial.png", 50, 50, texel_m=0.12, aerial=True)
    writer.add_picture("drawn.png", 50, 50, texel_m=0.02, aerial=False)
    writer.add_picture("unknown.png", 50, 50)
    writer.add_picture("not a number.png", 50, 50, texel_m="NaN")
    writer.write(tmp_path / "coco.json")
    details = [(picture.texel_m, picture.aerial) for picture in read_labels(tmp_path / "coco.json")]
    assert details == [(0.12, True), (0.02, False), (None, None), (None, None)]


_WHOLE_BOXES = st.tuples(st.integers(0, 400), st.integers(0, 400), st.integers(401, 900), st.integers(401, 900))


@given(labels=st.lists(st.tuples(st.sampled_from(CATEGORIES), _WHOLE_BOXES)), as_project=st.booleans())
def test_via_survives_a_round_trip(folder, labels, as_project):
    (folder / "a.png").write_bytes(b"picture")
    writer = CocoWriter("test", CATEGORIES)
    writer.add_picture("a.png", 900, 900)
    for category, box in labels:
        writer.add_outline(category, bx.corners(np.array(box, float)))
    write_via(writer, folder / "via.json", folder, as_project=as_project)
    [picture] = read_labels(folder / "via.json")
    assert picture.path == folder / "a.png"
    assert picture.boxes.tolist() == [list(box) for _, box in labels]
    assert list(picture.categories) == [category.replace("facade", "building") for category, _ in labels]


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ({"name": "rect", "x": 30, "y": 40, "width": -20, "height": -10}, [10, 30, 30, 40]),
        ({"name": "polygon", "all_points_x": [1, 9, 5], "all_points_y": [2, 2, 8]}, [1, 2, 9, 8]),
        ({"name": "circle", "cx": 10, "cy": 20, "r": 5}, [5, 15, 15, 25]),
        ({"name": "ellipse", "cx": 10, "cy": 20, "rx": 8, "ry": 2}, [2, 18, 18, 22]),
        ({"name": "ellipse", "cx": 10, "cy": 20, "rx": 8, "ry": 2, "theta": np.pi / 2}, [8, 12, 12, 28]),
    ],
)
def test_each_via_shape_gives_its_bounding_box(tmp_path, shape, box):
    region = {"shape_attributes": shape, "region_attributes": {"type": "Window ", "ticked": {"window": True}}}
    (tmp_path / "via.json").write_text(json.dumps({"a.png1": {"filename": "a.png", "regions": [region]}}))
    [picture] = read_labels(tmp_path / "via.json")
    assert picture.of("window") == pytest.approx(np.array([box]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco_as_other_tools_write_it(tmp_path, encoding):
    document = {
        "categories": [{"id": "1", "name": " Window"}],
        "images": [{"id": 7, "file_name": "façade.png", "split": "Valid", "group": None, "aerial": "false"}],
        "annotations": [
            {"image_id": 7.0, "category_id": 1, "bbox": ["30", 40, -20, -10], "iscrowd": "0"},
            {"image_id": "7", "category_id": 1.0, "bbox": [0, 0, 5, 5], "iscrowd": 1},
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(document, ensure_ascii=False), encoding)
    [picture] = read_labels(tmp_path / "coco.json")
    assert (picture.path.name, picture.split, picture.group, picture.aerial) == ("façade.png", "val", "", False)
    assert picture.categories == ("window", "ignore")
    assert picture.of("window").tolist() == [[10, 30, 30, 40]]


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ('{"id": 1, "file_name": "a.png", "split": "holdout"}', 'the split "holdout"; use train, val or test'),
        ('{"id": 1, "file_name": null}', "a value is null"),
        ('\n{"id": 1, "file_name": "a.png",}', "line 2 is not valid JSON"),
    ],
)
def test_a_faulty_coco_image_is_refused_with_its_cause(tmp_path, image, message):
    (tmp_path / "coco.json").write_text(f'{{"categories": [], "annotations": [], "images": [{image}]}}')
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "coco.json")


def test_labels_in_a_legacy_code_page_are_refused_for_that_reason(tmp_path):
    (tmp_path / "via.json").write_text('{"a": {"filename": "façade.png", "regions": []}}', "cp1252")
    with pytest.raises(InputError, match="save it again as UTF-8"):
        read_labels(tmp_path / "via.json")


def test_a_real_via_export_and_its_project_form(data, tmp_path):
    export = data / "photos" / "freiburg_via" / "via_region_data.json"
    (tmp_path / "project.json").write_text(
        json.dumps({"_via_img_metadata": json.loads(export.read_bytes())}), "utf-8-sig"
    )
    assert all(picture.path.exists() for picture in read_labels(export))
    for path in (export, tmp_path / "project.json"):
        assert Counter(name for picture in read_labels(path) for name in picture.categories) == {
            "window": 945,
            "building": 89,
        }


_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["annotations", "images", "categories", "regions", "filename", "id"]), inner)
    ),
)


@given(content=_JSON)
def test_garbled_labels_are_refused_or_empty(folder, content):
    (folder / "garbled.json").write_text(json.dumps(content))
    try:
        pictures = read_labels(folder / "garbled.json")
    except InputError as refusal:
        assert "neither a COCO nor a VIA file" in str(refusal)
    else:
        assert not any(picture.categories for picture in pictures)


def test_scores_count_pairs_false_windows_and_ignored_ones():
    labelled = np.array([[0.0, 0, 2, 2], [4, 0, 6, 2], [8, 0, 10, 2]])
    found = np.array([[0.0, 0, 2, 2], [4, 0, 5.2, 2], [0, 5, 1, 6], [8, 8, 9, 9]])
    figures = score([Scene(found, labelled, size=(10, 10), ignored=np.array([[7.0, 7, 10, 10]]))])
    wanted = {
        "windows": 3,
        "precision": 2 / 3,
        "recall": 2 / 3,
        "f1": 2 / 3,
        "f1_75": 1 / 3,
        "iou": 0.8,
        "aspect": 0.2,
        "wwr": 4.6,
        "cover": 6.4 / 13,
    }
    assert figures == pytest.approx(wanted)


def test_classifier_measures():
    truth = np.array([True, False, True, False])
    scores = np.array([0.9, 0.8, 0.7, 0.1])
    wanted = {"accuracy": 0.75, "f1": 0.8, "ap": 5 / 6, "auc": 0.75, "precision": 2 / 3, "recall": 1}
    assert binary_measures(truth, scores > 0.5, scores) == pytest.approx(wanted)


def test_pictures_are_matched_by_name_unless_that_is_ambiguous(tmp_path):
    def coco(name, *pictures):
        writer = CocoWriter("test", ("window",))
        for picture in pictures:
            writer.add_picture(picture, 50, 50)
            writer.add_outline("window", bx.corners(np.array([5.0, 5, 20, 30])))
        writer.write(tmp_path / name)
        return tmp_path / name

    found = coco("found.json", "\u00e9.jpg")
    assert evaluate(found, coco("labels.json", "C:\\photos\\e\u0301.jpg"))["f1"] == 1
    with pytest.raises(InputError, match="two pictures called"):
        evaluate(found, coco("twice.json", "north/\u00e9.jpg", "south/\u00e9.jpg"))

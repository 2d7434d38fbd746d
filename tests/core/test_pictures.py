"""Facades and windows in pictures: the scale, the choice of facades, and older weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from windowsmith.core.geometry.textures import TextureStore
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.networks.facade_votes import Detections
from windowsmith.core.networks.faster_rcnn import FACADE_WEIGHTS_FILE
from windowsmith.core.networks.weights import read_weights, write_weights
from windowsmith.core.pipelines.find_in_picture import PictureSearch
from windowsmith.core.pipelines.picture_facades import choose_facades
from windowsmith.core.settings import Folders, Settings, ViewSettings
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.survey.views import camera_for, take_view

NO_WINDOWS = np.zeros((0, 4))
PICTURE_SIZE = np.array([300.0, 100.0])


@pytest.fixture(scope="module")
def largest_wall(house):
    [surfaces] = WallSet([house.building]).surfaces.values()
    return max((surface.wall for surface in surfaces), key=lambda wall: wall.size.prod())


def view_of(house, wall):
    camera = camera_for(wall, 0, ViewSettings(width=480))
    return take_view({house.building: [wall]}, {}, camera, TextureStore())


def terrace(*scores):
    boxes = np.array([[0.0, 0, 100, 100], [100, 0, 200, 100], [200, 0, 300, 100]])
    best_first = np.argsort(scores)[::-1]
    return Detections(boxes=boxes, scores=np.array(scores))[best_first]


def test_a_doubtful_facade_is_taken_only_in_the_middle_or_for_its_windows():
    offered = terrace(0.9, 0.3, 0.35)
    assert sorted(choose_facades(offered, NO_WINDOWS, PICTURE_SIZE).boxes[:, 0]) == [0, 100]
    windows = np.array([[x, y, x + 10, y + 15] for x in (220, 250, 280) for y in (20, 60)], dtype=float)
    assert sorted(choose_facades(offered, windows, PICTURE_SIZE).boxes[:, 0]) == [0, 100, 200]


def test_a_steep_roof_is_not_labelled_as_a_facade(house, largest_wall):
    assert list(view_of(house, largest_wall).facades) == [largest_wall]
    assert not view_of(house, replace(largest_wall, is_roof=True)).facades


@pytest.mark.usefixtures("models")
def test_a_detector_without_the_dense_head_still_finds_facades(house, largest_wall, tmp_path):
    for path in Folders().weights.glob("*.safetensors"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    weights = read_weights(Folders().weights / FACADE_WEIGHTS_FILE)
    as_in_0_2_0 = {name: tensor for name, tensor in weights.items() if not name.startswith("facade_head.")}
    assert len(as_in_0_2_0) < len(weights)
    write_weights(as_in_0_2_0, tmp_path / FACADE_WEIGHTS_FILE)
    view = view_of(house, largest_wall)
    [facade] = PictureSearch(Settings(), Folders(weights=tmp_path)).find(view.picture)
    assert bx.iou(facade.box, view.facades[largest_wall].box) > 0.8


@pytest.mark.usefixtures("models")
def test_a_close_up_gives_whole_windows_and_not_the_letters_of_a_sign(house):
    texture = cv2.imread(str(house.building.textures[0].path))[..., ::-1]
    close_up = cv2.resize(texture[:, 1280:1472], None, fx=4, fy=4)
    cv2.putText(close_up, "HOBO DOOB 808", (30, 520), cv2.FONT_HERSHEY_SIMPLEX, 2.5, (20, 20, 20), 9)
    facades = PictureSearch(Settings(), Folders()).find(close_up)
    heights = [np.ptp(window.points[:, 1]) for facade in facades for window in facade.windows]
    assert len(heights) == 4
    assert min(heights) > 120


@pytest.mark.usefixtures("models")
def test_a_house_on_dark_ground_is_not_taken_for_one_window():
    picture = np.full((768, 1024, 3), 50, np.uint8)
    picture[120:650, 320:704] = (170, 180, 150)
    for x in range(335, 690, 46):
        for y in range(150, 620, 80):
            picture[y : y + 36, x : x + 26] = (25, 30, 35)
    [facade] = PictureSearch(Settings(), Folders()).find(picture)
    assert len(facade.windows) == 48


@pytest.mark.usefixtures("models")
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (240, 320)])
def test_a_blank_picture_has_no_facade(shape):
    assert PictureSearch(Settings(), Folders()).find(np.full((*shape, 3), 180, np.uint8)) == []


def test_a_facade_grows_along_its_whole_grid():
    offered = Detections(boxes=np.array([[100.0, 0, 200, 100]]), scores=np.array([0.9]))
    windows = np.array([[x, 40, x + 10, 55] for x in range(20, 180, 22)], dtype=float)
    [box] = choose_facades(offered, windows, PICTURE_SIZE).boxes
    assert box == pytest.approx([18, 0, 200, 100])

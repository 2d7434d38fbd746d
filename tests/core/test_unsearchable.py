"""A building that cannot be searched gets its own cause, and hears of Up and Unit only where they can help."""

from dataclasses import replace

import numpy as np
import pytest

from support.box_houses import box_house, front_piece, moved, painted_front
from windowsmith.core.geometry.unsearchable import Cause, UnsearchableError
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Texture


@pytest.fixture(scope="module")
def texture(tmp_path_factory):
    return painted_front(tmp_path_factory.mktemp("front") / "front.png")


def reason_for(building, *neighbours, **options):
    wall_set = WallSet([building], neighbours, **options)
    reason = wall_set.unsearchable[building]
    with pytest.raises(UnsearchableError) as refusal:
        wall_set.require_searchable()
    assert str(refusal.value) == reason.message
    return reason


def suggests_a_pose(reason):
    return "Unit" in reason.message


def test_a_missing_wall_image_is_named_though_the_roof_has_one_too(texture, tmp_path):
    textures = (Texture("roof.jpg", tmp_path / "roof.jpg"), Texture("wall.jpg", tmp_path / "wall.jpg"), texture)
    house = replace(box_house("house", texture), textures=textures, texture_of=np.array([*[1] * 8, 0, 2]))
    reason = reason_for(house)
    assert reason.cause is Cause.UNREADABLE_IMAGES
    assert "wall.jpg" in reason.message
    assert not suggests_a_pose(reason)


def test_an_image_that_the_reader_could_not_use_is_named_once(texture):
    message = 'The image "wall.jpg" is missing.'
    house = replace(box_house("house", texture), texture_of=np.array([*[-1] * 8, 0, 0]), image_errors=(message,))
    reason = reason_for(house)
    assert (reason.cause, reason.message) == (Cause.UNREADABLE_IMAGES, message)
    assert WallSet([house]).warnings == []


def test_a_house_with_only_its_roof_textured_has_no_textured_wall(texture):
    reason = reason_for(replace(box_house("house", texture), texture_of=np.array([*[-1] * 8, 0, 0])))
    assert reason.cause is Cause.NO_TEXTURED_WALL
    assert not suggests_a_pose(reason)


def test_coarse_walls_suggest_the_unit_only_when_their_size_is_odd(texture):
    house = box_house("house", texture)
    blurred = reason_for(replace(house, uvs=house.uvs / 100))
    in_centimetres = reason_for(moved(house, scale=100))
    assert blurred.cause is in_centimetres.cause is Cause.TOO_FEW_TEXELS
    assert not suggests_a_pose(blurred)
    assert suggests_a_pose(in_centimetres)


def test_an_enclosed_house_has_hidden_walls(texture):
    house = box_house("house", texture)
    reason = reason_for(house, moved(house, shift=(-6, -4, 0), scale=2))
    assert reason.cause is Cause.HIDDEN_WALLS
    assert not suggests_a_pose(reason)


def test_a_facade_on_its_back_suggests_a_pose_unless_that_is_known(texture):
    front = front_piece("front", texture)
    lying = replace(front, vertices=front.vertices[:, [0, 2, 1]])
    assert reason_for(lying).cause is Cause.NO_WALL
    assert suggests_a_pose(reason_for(lying))
    assert not suggests_a_pose(reason_for(lying, is_pose_known=True))


def test_one_searchable_building_is_enough(texture):
    house = box_house("house", texture)
    bare = replace(moved(house, (50, 0, 0)), textures=(), texture_of=np.full(10, -1))
    wall_set = WallSet([bare, house])
    wall_set.require_searchable()
    assert list(wall_set.unsearchable) == [bare]
    assert wall_set.warnings == []

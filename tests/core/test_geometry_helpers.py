"""The camera, exposure, poses, tiles, regions, NMS and atlas packing. No model is needed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.box_houses import GLASS, HEIGHT, WIDTH, WINDOWS, box_house, moved, painted_front
from windowsmith.core.errors import InputError
from windowsmith.core.geometry.camera import BACKGROUND, Camera, render
from windowsmith.core.geometry.exposure import exposure
from windowsmith.core.geometry.nms import non_max_suppression
from windowsmith.core.geometry.pose import Pose, choose_pose, enough_to_stand
from windowsmith.core.geometry.regions import regions_by_image
from windowsmith.core.geometry.textures import TextureStore
from windowsmith.core.geometry.tiles import split_tile
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Region, regions_from
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.packing import PAGE, shelf_pack

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    return box_house("house", painted_front(tmp_path_factory.mktemp("front") / "front.png"))


def one_mesh(house, shifts):
    """Copies of the house as one building."""
    return replace(
        house,
        vertices=np.concatenate([house.vertices + shift for shift in shifts]),
        triangles=np.concatenate([house.triangles + copy * len(house.vertices) for copy in range(len(shifts))]),
        uvs=np.tile(house.uvs, (len(shifts), 1, 1)),
        texture_of=np.tile(house.texture_of, len(shifts)),
    )


@pytest.mark.parametrize("away", [(0, -1, 0), (0.6, -0.64, 0.48)])
def test_each_window_is_rendered_where_the_camera_projects_it(house, away):
    origin = np.array([458_900.0, 5_438_700, 110])
    camera = Camera.aimed(np.add(origin, (6, 0, 4.5)), np.array(away, float), distance=40, span=20, size=(320, 240))
    picture, triangle_at = render([moved(house, origin)], camera, TextureStore())
    middles = origin + np.insert(bx.centres(WINDOWS), 1, 0, axis=1)
    x, y = camera.project(middles).astype(int).T
    assert abs(picture[y, x].astype(int) - GLASS).max() < 10
    assert np.isin(triangle_at[y, x], (0, 1)).all()
    assert (picture[triangle_at < 0] == BACKGROUND).all()
    assert triangle_at[0, 0] == -1


def test_the_part_of_a_wall_behind_a_neighbour_is_not_in_the_open(house):
    wall_set = WallSet([house], [moved(house, (WIDTH / 2, -9.1, 0))])
    [front] = wall_set.surfaces[house]
    area, is_open = exposure(front, wall_set.occluders)
    assert area == pytest.approx(WIDTH * HEIGHT / 2)
    assert is_open[:, : WIDTH // 2].all()


def test_a_tile_is_split_into_its_houses_but_a_house_with_sheds_is_not(house):
    shifts = np.arange(6)[:, None] * (20, 0, 0)
    parts = split_tile(one_mesh(house, shifts))
    assert [(part.name, len(part.triangles)) for part in parts] == [(f"house_{number}", 10) for number in range(6)]
    farm = one_mesh(house, shifts[:4])
    assert split_tile(farm) == [farm]


def test_a_point_belongs_to_the_first_box_of_its_image_that_holds_it():
    boxes = [("a", (0, 0, 10, 10)), ("a", (0, 0, 50, 50))]
    assert regions_from(boxes, [("a", (5, 5)), ("a", (99, 5)), ("b", (5, 5))]) == [
        Region("a", (0, 0, 10, 10), ((5, 5),)),
        Region("a", (0, 0, 50, 50)),
        Region("a", None, ((99, 5),)),
        Region("b", None, ((5, 5),)),
    ]


@pytest.mark.parametrize(
    ("region", "message"),
    [
        (Region("back.png"), "No texture is called .* such as front.png"),
        (Region("front.png", box=(500, 0, 600, 50)), "lies outside"),
        (Region("front.png", box=(0, 0, 50, 50), points=((60, 10),)), "lies outside"),
    ],
)
def test_a_region_off_the_textures_is_refused(house, region, message):
    with pytest.raises(InputError, match=message):
        regions_by_image([region], [house], TextureStore())


@given(seeds)
def test_nms_keeps_a_box_unless_a_stronger_kept_one_covers_a_quarter_of_the_smaller(seed):
    rng = np.random.default_rng(seed)
    boxes = bx.around(rng.uniform(0, 8, (30, 2)), rng.uniform(0.5, 3, (30, 2)))
    scores = rng.random(30)
    kept = []
    for index in np.argsort(-scores):
        smaller = np.minimum(bx.areas(boxes[kept]), bx.areas(boxes[index]))
        if (bx.overlap(boxes[kept], boxes[index]) <= smaller / 4).all():
            kept.append(index)
    assert non_max_suppression(boxes, scores).tolist() == sorted(kept)


@given(seeds)
def test_packed_pictures_stay_on_their_page_and_apart(seed):
    sizes = np.random.default_rng(seed).integers(1, 900, (30, 2))
    pictures = [np.broadcast_to(np.uint8(0), (height, width, 3)) for width, height in sizes]
    pages = list(shelf_pack(pictures))
    assert sorted(index for page in pages for index in page) == list(range(30))
    for page in pages:
        corners = np.array(list(page.values()))
        boxes = np.hstack([corners, corners + sizes[list(page)]])
        assert boxes.max() <= PAGE
        assert np.count_nonzero(bx.overlap(boxes[:, None], boxes[None])) == len(boxes)


@pytest.mark.parametrize("lying_windows", [0, 3, 4, 12, 13, 100])
def test_counting_on_cannot_change_a_pose_that_has_won(lying_windows):
    standing = Pose(np.eye(3))
    lying = Pose(np.eye(3), merit=2)
    enough = enough_to_stand(lying_windows)
    assert all(choose_pose(standing, lying, enough + more, lying_windows) is standing for more in range(5))

"""Windows that show the same texels share one crop."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.geometry.crops import write_crops
from windowsmith.core.geometry.placing import place
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building, Outline, Texture
from windowsmith.core.shapes import boxes as bx

BAY = 3.0
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


@pytest.fixture(scope="module")
def texture(tmp_path_factory):
    """Its red is its U and its green its V."""
    steps = (np.arange(128) + 0.5) * 2
    path = tmp_path_factory.mktemp("twins") / "bay.png"
    path.write_bytes(encode_png(np.dstack([*np.meshgrid(steps, steps[::-1]), np.zeros((128, 128))]).astype(np.uint8)))
    return Texture("bay", path)


def wall_of_bays(texture, uv_boxes):
    corners = bx.corners(np.array([(number * BAY, 0, (number + 1) * BAY, BAY) for number in range(len(uv_boxes))]))
    vertices = np.insert(corners.reshape(-1, 2), 1, 0, axis=1)
    triangles = np.concatenate([HALVES + 4 * number for number in range(len(uv_boxes))])
    uvs = bx.corners(np.array(uv_boxes, float)).reshape(-1, 2)[triangles]
    building = Building("wall", vertices, triangles, uvs, (texture,), np.zeros(len(triangles), int))
    [surface] = WallSet([building]).legible(building)
    return surface


@given(seed=st.integers(0, 2**31))
def test_repeated_and_mirrored_bays_share_a_crop_that_shows_each_its_own_texels(texture, tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    # The last two show other texels, though the middle of the last is that of the first.
    uv_boxes = [(0, 0, 1, 1), (1, 0, 0, 1), (3, -1, 4, 0), (0, 0, 0.5, 0.5), (0.3, 0.3, 0.7, 0.7)]
    surface = wall_of_bays(texture, uv_boxes)
    middles = np.array([((number + 0.5) * BAY, BAY / 2) for number in range(5)]) + rng.uniform(-0.05, 0.05, (5, 2))
    boxes = bx.around(middles, rng.uniform(1.4, 1.6, (5, 2)))
    placed = place(surface, [Outline(corners, 1) for corners in bx.corners(boxes)], 0)
    windows, paths = write_crops([(surface, window) for window in placed], tmp_path_factory.mktemp("a"), share=False)

    assert [window.page == windows[0].page for window in windows] == [True, True, True, False, False]
    assert len(paths) == 3
    for number, (window, uv_box) in enumerate(zip(windows, np.array(uv_boxes), strict=True)):
        page = read_picture(paths[window.page])
        places = ((window.uvs * (1, -1) + (0, 1)) * page.shape[1::-1] - 0.5).astype(np.float32)
        shown = cv2.remap(page, places[None], None, cv2.INTER_LINEAR)[0, :, :2]
        shares = window.outline[:, [0, 2]] / BAY - (number, 0)
        assert abs(shown - (uv_box[:2] + shares * bx.sizes(uv_box)) % 1 * 256).max() < 2.5


def test_a_sliver_with_a_squeezed_texture_does_not_enlarge_the_crops_near_it(texture, tmp_path):
    corners = np.array([(0, 0), (BAY, 0), (BAY, BAY), (0, BAY), (0.002, 0)])
    triangles = np.array([[4, 1, 2], [0, 2, 3], [0, 4, 2]])
    uvs = corners[triangles] / BAY
    uvs[2, 1] = (1, 0)
    building = Building("wall", np.insert(corners, 1, 0, axis=1), triangles, uvs, (texture,), np.zeros(3, int))
    [surface] = WallSet([building]).legible(building)
    assert surface.densities.max() > 10_000
    [window] = place(surface, [Outline(bx.corners(np.array([1.0, 1, 2, 2])), 1)], 0)
    _, [path] = write_crops([(surface, window)], tmp_path, share=False)
    assert 2 * 128 / BAY < max(read_picture(path).shape) < 100

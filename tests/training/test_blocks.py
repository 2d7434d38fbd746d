"""Generated city blocks, and the frames that the facade detector is taught with: their labels fit their pixels."""

import numpy as np
import pytest

from windowsmith.core.shapes import boxes as bx
from windowsmith.training.data.sample import Label, Sample
from windowsmith.training.data.street_pictures import random_frame
from windowsmith.training.synthetic.blocks import block_view
from windowsmith.training.synthetic.skins import piece_of


def white_with_black(boxes, label, width, height):
    picture = np.full((height, width, 3), 255, np.uint8)
    for x0, y0, x1, y1 in boxes:
        picture[y0:y1, x0:x1] = 0
    return Sample.of(picture, boxes, [label] * len(boxes))


def levels_at(picture, points):
    x, y = points.astype(int).T
    return picture[y, x, :3].mean(axis=1)


@pytest.fixture(scope="module")
def skin():
    windows = [(x, y, x + 18, y + 20) for x in (8, 50, 110) for y in (10, 45, 80)]
    return white_with_black(windows, Label.WINDOW, width=150, height=120)


@pytest.mark.parametrize("seed", range(20))
def test_a_piece_of_a_mirrored_facade_keeps_its_windows(skin, seed):
    rng = np.random.default_rng(seed)
    piece = piece_of(skin, start=rng.integers(-20, 300, 2), size=rng.integers(100, 500, 2))
    is_unlabelled = piece.image[..., 0] == 0
    for x0, y0, x1, y1 in piece.boxes.astype(int):
        assert not piece.image[y0:y1, x0:x1, :3].any()
        is_unlabelled[y0:y1, x0:x1] = False
    # Only windows that the edge cuts may go without a label.
    assert not is_unlabelled[20:-20, 20:-20].any()


def test_the_windows_of_blocks_are_labelled_where_they_show(skin):
    darker = []
    for seed in range(12):
        view = block_view(np.random.default_rng(seed), [skin], [], width=240)
        for facade in view.facades.values():
            windows = facade.windows[bx.sizes(facade.windows).min(axis=1) > 4]
            x0, y0, x1, y1 = facade.box.astype(int)
            darker.extend(levels_at(view.picture, bx.centres(windows)) < view.picture[y0:y1, x0:x1].mean())
    assert len(darker) > 100
    assert np.mean(darker) > 0.95


@pytest.mark.parametrize("seed", range(20))
def test_a_facade_follows_its_picture_into_a_frame(seed):
    sample = white_with_black([(60, 70, 170, 180)], Label.FACADE, width=352, height=264)
    framed = random_frame(np.random.default_rng(seed), sample, (288, 224))
    is_black = (framed.image[..., 0] < 128) & (framed.image[..., 3] > 0)
    assert np.allclose(framed.boxes[0], bx.bounds(np.argwhere(is_black)[:, ::-1]) + np.array([0, 0, 1, 1]), atol=1)

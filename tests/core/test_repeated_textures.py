"""An image that a wall repeats is read once, and gives the windows that reading the whole wall does."""

from dataclasses import replace

import numpy as np
import pytest

from support.helpers import flat_wall
from windowsmith.core.detection.loaded_networks import networks_for
from windowsmith.core.detection.stamping import read_each_texel_once
from windowsmith.core.facade.facade_map import GLASS
from windowsmith.core.geometry.repeats import find_patterns
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.pipelines.wall_pictures import WallView
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx

#: The width and the height of one repeat in metres, and the repeats along the wall and up it.
BAY = np.array([3.7, 3.1])
REPEATS = np.array([12, 11])


def repeating_wall(folder, *, mirrored=False, repeats=REPEATS):
    """Returns a wall whose image shows one window off its middle, and the wall's picture with its patterns."""
    rgb = np.full((62, 74, 3), (196, 182, 160), np.uint8)
    rgb[12:46, 10:38] = 240
    rgb[14:44, 12:23] = rgb[14:44, 25:36] = (40, 52, 66)
    building = flat_wall(folder, rgb, *(BAY * repeats))
    uvs = building.uvs * repeats * (-1 if mirrored else 1, 1)
    building = replace(building, uvs=uvs.astype(building.uvs.dtype))
    [surface] = WallSet([building]).legible(building)
    return WallView.whole(surface).picture(patterns=find_patterns([surface]).get(surface))


@pytest.mark.parametrize("mirrored", [False, True])
def test_stamped_windows_lie_where_the_whole_wall_shows_them(tmp_path, mirrored):
    wall = repeating_wall(tmp_path, mirrored=mirrored)
    networks = networks_for(Settings(), Folders())
    pixels_read = []

    def read(pictures):
        pixels_read.extend(np.count_nonzero(picture.pixels[..., 3]) for picture in pictures)
        return networks.proposer.propose_many([picture.pixels for picture in pictures])

    [stamped] = read_each_texel_once([wall], read)
    assert sum(pixels_read) < wall.pixels[..., 3].size / 5
    whole = networks.proposer.propose_many([wall.pixels])[0]
    found, expected = (one.candidates.boxes[one.candidates.scores > 0.3] for one in (stamped, whole))
    assert len(found) == len(expected) == len(bx.pair_up(found, expected, 0.8)) == REPEATS.prod()
    glass, expected_glass = (one.facade_map.chance_of(*GLASS) > 0.5 for one in (stamped, whole))
    assert (glass & expected_glass).sum() / (glass | expected_glass).sum() > 0.8


def test_an_image_that_is_shown_once_is_read_on_its_wall(tmp_path):
    assert repeating_wall(tmp_path, repeats=np.array([1, 1])).repeats is None

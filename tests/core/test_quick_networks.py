"""The quick forms of the prompter and of EDSR, against the networks as they are trained."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.detection.cells import BOX, MAP, SCORE, read_on_sheets, read_pictures
from windowsmith.core.detection.tiling import cut_into_tiles
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.networks import edsr
from windowsmith.core.networks.device import Device
from windowsmith.core.networks.prompter import load_prompter
from windowsmith.core.networks.quick_prompter import QuickPrompter
from windowsmith.core.networks.sheets import SQUARE, lay_out_sheets
from windowsmith.core.networks.weights import read_weights, write_weights
from windowsmith.core.pipelines.wall_pictures import WallView
from windowsmith.core.settings import Folders
from windowsmith.core.util.progress import no_progress

FULL_PRECISION = Device(torch.device("cpu"), torch.float32)


def both_readings(house, device, weights_folder=None):
    """Returns the cells of some walls as the quick form reads them together, and as the network reads each alone."""
    walls = [WallView.whole(wall).picture().pixels for wall in WallSet([house.building]).legible(house.building)]
    pictures = [*walls[:3], walls[0][:96, :64], walls[1][20:29, 5:140]]
    tiles = [tile for picture in pictures for tile in cut_into_tiles(0, picture)]
    network = load_prompter((weights_folder or Folders().weights) / "prompter.safetensors").eval()
    together = dict(read_on_sheets(QuickPrompter(network, device), device, tiles, no_progress))
    alone = dict(read_pictures(network, FULL_PRECISION, [tile.pixels for tile in tiles], no_progress))
    return [np.vstack([np.vstack(cells[index]) for index in range(len(tiles))]) for cells in (together, alone)]


def test_pictures_on_one_sheet_do_not_see_each_other(house):
    quick, alone = both_readings(house, FULL_PRECISION)
    np.testing.assert_allclose(quick[:, BOX], alone[:, BOX], atol=0.02)
    np.testing.assert_allclose(quick[:, SCORE], alone[:, SCORE], atol=1e-3)
    np.testing.assert_allclose(quick[:, MAP], alone[:, MAP], atol=1e-3)


def test_eight_bits_move_a_window_by_a_fraction_of_a_pixel(house):
    device = Device.choose("cpu")
    if not device.uses_integers:
        pytest.skip("this processor runs the networks in floats")
    quick, alone = both_readings(house, device)
    errors = abs(quick - alone)[alone[:, SCORE] > 0.3]
    assert len(errors) > 50
    assert errors[:, BOX].mean() < 0.25
    assert errors[:, SCORE].mean() < 0.03


def test_a_prompter_of_version_1_bears_eight_bits_although_its_newer_branches_are_all_zero(house, tmp_path):
    weights = read_weights(Folders().weights / "prompter.safetensors")
    old = {key: value for key, value in weights.items() if key.startswith(("trunk", "lateral", "blend", "head"))}
    for part in ("weight", "bias"):
        old[f"predict.{part}"] = torch.cat([weights[f"predict_scores.{part}"][:2], weights[f"predict_boxes.{part}"]])
    write_weights(old, tmp_path / "prompter.safetensors")
    quick, alone = both_readings(house, Device.choose("cpu"), tmp_path)
    assert abs(quick - alone)[alone[:, SCORE] > 0.1, SCORE].mean() < 0.03


@given(st.lists(st.tuples(st.integers(1, 1200), st.integers(1, 1200) | st.integers(1, 100)), max_size=40))
def test_each_picture_gets_one_place_with_a_gap_around_it(shapes):
    sheets = lay_out_sheets([np.broadcast_to(0, shape) for shape in shapes])
    assert sorted(index for sheet in sheets for index in sheet.places) == list(range(len(shapes)))
    for sheet in sheets:
        picture_at = sheet.picture_at()
        assert (picture_at[-1] < 0).all()
        assert (picture_at[:, -1] < 0).all()
        for index, place in sheet.places.items():
            assert (place.height, place.width) == tuple(-(-side // SQUARE) for side in shapes[index])
            rows = slice(max(place.row - 1, 0), place.row + place.height + 1)
            around = picture_at[rows, max(place.column - 1, 0) : place.column + place.width + 1]
            assert set(around.ravel()) == {-1, index}
            assert (around == index).sum() == place.height * place.width


def test_edsr_enlarges_a_crop_alike_with_and_without_padding(monkeypatch):
    network = edsr.load_edsr(Folders().weights / "edsr.safetensors")
    crop = 255 * torch.rand(1, 3, 21, 30, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        padded = network(crop, 3)
        monkeypatch.setattr(edsr, "SIDE_STEP", 1)
        torch.testing.assert_close(padded, network(crop, 3), atol=0.01, rtol=0)

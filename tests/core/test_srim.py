"""Algorithms 1 and 2, and the resizers."""

import shutil
import sys

import cv2
import numpy as np
import pytest
import torch
from torch.nn import functional as F

from windowsmith.core.errors import EngineError
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.networks import srim
from windowsmith.core.networks.device import Device
from windowsmith.core.networks.edsr import Edsr
from windowsmith.core.networks.weights import read_weights
from windowsmith.core.settings import Folders
from windowsmith.training.trainers.edsr import shrink

CPU = Device(torch.device("cpu"), torch.float32)


def test_algorithm_1_gives_the_shortest_sequence_for_each_scale():
    assert list(srim.scale_combinations((2, 3, 4)).items()) == [
        *[(4, (4,)), (3, (3,)), (2, (2,)), (16, (4, 4)), (12, (4, 3)), (8, (4, 2)), (9, (3, 3)), (6, (3, 2))],
        *[(24, (4, 3, 2)), (18, (3, 3, 2))],
    ]
    assert srim.scale_combinations((2, 4, 8)) == {8: (8,), 4: (4,), 2: (2,), 16: (8, 2)}


@pytest.mark.parametrize(
    ("size", "sequence"),
    [((12, 9), [4, 3, 2]), ((14, 60), [4, 4]), ((25, 25), [3, 3]), ((32, 40), [4, 2]), ((300, 300), [2])],
)
def test_algorithm_2_brings_the_shorter_side_nearest_to_224(size, sequence):
    applied = []

    def enlarge(crops, factor):
        applied.append(factor)
        return F.interpolate(crops, scale_factor=factor)

    assert srim.match_input(torch.zeros(1, 3, *size), enlarge, srim.scale_combinations((2, 3, 4))).shape == (
        1,
        3,
        224,
        224,
    )
    assert applied == sequence


@pytest.mark.parametrize("name", ["edsr", "espcn", "fsrcnn", "lapsrn", "nearest", "bilinear", "bicubic", "lanczos"])
def test_each_resizer_keeps_the_picture_and_the_order_of_crops(name, data, house):
    atlas = read_picture(house.building.textures[0].path)
    atlas = cv2.resize(atlas, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    crops = [atlas[10:38, 6:26], atlas[44:70, 33:63], atlas[42:70, 6:26]]
    with CPU.inference():
        resized = srim.resize_all(
            crops, srim.load_resizer(name, Folders(super_resolution=data / "super_resolution"), CPU)
        )
    for crop, large in zip(crops, resized, strict=True):
        back = F.adaptive_avg_pool2d(large, crop.shape[:2]).permute(1, 2, 0).numpy()
        assert abs(back - crop).mean() < 10


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode file names")
@pytest.mark.parametrize("name", ["edsr", "espcn"])
def test_weights_are_read_from_a_folder_whose_name_is_not_utf_8(name, data, tmp_path):
    usual = Folders(super_resolution=data / "super_resolution")
    folder = tmp_path / b"caf\xe9".decode(errors="surrogateescape")
    folder.mkdir()
    for path in (usual.weights / "edsr.safetensors", *usual.super_resolution.glob("ESPCN*")):
        shutil.copy(path, folder)
    crop = np.random.default_rng(0).integers(256, size=(60, 60, 3), dtype=np.uint8)
    with CPU.inference():
        expected = srim.resize_all([crop], srim.load_resizer(name, usual, CPU))
        resized = srim.resize_all(
            [crop], srim.load_resizer(name, Folders(weights=folder, super_resolution=folder), CPU)
        )
    assert torch.equal(resized[0], expected[0])


def test_a_missing_published_model_is_named(tmp_path):
    with pytest.raises(EngineError, match=r"ESPCN_x2\.pb is not in"):
        srim.load_resizer("espcn", Folders(super_resolution=tmp_path), CPU)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_shipped_edsr_beats_bicubic_on_a_facade_it_has_not_seen(house, scale):
    network = Edsr()
    network.load_state_dict(read_weights(Folders().weights / "edsr.safetensors"))
    sharp = CPU.tensor(read_picture(house.building.textures[0].path)[None, :240, :480])
    small = shrink(sharp, scale)
    with torch.no_grad():
        errors = [
            F.mse_loss(large, sharp)
            for large in (network(small, scale), F.interpolate(small, scale_factor=scale, mode="bicubic"))
        ]
    assert 10 * np.log10(errors[1] / errors[0]) > 0.5

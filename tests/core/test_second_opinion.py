"""When the adviser is asked, how its reading is merged, and that it finds what the prompter misses."""

import numpy as np
import pytest
import torch

from windowsmith.core.detection import second_opinion
from windowsmith.core.detection.cells import BOX, MAP, SCORE
from windowsmith.core.detection.default_preset import Stages, find_on_walls
from windowsmith.core.detection.loaded_networks import networks_for
from windowsmith.core.detection.second_opinion import SecondOpinion, is_mostly_glazing, is_unsure, merge_readings
from windowsmith.core.detection.tiling import Tile
from windowsmith.core.networks.device import Device
from windowsmith.core.networks.dino import load_dino
from windowsmith.core.networks.prompter import MapClass
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.util.progress import no_progress
from windowsmith.core.util.stopwatch import Stopwatch
from windowsmith.training.data.datasets import load_photos
from windowsmith.training.data.sample import Label
from windowsmith.training.evaluation.scoring import Scene, score
from windowsmith.training.evaluation.validation import as_wall_picture


def reading(chance, side=40, box=(10, 10, 30, 30)):
    """The cells of a wall with windows of 5 by 5 cells, to which the reader gives this chance."""
    is_window = (np.indices((side, side)) % 10 < 5).all(axis=0)
    cells = np.zeros((side, side, 6 + len(MapClass)), np.float32)
    cells[..., BOX] = box
    cells[..., SCORE] = chance * is_window
    cells[..., MAP][..., MapClass.WINDOW] = chance * is_window
    cells[..., MAP][..., MapClass.WALL] = 1 - chance * is_window
    return cells


def test_only_a_wall_with_doubtful_windows_is_read_again():
    assert [is_unsure(reading(chance)) for chance in (0.01, 0.15, 0.6, 0.97)] == [False, True, True, False]
    assert not is_unsure(reading(0.5, side=12))


def test_the_surer_reader_decides_between_boxes_of_different_openings():
    merged = merge_readings(reading(0.2), reading(0.9, box=(10, 10, 18, 30)))
    assert merged[0, 0, BOX].tolist() == [10, 10, 18, 30]
    assert 0.7 < merged[0, 0, SCORE] < 0.9
    assert merged[..., MAP].sum(axis=-1) == pytest.approx(1)


def test_boxes_of_one_opening_stay_nearer_to_the_prompters():
    assert 30 < merge_readings(reading(0.2), reading(0.9, box=(10, 10, 32, 30)))[0, 0, 2] < 31


def test_a_wall_is_described_as_its_pieces_are(models):
    dino = load_dino(models)
    wall = torch.full((1, 4, 384, 384), 255.0)
    # Each quarter has stripes of its own, and a flat rim so that enlarging it does not depend on its neighbours.
    wall[:, :3] = 128
    for number, (top, left) in enumerate([(0, 0), (0, 192), (192, 0), (192, 192)]):
        wall[:, :3, top + 8 : top + 184, left + 8 : left + 184 : 9 + 7 * number] = 20
    whole = dino.describe_walls(wall)
    assert torch.allclose(whole[..., :16, 16:], dino.describe_walls(wall[..., :192, 192:]), atol=0.01)
    assert not torch.allclose(whole[..., :16, 16:], whole[..., 16:, :16], atol=0.5)


def test_it_finds_more_on_walls_like_none_that_were_trained_on(models, data):
    at_night = load_photos([data / "photos" / "buildings" / "annotations.json"], ["val"])[:8]
    pictures = [as_wall_picture(wall) for wall in at_night]
    networks = networks_for(Settings(), Folders())

    def f1(is_advised):
        stages = Stages(second_opinion=is_advised, verifier=False, sam2=False)
        scenes = []
        for wall, outlines in zip(
            at_night, find_on_walls(pictures, Settings(), networks, Stopwatch(), stages=stages), strict=True
        ):
            found = [bx.bounds(each.points) for each in outlines if each.kind == "window" and each.score > 0.5]
            size = wall.sample.image.shape[1::-1]
            scenes.append(Scene(np.reshape(found, (-1, 4)), wall.sample.boxes_of(Label.WINDOW), size))
        return score(scenes)["f1"]

    assert f1(is_advised=True) > f1(is_advised=False) + 0.05


def test_doubt_about_a_few_windows_among_many_sure_ones_is_left():
    cells = reading(0.97, side=80)
    cells[:40, :40] = reading(0.5)
    assert is_unsure(cells[:40, :40])
    assert not is_unsure(cells)


def test_a_curtain_wall_is_told_from_a_wall_of_windows():
    cells = reading(0.9)
    assert not is_mostly_glazing(cells)
    cells[..., MAP][..., [MapClass.WALL, MapClass.GLAZING]] = cells[..., MAP][..., [MapClass.GLAZING, MapClass.WALL]]
    assert is_mostly_glazing(cells)


def test_the_adviser_reads_only_the_doubted_part_and_its_boxes_land_there(monkeypatch):
    cells = reading(0, side=100)
    cells[60:, 50:90] = reading(0.3)
    tile = Tile(0, owned=np.array([0, 0, 400, 400]), corner=np.zeros(2, int), pixels=np.zeros((400, 400, 4), np.uint8))
    shapes = []

    def read_pictures(network, device, pictures, progress):
        shapes.extend(picture.shape[:2] for picture in pictures)
        yield 0, reading(0.9, side=80, box=(0, 0, 8, 8))

    monkeypatch.setattr(second_opinion, "read_pictures", read_pictures)
    monkeypatch.setattr(SecondOpinion, "_network", None)
    [(_, merged)] = SecondOpinion(Folders(), Device.choose("cpu")).revise([tile], [(0, cells)], (), no_progress)
    assert shapes == [(4 * 56, 4 * 66)]
    assert merged[44, 34, BOX].tolist() == [136, 176, 144, 184]
    assert not merged[:44, :, SCORE].any()

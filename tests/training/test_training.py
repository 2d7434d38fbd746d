"""`windowsmith train`, `experiment` and `compare-resizers`, for a few steps on generated pictures."""

import shutil

import numpy as np
import pytest
import torch

from windowsmith.cli.main import main
from windowsmith.core.detection.loaded_networks import networks_for
from windowsmith.core.formats.labels import CocoWriter, read_labels
from windowsmith.core.formats.pictures import encode_png, read_picture
from windowsmith.core.networks.device import Device
from windowsmith.core.networks.weights import read_weights
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.training.data.datasets import load_walls
from windowsmith.training.data.sample import Label
from windowsmith.training.evaluation.experiment import build_crop_set
from windowsmith.training.synthetic.facades import random_facade
from windowsmith.training.trainers import faster_rcnn, loop, prompter

AERIAL = ("tex3473.jpg", "tex7278.jpg")
pytestmark = pytest.mark.usefixtures("models")


def windowsmith(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    writer = CocoWriter("generated", ("window", "facade", "ignore"))
    for seed in range(14):
        facade = random_facade(np.random.default_rng(seed), 16, 14, 20)
        (folder / f"{seed}.png").write_bytes(encode_png(facade.image[..., :3]))
        writer.add_picture(f"{seed}.png", 320, 280)
        writer.add_outline("facade", bx.corners(np.array([0, 0, 320, 280])))
        for box, label in zip(facade.boxes, facade.labels, strict=True):
            writer.add_outline("window" if label == Label.WINDOW else "ignore", bx.corners(box))
    writer.write(folder / "labels.json")
    return folder / "labels.json"


def test_trained_weights_load_in_place_of_the_shipped_ones(photos, tmp_path):
    windowsmith(
        "train",
        "prompter",
        "--photos",
        photos,
        "--steps",
        2,
        "--fine-tune",
        "--blend",
        Folders().weights,
        "-o",
        tmp_path,
    )
    windowsmith("train", "edsr", "--photos", photos, "--steps", 2, "-o", tmp_path)
    windowsmith("train", "verifier", "--photos", photos, "--steps", 2, "-o", tmp_path)
    windowsmith("train", "adviser", "--photos", photos, "--steps", 1, "-o", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in Folders().weights.glob("*.safetensors")}
    crop = [read_picture(photos.with_name("0.png"))[:40, :40]]
    own, shipped = (
        networks_for(Settings(), f).verifier.judge(crop).logits for f in (Folders(weights=tmp_path), Folders())
    )
    assert np.isfinite(own).all()
    assert (own != shipped).all()


@pytest.mark.parametrize("network", ["edsr", "verifier", "adviser"])
def test_fine_tuning_goes_on_from_the_given_weights(photos, tmp_path, network):
    windowsmith("train", network, "--photos", photos, "--steps", 1, "--fine-tune", "--pace", 0.01, "-o", tmp_path)
    tuned = read_weights(tmp_path / f"{network}.safetensors")
    shipped = read_weights(Folders().weights / f"{network}.safetensors")
    assert all(torch.allclose(tuned[key], shipped[key], atol=0.005) for key in shipped if key.endswith("weight"))


def test_a_second_run_keeps_the_first_ones_weights(photos, tmp_path):
    windowsmith("train", "edsr", "--photos", photos, "--steps", 1, "-o", tmp_path)
    first = (tmp_path / "edsr.safetensors").read_bytes()
    windowsmith("train", "edsr", "--photos", photos, "--steps", 2, "-o", tmp_path)
    assert (tmp_path / "edsr.safetensors").read_bytes() != first
    assert [path.read_bytes() for path in (tmp_path / "earlier").iterdir()] == [first]


def test_early_stopping_keeps_the_best_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 1)
    network = torch.nn.Linear(1, 1)
    biases = []

    def lowest_at_the_second_step():
        biases.append(network.bias.item())
        return abs(len(biases) - 2)

    run = loop.Run(output=tmp_path, models_folder=tmp_path, device=Device.choose("cpu"), steps=20, seed=0)
    loop.fit(run, "line", network, lambda _: network.bias.sum(), 0.1, lowest_at_the_second_step)
    assert len(set(biases)) == 2 + loop.PATIENCE
    assert network.bias.item() == biases[1]


def test_the_facade_detector_trains_as_the_paper_and_stops_early(photos, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 1)
    monkeypatch.setattr(loop, "PATIENCE", 1)
    measured = []

    def fit_with_a_loss_that_turns(run, name, network, loss_of, rate, unseen_loss):
        # When the real loss turns depends on the processor's rounding.
        def turning():
            measured.append(unseen_loss())
            return abs(len(measured) - 2)

        assert rate == 0.0005
        loop.fit(run, name, network, loss_of, rate, turning)

    monkeypatch.setattr(faster_rcnn, "fit", fit_with_a_loss_that_turns)
    windowsmith("train", "facades", "--photos", photos, "--paper", "--fine-tune", "--steps", 9, "-o", tmp_path)
    assert "Stopped early at step 3" in capsys.readouterr().out
    assert len(set(measured)) == 3
    assert np.isfinite(measured).all()
    own, shipped = (read_weights(folder / "facades.safetensors") for folder in (tmp_path, Folders().weights))
    assert own.keys() == shipped.keys()
    assert not all(torch.equal(own[key], shipped[key]) for key in own)


def test_an_interrupted_run_resumes_to_the_same_weights(photos, tmp_path, monkeypatch):
    command = "train", "prompter", "--photos", photos, "--steps", 3, "--device", "cpu", "-o"
    windowsmith(*command, tmp_path / "whole")
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY", 1)
    loss = prompter.dense_loss
    calls = []

    def interrupted_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(prompter, "dense_loss", interrupted_once)
    assert main([*map(str, command), str(tmp_path / "resumed")]) == 130
    windowsmith(*command, tmp_path / "resumed")
    assert len(calls) == 4
    whole, resumed = (read_weights(tmp_path / name / "prompter.safetensors") for name in ("whole", "resumed"))
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)


def test_aerial_textures_are_straightened_and_labelled(data, tmp_path):
    for name in AERIAL:
        shutil.copy(data / "aerial_textures" / "berlin" / "images" / name, tmp_path)
    windowsmith("train", "labels", "--aerial", tmp_path, "-o", tmp_path / "labels")
    pictures = read_labels(tmp_path / "labels" / "annotations.json")
    assert len(pictures) == len(AERIAL)
    assert all(picture.path.exists() and len(picture.of("window")) >= 10 for picture in pictures)


def test_the_crop_set_is_balanced_and_keeps_each_building_in_one_split(photos):
    walls = load_walls([photos])
    for number, wall in enumerate(walls):
        wall.sample.image[..., 0] = number
    crops = build_crop_set(walls, 300, seed=0)
    buildings = np.array([crop[0, 0, 0] for crop in crops.crops])
    assert all(len(set(crops.split[buildings == number])) == 1 for number in set(buildings))
    assert 0.45 < crops.is_window.mean() < 0.65
    assert 0.6 < (crops.split == 0).mean() < 0.8


@pytest.mark.parametrize("extent", [[], ["--last-block"]])
def test_the_experiment_prints_table_1(photos, capsys, extent):
    small = "--crops", 24, "--seeds", 2, "--epochs", 1, "--batch", 8
    windowsmith("experiment", "--photos", photos, "--resizers", "bilinear", *small, *extent)
    header, _, row = capsys.readouterr().out.strip().splitlines()[-3:]
    assert header == "|  | accuracy | f1 | ap | auc | precision | recall |"
    assert row.startswith("| bilinear |")
    assert row.count("±") == 6


def test_resizers_are_compared_on_classified_crops(data, tmp_path, capsys):
    pictures = {"palace": "photos/cmp/images/cmp_b0004.jpg", "solar_dish": "aerial_textures/berlin/images/tex10.jpg"}
    for name, source in pictures.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "crop.png").write_bytes(encode_png(read_picture(data / source)[::3, ::3]))
    windowsmith("compare-resizers", tmp_path, "--resizers", "nearest", "edsr")
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.strip().splitlines()[-2:]]
    assert [(row[0], row[-1]) for row in rows] == [("nearest", "1.000"), ("edsr", "1.000")]
    (tmp_path / "palace").rename(tmp_path / "not a class")
    assert main(["compare-resizers", str(tmp_path)]) == 1

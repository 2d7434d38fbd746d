"""What the default preset finds on generated walls and on real models."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import shapely
import torch
import torchvision

from support.helpers import assert_same_windows, flat_wall, reported
from windowsmith.cli.main import main
from windowsmith.core.detection.proposing import HALO, TILE
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.geometry.scale import PIXELS_PER_METRE
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building
from windowsmith.core.networks.resnet import short_resnet18
from windowsmith.core.networks.verifier import imagenet_resnet50
from windowsmith.core.pipelines.find_windows import find_windows
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.training.evaluation.results import evaluate
from windowsmith.training.synthetic.openings import paint_window
from windowsmith.training.synthetic.painting import Canvas
from windowsmith.training.synthetic.window_style import WindowStyle

pytestmark = pytest.mark.usefixtures("models")


def find(building, folder):
    return find_windows(WallSet([building]), Settings(), Folders(), folder)


def enrich(model, folder):
    assert main(["enrich", str(model), "-o", str(folder)]) == 0
    return reported(folder / f"{model.stem}.windows.json")


def test_a_huge_tiled_wall_has_no_cut_or_doubled_window_and_shares_atlas_pages(house, tmp_path):
    # One 3 x 3.1 m bay of the house, whose window then falls on every kind of tile border.
    bay = read_picture(house.building.textures[0].path)[22:121, :96]
    wall = flat_wall(tmp_path, bay, 3 * 45, 99 / 32 * 25)
    assert min(np.ptp(wall.vertices, axis=0)[[0, 2]]) * PIXELS_PER_METRE > TILE + HALO
    findings = find(Building(**vars(wall) | {"uvs": wall.uvs * (45, 25)}), tmp_path)
    first = house.windows[0] - (-12, -7, house.building.vertices[:, 2].max() - 121 / 32)
    truth = [first + np.array([3 * column, 0, 99 / 32 * row]) for row in range(25) for column in range(45)]
    assert_same_windows([window.outline for window in findings.windows[0]], truth)
    assert len(truth) > 1000
    assert len(findings.pages) < 10


@pytest.mark.parametrize(("shape", "fill"), [("square", 1), ("arched", 0.92), ("round", np.pi / 4)])
def test_round_and_arched_windows_keep_their_outline(tmp_path, shape, fill):
    rng, colour = np.random.default_rng(3), np.array([215.0, 200, 175])
    canvas = Canvas(12, 8, 40, colour)
    style = WindowStyle(
        **vars(WindowStyle.random(rng, colour)) | {"frame": np.full(3, 70.0), "reveal_bottom": 0, "reveal_side": 0}
    )
    for x, y in np.ndindex(4, 2):
        paint_window(
            canvas,
            rng,
            (0.8 + 3 * x, 1 + 3.4 * y, 2.3 + 3 * x, (2.5 if shape == "round" else 3.0) + 3.4 * y),
            style,
            shape,
        )
    windows = find(flat_wall(tmp_path, canvas.rgb.clip(0, 255).astype(np.uint8), 12, 8), tmp_path).windows[0]
    assert len(windows) == 8
    for window in windows:
        assert (len(window.outline) == 4) == (shape == "square")
        assert shapely.Polygon(window.flat).area / (window.width * window.height) == pytest.approx(fill, abs=0.05)


def test_a_blank_wall_has_no_windows(tmp_path):
    noise = np.random.default_rng(0).normal(150, 4, (200, 300, 3)).astype(np.uint8)
    assert find(flat_wall(tmp_path, noise, 30, 20), tmp_path).windows == ((),)


def test_the_labelled_models(data, berlin_report, tmp_path):
    shutil.copy(berlin_report, tmp_path)
    scores = []
    for name in ("berlin/berlin.obj", "tower_2ad3/tower_2ad3.glb", "tower_594c/tower_594c.glb"):
        model = data / "models" / name
        enrich(model, tmp_path)
        scores.append(evaluate(tmp_path / f"{model.stem}.windows.json", model.with_suffix(".labels.json")))
    assert np.mean([score["f1"] for score in scores]) >= 0.87
    assert np.mean([score["iou"] for score in scores]) >= 0.82
    if (scorer := data.parent / "tools" / "score-windows").exists():
        theirs = subprocess.check_output([scorer, tmp_path, data / "models/berlin/berlin.labels.json", "--json"])
        assert scores[0] == pytest.approx(json.loads(theirs)["berlin"])


@pytest.mark.parametrize("zoom", [0.4, 1, 4])
def test_detect_finds_the_windows_of_a_picture_at_any_scale(house, tmp_path, zoom, capsys):
    back = cv2.resize(cv2.imread(str(house.building.textures[0].path))[:, 1280:2048], None, fx=zoom, fy=zoom)
    cv2.imwrite(str(tmp_path / "back.jpg"), back)
    (tmp_path / "broken.png").write_text("no picture")
    assert main(["detect", str(tmp_path), "-o", str(tmp_path / "found.json")]) == 1
    assert "broken.png" in capsys.readouterr().err
    found = json.loads((tmp_path / "found.json").read_bytes())
    assert {"window", "facade"} <= {category["name"] for category in found["categories"]}
    assert all(0.5 <= label["score"] <= 1 for label in found["annotations"])

    on_back = house.windows[np.isclose(house.windows[:, 0, 1], 9) & np.isclose(house.windows[:, 1, 1], 9)]
    boxes = bx.bounds(((12, 7.7) - on_back[..., [0, 2]]) * 32 * zoom)
    shapes = [{"name": "rect", "x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0} for x0, y0, x1, y1 in boxes]
    regions = [{"shape_attributes": shape, "region_attributes": {}} for shape in shapes]
    (tmp_path / "via.json").write_text(json.dumps({"back.jpg1": {"filename": "back.jpg", "regions": regions}}))
    assert main(["evaluate", str(tmp_path / "found.json"), str(tmp_path / "via.json"), "--json"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["windows"], figures["f1"]) == (16, 1)


def test_our_resnets_compute_what_torchvisions_do(models):
    pictures = torch.randn(2, 3, 64, 96, generator=torch.Generator().manual_seed(0))
    ours, theirs = imagenet_resnet50(models).eval(), torchvision.models.resnet50().eval()
    theirs.load_state_dict(ours.state_dict())
    assert torch.allclose(ours(pictures), theirs(pictures), atol=1e-3)
    ours, theirs = short_resnet18().eval(), torchvision.models.resnet18().eval()
    assert not ours.load_state_dict(theirs.state_dict(), strict=False).missing_keys
    assert torch.allclose(ours.levels(pictures)[-1], torch.nn.Sequential(*theirs.children())[:7](pictures), atol=1e-3)


def test_the_default_preset_starts_without_torchvision():
    code = "import sys, windowsmith.core.pipelines.find_windows; sys.exit('torchvision' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

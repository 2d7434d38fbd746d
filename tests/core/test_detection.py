"""What the default preset finds on generated walls and on real models."""

import json
import shutil
import subprocess
import sys
from unittest.mock import patch

import cv2
import numpy as np
import pytest
import shapely
import torch
import torchvision
from safetensors.torch import save_file

from support.helpers import assert_same_windows, flat_wall, reported
from windowsmith.cli.main import main
from windowsmith.core.detection.outlining import Outliner
from windowsmith.core.detection.tiling import HALO, TILE
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.geometry.scale import PIXELS_PER_METRE
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building
from windowsmith.core.networks.prompter import MapClass, load_prompter
from windowsmith.core.networks.resnet import short_resnet18
from windowsmith.core.networks.verifier import Verifier, imagenet_resnet50
from windowsmith.core.networks.weights import read_weights
from windowsmith.core.pipelines.find_windows import find_windows
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.training.data.sample import Label
from windowsmith.training.evaluation.results import evaluate
from windowsmith.training.evaluation.scoring import Scene, score
from windowsmith.training.synthetic.glass_facades import curtain_wall, ribbon_facade
from windowsmith.training.synthetic.openings import paint_window
from windowsmith.training.synthetic.painting import Canvas, grain
from windowsmith.training.synthetic.window_style import WindowStyle

pytestmark = pytest.mark.usefixtures("models")


def find(building, folder):
    return find_windows(WallSet([building]), Settings(), Folders(), folder)


def enrich(model, folder, *options):
    assert main(["enrich", str(model), "-o", str(folder), *options]) == 0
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
    rng = np.random.default_rng(3)
    colour = np.array([215.0, 200, 175])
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
    assert np.mean([figures["f1"] for figures in scores]) >= 0.87
    assert np.mean([figures["iou"] for figures in scores]) >= 0.82
    if (scorer := data.parent / "tools" / "score-windows").exists():
        command = [sys.executable, scorer, tmp_path, data / "models/berlin/berlin.labels.json", "--json"]
        theirs = json.loads(subprocess.check_output(command))["berlin"]
        # That scorer counts 10 cm squares for the cover, where we measure the areas.
        assert scores[0].pop("cover") == pytest.approx(theirs.pop("cover"), abs=0.01)
        assert scores[0] == pytest.approx(theirs)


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
    ours = imagenet_resnet50(models).eval()
    theirs = torchvision.models.resnet50().eval()
    theirs.load_state_dict(ours.state_dict())
    assert torch.allclose(ours(pictures), theirs(pictures), atol=1e-3)
    ours = short_resnet18().eval()
    theirs = torchvision.models.resnet18().eval()
    assert not ours.load_state_dict(theirs.state_dict(), strict=False).missing_keys
    assert torch.allclose(ours.levels(pictures)[-1], torch.nn.Sequential(*theirs.children())[:7](pictures), atol=1e-3)


def test_the_default_preset_starts_without_torchvision():
    code = "import sys, windowsmith.core.pipelines.find_windows; sys.exit('torchvision' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_each_window_has_its_floor_column_and_type(house, tmp_path):
    windows = find(house.building, tmp_path).windows[0]
    north = [window for window in windows if window.wall == 0]
    assert [window.layout.floor for window in north] == [1] * 8 + [0] * 8
    assert [window.layout.column for window in north] == [*range(8), *range(8)]
    # The house has narrow windows, which are the most, and wide ones.
    assert {(window.width > 1.65, window.layout.type) for window in windows} == {(False, 0), (True, 1)}
    assert not any(window.layout.glazing or window.layout.inferred for window in windows)


def test_the_networks_cost_follows_the_types_and_not_the_windows(house, tmp_path):
    with (
        patch.object(Verifier, "judge", autospec=True, side_effect=Verifier.judge) as verify,
        patch.object(Outliner, "masks", autospec=True, side_effect=Outliner.masks) as outline,
    ):
        assert len(find(house.building, tmp_path).windows[0]) == 51
    for network in (verify, outline):
        [call] = network.call_args_list
        assert 2 <= len(call.args[1]) <= 8


@pytest.mark.parametrize("paint", [curtain_wall, ribbon_facade])
def test_glazing_is_covered_by_panes(tmp_path, paint):
    facade = paint(np.random.default_rng(1), 24, 18, 20)
    windows = find(flat_wall(tmp_path, facade.image[..., :3], 24, 18), tmp_path).windows[0]
    found = np.array([bx.bounds((window.outline[:, [0, 2]] * (1, -1) + (0, 18)) * 20) for window in windows])
    scene = Scene(found, labelled=np.zeros((0, 4)), size=(480, 360), glazing=facade.boxes_of(Label.GLAZING))
    assert score([scene])["cover"] > 0.9
    assert all(window.layout.glazing for window in windows)
    assert np.median([window.width for window in windows]) == pytest.approx(
        np.median(bx.sizes(facade.boxes_of(Label.PANE))[:, 0]) / 20, abs=0.15
    )


def test_a_door_is_made_only_on_request(house, tmp_path):
    findings = find_windows(WallSet([house.building]), Settings(doors=True), Folders(), tmp_path)
    [door] = [window for window in findings.windows[0] if window.kind == "door"]
    assert (door.width, door.height) == pytest.approx((1.7, 2.7), abs=0.25)
    assert door.layout.floor == 0


def test_complete_facade_infers_the_windows_behind_a_tree(house, tmp_path):
    bay = read_picture(house.building.textures[0].path)[22:121, :96]
    picture = np.tile(bay, (5, 6, 1)).astype(np.float32)
    rng = np.random.default_rng(0)
    leaves = np.exp(0.4 * grain(rng, picture.shape, 7, 9) + 0.4 * grain(rng, picture.shape, 27, 36))
    picture[297:, 384:] = (leaves[..., None] * (52, 70, 35))[297:, 384:]
    write_obj(flat_wall(tmp_path, picture.clip(0, 255).astype(np.uint8), 18, 99 / 32 * 5), tmp_path / "wall.obj")
    assert len(enrich(tmp_path / "wall.obj", tmp_path / "seen")) == 26
    completed = enrich(tmp_path / "wall.obj", tmp_path / "completed", "--complete")
    assert len(completed) == 30
    inferred = {(window["floor"], window["column"]) for window in completed if window.get("inferred")}
    assert inferred == {(0, 4), (0, 5), (1, 4), (1, 5)}


def test_a_prompter_of_version_1_gives_the_boxes_that_it_did(house, tmp_path):
    """Such a file has one output layer for two scores and the box, and no colour, context or map."""
    weights = read_weights(Folders().weights / "prompter.safetensors")
    old = {key: value for key, value in weights.items() if key.startswith(("trunk", "lateral", "blend", "head"))}
    for part in ("weight", "bias"):
        old[f"predict.{part}"] = torch.cat([weights[f"predict_scores.{part}"][:2], weights[f"predict_boxes.{part}"]])
    save_file(old, tmp_path / "prompter.safetensors", metadata={"windowsmith_format": "1"})
    rgba = torch.tensor(cv2.cvtColor(read_picture(house.building.textures[0].path)[:192, :192], cv2.COLOR_RGB2RGBA))
    rgba = rgba.permute(2, 0, 1)[None].float()

    without_new_branches = load_prompter(Folders().weights / "prompter.safetensors").eval()
    for parameter in (
        *without_new_branches.colour[-1].parameters(),
        *without_new_branches.context_lateral.parameters(),
    ):
        parameter.data.zero_()
    expected = without_new_branches(rgba)
    converted = load_prompter(tmp_path / "prompter.safetensors").eval()(rgba)
    assert torch.allclose(converted.boxes, expected.boxes, atol=1e-3)
    assert torch.allclose(converted.score_logits[:, :2], expected.score_logits[:, :2], atol=1e-3)
    assert converted.map_logits.softmax(dim=1)[:, MapClass.WINDOW].sub(0.5).abs().max() < 0.01

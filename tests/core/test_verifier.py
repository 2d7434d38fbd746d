"""The verifier: its verdicts, its edges, and the weight files of earlier releases."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from windowsmith.core.detection.default_preset import Stages, find_on_walls
from windowsmith.core.detection.loaded_networks import networks_for
from windowsmith.core.detection.verifier_crops import context_crop
from windowsmith.core.errors import EngineError
from windowsmith.core.networks.resnet import imagenet_normalised
from windowsmith.core.networks.verifier import Question, VerifierNetwork, imagenet_resnet50
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.util.stopwatch import Stopwatch
from windowsmith.training.data.sample import Label
from windowsmith.training.evaluation.validation import as_wall_picture, generated_walls

pytestmark = pytest.mark.usefixtures("models")


def test_it_moves_wrong_edges_towards_the_windows_own():
    rng = np.random.default_rng(0)
    crops, errors = [], []
    for wall in generated_walls(12, 0.06):
        for window in wall.sample.boxes_of(Label.WINDOW)[:5]:
            box = window + rng.uniform(-0.15, 0.15, 4) * np.tile(bx.sizes(window), 2)
            crops.append(context_crop(as_wall_picture(wall), box))
            errors.append((window - box) / np.tile(bx.sizes(box), 2))
    verdicts = networks_for(Settings(), Folders()).verifier.judge(crops)
    assert np.mean(verdicts.logits[:, Question.WINDOW] > 0) > 0.85
    assert abs(errors - verdicts.shifts).mean() < 0.6 * np.abs(errors).mean()


def test_balconies_that_are_not_wanted_are_not_verified_and_the_windows_stay_the_same(monkeypatch):
    pictures = [as_wall_picture(wall) for wall in generated_walls(12, 0.06)]
    networks = networks_for(Settings(), Folders())
    judge = Mock(wraps=networks.verifier.judge)
    monkeypatch.setattr(networks.verifier, "judge", judge)

    def window_boxes(settings):
        found = find_on_walls(pictures, settings, networks, Stopwatch(), stages=Stages(sam2=False))
        windows = [one for outlines in found for one in outlines if one.kind == "window" and one.score > 0.5]
        return np.array([bx.bounds(window.points) for window in windows])

    assert window_boxes(Settings()) == pytest.approx(window_boxes(Settings(balconies=True)), abs=0.2)
    without_balconies, with_balconies = (len(call.args[0]) for call in judge.call_args_list)
    assert without_balconies < with_balconies


@pytest.mark.parametrize(("version", "answer_count", "input_size"), [(1, 1, 224), (2, 4, 128)])
def test_an_earlier_file_gives_the_answers_that_it_did_and_moves_no_edge(
    models, tmp_path, version, answer_count, input_size
):
    """Such a file holds the last block and one linear layer, numbered as in a sequence."""
    torch.manual_seed(0)
    earlier = imagenet_resnet50(models).eval()
    earlier.fc = torch.nn.Linear(2048, answer_count)
    earlier.layer4[2].conv3.weight.data *= 2
    stored = torch.nn.Sequential(earlier.layer4[2], torch.nn.Identity(), torch.nn.Identity(), earlier.fc).state_dict()
    if version > 1:
        stored["input_size"] = torch.tensor(input_size)
    save_file(stored, tmp_path / "verifier.safetensors", metadata={"windowsmith_format": str(version)})

    network = VerifierNetwork(models).eval()
    network.load_tuned(tmp_path / "verifier.safetensors")
    crops = 255 * torch.rand(2, 3, input_size, input_size)
    logits, shifts = network(crops).split(len(Question), dim=1)
    expected = earlier(imagenet_normalised(crops))
    assert network.input_size == input_size
    assert torch.allclose(logits[:, [Question.WINDOW, Question.GLASS]], expected[:, [0, -1]], atol=1e-3)
    assert not shifts.any()


def test_another_networks_file_is_refused(models, tmp_path):
    shutil.copy(Folders().weights / "edsr.safetensors", tmp_path / "verifier.safetensors")
    with pytest.raises(EngineError, match="holds another network"):
        VerifierNetwork(models).load_tuned(tmp_path / "verifier.safetensors")

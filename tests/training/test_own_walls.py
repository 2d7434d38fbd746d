"""The walls that were labelled for Windowsmith, as they are cut from their sources."""

import json
from collections import defaultdict

from windowsmith.core.detection.loaded_networks import networks_for
from windowsmith.core.settings import Folders, Settings
from windowsmith.training.data.datasets import load_mapped_walls
from windowsmith.training.data.own_walls import LABELS_FILE, write_own_walls
from windowsmith.training.data.sample import Label
from windowsmith.training.evaluation.scoring import Scene, score


def test_no_source_and_no_building_is_in_both_splits():
    splits = defaultdict(set)
    for wall in map(json.loads, LABELS_FILE.read_text("utf-8").splitlines()):
        splits[wall["source"]].add(wall["split"])
        splits[wall["group"]].add(wall["split"])
    assert {frozenset(own) for own in splits.values()} == {frozenset({"train"}), frozenset({"val"})}


def test_the_labels_lie_on_the_windows_of_pictures_and_of_models(data, models, tmp_path):
    proposer = networks_for(Settings(), Folders()).proposer
    scenes = defaultdict(list)
    walls = load_mapped_walls([write_own_walls(data, tmp_path, splits=("val",))])
    lines = [wall for wall in map(json.loads, LABELS_FILE.read_text("utf-8").splitlines()) if wall["split"] == "val"]
    for wall, line in zip(walls, lines, strict=True):
        found = proposer.propose(wall.sample.image)
        scene = Scene(
            found=found.boxes[found.are("window") & (found.scores > 0.3)],
            labelled=wall.sample.boxes_of(Label.WINDOW),
            size=wall.sample.image.shape[1::-1],
        )
        scenes["matrix" in line].append(scene)
    assert len(scenes) == 2
    assert all(score(own)["recall"] > 0.7 for own in scenes.values())

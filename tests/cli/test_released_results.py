"""`evaluate` reads what `enrich` and `detect` of earlier releases wrote for the generated house of one storey."""

import json
from pathlib import Path

import numpy as np
import pytest

from support.helpers import windowsmith
from windowsmith.core.formats.labels import read_labels
from windowsmith.training.synthetic.demo_building import generate_building

FOLDER = Path(__file__).parent / "released_files"


def figures(capsys, result, labels):
    assert windowsmith("evaluate", result, labels, "--json") == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_report(release, tmp_path, capsys):
    # The north wall, at Y = 9, is labelled from its east end.
    boxes = []
    for outline in generate_building(tmp_path, seed=1, storeys=1).windows:
        if np.allclose(outline[:, 1], 9):
            on_wall = np.column_stack([12 - outline[:, 0], outline[:, 2]])
            boxes.append([*on_wall.min(axis=0), *on_wall.max(axis=0)])
    region = {"origin": [12, 9, 0], "right": [-1, 0, 0], "up": [0, 0, 1], "size": [24, 4.6], "windows": boxes}
    (tmp_path / "labels.json").write_text(json.dumps({"regions": [region]}))
    scored = figures(capsys, FOLDER / f"house_{release}.windows.json", tmp_path / "labels.json")
    assert (scored["windows"], scored["f1"]) == (8, 1)


@pytest.mark.parametrize(("release", "window_count"), [("0.1.0", 25), ("0.2.0", 17)])
def test_a_result_of_detect(release, window_count, capsys):
    result = FOLDER / f"detect_{release}.json"
    [picture] = read_labels(result)
    assert len(picture.of("window")) == window_count
    scored = figures(capsys, result, result)
    assert (scored["windows"], scored["f1"]) == (window_count, 1)

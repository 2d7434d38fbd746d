"""The report's file."""

import json
from dataclasses import replace

from windowsmith.core.formats.report import Report, ReportedBuilding, ReportedWindow
from windowsmith.core.model import Layout

WINDOW = {
    "name": "window_0",
    "id": "5d41402abc4b2a76",
    "kind": "window",
    "score": 0.97,
    "wall": 0,
    "width": 1.2,
    "height": 1.9,
    "outline": [[4.0, 0.0, 3.1], [5.2, 0.0, 3.1], [5.2, 0.0, 5.0], [4.0, 0.0, 5.0]],
}
EMPTY = Report(
    source="block.obj",
    origin=[0, 0, 0],
    preset="default",
    device="cpu",
    seconds={},
    warnings=[],
    made_from=None,
    buildings=[],
)


def written(folder, buildings):
    replace(EMPTY, buildings=buildings).write(folder / "report.json")
    return json.loads((folder / "report.json").read_bytes())


def test_a_report_without_buildings_is_whole(tmp_path):
    report = written(tmp_path, [])
    assert report["format"] == 1
    assert report["buildings"] == []


def test_a_layout_is_listed_without_what_is_false(tmp_path):
    plain = ReportedWindow(**WINDOW)
    layout = Layout(floor=0, column=2, type=0, inferred=True)
    placed = plain.with_layout(layout)
    [building] = written(tmp_path, [ReportedBuilding(name='"A"\n', windows=[plain, placed])])["buildings"]
    assert building == {
        "name": '"A"\n',
        "windows": [WINDOW, WINDOW | {"floor": 0, "column": 2, "type": 0, "inferred": True}],
    }
    assert [ReportedWindow(**window).layout for window in building["windows"]] == [None, layout]


def test_buildings_reach_the_disk_before_the_last_is_made(tmp_path):
    def city():
        for number in range(1000):
            yield ReportedBuilding(name=str(number), windows=[ReportedWindow(**WINDOW)])
        [partial] = tmp_path.iterdir()
        assert partial.read_text().count("\n") > 900

    assert len(written(tmp_path, city())["buildings"]) == 1000

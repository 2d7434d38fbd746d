"""Measures the survey's window ratios: on generated streets with trees and shade, and on the labelled regions.

    python -m windowsmith.benchmarks.ratios [--houses N] [--models NAME ...] [--reports DIR]

Errors are in points, which are hundredths of the wall's area.
"""

import json
import tempfile
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import shapely

from ..core.formats.report import ReportedWindow
from ..core.geometry.wall_lookup import nearest_surfaces
from ..core.geometry.wall_set import WallSet
from ..core.pipelines.find_windows import find_windows
from ..core.settings import Folders, Settings
from ..core.shapes.on_wall import Tolerance
from ..core.shapes.outlines import transformed
from ..core.survey.building_figures import sum_up_building
from ..core.survey.facade import CURTAIN_WALL, MEASURED
from ..core.survey.openings_on_walls import FoundOpening
from ..core.survey.walls import SurveyedWall, survey_wall_set
from ..core.util.arrays import Bools, Floats
from ..scene.read.coordinates import metres_to_model
from ..training.data.datasets import load_scenery
from ..training.synthetic.shaded_street import generate_street
from .data import AERIAL, MODELS, labels_of, model_named
from .opening import snapshots_of
from .output import print_machine, print_table

#: The share of the generated walls' area that trees, roofs and deep shade cover.
COVERED_SHARE = 1 / 3
#: Metres between the points at which a labelled region is sampled.
STEP = 0.15
#: A region's points lie on a wall that is this near, unless the region gives its own depth.
USUAL_DEPTH = 0.15
#: A region in which less is visible has no ratio of its own, as a facade would not.
LEAST_VISIBLE_SHARE = 0.35


def street_rows(count: int, seed: int) -> dict[str, dict[str, float]]:
    """Surveys generated houses, and compares their ratios with the truth: as measured, and with nothing hidden."""
    with tempfile.TemporaryDirectory() as folder:
        houses = generate_street(Path(folder), count, seed, COVERED_SHARE, load_scenery(AERIAL, "held_out_scenery.txt"))
        wall_set = WallSet([house.building for house in houses])
        windows = find_windows(wall_set, Settings(), Folders(), None).windows
        presets = {"the survey": Settings(), "hidden parts as blind wall": Settings(preset="paper")}
        surveys = {name: survey_wall_set(wall_set, windows, settings) for name, settings in presets.items()}
    rows = {}
    for name, surveyed in surveys.items():
        figures = [sum_up_building([wall.facade for wall in walls]) for walls in surveyed]
        errors = [
            100 * abs(own.window_ratio - house.ratio)
            for own, house in zip(figures, houses, strict=True)
            if own.window_ratio is not None
        ]
        rows[name] = {
            "houses": count,
            "with a ratio": len(errors),
            "median error": float(np.median(errors)),
            "90th percentile": float(np.percentile(errors, 90)),
            "truly clear": 1 - fmean(house.covered_share for house in houses),
            "visible_share": fmean(own.visible_share for own in figures),
        }
    return rows


@dataclass(frozen=True)
class _Samples:
    """What the labels and the survey say of each point of a region, without the points that the labels ignore."""

    is_labelled: Bools
    is_glass: Bools
    is_visible: Bools

    def error(self, among: Bools) -> float:
        return 100 * abs(float(self.is_glass[among].mean() - self.is_labelled[among].mean()))


def _in_boxes(points: Floats, boxes: Sequence[Sequence[float]]) -> Bools:
    inside = np.zeros(len(points), bool)
    inside[shapely.STRtree([shapely.box(*box) for box in boxes]).query(shapely.points(points))[0]] = True
    return inside


def _sample_region(region: Mapping[str, Any], walls: Sequence[SurveyedWall], to_metres: Floats) -> _Samples:
    width, height = region["size"]
    x, y = np.meshgrid(np.arange(STEP / 2, width, STEP), np.arange(STEP / 2, height, STEP))
    points = np.column_stack([x.ravel(), y.ravel()])
    is_labelled = _in_boxes(points, region["windows"] + region.get("glazing", []))
    is_judged = is_labelled | ~_in_boxes(points, region["ignore"])
    in_model = region["origin"] + points[is_judged] @ np.array([region["right"], region["up"]])
    in_metres = transformed(to_metres, in_model)

    tolerance = Tolerance(turn=90, depth=region.get("depth", USUAL_DEPTH))
    wall_of = nearest_surfaces([wall.surface for wall in walls], in_metres, tolerance=tolerance)
    is_glass = np.zeros(len(in_metres), bool)
    is_visible = np.zeros(len(in_metres), bool)
    for index in np.unique(wall_of[wall_of >= 0]).tolist():
        facade, surface = walls[index]
        flat = surface.flatten(in_metres[wall_of == index])
        windows = [one for one in facade.openings if one.kind == "window"]
        boxes = [(one.x, one.y, one.x + one.width, one.y + one.height) for one in windows]
        is_glass[wall_of == index] = _in_boxes(flat, boxes)
        rings_around = sum(shapely.contains_xy(shapely.Polygon(ring), *flat.T) for ring in facade.hidden)
        is_visible[wall_of == index] = (facade.status == MEASURED) & (rings_around % 2 == 0)
    return _Samples(is_labelled=is_labelled[is_judged], is_glass=is_glass, is_visible=is_visible)


def _reported_windows(report: Path, to_metres: Floats) -> list[ReportedWindow]:
    windows = [window for building in json.loads(report.read_bytes())["buildings"] for window in building["windows"]]
    return [
        ReportedWindow(**window | {"outline": transformed(to_metres, np.array(window["outline"])).tolist()})
        for window in windows
    ]


def model_row(model: Path, reports: Path | None) -> dict[str, float]:
    """Surveys a labelled model, and compares the ratio of each region that has glass with its labels."""
    snapshots = snapshots_of(model)
    to_metres = np.linalg.inv(metres_to_model(snapshots[0].pose))
    wall_set = WallSet([replace(snapshot.building, searched=np.zeros(0, bool)) for snapshot in snapshots])
    windows: Sequence[Sequence[FoundOpening]]
    if reports is None:
        windows = find_windows(wall_set, Settings(), Folders(), None).windows
    else:
        # Each building keeps those that lie on its walls.
        windows = [_reported_windows(reports / f"{model.stem}.windows.json", to_metres)] * len(snapshots)
    walls = [wall for own in survey_wall_set(wall_set, windows) for wall in own]
    regions = json.loads(labels_of(model).read_bytes())["regions"]
    sampled = [_sample_region(region, walls, to_metres) for region in regions]
    glazed = [samples for samples in sampled if samples.is_labelled.any()]
    measured = [samples for samples in glazed if samples.is_visible.mean() >= LEAST_VISIBLE_SHARE]
    is_visible = np.concatenate([samples.is_visible[samples.is_labelled] for samples in glazed])
    facades = [wall.facade for wall in walls if wall.facade.status == MEASURED]
    curtain_area = sum(facade.area_m2 or 0 for facade in facades if facade.facade_type == CURTAIN_WALL)
    return {
        "regions": len(glazed),
        "measured": len(measured),
        "error where visible": fmean(samples.error(samples.is_visible) for samples in measured),
        "error of whole regions": fmean(samples.error(np.ones_like(samples.is_glass)) for samples in glazed),
        "labelled glass visible": float(is_visible.mean()),
        "curtain wall share": curtain_area / sum(facade.area_m2 or 0 for facade in facades),
    }


def main() -> None:
    """Prints the tables."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--houses", type=int, default=60, help="generated ones")
    parser.add_argument("--seed", type=int, default=0, help="0 is the test set; rules are chosen on others")
    parser.add_argument("--models", type=model_named, nargs="*", default=MODELS)
    parser.add_argument("--reports", type=Path, help="takes the models' windows from `enrich`, and searches none")
    arguments = parser.parse_args()
    print_machine()
    if arguments.houses:
        print_table(street_rows(arguments.houses, arguments.seed))
    if arguments.models:
        rows = {model.stem: model_row(model, arguments.reports) for model in arguments.models}
        rows["mean"] = {name: fmean(row[name] for row in rows.values()) for name in rows[arguments.models[0].stem]}
        print_table(rows)


if __name__ == "__main__":
    main()

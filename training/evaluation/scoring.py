"""Scores found windows against labels."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.formats.labels import LabelledPicture, read_labels
from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Boxes, Floats, Ints

#: Metres that a window may lie off a labelled region's plane.
OFF_PLANE = 0.15


@dataclass(frozen=True)
class Scene:
    """One picture or wall region."""

    found: Boxes
    labelled: Boxes
    ignored: Boxes
    area: float


def judge(scene: Scene) -> tuple[Ints, Ints, Bools]:
    """The found and the labelled window of each pair at IoU 0.5, and which found windows count.

    An unpaired one does not count if half of it lies in ignored areas.
    """
    own, theirs = bx.pair_up(scene.found, scene.labelled, 0.5).T
    counts = bx.overlap(scene.found[:, None], scene.ignored[None]).sum(axis=1) < bx.areas(scene.found) / 2
    counts[own] = True
    return own, theirs, counts


def score(scenes: Iterable[Scene]) -> dict[str, float]:
    labelled = counted = 0
    ious, aspects, ratios = [], [], []
    for scene in scenes:
        own, theirs, counts = judge(scene)
        labelled, counted = labelled + len(scene.labelled), counted + int(counts.sum())
        ious += bx.iou(scene.found[own], scene.labelled[theirs]).tolist()
        wide, high = (bx.sizes(scene.found[own]) / bx.sizes(scene.labelled[theirs])).T
        aspects += abs(wide / high - 1).tolist()
        if len(scene.labelled):
            ratios.append(100 * abs(bx.areas(scene.found[counts]).sum() - bx.areas(scene.labelled).sum()) / scene.area)
    both = max(counted + labelled, 1)
    return {
        "windows": labelled,
        "precision": len(ious) / max(counted, 1),
        "recall": len(ious) / max(labelled, 1),
        "f1": 2 * len(ious) / both,
        "f1_75": 2 * sum(iou >= 0.75 for iou in ious) / both,
        "iou": float(np.mean(ious or 0)),
        "aspect": float(np.mean(aspects or 1)),
        "wwr": float(np.mean(ratios or 0)),
    }


def wall_scenes(report: Path, labels: Path) -> Iterator[Scene]:
    """An `enrich` report against wall regions labelled in world space."""
    windows = [window for building in json.loads(report.read_bytes())["buildings"] for window in building["windows"]]
    outlines = [np.array(window["outline"], dtype=float) for window in windows if window["kind"] == "window"]
    return region_scenes(outlines, json.loads(labels.read_bytes())["regions"])


def region_scenes(outlines: Sequence[Floats], regions: Iterable[dict[str, Any]]) -> Iterator[Scene]:
    for region in regions:
        right, up, origin, size = (np.array(region[key], dtype=float) for key in ("right", "up", "origin", "size"))
        axes = np.column_stack([right, up, np.cross(right, up)])
        local = [(outline - origin) @ axes for outline in outlines]
        found = np.array(
            [bx.bounds(points[:, :2]) for points in local if abs(points[:, 2]).max() <= OFF_PLANE]
        ).reshape(-1, 4)
        inside = ((bx.centres(found) >= 0) & (bx.centres(found) <= size)).all(axis=1) & (bx.areas(found) > 0)
        marked = (np.array(region.get(key, []), dtype=float).reshape(-1, 4) for key in ("windows", "ignore"))
        yield Scene(found[inside], next(marked), next(marked), size.prod())


def _by_name(path: Path) -> dict[str, LabelledPicture]:
    pictures: dict[str, LabelledPicture] = {}
    for picture in read_labels(path):
        # macOS spells accented names in another normal form.
        if pictures.setdefault(unicodedata.normalize("NFC", picture.path.name), picture) is not picture:
            raise InputError(f"{path} has two pictures called {picture.path.name}; score one folder at a time.")
    return pictures


def picture_scenes(result: Path, labels: Path) -> Iterator[Scene]:
    """A `detect` result against COCO or VIA labels, on the pictures that both name."""
    truths, results = _by_name(labels), _by_name(result)
    areas = [image["width"] * image["height"] for image in json.loads(result.read_bytes())["images"]]
    if not truths.keys() & results.keys():
        raise InputError(f"{result} and {labels} have no picture in common; check their file names.")
    for (name, found), area in zip(results.items(), areas, strict=True):
        if truth := truths.get(name):
            yield Scene(found.of("window"), truth.of("window"), truth.of("ignore"), area)


def evaluate(result: Path, labels: Path) -> dict[str, float]:
    try:
        is_report = "buildings" in json.loads(result.read_bytes())
        return score((wall_scenes if is_report else picture_scenes)(result, labels))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{result} cannot be scored against {labels} ({error}); give an enrich report with wall regions, "
            "or a detect result with COCO or VIA labels."
        ) from error

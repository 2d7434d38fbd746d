"""Reads the results of `enrich` and `detect` together with their labels, as scenes to score."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.formats.labels import LabelledPicture, read_labels
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes, Floats
from .scoring import Scene, score

#: Metres that a window may lie off a labelled region's plane, unless the region gives its own `depth`.
OFF_PLANE = 0.15


@dataclass(frozen=True)
class LabelledRegion:
    """A rectangle on a wall in world space. Its boxes are in metres from its bottom left corner."""

    origin: Floats
    #: Rows: right, up and outward.
    axes: Floats
    size: tuple[float, float]
    depth: float
    windows: Boxes
    ignored: Boxes
    glazing: Boxes

    def scene(self, outlines: Sequence[Floats]) -> Scene:
        """Returns the region with those of the (n, 3) outlines that lie in its plane and reach into it."""
        in_region = [(outline - self.origin) @ self.axes.T for outline in outlines]
        in_plane = [points[:, :2] for points in in_region if abs(points[:, 2]).max() <= self.depth]
        found = np.reshape([bx.bounds(points) for points in in_plane], (-1, 4))
        found = found[bx.overlap(found, np.array([0, 0, *self.size])) > 0]
        return Scene(found=found, labelled=self.windows, size=self.size, ignored=self.ignored, glazing=self.glazing)


def read_regions(path: Path) -> list[LabelledRegion]:
    """Reads a file of labelled wall regions."""
    regions = []
    for region in json.loads(path.read_bytes())["regions"]:
        boxes = {
            key: np.array(region.get(key, []), dtype=float).reshape(-1, 4) for key in ("windows", "ignore", "glazing")
        }
        width, height = region["size"]
        regions.append(
            LabelledRegion(
                origin=np.array(region["origin"], dtype=float),
                axes=np.array([region["right"], region["up"], np.cross(region["right"], region["up"])], dtype=float),
                size=(width, height),
                depth=region.get("depth", OFF_PLANE),
                windows=boxes["windows"],
                ignored=boxes["ignore"],
                glazing=boxes["glazing"],
            )
        )
    return regions


def _report_scenes(report: Path, labels: Path) -> list[Scene]:
    """Returns each labelled region with the windows that an `enrich` report has there."""
    outlines = []
    for building in json.loads(report.read_bytes())["buildings"]:
        windows = [window for window in building["windows"] if window["kind"] == "window"]
        outlines += [np.array(window["outline"], dtype=float) for window in windows]
    return [region.scene(outlines) for region in read_regions(labels)]


def _pictures_by_name(path: Path) -> dict[str, LabelledPicture]:
    pictures: dict[str, LabelledPicture] = {}
    for picture in read_labels(path):
        # macOS spells accented names in another normal form.
        name = unicodedata.normalize("NFC", picture.path.name)
        if name in pictures:
            raise InputError(f"{path} has two pictures called {picture.path.name}; score one folder at a time.")
        pictures[name] = picture
    return pictures


def _picture_scenes(result: Path, labels: Path) -> Iterator[Scene]:
    """Yields each picture that both a `detect` result and COCO or VIA labels name."""
    truths = _pictures_by_name(labels)
    results = _pictures_by_name(result)
    if not truths.keys() & results.keys():
        raise InputError(f"{result} and {labels} have no picture in common; check their file names.")
    images = json.loads(result.read_bytes())["images"]
    for (name, found), image in zip(results.items(), images, strict=True):
        if name in truths:
            yield Scene(
                found=found.of("window"),
                labelled=truths[name].of("window"),
                size=(image["width"], image["height"]),
                ignored=truths[name].of("ignore"),
                glazing=truths[name].of("glazing"),
            )


def evaluate(result: Path, labels: Path) -> dict[str, float]:
    """Scores an `enrich` report against wall regions, or a `detect` result against labelled pictures."""
    try:
        is_report = "buildings" in json.loads(result.read_bytes())
        scenes = _report_scenes(result, labels) if is_report else list(_picture_scenes(result, labels))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{result} cannot be scored against {labels} ({error}); give an enrich report with wall regions, "
            "or a detect result with COCO or VIA labels."
        ) from error
    return score(scenes)

"""Scores found boxes against labelled ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import shapely

from ...core.shapes import boxes as bx
from ...core.util.arrays import Bools, Boxes, Ints

#: A found box and a label pair up from the first IoU, and pair up closely from the second.
PAIR_IOU = 0.5
CLOSE_IOU = 0.75
#: A found box without a label does not count if this share of it lies in areas that are ignored or glazed.
EXCUSED_SHARE = 0.5


def _no_boxes() -> Boxes:
    return np.zeros((0, 4))


@dataclass(frozen=True)
class Scene:
    """One picture, or one labelled region of a wall. Its boxes are in pixels or metres from its corner."""

    found: Boxes
    labelled: Boxes
    size: tuple[float, float]
    #: Where the labels do not tell what there is.
    ignored: Boxes = field(default_factory=_no_boxes)
    #: Glass with no clear single windows. It counts only for `cover`, however it is divided.
    glazing: Boxes = field(default_factory=_no_boxes)


@dataclass(frozen=True)
class Pairing:
    """How a scene's found boxes fare."""

    #: The indices of the found box and of the label in each pair.
    found: Ints
    labelled: Ints
    #: For each found box, whether it is scored at all.
    counts: Bools


def pair_with_labels(scene: Scene) -> Pairing:
    """Pairs the found boxes whose middles lie in the scene with its labels, one to one and best overlap first."""
    middles = bx.centres(scene.found)
    inside = np.flatnonzero(((middles >= 0) & (middles <= scene.size)).all(axis=1))
    found, labelled = bx.pair_up(scene.found[inside], scene.labelled, PAIR_IOU).T
    excusing = np.concatenate([scene.ignored, scene.glazing])
    excused_areas = bx.overlap(scene.found[inside, None], excusing[None]).sum(axis=1)
    counts = np.zeros(len(scene.found), bool)
    counts[inside] = excused_areas < EXCUSED_SHARE * bx.areas(scene.found[inside])
    counts[inside[found]] = True
    return Pairing(found=inside[found], labelled=labelled, counts=counts)


def _covered_areas(scene: Scene) -> tuple[float, float]:
    """Returns the area that is both found and labelled as glass, and the area that is either."""

    def united(boxes: Boxes) -> shapely.Geometry:
        return shapely.union_all(shapely.box(*bx.clipped(boxes, *scene.size).T))

    glass = united(np.concatenate([scene.labelled, scene.glazing]))
    found = united(scene.found) - (united(scene.ignored) - glass)
    return (found & glass).area, (found | glass).area


def score(scenes: Iterable[Scene]) -> dict[str, float]:
    """Returns the figures of `windowsmith evaluate` for all the scenes together."""
    label_count = 0
    found_count = 0
    ious: list[float] = []
    aspect_errors: list[float] = []
    ratio_errors: list[float] = []
    covered = np.zeros(2)
    for scene in scenes:
        pairing = pair_with_labels(scene)
        label_count += len(scene.labelled)
        found_count += int(pairing.counts.sum())
        found = scene.found[pairing.found]
        labelled = scene.labelled[pairing.labelled]
        ious.extend(bx.iou(found, labelled))
        width_ratios, height_ratios = (bx.sizes(found) / bx.sizes(labelled)).T
        aspect_errors.extend(abs(width_ratios / height_ratios - 1))
        covered += _covered_areas(scene)
        if len(scene.labelled):
            area_error = bx.areas(scene.found[pairing.counts]).sum() - bx.areas(scene.labelled).sum()
            ratio_errors.append(100 * abs(area_error) / np.prod(scene.size))
    both_counts = max(found_count + label_count, 1)
    return {
        "windows": label_count,
        "precision": len(ious) / max(found_count, 1),
        "recall": len(ious) / max(label_count, 1),
        "f1": 2 * len(ious) / both_counts,
        "f1_75": 2 * int(np.sum(np.array(ious) >= CLOSE_IOU)) / both_counts,
        "iou": float(np.mean(ious)) if ious else 0.0,
        "aspect": float(np.mean(aspect_errors)) if aspect_errors else 1.0,
        "wwr": float(np.mean(ratio_errors)) if ratio_errors else 0.0,
        "cover": float(covered[0] / covered[1]) if covered[1] else 0.0,
    }

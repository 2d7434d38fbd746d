"""The default preset on one rectified wall: prompt, complete, verify, outline and regularise."""

from dataclasses import dataclass

import numpy as np

from .. import boxes as bx
from ..arrays import Boxes, Floats, Pixels
from ..progress import Progress, silent
from ..stopwatch import Stopwatch
from . import evidence
from .candidates import Candidates, Outline
from .networks import Networks
from .overlaps import without_overlaps
from .refining import refine
from .repetition import Neighbours, agreed, describe, gaps
from .shapes import refitted


@dataclass(frozen=True)
class Stages:
    """Switches for measuring what each stage contributes."""

    repetition: bool = True
    verifier: bool = True
    sam2: bool = True
    regularising: bool = True


ALL_STAGES = Stages()


def find_on_wall(
    picture: Pixels,
    density: float,
    threshold: float,
    networks: Networks,
    stopwatch: Stopwatch,
    progress: Progress = silent,
    stages: Stages = ALL_STAGES,
) -> list[Outline]:
    """`picture` is RGBA at the prompter's scale, made from a texture of `density` texels a metre."""
    with stopwatch.stage("prompter"):
        found = networks.proposer.propose(picture)
    if not len(found):
        return []
    progress(0.3, "")
    with stopwatch.stage("repetition"):
        if stages.repetition:
            found += gaps(picture, found)
        looks = describe(picture, found.boxes)
        support = np.full(len(found), evidence.USUAL_SUPPORT)
        if stages.repetition:
            support = Neighbours.of(found.boxes, looks).support(found.scores)
        # The verifier is not asked about those that even its loudest verdict would not save.
        hopeful = evidence.weigh(found, support, evidence.LOUDEST_VERDICT) >= threshold
        found, looks, support = found[hopeful], looks[hopeful], support[hopeful]
        leader = evidence.group(found, looks, support)
    with stopwatch.stage("verifier"):
        verdicts = evidence.verdicts(picture, found, leader, networks.verifier) if stages.verifier else 0
    progress(0.6, "")
    found = Candidates(found.boxes, evidence.weigh(found, support, verdicts), found.is_door)
    kept = found.scores >= threshold
    if not kept.any():
        return []
    found, looks, leader = found[kept], looks[kept], leader[kept]

    with stopwatch.stage("sam2"):
        boxes, shapes = (
            refine(picture, density, found.boxes, leader, networks.outliner) if stages.sam2 else (found.boxes, {})
        )
    with stopwatch.stage("regularising"):
        if stages.regularising:
            boxes = agreed(boxes, Neighbours.of(boxes, looks), found.scores)
        return [
            Outline(_points(boxes[i], shapes.get(i)), found.scores[i], "door" if found.is_door[i] else "window")
            for i in without_overlaps(boxes, found.scores).tolist()
        ]


def _points(box: Boxes, shape: Floats | None) -> Floats:
    return bx.corners(box) if shape is None else refitted(shape, bx.bounds(shape), box)

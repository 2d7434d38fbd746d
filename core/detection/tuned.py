"""The default preset on one rectified wall: prompt, verify, outline and regularise."""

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
from .repetition import Neighbours, agreed, describe
from .shapes import refitted


@dataclass(frozen=True)
class Stages:
    """Switches for measuring what each stage contributes."""

    repetition: bool = True
    verifier: bool = True
    sam2: bool = True
    regularising: bool = True


ALL_STAGES = Stages()
#: With fewer texels a metre a window is a blob, in which SAM2 and the verifier see no more than the prompter did.
DETAIL_FROM = 5.0


def find_on_wall(
    picture: Pixels,
    density: float,
    threshold: float,
    networks: Networks,
    stopwatch: Stopwatch,
    progress: Progress = silent,
    stages: Stages = ALL_STAGES,
) -> list[Outline]:
    """`picture` is RGBA at the prompter's scale, made from a texture of `density` texels a metre.

    Candidates under the threshold are among the result, as the prompter drew them.
    """
    with stopwatch.stage("prompter"):
        found = networks.proposer.propose(picture)
    if not len(found):
        return []
    progress(0.3, "")
    has_detail = density >= DETAIL_FROM
    with stopwatch.stage("repetition"):
        looks = describe(picture, found.boxes)
        support = np.full(len(found), evidence.USUAL_SUPPORT)
        if stages.repetition:
            support = Neighbours.of(found.boxes, looks).support(found.scores)
        leader = evidence.group(found, looks, support) if has_detail else np.arange(len(found))
    with stopwatch.stage("verifier"):
        asked = evidence.undecided(found, support, threshold) & (has_detail and stages.verifier)
        verdicts = evidence.verdicts(picture, found, leader, asked, networks.verifier)
    progress(0.6, "")
    found = Candidates(found.boxes.copy(), evidence.weigh(found, support, verdicts), found.is_door)
    kept = np.flatnonzero(found.scores >= threshold)
    boxes, shapes = found.boxes[kept], dict[int, Floats]()
    if len(kept) and has_detail and stages.sam2:
        with stopwatch.stage("sam2"):
            boxes, shapes = refine(picture, density, boxes, leader[kept], networks.outliner)
    with stopwatch.stage("regularising"):
        if len(kept) and stages.regularising:
            boxes = agreed(boxes, Neighbours.of(boxes, looks[kept]), found.scores[kept])
        found.boxes[kept] = boxes
        shapes = {int(kept[index]): shape for index, shape in shapes.items()}
        return [
            Outline(_points(found.boxes[i], shapes.get(i)), found.scores[i], "door" if found.is_door[i] else "window")
            for i in without_overlaps(found.boxes, found.scores).tolist()
        ]


def _points(box: Boxes, shape: Floats | None) -> Floats:
    return bx.corners(box) if shape is None else refitted(shape, bx.bounds(shape), box)

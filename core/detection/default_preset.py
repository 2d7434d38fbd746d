"""The default preset on rectified walls: prompt, verify, outline and regularise.

Each network takes all the walls' inputs at once, but no wall's result depends on another wall.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..facade.repetition import Neighbours, agreed, describe
from ..geometry.nms import non_max_suppression
from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels
from ..util.progress import Progress, no_progress, sub_progress
from ..util.stopwatch import Stopwatch
from . import score_fusion
from .candidates import Candidates
from .loaded_networks import Networks
from .mask_shapes import refitted
from .refining import Refinement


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


class _Wall:
    """One wall's candidates on their way through the stages."""

    def __init__(self, picture: Pixels, density: float, found: Candidates, threshold: float, stages: Stages) -> None:
        self.picture, self.density, self.found = picture, density, found
        self.has_detail = density >= DETAIL_FROM
        self.looks = describe(picture, found.boxes)
        self.support = np.full(len(found), score_fusion.USUAL_SUPPORT)
        if stages.repetition:
            self.support = Neighbours.of(found.boxes, self.looks).support(found.scores)
        self.leader = score_fusion.group(found, self.looks, self.support) if self.has_detail else np.arange(len(found))
        self.undecided = score_fusion.undecided(found, self.support, threshold) & (self.has_detail and stages.verifier)
        self.kept = np.zeros(0, int)
        self.shapes: dict[int, Floats] = {}

    def weigh(self, verdicts: Floats, threshold: float) -> None:
        scores = score_fusion.weigh(self.found, self.support, verdicts)
        self.found = Candidates(self.found.boxes.copy(), scores, self.found.is_door)
        self.kept = np.flatnonzero(scores >= threshold)

    def correct(self, boxes: Boxes, shapes: dict[int, Floats]) -> None:
        self.found.boxes[self.kept] = boxes
        self.shapes = {int(self.kept[index]): shape for index, shape in shapes.items()}

    def outlines(self, *, regularise: bool) -> list[Outline]:
        found, kept = self.found, self.kept
        if len(kept) and regularise:
            boxes = found.boxes[kept]
            found.boxes[kept] = agreed(boxes, Neighbours.of(boxes, self.looks[kept]), found.scores[kept])
        points = list(bx.corners(found.boxes))
        for index, shape in self.shapes.items():
            points[index] = refitted(shape, bx.bounds(shape), found.boxes[index])
        return [
            Outline(points[index], found.scores[index], "door" if found.is_door[index] else "window")
            for index in non_max_suppression(found.boxes, found.scores).tolist()
        ]


def find_on_walls(
    pictures: Sequence[Pixels],
    densities: Sequence[float],
    threshold: float,
    networks: Networks,
    stopwatch: Stopwatch,
    progress: Progress = no_progress,
    stages: Stages = ALL_STAGES,
) -> list[list[Outline]]:
    """Each picture is RGBA at the prompter's scale, made from a texture of so many texels a metre.

    Candidates under the threshold are among the result, as the prompter drew them.
    """
    with stopwatch.stage("prompter"):
        proposed = networks.proposer.propose_on_each(pictures, sub_progress(progress, 0, 0.35, "Searching the walls"))
    with stopwatch.stage("repetition"):
        given = enumerate(zip(pictures, densities, proposed, strict=True))
        walls = {
            n: _Wall(picture, density, found, threshold, stages) for n, (picture, density, found) in given if found
        }
    with stopwatch.stage("verifier"):
        questions = [score_fusion.Question(w.picture, w.found.boxes, w.leader, w.undecided) for w in walls.values()]
        answers = score_fusion.verdicts(
            questions, networks.verifier, sub_progress(progress, 0.35, 0.6, "Verifying windows")
        )
        for wall, verdicts in zip(walls.values(), answers, strict=True):
            wall.weigh(verdicts, threshold)
    with stopwatch.stage("sam2"):
        detailed = [wall for wall in walls.values() if len(wall.kept) and wall.has_detail and stages.sam2]
        plans = [Refinement(wall.density, wall.found.boxes[wall.kept], wall.leader[wall.kept]) for wall in detailed]
        prompts = [(wall.picture, plan.prompts) for wall, plan in zip(detailed, plans, strict=True)]
        masks = networks.outliner.from_boxes(prompts, sub_progress(progress, 0.6, 1, "Outlining windows"))
        for wall, plan, own in zip(detailed, plans, masks, strict=True):
            wall.correct(*plan.corrected(own))
    with stopwatch.stage("regularising"):
        return [walls[n].outlines(regularise=stages.regularising) if n in walls else [] for n in range(len(pictures))]

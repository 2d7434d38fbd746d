"""The default preset on one rectified wall: prompt, complete, verify, outline and regularise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from .. import boxes as bx
from ..arrays import Boxes, Floats, Ints, Pixels
from ..geometry.rectify import without_holes
from ..progress import Progress, silent
from ..stopwatch import Stopwatch
from .candidates import Candidates, Outline
from .networks import Networks
from .outliner import TILE
from .overlaps import without_overlaps
from .prompter import PIXELS_PER_METRE
from .repetition import Neighbours, agreed, describe, gaps, leaders
from .shapes import curved_outline, mask_box, refitted
from .verifier import context_crops

#: A candidate's log-odds are a weighted sum of the evidence. benchmarks/calibrate.py fits the weights.
BIAS, PROMPTER_WEIGHT, SUPPORT_WEIGHT, VERIFIER_WEIGHT = -1.0, 0.8, 2.5, 0.4
#: The verifier's log-odds count up to this size.
LOUDEST_VERDICT = 4.0
#: Candidates that even the verifier's strongest support leaves below this score are dropped unseen.
HOPELESS = 0.35
#: How alike the members of a group are: loosely where the prompter is sure, closely where the verdict decides.
SURE_LIKENESS, DOUBTFUL_LIKENESS = 0.4, 0.7
SURE = 0.9
#: SAM2 outlines this many of a group. Its box counts this much against the prompter's, if they overlap this well.
OUTLINED_PER_GROUP = 4
SAM_SHARE = 0.5
SAM_AGREES = 0.65
#: Blur rounds the corners of any window that is fewer texels across.
TEXELS_FOR_A_SHAPE = 16


@dataclass(frozen=True)
class Stages:
    """Switches for measuring what each stage contributes."""

    repetition: bool = True
    verifier: bool = True
    sam2: bool = True
    regularising: bool = True


def find_on_wall(
    picture: Pixels,
    density: float,
    networks: Networks,
    stopwatch: Stopwatch,
    progress: Progress = silent,
    stages: Stages = Stages(),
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
        odds = logit(found.scores.clip(0.01, 0.99))
        if stages.repetition:
            support = Neighbours.of(found.boxes, looks).support(found.scores)
            odds = np.where(found.is_door, odds, BIAS + PROMPTER_WEIGHT * odds + SUPPORT_WEIGHT * support)
        hopeful = expit(odds + VERIFIER_WEIGHT * LOUDEST_VERDICT) > HOPELESS
        found, looks, odds = found[hopeful], looks[hopeful], odds[hopeful]
        leader = _groups(found, looks, expit(odds) > SURE)
    if stages.verifier:
        with stopwatch.stage("verifier"):
            odds = odds + VERIFIER_WEIGHT * _verdicts(picture, found, leader, networks)
    progress(0.6, "")
    kept = expit(odds) > HOPELESS
    if not kept.any():
        return []
    found, looks, leader = Candidates(found.boxes, expit(odds), found.is_door)[kept], looks[kept], leader[kept]

    boxes = found.boxes
    shapes: dict[int, Floats] = {}
    if stages.sam2:
        with stopwatch.stage("sam2"):
            boxes, shapes = _outlined(picture, density, found.boxes, leader, networks)
    with stopwatch.stage("regularising"):
        if stages.regularising:
            boxes = agreed(boxes, Neighbours.of(boxes, looks), found.scores)
        return [
            Outline(_points(boxes[i], shapes.get(i)), found.scores[i], "door" if found.is_door[i] else "window")
            for i in without_overlaps(boxes, found.scores).tolist()
        ]


def _points(box: Boxes, shape: Floats | None) -> Floats:
    return bx.corners(box) if shape is None else refitted(shape, bx.bounds(shape), box)


def _groups(found: Candidates, looks: Floats, sure: Ints) -> Ints:
    """For each candidate, the one that stands for it. Doors stand for themselves."""
    leader = np.arange(len(found))
    for chosen, likeness in ((sure, SURE_LIKENESS), (~sure, DOUBTFUL_LIKENESS)):
        index = np.flatnonzero(chosen & ~found.is_door)
        leader[index] = index[leaders(found.boxes[index], looks[index], found.scores[index], likeness)]
    return leader


def _verdicts(picture: Pixels, found: Candidates, leader: Ints, networks: Networks) -> Floats:
    """The verifier's log-odds for each window's group. It knows nothing of doors."""
    asked = np.unique(leader[~found.is_door])
    verdicts = np.zeros(len(found))
    verdicts[asked] = networks.verifier.logits(context_crops(without_holes(picture), found.boxes[asked]))
    return verdicts[leader].clip(-LOUDEST_VERDICT, LOUDEST_VERDICT)


def _outlined(
    picture: Pixels, density: float, boxes: Boxes, leader: Ints, networks: Networks
) -> tuple[Boxes, dict[int, Floats]]:
    """The boxes as SAM2 corrects them, and the outlines of those that are not rectangles."""
    # Members that stand close together, in the tile with most windows, cost the encoder least.
    middles = bx.centres(boxes)
    _, tile_of, crowd = np.unique(middles // TILE, axis=0, return_inverse=True, return_counts=True)
    tile_of = tile_of.ravel()
    order = np.lexsort((abs(middles % TILE - TILE / 2).max(axis=1), tile_of, -crowd[tile_of], leader))
    groups = np.split(order, np.flatnonzero(np.diff(leader[order])) + 1)
    asked = np.concatenate([group[:OUTLINED_PER_GROUP] for group in groups])
    masks = dict(zip(asked.tolist(), networks.outliner.from_boxes(picture, boxes[asked]), strict=True))

    corrected, shapes = boxes.copy(), {}
    for group in groups:
        answers = {i: box for i in group[:OUTLINED_PER_GROUP].tolist() if (box := mask_box(masks[i])) is not None}
        answers = {i: box for i, box in answers.items() if bx.iou(box, boxes[i]) > SAM_AGREES}
        if not answers:
            continue
        corrected[group] += SAM_SHARE * np.median([box - boxes[i] for i, box in answers.items()], axis=0)
        for index in group.tolist():
            nearest = index if index in masks else next(iter(answers))
            if nearest in answers and bx.sizes(boxes[index]).min() * density / PIXELS_PER_METRE >= TEXELS_FOR_A_SHAPE:
                shape = curved_outline(masks[nearest])
                if shape is not None:
                    shapes[index], corrected[index] = shape, bx.bounds(shape) + boxes[index] - boxes[nearest]
    return corrected, shapes


def find_at_points(
    picture: Pixels, points: Sequence[Floats], known: Sequence[Outline], networks: Networks, stopwatch: Stopwatch
) -> list[Outline]:
    """`known` and a window at each point. The user says that one is there, so no verifier is asked."""
    if not points:
        return list(known)
    spots = np.array(points)
    with stopwatch.stage("prompter"):
        proposed = networks.proposer.propose(picture).boxes
    with stopwatch.stage("sam2"):
        masks = networks.outliner.from_points(picture, spots)
    outlines = []
    for spot, mask in zip(spots, masks, strict=True):
        # One point often gives SAM2 a single pane, or the whole wall; the prompter knows what a window is.
        holders = proposed[((proposed[:, :2] <= spot) & (spot <= proposed[:, 2:])).all(axis=1)]
        box = mask_box(mask)
        if len(holders):
            agrees = box is not None and bx.iou(box, holders[0]) > SAM_AGREES
            box = holders[0] + SAM_SHARE * (box - holders[0]) if agrees else holders[0]
        if box is not None:
            outlines.append(Outline(bx.corners(box), 1.0))
    outlines += known
    boxes = np.array([bx.bounds(outline.points) for outline in outlines]).reshape(-1, 4)
    return [outlines[index] for index in without_overlaps(boxes, np.array([o.score for o in outlines]))]

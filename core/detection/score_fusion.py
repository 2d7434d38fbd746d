"""Weighs the prompter's score, the facade's repetition and the verifier's verdict into one score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..facade.repetition import leaders
from ..networks.verifier import Verifier, context_crops
from ..util.arrays import Bools, Boxes, Floats, Ints, Pixels
from ..util.progress import Progress, no_progress
from .candidates import Candidates

#: A window's log-odds are these times the prompter's log-odds, the support and the verdict.
#: benchmarks/calibrate.py fits them.
WEIGHTS = np.array([1.05, 2.02, 0.31])
#: The support that neither helps nor harms: about that of one good twin.
USUAL_SUPPORT = 0.4
#: The verifier's log-odds count up to this size.
LOUDEST_VERDICT = 2.5
#: How alike the members of a group are: loosely where the score is high, closely where the verdict decides.
SURE = 0.9
SURE_LIKENESS, DOUBTFUL_LIKENESS = 0.4, 0.7


def terms(found: Candidates, support: Floats, verdicts: Floats | float) -> Floats:
    odds = logit(found.scores.clip(0.01, 0.99))
    return np.column_stack(np.broadcast_arrays(odds, support - USUAL_SUPPORT, verdicts))


def weigh(found: Candidates, support: Floats, verdicts: Floats | float) -> Floats:
    """Doors do not repeat, and the verifier does not know them, so they keep the prompter's score."""
    return np.where(found.is_door, found.scores, expit(terms(found, support, verdicts) @ WEIGHTS))


def group(found: Candidates, looks: Floats, support: Floats) -> Ints:
    """For each candidate, the look-alike that stands for it."""
    leader, sure = np.arange(len(found)), weigh(found, support, 0) > SURE
    for chosen, likeness in ((sure, SURE_LIKENESS), (~sure, DOUBTFUL_LIKENESS)):
        index = np.flatnonzero(chosen & ~found.is_door)
        leader[index] = index[leaders(found.boxes[index], looks[index], found.scores[index], likeness)]
    return leader


def undecided(found: Candidates, support: Floats, threshold: float) -> Bools:
    """The candidates that a verdict can carry across the threshold, either way."""
    return (weigh(found, support, -LOUDEST_VERDICT) < threshold) & (weigh(found, support, LOUDEST_VERDICT) >= threshold)


@dataclass(frozen=True)
class Question:
    """One wall's candidates, the look-alike that stands for each, and those that need a verdict."""

    picture: Pixels
    boxes: Boxes
    leader: Ints
    wanted: Bools


def verdicts(questions: Sequence[Question], verifier: Verifier, progress: Progress = no_progress) -> list[Floats]:
    """For the wanted candidates, and 0 for the others. One crop speaks for each group."""
    asked = [np.unique(question.leader[question.wanted]) for question in questions]
    crops = [crop for q, own in zip(questions, asked, strict=True) for crop in context_crops(q.picture, q.boxes[own])]
    logits, answers = iter(verifier.logits(crops, progress).clip(-LOUDEST_VERDICT, LOUDEST_VERDICT)), []
    for question, own in zip(questions, asked, strict=True):
        odds = np.zeros(len(question.boxes))
        odds[own] = [next(logits) for _ in own]
        answers.append(odds[question.leader] * question.wanted)
    return answers

"""Possible openings in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model import WindowKind
from ..networks.prompter import KINDS
from ..util.arrays import Bools, Boxes, Floats, Ints


@dataclass(frozen=True)
class Candidates:
    """Boxes in a picture's pixels. Every array has a row for each."""

    boxes: Boxes
    scores: Floats
    #: Indices into the prompter's `KINDS`.
    kinds: Ints

    @staticmethod
    def of_windows(boxes: Boxes, scores: Floats) -> "Candidates":
        """Makes candidates that are all windows."""
        return Candidates(boxes=boxes, scores=scores, kinds=np.full(len(scores), KINDS.index("window")))

    @staticmethod
    def concatenate(parts: Sequence["Candidates"]) -> "Candidates":
        """Joins any number of sets of candidates into one."""
        return Candidates(
            boxes=np.concatenate([np.zeros((0, 4)), *(part.boxes for part in parts)]),
            scores=np.concatenate([np.zeros(0), *(part.scores for part in parts)]),
            kinds=np.concatenate([np.zeros(0, int), *(part.kinds for part in parts)]),
        )

    def are(self, kind: WindowKind) -> Bools:
        """Tells which of the candidates are of this kind."""
        return np.equal(self.kinds, KINDS.index(kind))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Bools | Ints) -> "Candidates":
        return Candidates(boxes=self.boxes[chosen], scores=self.scores[chosen], kinds=self.kinds[chosen])


NO_CANDIDATES = Candidates.concatenate([])

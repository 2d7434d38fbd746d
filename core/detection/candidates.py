"""Possible windows in one picture."""

from dataclasses import dataclass

import numpy as np

from ..util.arrays import Bools, Boxes, Floats, Ints


@dataclass(frozen=True)
class Candidates:
    boxes: Boxes
    scores: Floats
    is_door: Bools

    @staticmethod
    def none() -> "Candidates":
        return Candidates(np.zeros((0, 4)), np.zeros(0), np.zeros(0, dtype=bool))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: Bools | Ints) -> "Candidates":
        return Candidates(self.boxes[chosen], self.scores[chosen], self.is_door[chosen])

    def __add__(self, other: "Candidates") -> "Candidates":
        return Candidates(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True))
        )

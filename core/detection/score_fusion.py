"""Fuses what the prompter, the facade map, repetition and the verifier say of an opening into one score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..util.arrays import Floats, Ints

#: An opening's log-odds are these times the columns of `Cues.terms`. The rows are for the verifier's `Question`s,
#: which are the prompter's `KINDS` and then panes. benchmarks/calibrate.py fits them.
WEIGHTS = np.array(
    [
        [0.0, 0.68, 0.46, 0.54, 0.34, -1.28],
        [0.36, 0.46, 0.14, 0.0, 0.23, -0.95],
        [0.03, 0.39, 0.31, 1.38, 0.15, -0.42],
        [0.0, 0.87, 0.59, 0.0, 0.1, -1.48],
    ]
)
#: The support that neither helps nor harms: about that of two fair twins.
USUAL_SUPPORT = 0.6
#: No single cue is trusted beyond this chance, either way.
SUREST = 0.98
#: The verifier's log-odds count up to this size.
LOUDEST_VERDICT = 3.0


def _log_odds(chances: Floats) -> Floats:
    return logit(chances.clip(1 - SUREST, SUREST))


@dataclass(frozen=True)
class Cues:
    """What is known of candidates before they are verified. Every cue has a value from 0 to 1 for each."""

    #: The `Question` that the verifier is asked about each.
    questions: Ints
    #: The prompter's score for the candidate, and the mean of those of its type.
    score: Floats
    type_score: Floats
    #: The share of its box that the facade map takes for its kind. For a window, that is any glass.
    on_map: Floats
    #: How far its twins in its row and its column vouch for it.
    support: Floats

    def terms(self, verdicts: Floats | float) -> Floats:
        """Returns a row for each candidate, with a column for each of `WEIGHTS`."""
        columns = [
            _log_odds(self.score),
            _log_odds(self.type_score),
            _log_odds(self.on_map),
            self.support - USUAL_SUPPORT,
            np.clip(verdicts, -LOUDEST_VERDICT, LOUDEST_VERDICT),
            np.ones(len(self.score)),
        ]
        return np.column_stack(np.broadcast_arrays(*columns))

    def fuse(self, verdicts: Floats | float) -> Floats:
        """Returns each candidate's chance of being of its kind, given the verifier's log-odds for its type."""
        return expit((self.terms(verdicts) * WEIGHTS[self.questions]).sum(axis=1))

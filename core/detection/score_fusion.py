"""Fuses what the prompter, the facade map, repetition and the verifier say of an opening into one score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from ..util.arrays import Floats, Ints

#: An opening's log-odds are these times the columns of `Cues.terms`. The rows are for the verifier's `Question`s,
#: which are the prompter's `KINDS` and then panes. benchmarks/calibrate.py fits them.
WEIGHTS = np.array(
    [
        [0.1, 0.58, 0.43, 0.44, 0.37, -1.26],
        [0.49, 0.18, 0.19, 0.1, 0.23, -0.73],
        [0.1, 0.32, 0.29, 1.25, 0.18, -0.49],
        [0.1, 0.75, 0.47, 0.1, 0.1, -1.15],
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

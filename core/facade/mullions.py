"""Finds the lines that divide a curtain wall or a band into panes."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..geometry.scale import PIXELS_PER_METRE
from ..util.arrays import Bools, Floats
from .peaks import find_peaks

#: Lines show if the edges along the wall correlate this well with themselves at some spacing.
LEAST_REGULARITY = 0.25
#: A multiple of the true spacing correlates about as well. The shortest spacing within this share of the best wins.
NEARLY_AS_REGULAR = 0.7
#: Two lines are at least this share of the spacing apart.
CLOSEST_SHARE = 0.75
#: No pane at the end of a run is narrower than this share of the spacing.
SLIVER_SHARE = 0.45


@dataclass(frozen=True)
class Spacing:
    """The widths or the heights that panes can have, in metres."""

    shortest: float
    longest: float
    #: For glass in which no line shows.
    usual: float


PANE_WIDTHS = Spacing(shortest=0.95, longest=4.5, usual=1.5)
#: Without lines, a pane is one storey tall.
PANE_HEIGHTS = Spacing(shortest=2.0, longest=5.0, usual=3.5)


@dataclass(frozen=True)
class Lines:
    """The mullions or the transoms of one wall, in pixels along one axis."""

    #: In ascending order; empty if none shows.
    positions: Floats
    spacing: float

    def divide(self, start: float, end: float) -> Floats:
        """Returns the edges of the panes from `start` to `end`: on the lines, and evenly where some are missing."""
        margin = SLIVER_SHARE * self.spacing
        inside = self.positions[(self.positions > start + margin) & (self.positions < end - margin)]
        edges = [start]
        for low, high in itertools.pairwise([start, *inside, end]):
            count = max(round((high - low) / self.spacing), 1)
            edges.extend(np.linspace(low, high, count + 1)[1:])
        return np.array(edges)


def find_lines(log_grey: Floats, is_glazing: Bools, spacing: Spacing) -> Lines:
    """Finds the upright lines in the glazed part of a picture. Give both transposed for the level ones."""
    no_lines = Lines(positions=np.zeros(0), spacing=spacing.usual * PIXELS_PER_METRE)
    counts = (is_glazing[:, 1:] & is_glazing[:, :-1]).astype(np.float32)
    shown = counts.sum(axis=0)
    if not shown.any():
        return no_lines
    edges = (abs(np.diff(log_grey, axis=1)) * counts).sum(axis=0) / np.maximum(shown, 1)
    edges[shown == 0] = edges[shown > 0].mean()
    # The blur makes one peak of a mullion's two edges, and the wider blur takes off the changes of the light.
    strength = gaussian_filter1d(edges, 1.5) - gaussian_filter1d(edges, PIXELS_PER_METRE)

    autocorrelation = np.correlate(strength, strength, "full")[len(strength) - 1 :]
    autocorrelation /= autocorrelation[0] + 1e-12
    lags = find_peaks(autocorrelation, height=LEAST_REGULARITY)
    lags = lags[(lags >= spacing.shortest * PIXELS_PER_METRE) & (lags <= spacing.longest * PIXELS_PER_METRE)]
    if not len(lags):
        return no_lines
    lag = lags[autocorrelation[lags] >= NEARLY_AS_REGULAR * autocorrelation[lags].max()][0]
    peaks = find_peaks(strength, height=0, distance=CLOSEST_SHARE * lag)
    # A difference lies between two pixels, which is the edge with the second one's number.
    return Lines(positions=peaks + 1.0, spacing=float(lag))

"""Finds the peaks of a profile. Importing `scipy.signal` for this would add a sixth to every cold start."""

import math

import numpy as np

from ..util.arrays import Floats, Ints


def find_peaks(profile: Floats, height: float = -np.inf, distance: float = 1) -> Ints:
    """Returns the ascending indices of the local maxima. A flat top counts once, at its middle; the ends do not count.

    Args:
        height: Lower peaks are left out.
        distance: Of two peaks that are closer than this, the lower one is left out.
    """
    slopes = np.sign(np.diff(profile))
    steps = np.flatnonzero(slopes)
    is_top = (slopes[steps[:-1]] > 0) & (slopes[steps[1:]] < 0)
    peaks = (steps[:-1][is_top] + 1 + steps[1:][is_top]) // 2
    peaks = peaks[profile[peaks] >= height]

    reach = math.ceil(distance) - 1
    is_near_a_peak = np.zeros(len(profile), bool)
    kept = []
    for peak in peaks[np.argsort(profile[peaks], kind="stable")[::-1]].tolist():
        if not is_near_a_peak[peak]:
            kept.append(peak)
            is_near_a_peak[max(peak - reach, 0) : peak + reach + 1] = True
    return np.array(sorted(kept), dtype=int)

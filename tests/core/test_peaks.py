"""Our peak finder against SciPy's."""

import numpy as np
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.facade.peaks import find_peaks


@given(
    levels=st.lists(st.integers(0, 99), unique=True, min_size=1),
    widths=st.lists(st.integers(1, 4), min_size=100, max_size=100),
    height=st.integers(0, 99),
    distance=st.floats(1, 20),
)
def test_it_finds_the_peaks_that_scipy_finds(levels, widths, height, distance):
    profile = np.repeat(levels, widths[: len(levels)]).astype(float)
    expected, _ = scipy.signal.find_peaks(profile, height=height, distance=distance)
    assert find_peaks(profile, height=height, distance=distance).tolist() == expected.tolist()

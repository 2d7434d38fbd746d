"""What the windows that were found tell of a model's unit."""

import numpy as np
import pytest

from windowsmith.core.errors import InputError
from windowsmith.core.geometry.plausible_scale import check_storeys
from windowsmith.core.model import Window
from windowsmith.core.settings import Settings


def test_a_few_huge_boxes_refuse_a_model_unless_the_papers_method_found_them():
    square = np.array([[0.0, 0, 0], [8, 0, 0], [8, 0, 8], [0, 0, 8]])
    axes = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
    windows = [
        Window(kind="window", score=0.9, wall=0, outline=square + np.array([0, 0, 30 * floor]), axes=axes, texture=0)
        for floor in range(6)
    ]
    with pytest.raises(InputError, match=r"storeys would be 30\.0 m high"):
        check_storeys([windows], Settings())
    check_storeys([windows], Settings(preset="paper"))

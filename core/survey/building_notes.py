"""What the user and the source file say about a building, beyond its mesh. Blender's process imports this."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..util.arrays import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class BuildingNotes:
    """The marks on one building, or on one tile."""

    #: Whether the user has marked it as checked.
    checked: bool = False
    #: (n, 3, 3): the triangles that the user has marked as unreadable. A tile's parts and an export number theirs anew.
    unreadable: Floats = field(default_factory=lambda: np.zeros((0, 3, 3)))
    #: For each triangle, what the source calls its surface. It is empty if the source names none.
    surface_ids: Sequence[str] = ()

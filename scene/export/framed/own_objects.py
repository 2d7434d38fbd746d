"""The user's own objects, each of which takes the place of the frames of some types.

Such an object lists the ids of the windows that it stands for. Those outlast a new search; a type's number may not.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from bpy.types import Object

from ....core.errors import InputError
from ....core.shapes.outlines import translation
from ....core.util.arrays import Floats
from ...context import current_scene, mesh_of
from ...custom_properties import properties_of
from ...windows.history import has_history
from ...windows.properties import is_window
from ..panes import Pane

#: The custom property with the ids, one to a line.
_STANDS_FOR = "_windowsmith_stands_for"


def is_own_object(obj: Object) -> bool:
    """Returns whether a mesh stands for some windows. It is then exported in their places, and not in its own."""
    return _STANDS_FOR in properties_of(obj) and obj.type == "MESH"


def own_objects() -> list[Object]:
    """Returns those of the scene, hidden ones too."""
    return [obj for obj in current_scene().objects if is_own_object(obj)]


def _ids_of(obj: Object) -> list[str]:
    return str(properties_of(obj).get(_STANDS_FOR, "")).splitlines()


def stand_for(obj: Object, window_ids: Iterable[str]) -> None:
    """Makes an object stand for some more windows, in place of any other that did."""
    if is_window(obj) or has_history(obj):
        raise InputError(f'"{obj.name}" is a window or a searched building; select a model of your own.')
    if obj.library or not mesh_of(obj).polygons:
        raise InputError(f'"{obj.name}" is linked or has no faces; select a local mesh.')
    taken = set(window_ids)
    for other in own_objects():
        _write_ids(other, set(_ids_of(other)) - taken)
    _write_ids(obj, taken.union(_ids_of(obj)))


def release(obj: Object) -> None:
    """Makes an object an ordinary mesh again. Its windows get their generated frames back."""
    _write_ids(obj, set())


def _write_ids(obj: Object, window_ids: set[str]) -> None:
    if window_ids:
        obj[_STANDS_FOR] = "\n".join(sorted(window_ids))
    else:
        obj.pop(_STANDS_FOR, None)


class OwnObjects:
    """Tells which of the user's objects, if any, stands for a type."""

    def __init__(self) -> None:
        self._by_id = {window_id: obj for obj in own_objects() for window_id in _ids_of(obj)}

    def standing_for(self, panes: Sequence[Pane]) -> Object | None:
        """Returns the object that lists the most of a type's windows."""
        votes = Counter(self._by_id[pane.labels.id] for pane in panes if pane.labels.id in self._by_id)
        return max(votes, key=lambda obj: votes[obj], default=None)


def fitting_matrix(vertices: Floats, size: Floats, back: float) -> Floats:
    """Returns the 4 x 4 matrix that stretches a model to fill an opening. Its depth grows as its face does.

    Args:
        vertices: The model's, with X right, Y up and Z outward.
        size: The opening's width and height.
        back: The Z at which the model's back is to lie.
    """
    low = vertices.min(axis=0)
    high = vertices.max(axis=0)
    stretch = size / np.maximum(high - low, 1e-6)[:2]
    anchor = np.array([*(low + high)[:2] / 2, low[2]])
    return translation(np.array([0, 0, back])) @ np.diag([*stretch, stretch.min(), 1]) @ translation(-anchor)

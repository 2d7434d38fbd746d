"""Sorts a building's panes into the groups that one model serves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....core.util.arrays import Floats
from ..panes import Pane, PanePictures
from .styles import PICTURE_SIDE, Style, read_style

#: A model is stretched by this factor at most. Beyond that its frame would be visibly too thick or too thin.
_MOST_STRETCH = 1.35
#: Two outlines have one shape if, stretched to the same size, their corners lie within this share of it.
_SAME_SHAPE = 0.03
#: The median of so many pictures is free of any one window's blinds.
_PICTURES_READ = 5


@dataclass(eq=False)
class PaneType:
    """Panes of one type, kind and shape, and of about one size."""

    panes: list[Pane]
    #: (n, 2) metres around the middle, at the median size.
    outline: Floats
    style: Style

    @property
    def size(self) -> Floats:
        """The width and height at which it is modelled."""
        return np.maximum(np.ptp(self.outline, axis=0), 1e-3)


def sort_into_types(panes: Sequence[Pane], pictures: PanePictures) -> list[PaneType]:
    """Returns the types of one building's panes. Windows that have no type are sorted by their size and shape."""
    groups: dict[tuple[object, ...], list[list[Pane]]] = {}
    for pane in panes:
        layout = pane.labels.layout
        alike = groups.setdefault((pane.labels.kind, layout and layout.type, pane.is_glazing, len(pane.outline)), [])
        group = next((group for group in alike if _can_share(group[0], pane)), None)
        if group is None:
            alike.append([pane])
        else:
            group.append(pane)
    return [_type_of(group, pictures) for alike in groups.values() for group in alike]


def _can_share(first: Pane, second: Pane) -> bool:
    """Returns whether the model of one pane fits another when it is stretched."""
    stretch = np.maximum(first.size / second.size, second.size / first.size).max()
    return bool(stretch <= _MOST_STRETCH and abs(first.shape - second.shape).max() <= _SAME_SHAPE)


def _type_of(panes: list[Pane], pictures: PanePictures) -> PaneType:
    """Measures a group, and reads its style from the windows that the networks were surest of."""
    size = np.median([pane.size for pane in panes], axis=0)
    clearest = sorted(panes, key=lambda pane: -pane.labels.score)[:_PICTURES_READ]
    style = read_style([pictures.sample(pane, PICTURE_SIDE) for pane in clearest], size)
    return PaneType(panes=panes, outline=panes[0].shape * size, style=style)

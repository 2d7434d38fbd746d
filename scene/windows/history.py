"""What a building remembers of the windows made for it, so that a new run can tell the user's edits from its own."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...core.errors import InputError

FORMAT = 1
#: The building's custom properties, both JSON: what Find Windows made, and what the user has since made or changed.
#: They are apart so that an edit need not rewrite thousands of entries.
PROPERTY, EDITS = "_windowsmith", "_windowsmith_edits"


@dataclass(frozen=True)
class Entry:
    """One window when its crop was cut."""

    name: str
    #: Its corners in the building's own coordinates, with the offset.
    corners: list[list[float]]
    #: A digest of its material and image.
    look: str


@dataclass(frozen=True)
class Spare:
    """A candidate that fell short of the confidence. It has no object."""

    kind: str
    score: float
    #: In the building's own coordinates, counter-clockwise seen from outside before any mirroring.
    corners: list[list[float]]


@dataclass(frozen=True)
class History:
    #: By id. An id with no object is a window that the user removed.
    windows: Mapping[str, Entry] = field(default_factory=dict)
    spares: Sequence[Spare] = ()
    #: Square metres of wall that were searched; 0 if unknown.
    wall_area: float = 0


@lru_cache(maxsize=8)
def _parsed(text: str) -> History | None:
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        return None
    windows = {key: Entry(**entry) for key, entry in stored["windows"].items()}
    return History(windows, [Spare(**spare) for spare in stored.get("spares", ())], stored.get("wall_area", 0))


def read_history(building: Any, name: str = PROPERTY) -> History:
    try:
        history = _parsed(building[name]) if name in building else History()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f'The "{name}" property of "{building.name}" is damaged; delete it and run again.') from error
    if history is None:
        raise InputError(f'The windows of "{building.name}" were made by a newer Windowsmith; update the add-on.')
    return history


def write_history(building: Any, history: History, name: str = PROPERTY) -> None:
    if history == History():
        building.pop(name, None)
    else:
        building[name] = json.dumps({"format": FORMAT, **vars(history)}, default=vars)

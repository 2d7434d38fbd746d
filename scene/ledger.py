"""What a building remembers of the windows made for it, so that a new run can tell the user's edits from its own."""

import json
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError

FORMAT = 1
#: The custom property of the building that holds the ledger, as JSON.
PROPERTY = "_windowsmith"


@dataclass(frozen=True)
class Entry:
    """One window as it was made."""

    name: str
    #: Its corners in the building's own coordinates, with the offset.
    corners: list[list[float]]
    #: A digest of its material and image.
    look: str


def read_ledger(building: Any) -> dict[str, Entry]:
    """Window id -> entry. An id with no object is a window that the user removed."""
    if PROPERTY not in building:
        return {}
    try:
        stored = json.loads(building[PROPERTY])
        if stored["format"] > FORMAT:
            raise InputError(f'The windows of "{building.name}" were made by a newer Windowsmith; update the add-on.')
        return {window_id: Entry(**entry) for window_id, entry in stored["windows"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f'The "{PROPERTY}" property of "{building.name}" is damaged; delete it and run again.'
        ) from error


def write_ledger(building: Any, entries: dict[str, Entry]) -> None:
    if entries:
        building[PROPERTY] = json.dumps(
            {"format": FORMAT, "windows": {key: vars(entry) for key, entry in entries.items()}}
        )
    else:
        building.pop(PROPERTY, None)

"""The link that an imported building keeps to its city model, in a custom property."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..util.arrays import Bools, Floats
from .report import ReportedWindow

#: Version 1 had no `up` and `unit`, and its metres are those of `Frame.as_in_link_version_1`.
FORMAT = 2


@dataclass(frozen=True)
class CityLink:
    """Where a building came from."""

    file: Path
    #: Where the object's own origin lay, at import, in the metres of the file's frame.
    origin: list[float]
    #: The settings with which that frame was made.
    up: str = "auto"
    unit: str = "auto"
    #: The appearance theme that the user chose, if any.
    theme: str = ""
    format: int = FORMAT

    def to_text(self) -> str:
        """Returns it as JSON."""
        return json.dumps(vars(self) | {"file": str(self.file)})

    @staticmethod
    def from_text(text: str) -> "CityLink":
        """Reads a link of this version or of an earlier one."""
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise InputError("These buildings were imported by a newer Windowsmith; update the add-on.")
            return CityLink(
                file=Path(stored["file"]),
                origin=[float(coordinate) for coordinate in stored["origin"]],
                up=stored.get("up", "auto"),
                unit=stored.get("unit", "auto"),
                theme=stored.get("theme", ""),
                format=stored["format"],
            )
        except (ValueError, LookupError, TypeError) as error:
            raise InputError("A building's link to its city model is damaged; import the file again.") from error


@dataclass(frozen=True)
class LinkedBuilding:
    """An imported building as it now is in the scene. Points are in its own coordinates, as they were at import."""

    #: Its id in the city model.
    id: str
    link: CityLink
    windows: list[ReportedWindow]
    #: (t, 3): the middles of its triangles.
    middles: Floats
    #: (t,): whether each of them has been searched.
    searched: Bools
    #: As in `BuildingNotes`.
    checked: bool
    unreadable: Floats

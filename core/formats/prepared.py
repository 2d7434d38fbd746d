"""A model file made ready for Blender's importer, which rounds large coordinates and cuts long names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

#: Bytes; Blender allows 63 before version 5, and numbers a repeated name with four more.
LONGEST_NAME = 59


@dataclass
class Prepared:
    path: Path
    #: What was taken off its coordinates, in Blender's axes.
    origin: tuple[float, float, float] = (0, 0, 0)
    #: The full name behind each stand-in.
    names: dict[str, str] = field(default_factory=dict)
    #: The other files that it was made from, images aside.
    sources: list[Path] = field(default_factory=list)

    def set_origin(self, y_up: Sequence[float]) -> None:
        self.origin = y_up[0] + 0.0, 0.0 - y_up[2], y_up[1] + 0.0

    def stand_in(self, name: str) -> str:
        if len(name.encode(errors="replace")) <= LONGEST_NAME:
            return name
        self.names[short := f"~long name {len(self.names)}"] = name
        return short

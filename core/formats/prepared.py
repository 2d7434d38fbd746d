"""A model file made ready for Blender's importer, which rounds large coordinates and cuts long names."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from ..errors import InputError
from ..limits import FAR
from ..util.names import valid_text
from .names import LONGEST_OBJECT_NAME

#: The kinds of custom property that travel through an export.
PropertyValue: TypeAlias = str | int | float | list[float]


@dataclass(frozen=True)
class ObjectRecord:
    """What an OBJ file cannot say of one of its objects, and our export therefore says in a comment."""

    name: str
    #: The name of the object above it; empty if there is none.
    parent: str
    properties: dict[str, PropertyValue]


@dataclass
class PreparedModel:
    """The file to hand to Blender's importer, and what must be put right after the import."""

    path: Path
    #: What was taken off its coordinates, in Blender's axes.
    origin: tuple[float, float, float] = (0, 0, 0)
    #: The full name behind each placeholder that the file now uses.
    full_names: dict[str, str] = field(default_factory=dict)
    #: The other files that it was made from, images aside.
    sources: list[Path] = field(default_factory=list)
    #: The name of a material library that it needs and that is not there, or "".
    missing_library: str = ""
    #: Whether objects that share a placeholder are pieces of one building, and must be joined.
    has_split_objects: bool = False
    #: By the object's full name in the file.
    records: dict[str, ObjectRecord] = field(default_factory=dict)
    #: The real places of the images that must not repeat, which Blender's importer does not heed.
    clamped_images: set[Path] = field(default_factory=set)

    def set_origin(self, y_up: Sequence[float]) -> None:
        """Records the origin, given in the axes of a file that has Y up."""
        x, y, z = y_up
        # Arithmetic with 0.0 turns a negative zero into a plain one, which reads better in reports.
        self.origin = (x + 0.0, 0.0 - z, y + 0.0)

    def placeholder_for(self, name: str) -> str:
        """Returns a new short name for the file to use in place of `name`."""
        placeholder = f"~name {len(self.full_names)}"
        self.full_names[placeholder] = valid_text(name)
        return placeholder

    def fitting_name(self, name: str) -> str:
        """Returns the name itself if Blender can hold it, and else a placeholder."""
        return name if fits_an_object(name) else self.placeholder_for(name)


def fits_an_object(name: str) -> bool:
    """Returns whether Blender would keep all of a name, even if it had to number it."""
    return len(name.encode(errors="replace")) <= LONGEST_OBJECT_NAME


def origin_near(point: Sequence[float]) -> list[float] | None:
    """Returns the round point to take off a model that lies at `point`, or None if float32 serves there."""
    if max(abs(value) for value in point) <= FAR:
        return None
    return [round(value, -2) for value in point]


def unreadable_model_error(path: Path, reason: str = "") -> InputError:
    """Returns the refusal of a model file that is damaged, or is not what its name says."""
    detail = f" ({reason})" if reason else ""
    return InputError(f"Blender cannot read this as a {path.suffix} file{detail}; export the model again.")

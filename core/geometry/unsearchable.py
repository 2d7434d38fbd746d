"""Why a building cannot be searched for windows, and what the user can do about it.

This module needs only the standard library, so Blender's process may import it.
"""

from dataclasses import dataclass
from enum import Enum, auto

from ..errors import InputError


class Cause(Enum):
    """What keeps every wall of a building from being searched. Those that say most about a job come first."""

    #: The images on its walls are missing, damaged or too large.
    UNREADABLE_IMAGES = auto()
    #: It has walls, but they show no image. Its roof may.
    NO_TEXTURED_WALL = auto()
    #: Its walls are textured too coarsely for a window to show.
    TOO_FEW_TEXELS = auto()
    #: It has textured walls, but other geometry shuts them all in.
    HIDDEN_WALLS = auto()
    #: Nothing in it is upright and large enough to be a wall.
    NO_WALL = auto()


@dataclass(frozen=True)
class Unsearchable:
    """The reason why one building cannot be searched."""

    cause: Cause
    #: One sentence for the user, with the remedy.
    message: str


class UnsearchableError(InputError):
    """No building of a job can be searched."""

    def __init__(self, reason: Unsearchable) -> None:
        super().__init__(reason.message)
        self.cause = reason.cause


def no_textured_wall(name: str) -> Unsearchable:
    """Describes a building whose walls show no image."""
    message = f'"{name}" has no textured wall; use an edition of the model whose walls have images.'
    return Unsearchable(Cause.NO_TEXTURED_WALL, message)


def too_few_texels(name: str, *, unit_may_help: bool) -> Unsearchable:
    """Describes a building whose wall textures are too coarse."""
    remedy = "check its scale and its UV map"
    if unit_may_help:
        remedy += ", or set Unit"
    return Unsearchable(Cause.TOO_FEW_TEXELS, f'"{name}" has under one texel a metre on its walls; {remedy}.')


def hidden_walls(name: str) -> Unsearchable:
    """Describes a building whose textured walls are all shut in."""
    message = f'Other geometry hides every textured wall of "{name}"; leave out what encloses it.'
    return Unsearchable(Cause.HIDDEN_WALLS, message)


def no_wall(name: str, *, pose_may_help: bool) -> Unsearchable:
    """Describes a mesh with nothing upright that is large enough for a window."""
    remedy = "check that it is a building"
    if pose_may_help:
        remedy = "if it lies on its side or is not in metres, set Up or Unit"
    return Unsearchable(Cause.NO_WALL, f'"{name}" has no upright wall; {remedy}.')

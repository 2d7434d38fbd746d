"""One line of the report on an installation."""

from typing import NamedTuple


class Check(NamedTuple):
    """The outcome of looking at one part of an installation."""

    is_ok: bool
    #: What was found. For a problem, also what to do about it.
    text: str

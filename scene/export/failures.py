"""Gives a failed export its real cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...core.errors import WindowsmithError
from ..operator_errors import OperatorError, real_operator_errors


class ExportError(WindowsmithError):
    """One of Blender's exporters failed, for a reason that it gives only in words."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Surrounds the call that has Blender write a file. Ctrl+C and the system's own errors pass as they are."""
    try:
        with real_operator_errors():
            yield
    except OperatorError as error:
        raise ExportError(f"Blender could not write {path.name} ({error}).") from error

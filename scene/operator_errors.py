"""Recovers the real exception when one of Blender's own operators fails.

Blender catches whatever an importer or an exporter raises, Ctrl+C too, prints it, and raises a `RuntimeError` in its
place. Printing an exception leaves it in `sys.last_value`.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class OperatorError(Exception):
    """One of Blender's operators failed. Its text is Blender's reason, in one line."""


@contextmanager
def real_operator_errors() -> Iterator[None]:
    """Lets an interruption, a lack of memory or a refusal by the system out of a `bpy.ops` call as what it is.

    Any other failure becomes an `OperatorError`. Put nothing but the call into the block.
    """
    earlier = getattr(sys, "last_value", None)

    def caught_by_blender() -> BaseException | None:
        latest = getattr(sys, "last_value", None)
        return None if latest is earlier else latest

    try:
        yield
    except RuntimeError as error:
        cause = caught_by_blender()
        if isinstance(cause, KeyboardInterrupt | MemoryError | OSError):
            raise cause from None
        reason = str(error).removeprefix("Error: ") if cause is None else f"{type(cause).__name__}: {cause}"
        raise OperatorError(reason.strip().partition("\n")[0].rstrip(".")) from error
    # An interruption that strikes in a handler does not even fail the operator.
    if isinstance(caught_by_blender(), KeyboardInterrupt):
        raise KeyboardInterrupt

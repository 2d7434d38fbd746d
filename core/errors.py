"""Refusals that the user can act on."""

import errno


class WindowsmithError(Exception):
    """One sentence that names the cause and the remedy. It is shown as it is, with no traceback."""


class InputError(WindowsmithError):
    """A model, picture or label file cannot be used."""


class EngineError(WindowsmithError):
    """The engine, a model file or the device is missing or broken."""


def explain(error: Exception) -> str:
    """One sentence for the user, whatever went wrong."""
    if isinstance(error, WindowsmithError):
        return str(error)
    if isinstance(error, ImportError):
        return f"The engine cannot load {error.name or 'a package'}; install the engine again."
    if isinstance(error, MemoryError) or any(s in str(error) for s in ("out of memory", "can't allocate memory")):
        return "Memory ran out; close other programs, or work on fewer buildings at a time."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full; free some space and try again."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be used ({error.strerror}); check the path and its permissions."
    first_line = next(iter(str(error).splitlines()), "")
    return f"Windowsmith met an unexpected {type(error).__name__} ({first_line}); please report it."

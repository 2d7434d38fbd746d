"""Refusals that the user can act on."""


class WindowsmithError(Exception):
    """One sentence that names the cause and the remedy. It is shown as it is, with no traceback."""


class InputError(WindowsmithError):
    """A model, picture or label file cannot be used."""


class EngineError(WindowsmithError):
    """The engine, a model file or the device is missing or broken."""

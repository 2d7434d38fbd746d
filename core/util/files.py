"""The former home of `atomic_write`, until its last two callers import it from `atomic`."""

from .atomic import atomic_write

__all__ = ["atomic_write"]

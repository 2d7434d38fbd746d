"""Waits out the moments in which Windows refuses a file because another program is using it."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")
_SECONDS_BETWEEN_TRIES = 0.02


def retry_while_refused(action: Callable[[], Result], retries: int) -> Result:
    """Returns the result of `action`, which is tried again after each of up to `retries` `PermissionError`s."""
    for _ in range(retries):
        with suppress(PermissionError):
            return action()
        time.sleep(_SECONDS_BETWEEN_TRIES)
    return action()

"""Makes Ctrl+C stop the command, whichever code it lands in."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def honour_ctrl_c() -> Iterator[None]:
    """Ends the block with a KeyboardInterrupt if Ctrl+C was pressed in it, even if that was caught on the way.

    Blender catches whatever is raised in an operator, such as an exporter, and raises a RuntimeError in its place.
    """
    outer_handler = signal.getsignal(signal.SIGINT)
    # Only the main thread gets signals, and a job in the background ignores this one.
    if threading.current_thread() is not threading.main_thread() or not callable(outer_handler):
        yield
        return
    was_pressed = False

    def note_and_pass_on(number: int, frame: FrameType | None) -> None:
        nonlocal was_pressed
        was_pressed = True
        outer_handler(number, frame)

    signal.signal(signal.SIGINT, note_and_pass_on)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, outer_handler)
        if was_pressed:
            raise KeyboardInterrupt

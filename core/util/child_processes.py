"""Keeps track of the programs that a task starts, so that the worker can end them before it exits."""

import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class ChildProcesses:
    """The programs that are running. One thread may start them while another ends them."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[str]] = set()
        # A program runs before its `Popen` is returned, and would be missed if the others were ended just then.
        self._lock = threading.Lock()

    @contextmanager
    def running(self, start: Callable[[], subprocess.Popen[str]]) -> Iterator[subprocess.Popen[str]]:
        """Starts a program and yields it. At the end of the block, it waits for the program."""
        with self._lock:
            child = start()
            self._running.add(child)
        with child:
            yield child
        self._running.discard(child)

    def end_for_good(self) -> None:
        """Ends every program, and holds up any thread that tries to start another."""
        self._lock.acquire()
        for child in list(self._running):
            child.kill()
            # Windows keeps a program's file locked until it has gone.
            child.wait()


child_processes = ChildProcesses()

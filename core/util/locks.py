"""Locks between processes, which the system releases when their holder dies.

Blender's process has only the standard library, which has no portable file lock.
"""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

from .retrying import retry_while_refused

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_SECONDS_BETWEEN_TRIES = 0.02
#: Windows refuses to open a file while it is being deleted, with the same error as for a folder that is not ours.
#: A refusal that lasts for this many tries is taken to be the second kind.
_RETRIES_TO_OPEN = 100 if sys.platform == "win32" else 0


class LockState(Enum):
    """How a try to take a lock ended."""

    ACQUIRED = auto()
    #: Another process or thread holds it.
    BUSY = auto()
    #: Some network file systems have no locks.
    UNSUPPORTED = auto()


@contextmanager
def try_lock(path: Path) -> Iterator[LockState]:
    """Takes the lock at `path` for the block if it is free. The lock's file exists only while it is held."""
    descriptor = _open_lock_file(path)
    state = _lock_descriptor(descriptor)
    if state is LockState.ACQUIRED and not _is_still_at(path, descriptor):
        # Its last holder deleted the file after we had opened it, so nobody else would see our lock.
        state = LockState.BUSY
    try:
        yield state
    finally:
        if state is LockState.BUSY:
            os.close(descriptor)
        else:
            _release(path, descriptor)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for the lock at `path`, and holds it for the block. Where there are no locks, the block just runs."""
    while True:
        with try_lock(path) as state:
            if state is not LockState.BUSY:
                yield
                return
        time.sleep(_SECONDS_BETWEEN_TRIES)


def is_held(path: Path) -> bool:
    """Tells whether Windows would refuse to replace a file, as it does one that is read-only or open in Excel."""
    if sys.platform != "win32" or not path.is_file():
        return False
    try:
        # This changes nothing, but it is refused for the same reason.
        path.rename(path)
    except OSError:
        return True
    return not os.access(path, os.W_OK)


def _open_lock_file(path: Path) -> int:
    """Opens or makes a lock's file, also while its last holder is deleting it."""
    return retry_while_refused(lambda: os.open(path, os.O_RDWR | os.O_CREAT, 0o666), _RETRIES_TO_OPEN)


def _lock_descriptor(descriptor: int) -> LockState:
    """Asks the system for an exclusive lock on an open file, without waiting."""
    try:
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return LockState.BUSY if error.errno in (errno.EAGAIN, errno.EACCES) else LockState.UNSUPPORTED
    return LockState.ACQUIRED


def _is_still_at(path: Path, descriptor: int) -> bool:
    """Tells whether `path` still names the open file."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False


def _release(path: Path, descriptor: int) -> None:
    """Gives up a lock and deletes its file."""
    if sys.platform == "win32":
        # Windows deletes no open file. If the next holder has opened it already, that one deletes it.
        os.close(descriptor)
        with suppress(OSError):
            path.unlink()
    else:
        # Deleted while it is still locked, so that it cannot be the next holder's by then.
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)

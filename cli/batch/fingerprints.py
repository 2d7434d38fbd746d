"""Tells whether an earlier result was made from the same input, settings and weights."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .runner import Task


@lru_cache(maxsize=16)
def _digest(path: Path, modified: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def made_from(task: Task, sources: Iterable[Path]) -> dict[str, Any] | None:
    """`sources` are the files that the input refers to. None if one is missing, so that it is looked for again."""
    folder = task.input.absolute().parent
    asked = task.settings, task.export_settings, sorted(task.exports), task.origin, task.boxes, task.points, task.marked
    digest = hashlib.sha256(repr((version("windowsmith"), asked)).encode())
    with suppress(OSError, ValueError):
        files = sorted({os.path.relpath(path, folder) for path in sources})
        weights = sorted(task.folders.weights.glob("*.safetensors"))
        for path in (task.input, *(folder / name for name in files), *weights, *filter(None, [task.labels])):
            digest.update(_digest(path.resolve(), path.stat().st_mtime_ns))
        return {"digest": digest.hexdigest()[:32], "files": files}
    return None


def is_current(task: Task, recorded: Any) -> bool:
    files = recorded.get("files", ()) if isinstance(recorded, dict) else None
    return files is not None and made_from(task, [task.input.absolute().parent / name for name in files]) == recorded

"""The former home of `atomic`, `names` and `locating`, until their callers have moved."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import staging
from .atomic import atomic_write, write_bytes, write_json
from .locating import locate
from .names import file_name, textures_folder

__all__ = ["atomic_write", "file_name", "locate", "staging_folder", "textures_folder", "write_bytes", "write_json"]


@contextmanager
def staging_folder(folder: Path, name: str) -> Iterator[Path]:
    """Yields an empty folder, whose files replace those in `folder`. `outputs.staged_outputs` takes over from it."""
    with staging.staging_folder(folder) as partial:
        yield partial
        for path in sorted(filter(Path.is_file, partial.rglob("*")), key=lambda p: p.name.endswith(".windows.json")):
            target = folder / path.relative_to(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)

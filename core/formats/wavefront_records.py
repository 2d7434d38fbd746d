"""The comments in which our OBJ export keeps the hierarchy and the properties that OBJ has no words for.

Each is one line, `# windowsmith {"format": 1, "name": ..., "parent": ..., "properties": {...}}`.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from ..errors import InputError
from ..util.names import valid_text
from .names import shortened_property_name
from .prepared import ObjectRecord

FORMAT = 1
_PREFIX = "# windowsmith "
_RECORD = re.compile(rb"\n" + _PREFIX.encode() + rb"(\{[^\r\n]*\})")
#: Blender's integer properties have 32 bits.
_INTEGERS = range(-(2**31), 2**31)


def append_records(path: Path, records: Iterable[ObjectRecord]) -> None:
    """Adds the comments to the end of an OBJ file."""
    with path.open("a", encoding="ascii", newline="\n") as file:
        for record in records:
            file.write(f"{_PREFIX}{json.dumps({'format': FORMAT, **asdict(record)})}\n")


def read_records(text: bytes) -> dict[str, ObjectRecord]:
    """Returns the records in an OBJ file's text, by the name that its `o` line gives each object."""
    records = {}
    for line in _RECORD.findall(text):
        record = _parse(line)
        if record is not None:
            # Blender's exporter writes underscores for spaces.
            records[record.name.replace(" ", "_")] = record
    return records


def _parse(line: bytes) -> ObjectRecord | None:
    """Returns None for a garbled comment, whose object is then read as any other OBJ object is."""
    try:
        stored = json.loads(line)
    except ValueError:
        return None
    match stored:
        case {"format": int(version)} if version > FORMAT:
            raise InputError("This file was exported by a newer Windowsmith; update Windowsmith.")
        case {"name": str(name), "parent": str(parent), "properties": dict(properties)}:
            kept = {shortened_property_name(key): value for key, value in properties.items() if _fits(value)}
            return ObjectRecord(name=valid_text(name), parent=valid_text(parent), properties=kept)
    return None


def _fits(value: object) -> bool:
    """Returns whether Blender can hold a JSON value as a plain custom property."""
    if isinstance(value, list):
        return all(isinstance(item, int | float) and _fits(item) for item in value)
    if isinstance(value, int):
        return value in _INTEGERS
    if isinstance(value, str):
        return valid_text(value) == value
    return isinstance(value, float)

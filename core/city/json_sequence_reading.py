"""Reads CityJSONSeq: a first line with the metadata, and then a line for each feature with its own lists."""

import codecs
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..util.arrays import Floats
from ..util.json_stream import Encoded, StreamedArray, StreamedObject, write_json_stream
from .json_reading import CityJson
from .json_renumbering import NewIndex, Renumbering
from .json_structure import JsonObject, checked_indices, expect, optional
from .json_tables import rows_as_text
from .model import damage_error

#: RFC 7464 puts this control character before each record.
_RECORD_SEPARATOR = b"\x1e"


def open_sequence(path: Path, up: str = "auto", unit: str = "auto", theme: str = "") -> CityJson:
    """Returns a CityJSONSeq file as the one CityJSON file that its features make up."""
    with tempfile.TemporaryDirectory(prefix="windowsmith-") as folder:
        joined = Path(folder, "joined.city.json")
        with joined.open("w", encoding="utf-8", errors="replace") as file:
            write_json_stream(file, StreamedObject(_joined_members(_lines_of(path))))
        return CityJson(joined, up, unit, theme, folder=path.parent)


def _lines_of(path: Path) -> Iterator[JsonObject]:
    """Yields the object on each line that is not empty."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            text = line.removeprefix(codecs.BOM_UTF8).removeprefix(_RECORD_SEPARATOR).strip()
            if not text:
                continue
            try:
                # JSON has no NaN, and a null in its place can at least be written again.
                value = json.loads(text, parse_constant=lambda _: None)
            except (ValueError, RecursionError) as error:
                raise InputError(f"Line {number} is broken or not UTF-8; download or export the file again.") from error
            yield expect(value, dict, f"line {number}")


class _JoinedRows:
    """One list of vertices or texture vertices, to which each line adds its own."""

    def __init__(self, name: str, width: int) -> None:
        self._name = name
        self._width = width
        self._arrays: list[Floats] = []
        self._count = 0

    def add(self, holder: JsonObject) -> NewIndex:
        """Appends the list that is a member of `holder`, and returns where its items now are."""
        listed = optional(holder, self._name, list)
        refusal = damage_error(f"'{self._name}' is no list of {self._width} numbers each")
        try:
            rows = np.array(listed, dtype=float).reshape(len(listed), self._width)
        except (ValueError, TypeError) as error:
            raise refusal from error
        if not np.isfinite(rows).all():
            raise refusal
        start = self._count
        self._arrays.append(rows)
        self._count += len(rows)
        return lambda index: start + checked_indices([index], len(rows), self._name)[0]

    def as_json(self) -> StreamedArray:
        """Returns the whole list."""
        return StreamedArray(rows_as_text(self._arrays, f"[{','.join(['%r'] * self._width)}]"))


class _JoinedEntries:
    """One list of textures or materials. Those that several lines repeat come once."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._numbers: dict[str, int] = {}

    def add(self, appearance: JsonObject) -> NewIndex:
        """Adds what is new in an appearance's list, and returns where its items now are."""
        texts = [json.dumps(entry) for entry in optional(appearance, self._name, list)]
        numbers = [self._numbers.setdefault(text, len(self._numbers)) for text in texts]
        return lambda index: numbers[checked_indices([index], len(numbers), self._name)[0]]

    def as_json(self) -> StreamedArray:
        """Returns the whole list."""
        return StreamedArray(map(Encoded, self._numbers))


class _JoinedLists:
    """The lists of all the lines so far."""

    def __init__(self) -> None:
        self.vertices = _JoinedRows("vertices", width=3)
        self.uvs = _JoinedRows("vertices-texture", width=2)
        self.textures = _JoinedEntries("textures")
        self.materials = _JoinedEntries("materials")

    def add(self, line: JsonObject) -> Renumbering:
        """Adds a line's lists, and returns how its indices must change."""
        appearance = optional(line, "appearance", dict)
        return Renumbering(
            vertex=self.vertices.add(line),
            texture_vertex=self.uvs.add(appearance),
            texture=self.textures.add(appearance),
            material=self.materials.add(appearance),
        )


def _objects_of(line: JsonObject, renumbering: Renumbering) -> Iterator[tuple[str, JsonObject]]:
    """Yields a line's city objects by their ids, pointing into the joined lists."""
    for key, value in optional(line, "CityObjects", dict).items():
        entry = expect(value, dict, f'the object "{key}"')
        renumbering.apply_to_object(entry)
        yield key, entry


def _joined_members(lines: Iterator[JsonObject]) -> Iterator[tuple[str, object]]:
    """Yields the members of the joined file's root. The lists come after the objects, whose writing fills them."""
    header = next(lines, {})
    if header.get("type") != "CityJSON":
        raise InputError('This CityJSONSeq file lacks its first line, of the type "CityJSON"; export it with that.')
    lists = _JoinedLists()
    header_renumbering = lists.add(header)
    for template in optional(optional(header, "geometry-templates", dict), "templates", list):
        header_renumbering.apply_to_appearance(expect(template, dict, "a template"))

    def all_objects() -> Iterator[tuple[str, JsonObject]]:
        yield from _objects_of(header, header_renumbering)
        for line in lines:
            if line.get("type") != "CityJSONFeature":
                raise damage_error("a line after the first is no CityJSONFeature")
            yield from _objects_of(line, lists.add(line))

    yield from (member for member in header.items() if member[0] not in ("CityObjects", "vertices", "appearance"))
    yield "CityObjects", StreamedObject(all_objects())
    yield "vertices", lists.vertices.as_json()
    appearance = optional(header, "appearance", dict) | {
        "textures": lists.textures.as_json(),
        "materials": lists.materials.as_json(),
        "vertices-texture": lists.uvs.as_json(),
    }
    yield "appearance", StreamedObject(appearance.items())

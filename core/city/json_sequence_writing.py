"""Writes CityJSONSeq, by splitting the CityJSON export into a line for each feature."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..util.atomic import atomic_write
from .images import ExportedImages
from .json_reading import CityJson
from .json_renumbering import Renumbering
from .json_structure import JsonObject, checked_indices, optional
from .json_writing import write_cityjson
from .model import City, Lod3Source
from .unique_ids import UniqueIds


class _UsedItems:
    """The items of one of a file's lists that one line uses, in the order of their first use."""

    def __init__(self, name: str, count: int) -> None:
        self._name = name
        self._count = count
        self._new_indices: dict[int, int] = {}

    def new_index(self, index: int) -> int:
        """Returns an item's place in the line's own list."""
        checked_indices([index], self._count, self._name)
        return self._new_indices.setdefault(index, len(self._new_indices))

    def old_indices(self) -> list[int]:
        """Returns the places in the file's list."""
        return list(self._new_indices)


class _LineLists:
    """The lists of one line."""

    def __init__(self, whole: CityJson) -> None:
        self._whole = whole
        self._all_materials = optional(whole.appearance, "materials", list)
        self._vertices = _UsedItems("vertices", len(whole.vertices))
        self._uvs = _UsedItems("texture vertices", len(whole.uvs))
        self._textures = _UsedItems("textures", len(whole.textures))
        self._materials = _UsedItems("materials", len(self._all_materials))
        self.renumbering = Renumbering(
            vertex=self._vertices.new_index,
            texture_vertex=self._uvs.new_index,
            texture=self._textures.new_index,
            material=self._materials.new_index,
        )

    def members(self) -> JsonObject:
        """Returns the line's `vertices` and `appearance`, once `renumbering` has been applied."""
        appearance = self._whole.appearance | {
            "textures": [self._whole.textures[index] for index in self._textures.old_indices()],
            "materials": [self._all_materials[index] for index in self._materials.old_indices()],
            "vertices-texture": self._whole.uvs[self._uvs.old_indices()].tolist(),
        }
        return {
            "vertices": self._whole.vertices[self._vertices.old_indices()].astype("int64").tolist(),
            "appearance": {name: value for name, value in appearance.items() if value},
        }


def write_sequence(city: City, path: Path, images: ExportedImages, lod3_of: Lod3Source) -> None:
    """Writes what `write_cityjson` would, with each building and its parts on a line of their own."""
    with tempfile.TemporaryDirectory(prefix="windowsmith-") as folder:
        joined = Path(folder, "joined.city.json")
        write_cityjson(city, joined, images, lod3_of)
        whole = CityJson(joined)
    with atomic_write(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        for line in _lines_of(whole):
            file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")


def _lines_of(whole: CityJson) -> Iterator[JsonObject]:
    """Yields the first line, and a feature for each object without a parent, and then for each that none led to."""
    lists = _LineLists(whole)
    for template in optional(optional(whole.header, "geometry-templates", dict), "templates", list):
        lists.renumbering.apply_to_appearance(template)
    yield whole.header | {"CityObjects": {}} | lists.members()

    written = UniqueIds()
    for takes_orphans in (False, True):
        for key, entry in whole.objects.items():
            if (takes_orphans or not entry.get("parents")) and written.claim(key):
                yield _feature(whole, key, entry, written)


def _feature(whole: CityJson, key: str, entry: JsonObject, written: UniqueIds) -> JsonObject:
    """Returns an object's line, with all the objects below it that have not been `written`."""
    objects = {key: entry}
    waiting = list(optional(entry, "children", list))
    while waiting:
        child_key = str(waiting.pop(0))
        child = whole.objects.get(child_key)
        if child and written.claim(child_key):
            objects[child_key] = child
            waiting += optional(child, "children", list)
    lists = _LineLists(whole)
    for member in objects.values():
        lists.renumbering.apply_to_object(member)
    return {"type": "CityJSONFeature", "id": key, "CityObjects": objects} | lists.members()

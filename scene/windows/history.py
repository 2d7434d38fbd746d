"""What a building remembers of its windows, so that the user's work can be told from Windowsmith's.

A history is stored as JSON in two custom properties of the building: what Find Windows made, and what the user has
done since. They are apart so that an edit need not rewrite thousands of entries. All coordinates are the building's
own. When Blender changes those, `repair` rewrites the history to match.
"""

import base64
import json
import secrets
import zlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from bpy.types import Object

from ...core.errors import InputError
from ...core.model import Layout, WindowKind
from ...core.shapes.outlines import transformed
from ...core.util.arrays import Floats, Ints
from ..custom_properties import properties_of
from . import archive
from .properties import BUILDING_KEY, has_key, key_of, write_key

FORMAT = 2
PROPERTY = "_windowsmith"
EDITS = "_windowsmith_edits"
#: Decimals of a stored coordinate. A model in kilometres still keeps its millimetres.
DECIMALS = 6

#: Every setting of a material, by its path. See `fingerprints.describe_material`.
MaterialSettings: TypeAlias = Mapping[str, str]


@dataclass(frozen=True)
class Entry:
    """One window as it was when its crop was cut."""

    #: Its vertices, with the offset.
    corners: list[list[float]]
    #: A digest of its properties, faces and UVs. It is empty where the window is known to be the user's.
    state: str = ""
    #: A digest of its material's settings, which `History.materials` spells out.
    material: str = ""
    #: A digest of its image.
    image: str = ""
    #: Whether its crop was cut elsewhere. So it is for a window that an old file holds where the user moved it.
    has_stale_crop: bool = False

    def moved(self, matrix: Floats) -> "Entry":
        """Returns the entry with its corners carried by a 4 x 4 matrix."""
        return replace(self, corners=_moved(matrix, self.corners))


@dataclass(frozen=True)
class NearMiss:
    """A candidate that fell short of the confidence. It has no object."""

    kind: WindowKind
    score: float
    #: Counter-clockwise seen from outside, before any mirroring of the building.
    corners: list[list[float]]
    layout: Layout | None = None

    def moved(self, matrix: Floats) -> "NearMiss":
        """Returns the candidate carried by a 4 x 4 matrix, still facing outward."""
        corners = _moved(matrix, self.corners)
        return replace(self, corners=corners[::-1] if np.linalg.det(matrix) < 0 else corners)


def _moved(matrix: Floats, corners: list[list[float]]) -> list[list[float]]:
    return transformed(matrix, np.reshape(corners, (-1, 3))).round(DECIMALS).tolist()


@dataclass(frozen=True)
class Part:
    """The faces of the building that share an anchor. A building has one part, unless others were joined into it."""

    anchor: int
    #: The 4 x 4 matrix from their rest positions to the coordinates that the history is written in.
    rest_to_building: list[list[float]]
    #: The numbers of the faces that have been searched, as a compressed bit set in base 64. Empty for none.
    searched: str = ""

    def searched_faces(self) -> Ints:
        """Returns the numbers of the faces that have been searched."""
        if not self.searched:
            return np.zeros(0, int)
        bits = np.frombuffer(zlib.decompress(base64.b64decode(self.searched)), np.uint8)
        return np.flatnonzero(np.unpackbits(bits))

    def with_searched_faces(self, numbers: Ints) -> "Part":
        """Returns the part with exactly these faces marked as searched."""
        if len(numbers) == 0:
            return replace(self, searched="")
        bits = np.packbits(np.bincount(numbers) > 0)
        return replace(self, searched=base64.b64encode(zlib.compress(bits.tobytes())).decode())


@dataclass(frozen=True)
class History:
    """All that a building remembers. Entries are by the window's id."""

    #: The windows that Find Windows made, at the places where it made them.
    found: Mapping[str, Entry] = field(default_factory=dict)
    near_misses: Sequence[NearMiss] = ()
    parts: Sequence[Part] = ()
    #: Square metres of wall that were searched; 0 if unknown.
    wall_area: float = 0
    #: How many times its own area the building's modifiers made it, when it was searched.
    modifier_growth: float = 1
    #: The windows that the user added, moved or kept.
    edited: Mapping[str, Entry] = field(default_factory=dict)
    #: The ids of the windows that the user removed. Their entries stay, so that nothing is made there again.
    removed: frozenset[str] = frozenset()
    #: By digest.
    materials: Mapping[str, MaterialSettings] = field(default_factory=dict)

    def entry(self, window_id: str) -> Entry | None:
        """Returns the latest entry of a window."""
        return self.edited.get(window_id) or self.found.get(window_id)

    def ids(self) -> set[str]:
        """Returns the id of every window that the building has or has had."""
        return {*self.found, *self.edited}

    def places(self, *, except_for: Container[str]) -> list[Floats]:
        """Returns the corners of the windows as they were found, and as they were last edited."""
        entries = [*self.found.items(), *self.edited.items()]
        return [np.array(entry.corners) for key, entry in entries if key not in except_for and entry.corners]

    def vacated_places(self) -> list[Floats]:
        """Returns the corners of the windows that the user removed, and where those that were moved were found."""
        entries = [self.edited[key] for key in sorted(self.removed & self.edited.keys())]
        for key, entry in self.found.items():
            if key in self.removed or self.edited.get(key, entry).corners != entry.corners:
                entries.append(entry)
        return [np.array(entry.corners) for entry in entries if entry.corners]

    def with_found(self, entries: Mapping[str, Entry], materials: Mapping[str, MaterialSettings]) -> "History":
        """Returns the history with more windows that the networks found, and the settings of their materials."""
        return replace(self, found={**self.found, **entries}, materials={**self.materials, **materials})

    def with_edited(self, entries: Mapping[str, Entry], materials: Mapping[str, MaterialSettings]) -> "History":
        """Returns the history with more windows that the user made or changed, and the settings of their materials."""
        return replace(self, edited={**self.edited, **entries}, materials={**self.materials, **materials})

    def without(self, window_ids: Container[str]) -> "History":
        """Returns the history as if some windows had never been there."""
        return replace(
            self,
            found={key: entry for key, entry in self.found.items() if key not in window_ids},
            edited={key: entry for key, entry in self.edited.items() if key not in window_ids},
            removed=frozenset(key for key in self.removed if key not in window_ids),
        )

    def unsearched(self) -> "History":
        """Returns the history with no wall marked as searched."""
        parts = [replace(part, searched="") for part in self.parts]
        return replace(self, parts=parts, near_misses=(), wall_area=0)

    def with_new_ids(self, new_ids: Mapping[str, str]) -> "History":
        """Returns the history with some windows under other ids."""
        return replace(
            self,
            found={new_ids.get(key, key): entry for key, entry in self.found.items()},
            edited={new_ids.get(key, key): entry for key, entry in self.edited.items()},
            removed=frozenset(new_ids.get(key, key) for key in self.removed),
        )

    def moved(self, matrix: Floats) -> "History":
        """Returns the history in other coordinates, which a 4 x 4 matrix leads to."""
        return replace(
            self,
            found={key: entry.moved(matrix) for key, entry in self.found.items()},
            edited={key: entry.moved(matrix) for key, entry in self.edited.items()},
            near_misses=[miss.moved(matrix) for miss in self.near_misses],
            parts=[replace(part, rest_to_building=(matrix @ part.rest_to_building).tolist()) for part in self.parts],
        )

    def merged(self, other: "History") -> "History":
        """Returns the history of two buildings as one. They must have the same coordinates, and no id in common."""
        return History(
            found={**self.found, **other.found},
            near_misses=[*self.near_misses, *other.near_misses],
            parts=[*self.parts, *other.parts],
            wall_area=self.wall_area + other.wall_area,
            modifier_growth=self.modifier_growth,
            edited={**self.edited, **other.edited},
            removed=self.removed | other.removed,
            materials={**self.materials, **other.materials},
        )


class _NewerFormatError(Exception):
    """The text was written by a later release."""


def _parse_entry(stored: Mapping[str, object], stored_format: int) -> Entry:
    """Reads an entry. Of format 1 only the corners are taken here; `migration` sees to the rest."""
    if stored_format == 1:
        stored = {"corners": stored["corners"]}
    return Entry(**stored)  # type: ignore[arg-type]


@lru_cache(maxsize=8)
def _parse(text: str) -> History:
    """Reads either of the two properties, with its entries as `found`. The panel asks for this at every redraw."""
    stored = json.loads(text)
    if stored["format"] > FORMAT:
        raise _NewerFormatError
    near_misses = []
    for miss in stored.get("spares", ()):
        layout = Layout(**miss["layout"]) if miss.get("layout") else None
        near_misses.append(NearMiss(kind=miss["kind"], score=miss["score"], corners=miss["corners"], layout=layout))
    return History(
        found={key: _parse_entry(entry, stored["format"]) for key, entry in stored["windows"].items()},
        near_misses=near_misses,
        parts=[Part(**part) for part in stored.get("parts", ())],
        wall_area=stored.get("wall_area", 0),
        modifier_growth=stored.get("modifier_growth", 1),
        removed=frozenset(stored.get("removed", ())),
        materials=stored.get("materials", {}),
    )


def _parse_property(texts: Mapping[str, str], name: str, building_name: str) -> History:
    try:
        return _parse(texts[name]) if name in texts else History()
    except _NewerFormatError:
        message = f'The windows of "{building_name}" were made by a newer Windowsmith; update the add-on.'
        raise InputError(message) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f'The "{name}" property of "{building_name}" is damaged; delete it and run again.') from error


def parse_history(texts: Mapping[str, str], building_name: str) -> History:
    """Returns the history that the texts of the two properties hold."""
    run = _parse_property(texts, PROPERTY, building_name)
    edits = _parse_property(texts, EDITS, building_name)
    return replace(run, edited=edits.found, removed=edits.removed, materials=edits.materials)


def stored_texts(building: Object) -> dict[str, str]:
    """Returns those of the two properties that a building has."""
    return {name: str(building[name]) for name in (PROPERTY, EDITS) if name in properties_of(building)}


def has_history(building: Object) -> bool:
    """Returns whether Find Windows has run on a building, or windows were added to it by hand."""
    return PROPERTY in properties_of(building) or EDITS in properties_of(building)


def read_history(building: Object) -> History:
    """Returns a building's history, which may be empty. Raises `InputError` if it is damaged or too new."""
    return parse_history(stored_texts(building), building.name)


def ensure_key(building: Object) -> str:
    """Returns the key that a building shares with its windows, after giving it one if it has none."""
    if not has_key(building):
        write_key(building, new_key())
    return key_of(building)


def new_key() -> str:
    """Returns a key that no building has."""
    return secrets.token_hex(8)


def write_history(building: Object, history: History) -> None:
    """Stores a history on its building, and a copy in the archive."""
    before = read_history(building)
    # An edit hands back the very objects that were parsed, so this needs no comparing of their contents.
    is_same_run = (
        history.found is before.found
        and history.near_misses is before.near_misses
        and history.parts is before.parts
        and history.wall_area == before.wall_area
        and history.modifier_growth == before.modifier_growth
    )
    if not is_same_run or PROPERTY not in properties_of(building):
        run = {
            "format": FORMAT,
            "windows": history.found,
            "spares": history.near_misses,
            "parts": history.parts,
            "wall_area": history.wall_area,
            "modifier_growth": history.modifier_growth,
        }
        building[PROPERTY] = json.dumps(run, default=vars)

    used = {entry.material for entry in (*history.found.values(), *history.edited.values())}
    edits = {
        "format": FORMAT,
        "windows": history.edited,
        "removed": sorted(history.removed),
        "materials": {digest: settings for digest, settings in history.materials.items() if digest in used},
    }
    building[EDITS] = json.dumps(edits, default=vars)
    archive.store(ensure_key(building), building, [part.anchor for part in history.parts], stored_texts(building))


def delete_history(building: Object) -> None:
    """Makes a building forget its windows, its corrections, and that it was searched."""
    archive.drop({key_of(building)})
    for name in (PROPERTY, EDITS, BUILDING_KEY):
        building.pop(name, None)

"""The file's own copy of each building's records, in a hidden text block.

Join deletes the objects that it absorbs, and their custom properties with them. The archive then still has their
records. It also tells an original from its copies, since duplicating or appending a building does not copy it.
"""

import secrets
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Text

from ...core.util.arrays import Floats
from ..custom_properties import properties_of
from ..read.coordinates import stored_pose

_TEXT_NAME = ".windowsmith"
FORMAT = 1
#: The text block's custom properties: records by the building's key, and imported buildings by their anchor.
_BUILDINGS = "buildings"
_IMPORTS = "imports"
#: Session UIDs mean something only in the process that gave them out.
_THIS_PROCESS = secrets.token_hex(4)


@dataclass(frozen=True)
class Archived:
    """One building's records as they were last written."""

    key: str
    name: str
    anchors: Sequence[int]
    #: Its history, as the text of each custom property.
    texts: Mapping[str, str]
    #: 3 x 3: what stood it upright in metres.
    pose: Floats


@dataclass(frozen=True)
class Imported:
    """What a building was called in its city model, and the text of its link to that model."""

    name: str
    link: str


def _existing_text() -> Text | None:
    # The second half of the key rules out a text that is linked from another file.
    return bpy.data.texts.get((_TEXT_NAME, None))


def _section(name: str) -> Mapping[str, "bpy.types.bpy_struct"]:
    """Returns one of the text block's groups of properties, to read."""
    text = _existing_text()
    return text[name] if text is not None and properties_of(text).get("format") == FORMAT else {}


def _text_to_write() -> Text:
    text = _existing_text() or bpy.data.texts.new(_TEXT_NAME)
    if properties_of(text).get("format") != FORMAT:
        text.use_fake_user = True
        text["format"] = FORMAT
        text[_BUILDINGS] = {}
        text[_IMPORTS] = {}
    return text


def _session() -> str:
    """Returns a text that stays the same through undo, and changes when a file is opened."""
    text = _existing_text()
    return f"{_THIS_PROCESS}-{text.session_uid if text else 0}"


def store(key: str, building: Object, anchors: Sequence[int], texts: Mapping[str, str]) -> None:
    """Keeps a copy of a building's records, and notes it as the original that holds their key."""
    _text_to_write()[_BUILDINGS][key] = {
        "anchors": ",".join(str(anchor) for anchor in anchors),
        "texts": dict(texts),
        "pose": stored_pose(building).ravel().tolist(),
    }
    note_holder(key, building)


def note_holder(key: str, building: Object) -> None:
    """Notes the present name and session UID of the original that holds an archived key."""
    record = _section(_BUILDINGS)[key]
    record["name"] = building.name
    record["session"] = _session()
    record["session_uid"] = building.session_uid


def holder_name(key: str) -> str:
    """Returns what the original that holds a key was last called, or "" if the key is not of this file."""
    record = _section(_BUILDINGS).get(key)
    return "" if record is None else record["name"]


def is_original(key: str, building: Object) -> bool:
    """Returns whether a building is the very object that the records were written for, and no copy of it."""
    record = _section(_BUILDINGS).get(key)
    if record is None:
        return False
    if record["session"] == _session():
        return record["session_uid"] == building.session_uid
    return record["name"] == building.name


def is_noted_in_this_session(key: str, building: Object) -> bool:
    """Returns whether a building has been noted as the holder of a key since the file was opened."""
    record = _section(_BUILDINGS).get(key)
    return record is not None and record["session"] == _session() and record["session_uid"] == building.session_uid


def keys_by_holder() -> dict[int, str]:
    """Returns the keys whose holders have been noted since the file was opened, by the holders' session UIDs."""
    session = _session()
    records = _section(_BUILDINGS).items()
    return {record["session_uid"]: key for key, record in records if record["session"] == session}


def keys_by_anchor() -> dict[int, list[str]]:
    """Returns the keys of the archived buildings that have each anchor."""
    keys: dict[int, list[str]] = {}
    for key, record in _section(_BUILDINGS).items():
        for anchor in _anchors_in(record):
            keys.setdefault(anchor, []).append(key)
    return keys


def _anchors_in(record: "bpy.types.bpy_struct") -> list[int]:
    return [int(anchor) for anchor in record["anchors"].split(",") if anchor]


def load(key: str) -> Archived:
    """Returns the archived records for a key that the archive has."""
    record = _section(_BUILDINGS)[key]
    return Archived(
        key=key,
        name=record["name"],
        anchors=_anchors_in(record),
        texts=record["texts"].to_dict(),
        pose=np.reshape(record["pose"], (3, 3)),
    )


def archived_keys() -> list[str]:
    """Returns the key of every archived building."""
    return list(_section(_BUILDINGS))


def drop(keys: Container[str]) -> None:
    """Forgets the records of some keys, and removes the text block once it holds nothing."""
    text = _existing_text()
    if text is None:
        return
    for key in archived_keys():
        if key in keys:
            del text[_BUILDINGS][key]
    if not _section(_BUILDINGS) and not _section(_IMPORTS):
        bpy.data.texts.remove(text)


def store_import(anchor: int, imported: Imported) -> None:
    """Remembers which building of a city model the faces with an anchor are."""
    _text_to_write()[_IMPORTS][str(anchor)] = {"name": imported.name, "link": imported.link}


def load_import(anchor: int) -> Imported | None:
    """Returns which building of a city model the faces with an anchor are, if that is known."""
    record = _section(_IMPORTS).get(str(anchor))
    return None if record is None else Imported(name=record["name"], link=record["link"])

"""A window's custom properties. They are read and written here alone."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from bpy.types import Object

from ...core.formats.prepared import PropertyValue
from ...core.model import WINDOW_KINDS, Layout, Window, WindowKind
from ..custom_properties import HasProperties, properties_of

#: Marks an object as a window. Its value is the version of the window's properties.
MARK = "windowsmith"
FORMAT = 1
KINDS = WINDOW_KINDS
#: A window that scores less, and that the user has not confirmed, is doubtful. On the validation walls, a tenth of the
#: single windows score less, and four in five of the false single windows do.
SURE = 0.9
#: Set once the user has made, moved or kept the window.
CONFIRMED = "confirmed"
#: Set while the Confidence slider hides the window.
REJECTED = "_rejected"
#: A random text that a building shares with its windows. It ties them together where parenting does not.
BUILDING_KEY = "_windowsmith_building"
_LAYOUT_NAMES = [field.name for field in fields(Layout)]

#: The session UIDs of the windows that this module has written to since the index last looked. Blender's depsgraph
#: does not report a change of a custom property.
recently_written: set[int] = set()


@dataclass(frozen=True)
class Labels:
    """What a window's properties say of it. Where one is missing or of the wrong type, its default stands in."""

    id: str
    kind: WindowKind
    score: float
    #: The number of its wall within the building, or -1.
    wall: int
    #: Metres in front of the wall.
    offset: float
    #: In a tile, the number of its building.
    part: int | None
    layout: Layout | None


def is_window(obj: Object) -> bool:
    """Returns whether an object is a window, a door or a balcony."""
    return MARK in properties_of(obj) and obj.type == "MESH"


def _number(window: HasProperties, name: str, default: float) -> float:
    value = properties_of(window).get(name)
    return value if isinstance(value, (int, float)) else default


def id_of(window: HasProperties) -> str:
    """Returns a window's id, or "" if it has none."""
    return str(properties_of(window).get("id", ""))


def kind_of(window: HasProperties) -> WindowKind:
    """Returns a window's kind. Anything that is not in `KINDS` counts as a window."""
    kind: WindowKind = properties_of(window).get("kind", "window")
    return kind if kind in KINDS else "window"


def score_of(window: HasProperties) -> float:
    """Returns how sure the networks were of a window, from 0 to 1."""
    return _number(window, "score", 1.0)


def offset_of(window: HasProperties) -> float:
    """Returns how many metres a window stands in front of its wall."""
    return _number(window, "offset", 0.0)


def wall_of(window: HasProperties) -> int:
    """Returns the number of a window's wall, or -1."""
    return int(_number(window, "wall", -1))


def part_of(window: HasProperties) -> int | None:
    """Returns the number of a window's building within a tile, or None if the mesh is a single building."""
    part = properties_of(window).get("part")
    return part if isinstance(part, int) else None


def size_of(window: Object) -> tuple[float, float]:
    """Returns a window's width and height in metres, as they were when its crop was cut."""
    return _number(window, "width", 0.0), _number(window, "height", 0.0)


def is_confirmed(window: Object) -> bool:
    """Returns whether the user has made, moved or kept a window."""
    return bool(properties_of(window).get(CONFIRMED))


def is_rejected(window: Object) -> bool:
    """Returns whether the Confidence slider hides a window."""
    return REJECTED in properties_of(window)


def has_key(obj: Object) -> bool:
    """Returns whether a building or a window has the key that ties them together."""
    return BUILDING_KEY in properties_of(obj)


def is_doubtful(window: Object) -> bool:
    """Returns whether a window deserves a look: it scores low, and the user has not confirmed it."""
    return score_of(window) < SURE and not is_confirmed(window)


def key_of(obj: Object) -> str:
    """Returns the key that a building shares with its windows, or "" if the object has none."""
    return str(properties_of(obj).get(BUILDING_KEY, ""))


def read_layout(window: HasProperties) -> Layout | None:
    """Returns a window's place in its facade's grid, or None if it has none."""
    if not all(isinstance(properties_of(window).get(name), int) for name in ("floor", "column", "type")):
        return None
    return Layout(
        floor=window["floor"],
        column=window["column"],
        type=window["type"],
        glazing=bool(properties_of(window).get("glazing")),
        inferred=bool(properties_of(window).get("inferred")),
    )


def read_labels(window: HasProperties) -> Labels:
    """Returns all that a report needs of a window's properties."""
    return Labels(
        id=id_of(window),
        kind=kind_of(window),
        score=score_of(window),
        wall=wall_of(window),
        offset=offset_of(window),
        part=part_of(window),
        layout=read_layout(window),
    )


def _layout_properties(layout: Layout | None) -> dict[str, PropertyValue]:
    """Returns the properties that hold a window's place in its facade's grid. A flag that is false is left out."""
    if layout is None:
        return {}
    # Neither Blender nor an export takes NumPy's numbers for Python's own.
    numbers = {"floor": int(layout.floor), "column": int(layout.column), "type": int(layout.type)}
    flags = {"glazing": layout.glazing, "inferred": layout.inferred}
    return {**numbers, **{name: True for name, is_set in flags.items() if is_set}}


def write_layout(obj: Object, layout: Layout | None) -> None:
    """Writes a window's place in its facade's grid."""
    for name in _LAYOUT_NAMES:
        obj.pop(name, None)
    for name, value in _layout_properties(layout).items():
        obj[name] = value
    recently_written.add(obj.session_uid)


def _measures(window: Window, wall: int) -> dict[str, PropertyValue]:
    """Returns the properties that follow from a window's place."""
    return {"wall": int(wall), "width": round(window.width, 4), "height": round(window.height, 4)}


def properties_for(
    window: Window, *, window_id: str, offset: float, part: int | None, key: str
) -> dict[str, PropertyValue]:
    """Returns all the properties of a window that was found or laid on a wall."""
    properties: dict[str, PropertyValue] = {
        MARK: FORMAT,
        "kind": window.kind,
        "id": window_id,
        "score": round(float(window.score), 4),
        "offset": round(float(offset), 6),
        **_measures(window, window.wall),
        **_layout_properties(window.layout),
    }
    if part is not None:
        properties["part"] = part
    properties[BUILDING_KEY] = key
    return properties


def write_properties(obj: Object, properties: Mapping[str, object]) -> None:
    """Gives a new object, or a window that the user has not changed, exactly these properties."""
    obj.id_properties_clear()
    for name, value in properties.items():
        obj[name] = value
    recently_written.add(obj.session_uid)


def mark_as_window(obj: Object, kind: WindowKind) -> None:
    """Makes a mesh object count as a window of some kind."""
    obj[MARK] = FORMAT
    obj["kind"] = kind
    recently_written.add(obj.session_uid)


def write_measures(obj: Object, window: Window, *, wall: int) -> None:
    """Writes the properties that follow from a window's place."""
    for name, value in _measures(window, wall).items():
        obj[name] = value
    recently_written.add(obj.session_uid)


def write_id(window: Object, window_id: str) -> None:
    """Gives a window another id."""
    window["id"] = window_id
    recently_written.add(window.session_uid)


def write_key(obj: Object, key: str) -> None:
    """Gives a building, or one of its windows, the key that they share."""
    obj[BUILDING_KEY] = key
    recently_written.add(obj.session_uid)


def write_confirmed(window: Object) -> None:
    """Notes that the user has made, moved or kept a window."""
    window[CONFIRMED] = True
    recently_written.add(window.session_uid)


def write_rejected(window: Object, rejected: bool) -> None:
    """Notes whether the Confidence slider hides a window. It does not do the hiding."""
    if rejected:
        window[REJECTED] = True
    else:
        window.pop(REJECTED, None)
    recently_written.add(window.session_uid)


def unmark(obj: Object) -> None:
    """Makes an object no longer count as a window."""
    for name in (MARK, BUILDING_KEY, REJECTED):
        obj.pop(name, None)
    recently_written.add(obj.session_uid)

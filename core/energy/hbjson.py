"""Writes a site as an HBJSON file: a room for each building that can be one, and the others as shade."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely
from honeybee.model import Model
from honeybee.shade import Shade
from honeybee.typing import clean_string

from ..errors import InputError
from ..geometry.visibility import NARROWEST_GAP
from ..survey.outlines import MOST_TRIANGLES
from ..util.wording import counted, first_few
from .adjoining import STEEP
from .rooms import ANGLE_TOLERANCE, BuildingRoom, face_3d, room_for
from .shell import TOLERANCE
from .site import Site, SiteBuilding

#: Honeybee allows 100 characters, and a window's identifier adds to its room's.
LONGEST_IDENTIFIER = 60
#: Square metres. A smaller face casts no shade that is worth a simulation's time.
SMALLEST_SHADE = 0.25
#: A message names this many buildings, and counts the rest.
MOST_NAMED = 3
#: The figures that a room carries as its `user_data`.
ROOM_FIGURES = ("building", "visible_share", "window_ratio", "glass_area_m2", "estimated_glass_m2", "storeys")

_UNMEASURED = "no wall could be measured"
_SCANNED = f"a mesh of over {MOST_TRIANGLES:,} triangles, such as a scan, is not closed; simplify it"
_OPEN = "no closed room could be made; it needs walls and a roof, on ground of its own"


@dataclass(frozen=True, kw_only=True)
class WrittenModel:
    """What went into a file."""

    #: Such as "5 rooms with 431 apertures and 2 doors".
    summary: str
    warnings: list[str]


def write_hbjson(site: Site, name: str, path: Path) -> WrittenModel:
    """Writes the model of a site.

    Raises:
        InputError: Not one building can be a room.
    """
    rooms = _rooms_of(site)
    shading = [building for building in site.buildings if building not in rooms]
    if not rooms:
        reasons = " ".join(_why_no_rooms(shading)) or "It has no building with walls."
        raise InputError(f"{path.name} was not written, since it would have no room. {reasons}")
    shading_count = len(shading) + len(site.neighbours)
    model = Model(
        _identifier(name),
        rooms=[rooms[building].room for building in site.buildings if building in rooms],
        orphaned_shades=list(_shades([*shading, *site.neighbours])),
        tolerance=TOLERANCE,
        angle_tolerance=ANGLE_TOLERANCE,
    )
    model.display_name = name
    model.user_data = site.place or None
    path.write_text(json.dumps(model.to_dict(include_plane=False)), "utf-8")
    summary = f"{counted(len(rooms), 'room')} with {counted(len(model.apertures), 'aperture')}"
    summary += f" and {counted(len(model.doors), 'door')}, and {counted(shading_count, 'building')} as shade"
    return WrittenModel(summary=summary, warnings=[*_why_no_rooms(shading), *_differences(rooms)])


def _rooms_of(site: Site) -> dict[SiteBuilding, BuildingRoom]:
    """Returns the room of each building that gets one. Where two overlap, the larger keeps its shape."""
    everything = [*site.buildings, *site.neighbours]
    footprints = shapely.STRtree([building.footprint for building in everything])
    rooms: dict[SiteBuilding, BuildingRoom] = {}
    for number, building in sorted(enumerate(site.buildings, 1), key=lambda pair: -pair[1].footprint.area):
        if not building.is_measured or not len(building.triangles):
            continue
        near = [everything[index] for index in footprints.query(building.footprint, "dwithin", NARROWEST_GAP)]
        neighbours = [other for other in near if other is not building]
        rooms_beside = [rooms[other].room for other in neighbours if other in rooms]
        made = room_for(building, f"{_identifier(building.name)}_{number}", neighbours, rooms_beside)
        if made is not None:
            made.room.display_name = building.name
            figures = {column: building.cells[column] for column in ROOM_FIGURES}
            made.room.user_data = figures | {"simplified": made.is_simplified}
            rooms[building] = made
    return rooms


def _identifier(name: str) -> str:
    return clean_string(name)[:LONGEST_IDENTIFIER]


def _shades(buildings: Sequence[SiteBuilding]) -> Iterator[Shade]:
    """Yields the walls and roofs of buildings."""
    for building_number, building in enumerate(buildings, 1):
        for face_number, face in enumerate(building.faces):
            if face.shape.area < SMALLEST_SHADE or face.plane.normal[2] < -STEEP:
                continue
            identifier = f"{_identifier(building.name)}_{building_number}_Shade{face_number}"
            shade = Shade(identifier, face_3d(face.rings), is_detached=True)
            shade.display_name = building.name
            if not shade.geometry.is_self_intersecting and shade.geometry.check_planar(TOLERANCE, False):
                yield shade


def _why_no_rooms(buildings: Sequence[SiteBuilding]) -> list[str]:
    """Returns a sentence for each reason for which some of the buildings are no rooms."""
    by_reason = defaultdict(list)
    for building in buildings:
        if not building.is_measured:
            by_reason[_UNMEASURED].append(building)
        else:
            by_reason[_OPEN if len(building.triangles) else _SCANNED].append(building)
    return [f"Not a room, but only shade: {_named(some)}, since {reason}." for reason, some in by_reason.items()]


def _differences(rooms: dict[SiteBuilding, BuildingRoom]) -> list[str]:
    """Returns a sentence for each way in which the rooms differ from the buildings."""
    sentences = []
    if simplified := [building for building, made in rooms.items() if made.is_simplified]:
        sentences.append(
            f"Simplified, with flat roofs: {_named(simplified)}, whose own faces are open, or cross each other "
            "or a neighbour's."
        )
    if lacking := [building for building, made in rooms.items() if made.lost_count]:
        count = sum(made.lost_count for made in rooms.values())
        sentences.append(f"Left out, for lack of room on a face: {counted(count, 'opening')} of {_named(lacking)}.")
    if estimated := round(sum(float(building.cells["estimated_glass_m2"] or 0) for building in rooms)):
        sentences.append(f"The rooms lack the {estimated:,} m² of glass that their unseen walls are thought to have.")
    return sentences


def _named(buildings: Sequence[SiteBuilding]) -> str:
    return first_few([building.name for building in buildings], MOST_NAMED)

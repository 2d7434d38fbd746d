"""Makes a building a Honeybee room that passes Honeybee's own checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from honeybee.aperture import Aperture
from honeybee.boundarycondition import Ground, Outdoors, _BoundaryCondition
from honeybee.door import Door
from honeybee.face import Face
from honeybee.facetype import Floor
from honeybee.model import Model
from honeybee.room import Room
from ladybug_geometry.geometry3d import Face3D, Point3D

from ..util.arrays import Floats
from .adjoining import adjoining_faces, split_party_walls
from .fitting import FittedOpening, fit_openings
from .flat_faces import FlatFace, flat_faces, grown
from .massing import stepped_solid
from .shell import TOLERANCE, closed_shell
from .site import SiteBuilding

#: Degrees, Honeybee's usual tolerance for angles.
ANGLE_TOLERANCE = 1.0
#: Metres. The detail of the stand-ins for a building that does not close, in the order in which they are tried.
DETAILS = (0.4, 0.7, 1.2, 2.0)
#: Metres. Nobody walks under a floor that comes this near to the building's foot, so it lies on the ground.
HEADROOM = 2.0
#: As many as most faces have.
CORNERS_TO_TRY = 4
#: A hundredth of a millimetre, which keeps the file short.
DECIMALS = 5


class Adiabatic(_BoundaryCondition):
    """No heat crosses the face. The file format has it, but its class comes only with honeybee-energy."""


@dataclass(frozen=True, kw_only=True)
class BuildingRoom:
    """A building's room, and how true it is to the building."""

    room: Room
    #: Whether it is a stand-in with flat roofs.
    is_simplified: bool
    #: How many of the building's windows and doors lie on none of its faces.
    lost_count: int


def face_3d(rings: Sequence[Floats]) -> Face3D:
    """Returns Honeybee's geometry for an (n, 3) exterior ring and its holes."""
    exterior, *holes = ([Point3D(*point) for point in ring.round(DECIMALS).tolist()] for ring in rings)
    return Face3D(exterior, holes=holes or None)


def room_for(
    building: SiteBuilding, identifier: str, neighbours: Sequence[SiteBuilding], rooms_beside: Sequence[Room]
) -> BuildingRoom | None:
    """Returns a building's room with its apertures and doors, or None if it cannot be closed.

    Args:
        neighbours: The buildings that it may touch.
        rooms_beside: Those of their rooms that exist already. It must keep out of them.
    """
    for attempt, faces in enumerate(_faces_to_try(building, rooms_beside)):
        room = _valid_room(identifier, faces, rooms_beside)
        if room is None:
            continue
        divided = split_party_walls(faces, neighbours)
        if len(divided) > len(faces):
            room = _valid_room(identifier, divided, rooms_beside) or room
        room_faces = [_flat_face(face.geometry) for face in room.faces]
        added = [_add_opening(room, opening) for opening in fit_openings(building.openings, room_faces)]
        _set_boundary_conditions(room, adjoining_faces(room_faces, neighbours), building.foot)
        return BuildingRoom(room=room, is_simplified=attempt > 0, lost_count=len(building.openings) - sum(added))
    return None


def _flat_face(geometry: Face3D) -> FlatFace:
    rings = [geometry.boundary, *(geometry.holes or ())]
    return FlatFace.through([np.array([point.to_array() for point in ring]) for ring in rings])


def _faces_to_try(building: SiteBuilding, rooms_beside: Sequence[Room]) -> Iterator[list[FlatFace]]:
    """Yields the building's own faces, and then those of ever plainer stand-ins."""
    yield building.faces
    level_floors = [
        shapely.make_valid(shapely.Polygon([(point.x, point.y) for point in floor.geometry.vertices]))
        for room in rooms_beside
        for floor in room.floors
        if abs(floor.geometry.center.z - building.foot) < HEADROOM
    ]
    for detail in DETAILS:
        taken = grown(shapely.union_all(level_floors), detail / 10)
        yield flat_faces(stepped_solid(building.faces, building.foot, detail, taken))


def _valid_room(identifier: str, faces: Sequence[FlatFace], rooms_beside: Sequence[Room]) -> Room | None:
    """Returns the room within some faces, or None if they leave it open or Honeybee finds fault with it."""
    shell = closed_shell(faces)
    room = None if shell is None else _outward_room(identifier, shell)
    if room is None:
        return None
    if Model("Check", [room], tolerance=TOLERANCE, angle_tolerance=ANGLE_TOLERANCE).check_all(raise_exception=False):
        return None
    for other in rooms_beside:
        is_level = abs(room.average_floor_height - other.average_floor_height) < HEADROOM
        if is_level and Room.check_room_volume_collisions([other, room], TOLERANCE):
            return None
    return room


def _outward_room(identifier: str, shell: Sequence[list[Floats]]) -> Room | None:
    """Returns a room in which Honeybee agrees that every face looks outwards, or None where wings run into each other.

    Honeybee turns a face round if a ray from beside its first corner says so. That ray may graze the next face, so a
    face that is turned gets another first corner.
    """
    first_corners = np.zeros(len(shell), int)
    for _ in range(CORNERS_TO_TRY):
        geometries = [
            face_3d([np.roll(exterior, -first, axis=0), *holes])
            for (exterior, *holes), first in zip(shell, first_corners, strict=True)
        ]
        faces = [
            Face(f"{identifier}_Face{number}", geometry, boundary_condition=Outdoors())
            for number, geometry in enumerate(geometries)
        ]
        room = Room(identifier, faces, TOLERANCE)
        is_turned = [face.normal.dot(geometry.normal) < 0 for face, geometry in zip(faces, geometries, strict=True)]
        if not any(is_turned):
            return room
        first_corners += is_turned
    return None


def _add_opening(room: Room, opening: FittedOpening) -> bool:
    """Adds an aperture or a door to its face, if Honeybee accepts it. Returns whether it did."""
    face = room.faces[opening.face]
    identifier = f"{face.identifier}_{opening.kind.title()}{len(face.sub_faces)}"
    geometry = face_3d(opening.outline.rings)
    added = Door(identifier, geometry) if opening.kind == "door" else Aperture(identifier, geometry)
    if added.check_degenerate(TOLERANCE, raise_exception=False) or geometry.is_self_intersecting:
        return False
    if not face.geometry.is_sub_face(geometry, TOLERANCE, ANGLE_TOLERANCE):
        return False
    face.add_sub_face(added)
    return True


def _set_boundary_conditions(room: Room, adjoins: Sequence[bool], foot: float) -> None:
    """Marks the party walls and the floors on the ground. All other faces stay outdoors."""
    for face, is_adjoining in zip(room.faces, adjoins, strict=True):
        if face.has_sub_faces:
            continue
        if is_adjoining:
            face.boundary_condition = Adiabatic()
        elif isinstance(face.type, Floor) and face.min.z < foot + HEADROOM:
            face.boundary_condition = Ground()

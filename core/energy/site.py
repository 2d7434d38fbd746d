"""Takes an input's buildings and their neighbours out of the survey, and puts them into one model's coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import shapely

from ..survey.building_shape import BuildingShape, Placement
from ..survey.database import Cells, Database, StoredBuilding
from ..survey.facade import MEASURED
from ..util.arrays import Floats
from .flat_faces import FlatFace, flat_faces

#: Metres. A building of another input that stands further from all of this one's casts little shade on them.
SHADING_REACH = 100.0
#: Metres. The database knows buildings by their middles, which are further apart than their walls by up to this.
LONGEST_BUILDING = 200.0
#: Metres. A model that lies further from its origin is moved there, since simulations lose precision.
FARTHEST_FROM_ORIGIN = 1000.0
#: A building of another input with this share of its footprint on this one's is the same building again.
SAME_GROUND = 0.5


@dataclass(frozen=True, eq=False)
class SiteOpening:
    """A window or a door."""

    kind: str
    #: (n, 3), counter-clockwise seen from outside.
    corners: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class SiteBuilding:
    """A building in the model's coordinates."""

    name: str
    #: Its row of buildings.csv.
    cells: Cells
    #: Whether anything is known of its windows.
    is_measured: bool
    footprint: shapely.Geometry
    foot: float
    #: (n, 3, 3). A scan has none, and is known by its `facades` alone.
    triangles: Floats
    facades: list[FlatFace]
    openings: list[SiteOpening]

    @cached_property
    def faces(self) -> list[FlatFace]:
        """All that is known of its surface."""
        return flat_faces(self.triangles) if len(self.triangles) else self.facades


@dataclass(frozen=True, kw_only=True)
class Site:
    """The buildings of one model. Its lowest point is at height 0, and +Y is true north if it is on the map."""

    buildings: list[SiteBuilding]
    #: Those of the survey's other inputs.
    neighbours: list[SiteBuilding]
    #: Where the model's origin is on WGS 84, if it is on the map.
    place: dict[str, float]


def read_site(database: Database, input_name: str) -> Site:
    """Returns the buildings of an input that have a shape, with their neighbours."""
    shapes = [building.shape for building in database.buildings(input_name) if building.shape is not None]
    if not shapes:
        return Site(buildings=[], neighbours=[], place={})
    middles = np.array([_middle_of(shape) for shape in shapes])
    middle = (middles.min(axis=0) + middles.max(axis=0)) / 2
    placement = shapes[np.linalg.norm(middles - middle, axis=1).argmin()].placement
    origin = np.array([0, 0, min(shape.foot for shape in shapes)])
    if placement is not None or np.linalg.norm(middle) > FARTHEST_FROM_ORIGIN:
        origin[:2] = middle if placement is None else placement.anchor
    to_model = partial(_turned_about, origin, 0 if placement is None else placement.north)

    buildings = [_moved(one, one.shape, to_model) for one in database.buildings(input_name) if one.shape is not None]
    if placement is None:
        return Site(buildings=buildings, neighbours=[], place={})
    neighbours = []
    ground = shapely.union_all([building.footprint for building in buildings])
    for other in database.buildings_near(input_name, SHADING_REACH + LONGEST_BUILDING):
        if other.shape is None or other.shape.placement is None:
            continue
        neighbour = _moved(other, other.shape, _way_across(other.shape, other.shape.placement, shapes, to_model))
        is_near = neighbour.footprint.distance(ground) < SHADING_REACH
        if is_near and (neighbour.footprint & ground).area <= SAME_GROUND * neighbour.footprint.area:
            neighbours.append(neighbour)
    place = {"longitude": placement.longitude, "latitude": placement.latitude}
    return Site(buildings=buildings, neighbours=neighbours, place=place)


def _middle_of(shape: BuildingShape) -> Floats:
    corners = [corner for exterior, *_ in shape.footprint for corner in exterior]
    return np.mean(corners or [[0, 0]], axis=0)


def _turned_about(origin: Floats, north: float, points: Floats) -> Floats:
    """Returns (..., 3) points as seen from an origin, with +Y along a direction that is `north` degrees clockwise."""
    cosine = np.cos(np.radians(north))
    sine = np.sin(np.radians(north))
    return (points - origin) @ np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def _way_across(
    other: BuildingShape, placement: Placement, own: Sequence[BuildingShape], to_model: Callable[[Floats], Floats]
) -> Callable[[Floats], Floats]:
    """Returns the way from another input's metres to the model's, by the Earth and the nearest building of our own.

    The two inputs may count their heights from different levels, so the neighbour stands as high as that building.
    """
    placed = [(shape.placement, shape.foot) for shape in own if shape.placement is not None]
    places = np.array([(one.longitude, one.latitude) for one, _ in placed])
    nearest, foot = placed[np.linalg.norm(places - (placement.longitude, placement.latitude), axis=1).argmin()]

    def across(points: Floats) -> Floats:
        listed = points.reshape(-1, 3)
        degrees = placement.to_degrees(listed) - (nearest.longitude, nearest.latitude)
        metres = nearest.anchor + degrees @ np.linalg.inv(nearest.degrees_per_metre)
        return to_model(np.column_stack([metres, listed[:, 2] - other.foot + foot])).reshape(points.shape)

    return across


def _moved(building: StoredBuilding, shape: BuildingShape, to_model: Callable[[Floats], Floats]) -> SiteBuilding:
    facades = [stored.facade for stored in building.facades]
    footprints = []
    for rings in shape.footprint:
        exterior, *holes = (to_model(np.insert(np.array(ring, float), 2, 0, axis=1))[:, :2] for ring in rings)
        footprints.append(shapely.make_valid(shapely.Polygon(exterior, holes), method="structure"))
    outlines = [rings for facade in facades for rings in facade.outline]
    openings = [opening for facade in facades for opening in facade.openings if opening.kind != "balcony"]
    return SiteBuilding(
        name=str(building.cells["building"]),
        cells=building.cells,
        is_measured=any(facade.status == MEASURED for facade in facades),
        footprint=shapely.union_all(footprints),
        foot=float(to_model(np.append(_middle_of(shape), shape.foot))[2]),
        triangles=to_model(np.reshape(shape.triangles, (-1, 3, 3))),
        facades=[FlatFace.through([to_model(np.array(ring)) for ring in rings]) for rings in outlines],
        openings=[SiteOpening(kind=one.kind, corners=to_model(np.array(one.corners))) for one in openings],
    )

"""Opens a city model, and hands its buildings out in groups that fit in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..model import Building
from ..util.arrays import Floats
from ..util.progress import Progress, no_progress
from .disk_table import Neighbourhood
from .frame import Frame
from .gml_reading import CityGml
from .json_reading import CityJson
from .meshing import from_mesh, kind_by_slope, to_mesh
from .model import City, CityObject, Geometry

GROUP = 40
#: Metres within which another building can shut a wall in.
NEIGHBOURS_WITHIN = 30.0


@contextmanager
def refusing_damage() -> Iterator[None]:
    """A file can parse and still hold an index out of range, or text where a number belongs."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"The city model is damaged ({cause}); validate it, or download it again.") from error


def open_city(path: Path) -> City:
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    with refusing_damage():
        return CityGml(path) if path.suffix.lower() in (".gml", ".xml") else CityJson(path)


class MeshCity:
    """Meshes as LoD2 buildings, with surface types told from their slope."""

    def __init__(self, buildings: Sequence[Building]) -> None:
        self.frame, self._objects = Frame(), []
        for building in buildings:
            polygons = from_mesh(building)
            ground = min((polygon.rings[0][:, 2].min() for polygon in polygons), default=0)
            typed = [replace(p, surface=n, kind=kind_by_slope(p, ground)) for n, p in enumerate(polygons)]
            self._objects.append(CityObject(building.name, [Geometry(2, typed)]))

    def families(self) -> Iterator[list[CityObject]]:
        return ([obj] for obj in self._objects)


def meshes(city: City) -> Iterator[tuple[CityObject, Building]]:
    with refusing_damage():
        for obj in (obj for family in city.families() for obj in family):
            if len((mesh := to_mesh(obj.id, obj.best.polygons)[0]).triangles):
                yield obj, mesh


def in_groups(
    city: City, progress: Progress = no_progress
) -> Iterator[tuple[dict[CityObject, Building], Building, float, float]]:
    """Each group, the triangles around it, and the shares of the city that are done before and after it."""
    progress(0, "Reading the city")
    neighbourhood, count = Neighbourhood(), 0
    for count, (_, mesh) in enumerate(meshes(city), start=1):
        neighbourhood.add(count, mesh.vertices[mesh.triangles])
    if not count:
        raise InputError("The file holds no building with surfaces; check that it is the city's building layer.")
    group, around = dict[CityObject, Building](), dict[int, Floats]()
    for number, (obj, mesh) in enumerate(meshes(city), start=1):
        group[obj] = mesh
        around |= neighbourhood.around(mesh.vertices, NEIGHBOURS_WITHIN)
        if len(group) == GROUP or number == count:
            corners = np.concatenate(list(around.values()))
            triangles = np.arange(corners.size // 3).reshape(-1, 3)
            others = Building("", corners.reshape(-1, 3), triangles, corners[..., :2], (), np.full(len(corners), -1))
            yield group, others, (number - len(group)) / count, number / count
            group, around = {}, {}

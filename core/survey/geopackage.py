"""Writes facades.gpkg, the survey's buildings, facades and windows as layers for a GIS.

An upright polygon has no area on the map, which a GIS takes for an invalid geometry. So a facade is the line along its
foot, and a window is the line around it. Heights count from the building's lowest point.
"""

import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyogrio.raw
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import InputError
from ..util.arrays import Floats
from .building_shape import BuildingShape, Ring
from .database import NAME_COLUMNS, Database, StoredBuilding
from .facade import Facade, Opening
from .wall_plane import foot_line

#: Any number of reference systems can share a survey, and all of them lead to this one.
MAP_CRS = "EPSG:4326"
#: GDAL warns of a file that is newer than it knows, and every QGIS 3 knows this version.
FORMAT_VERSION = "1.2"
#: Features that wait in memory before they are written.
FEATURES_AT_ONCE = 50_000
#: SQLite allows 2,000 columns. Only a register can bring so many, and the rest of it is in the CSV files.
MOST_FIELDS = 1_990
#: Of the layer `windows`, after the columns that name the facade.
_OPENING_FIELDS: dict[str, type] = {
    "kind": str,
    "x": float,
    "y": float,
    "width": float,
    "height": float,
    "floor": int,
    "glazing": bool,
    "inferred": bool,
}
_FACADE_OF_OPENING: dict[str, type] = {**dict.fromkeys(NAME_COLUMNS, str), "facade": int, "azimuth": float}


class _Feature(NamedTuple):
    geometry: shapely.Geometry | None
    values: Mapping[str, object]


class _Layer:
    """A layer that is written a batch of features at a time.

    Args:
        fields: Each column's name with the type of its values.
    """

    def __init__(self, path: Path, name: str, geometry_type: str, crs: str | None, fields: Mapping[str, type]) -> None:
        self._path = path
        self._options = {"layer": name, "driver": "GPKG", "geometry_type": geometry_type, "crs": crs}
        self._fields = dict(list(fields.items())[:MOST_FIELDS])
        self._waiting: list[_Feature] = []
        self._exists = False

    def add(self, geometry: shapely.Geometry | None, values: Mapping[str, object]) -> None:
        """Adds a feature."""
        self._waiting.append(_Feature(geometry=geometry, values=values))
        if len(self._waiting) >= FEATURES_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Writes the features that are waiting. The layer exists afterwards, even without any."""
        columns = [[feature.values[name] for feature in self._waiting] for name in self._fields]
        geometries = np.array([feature.geometry for feature in self._waiting], object)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            try:
                pyogrio.raw.write(
                    self._path,
                    geometry=shapely.to_wkb(geometries),
                    fields=_distinct_names(list(self._fields)),
                    field_data=list(map(_typed, columns, self._fields.values())),
                    field_mask=[np.array([value is None for value in column], bool) for column in columns],
                    append=self._exists,
                    dataset_options={"VERSION": FORMAT_VERSION},
                    **self._options,
                )
            except (DataSourceError, DataLayerError) as error:
                raise InputError(f"{self._path.name} could not be written ({error}); check the disk.") from error
        self._waiting = []
        self._exists = True


def _typed(column: Sequence[object], kind: type) -> np.ndarray[Any, Any]:
    """Returns a column as an array of its type. An empty cell holds a value that its mask hides."""
    if kind is str:
        return np.array(column, object)
    if kind is bool:
        return np.array([value in (True, "true") for value in column], bool)
    return np.array([value or 0 for value in column], np.int32 if kind is int else np.float64)


def _distinct_names(names: Sequence[str]) -> list[str]:
    """Adds an underscore to a name that differs from an earlier one only in letter case, as SQLite demands."""
    distinct: dict[str, str] = {}
    for name in names:
        unused = name
        while unused.casefold() in distinct:
            unused += "_"
        distinct[unused.casefold()] = unused
    return list(distinct.values())


class GeoPackage:
    """Takes the survey's buildings one by one. `open_geopackage` makes one.

    If any of them is on the map, those that are not get no geometry. If none is, all keep their model's metres.
    """

    def __init__(self, path: Path, database: Database) -> None:
        self._is_on_map = database.is_on_map()
        crs = MAP_CRS if self._is_on_map else None
        types = database.column_types()
        building_fields = {column: types.get(column, str) for column in database.building_columns()}
        facade_fields = {column: types.get(column, str) for column in database.columns()}
        self._buildings = _Layer(path, "buildings", "MultiPolygon", crs, {"height_m": float} | building_fields)
        self._facades = _Layer(path, "facades", "LineString Z", crs, facade_fields)
        self._windows = _Layer(path, "windows", "LineString Z", crs, _FACADE_OF_OPENING | _OPENING_FIELDS)

    def add(self, building: StoredBuilding) -> None:
        """Adds a building with its facades and their windows, doors and balconies."""
        shape = building.shape
        height = None if shape is None else round(shape.top - shape.foot, 2)
        if shape is not None and self._is_on_map and shape.placement is None:
            shape = None
        self._buildings.add(_footprint(shape), building.cells | {"height_m": height})
        for stored in building.facades:
            self._facades.add(_foot_line(stored.facade, shape), stored.cells)
            names = {column: stored.cells[column] for column in _FACADE_OF_OPENING}
            for opening in stored.facade.openings:
                self._windows.add(_line_around(opening, shape), names | vars(opening))

    def flush(self) -> None:
        """Writes what is still waiting."""
        for layer in (self._buildings, self._facades, self._windows):
            layer.flush()


@contextmanager
def open_geopackage(path: Path, database: Database) -> Iterator[GeoPackage]:
    """Yields a GeoPackage for the database's buildings, which is at `path` after the block."""
    # pyogrio takes a "!" in the user's folder for the way into an archive.
    with tempfile.TemporaryDirectory(prefix="windowsmith-", ignore_cleanup_errors=True) as folder:
        temporary = Path(folder, path.name)
        layers = GeoPackage(temporary, database)
        yield layers
        layers.flush()
        shutil.move(temporary, path)


def _located(points: Floats | Ring, shape: BuildingShape) -> Floats:
    """Returns a building's points of two or three coordinates as the layers hold them."""
    located = np.array(points, float)
    if shape.placement is not None:
        located[:, :2] = shape.placement.to_degrees(located)
    located[:, 2:] -= shape.foot
    return located


def _footprint(shape: BuildingShape | None) -> shapely.Geometry | None:
    if shape is None or not shape.footprint:
        return None
    polygons = []
    for rings in shape.footprint:
        exterior, *holes = (_located(ring, shape) for ring in rings)
        polygons.append(shapely.Polygon(exterior, holes))
    # Rounding can make the rings of a ragged footprint cross.
    valid = shapely.make_valid(shapely.MultiPolygon(polygons), method="structure", keep_collapsed=False)
    return shapely.multipolygons(shapely.get_parts(valid))


def _foot_line(facade: Facade, shape: BuildingShape | None) -> shapely.Geometry | None:
    if shape is None or not facade.outline:
        return None
    return shapely.linestrings(_located(foot_line(facade), shape))


def _line_around(opening: Opening, shape: BuildingShape | None) -> shapely.Geometry | None:
    if shape is None or not opening.corners:
        return None
    return shapely.linestrings(_located([*opening.corners, opening.corners[0]], shape))

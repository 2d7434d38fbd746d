"""What was found for each building of a city, and the files made from that."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.report import ReportedWindow
from ..survey.facade import Facade, building_figures
from .disk_table import DiskTable
from .gml_reading import CityGml
from .gml_writing import write_citygml
from .images import Images
from .json_reading import CityJson
from .json_writing import write_cityjson
from .model import City, CityObject, Lod3
from .openings import cut_openings


class Results:
    def __init__(self, city: City) -> None:
        self._city, self._windows, self._facades = city, DiskTable(), DiskTable()
        self.window_count = self.building_count = 0

    def add_windows(self, obj: CityObject, windows: Sequence[ReportedWindow]) -> list[ReportedWindow]:
        """Returns them trimmed to the polygons that will hold them."""
        trimmed = cut_openings(obj.best.polygons, windows)[1] if windows else []
        self._windows.add(obj.id, [vars(window) for window in trimmed])
        self.window_count, self.building_count = self.window_count + len(trimmed), self.building_count + 1
        return trimmed

    def add_facades(self, obj: CityObject, facades: Sequence[Facade]) -> None:
        self._facades.add(obj.id, [vars(facade) | {"parent": obj.parent} for facade in facades])

    def windows(self) -> Iterator[tuple[str, list[ReportedWindow]]]:
        """In the file's own coordinates."""
        to_file = self._city.frame.to_file
        for key, listed in self._windows.items():
            windows = (ReportedWindow(**window) for window in listed)
            yield key, [replace(window, outline=to_file(np.array(window.outline)).tolist()) for window in windows]

    def facades(self) -> Iterator[Facade]:
        return (Facade(**facade) for _, listed in self._facades.items() for facade in listed)

    def _lod3(self, obj: CityObject) -> Lod3 | None:
        windows = self._windows.get(obj.id)
        if windows is None or not obj.takes_lod3:
            return None
        panels, _ = cut_openings(obj.best.polygons, [ReportedWindow(**window) for window in windows])
        figures = building_figures([Facade(**facade) for facade in self._facades.get(obj.id) or ()])
        return Lod3(panels, {f"windowsmith_{name}": value for name, value in figures.items()})

    def write(self, folder: Path, name: str, kinds: Collection[str]) -> None:
        city = self._city
        if "citygml" in kinds:
            images = Images(folder, name, convert=not isinstance(city, CityGml))
            write_citygml(city, folder / f"{name}.gml", images, self._lod3)
        if "cityjson" in kinds:
            images = Images(folder, name, convert=not isinstance(city, CityJson))
            write_cityjson(city, folder / f"{name}.city.json", images, self._lod3)

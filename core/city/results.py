"""What was found for each building of a city, and the files made from that."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..formats.image_files import outside_image_warnings
from ..formats.kinds import EXPORTS
from ..formats.report import ReportedBuilding, ReportedWindow, converted
from ..survey.facade import Facade
from ..util.wording import first_few
from .disk_table import DiskTable
from .gml_reading import CityGml
from .gml_writing import write_citygml
from .images import ExportedImages
from .json_reading import CityJson
from .json_sequence_writing import write_sequence
from .json_writing import write_cityjson
from .model import City, CityObject, Lod3

#: A warning names this many images or windows, and counts the rest.
_MOST_NAMED = 5
#: By the name that `--export` takes: the function that writes it, and the input whose images it keeps as they are.
_WRITERS = {
    "citygml": (write_citygml, CityGml),
    "cityjson": (write_cityjson, CityJson),
    "cityjsonseq": (write_sequence, CityJson),
}


def _named(names: Collection[str]) -> str:
    """Returns the first few of some names in quotes, and how many more there are."""
    return first_few(sorted(names), _MOST_NAMED)


@dataclass(frozen=True)
class ObjectResult:
    """What was found on one building or part."""

    #: In the frame's metres, trimmed to their holes.
    windows: Sequence[ReportedWindow]
    #: Whether any of its walls was searched.
    is_searched: bool


class CityResults:
    """The results for a whole city. They wait on disk."""

    def __init__(self, city: City) -> None:
        self.city = city
        #: By the id of each building or part that has a shape.
        self.objects: DiskTable[ObjectResult] = DiskTable()
        self._lod3s: DiskTable[Lod3] = DiskTable()
        self._facades: DiskTable[list[Facade]] = DiskTable()
        #: The windows and the doors, by kind. A balcony is no opening.
        self.opening_counts: Counter[str] = Counter()
        self.building_count = 0
        #: The names of the windows that were left out, since they lie on no wall of their building.
        self.stray_windows: list[str] = []

    def add(self, obj: CityObject, result: ObjectResult, facades: Sequence[Facade], lod3: Lod3 | None) -> None:
        """Keeps all that is known of one object."""
        self.objects.add(obj.id, result)
        self._facades.add(obj.id, [replace(facade, parent=obj.parent) for facade in facades])
        if lod3:
            self._lod3s.add(obj.id, lod3)
        self.opening_counts.update(window.kind for window in result.windows if window.kind != "balcony")
        self.building_count += 1

    def stray_warnings(self) -> list[str]:
        """Names the windows that were left out, if there are any."""
        if not self.stray_windows:
            return []
        return [f"The export lacks the windows that lie on no wall of their building: {_named(self.stray_windows)}."]

    def reported_buildings(self) -> Iterator[ReportedBuilding]:
        """Yields each object's windows in the file's own coordinates."""
        for object_id, result in self.objects.items():
            yield ReportedBuilding(name=object_id, windows=converted(result.windows, self.city.frame.to_file))

    def facades(self) -> Iterator[Facade]:
        """Yields the surveyed facades of all objects."""
        for _, facades in self._facades.items():
            yield from facades

    def write(self, folder: Path, name: str, kinds: Collection[str]) -> "WrittenImages":
        """Writes the city as each of `kinds` that is a city export."""
        city = self.city
        written = WrittenImages(model_folder=city.folder, copied=set(), left_out=set())
        for kind, (write, own_format) in _WRITERS.items():
            if kind in kinds:
                convert = not isinstance(city, own_format)
                images = ExportedImages(folder, name, convert=convert, from_blender=city.folder is None)
                write(city, folder / f"{name}.{EXPORTS[kind]}", images, lambda obj: self._lod3s.get(obj.id))
                written.copied.update(images.copied)
                written.left_out.update(images.left_out)
        return written


@dataclass(frozen=True)
class WrittenImages:
    """What became of the images that an export's surfaces show."""

    #: None for a city that is made of meshes.
    model_folder: Path | None
    copied: set[Path]
    #: The addresses of those that are missing, or are no image.
    left_out: set[str]

    def left_out_warnings(self) -> list[str]:
        """Names the files that were left out, if there are any."""
        if not self.left_out:
            return []
        return [f"The export lacks the files that are missing or are no image: {_named(self.left_out)}."]

    def warnings(self) -> list[str]:
        """Names the images that came from outside the model's folder, and the files that were left out."""
        outside = outside_image_warnings(self.model_folder, self.copied) if self.model_folder else []
        return outside + self.left_out_warnings()

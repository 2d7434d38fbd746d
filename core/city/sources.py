"""Opens a city model's file."""

from pathlib import Path

from ..errors import InputError
from .gml_reading import CityGml
from .json_reading import CityJson
from .model import City


def open_city(path: Path, up: str = "auto", unit: str = "auto") -> City:
    """Returns a CityGML or CityJSON file, by its extension. `up` and `unit` are those of the settings."""
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    if path.suffix.lower() in (".gml", ".xml"):
        return CityGml(path, up, unit)
    return CityJson(path, up, unit)


def no_buildings_error() -> InputError:
    """Returns the refusal of a city model in which there is nothing to search."""
    return InputError("The file holds no building with surfaces; check that it is the city's building layer.")

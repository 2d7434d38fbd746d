"""Opens a city model's file."""

from pathlib import Path

from ..errors import InputError
from .gml_reading import CityGml
from .json_reading import CityJson
from .json_sequence_reading import open_sequence
from .model import City


def open_city(path: Path, up: str = "auto", unit: str = "auto", theme: str = "") -> City:
    """Returns a CityGML, CityJSON or CityJSONSeq file, by its extension. The rest is as in the settings."""
    if not path.is_file():
        raise InputError("There is no such file; check the path.")
    if path.suffix.lower() in (".gml", ".xml"):
        return CityGml(path, up, unit, theme)
    if path.suffix.lower() == ".jsonl":
        return open_sequence(path, up, unit, theme)
    return CityJson(path, up, unit, theme)


def no_buildings_error() -> InputError:
    """Returns the refusal of a city model in which there is nothing to search."""
    return InputError("The file holds no building with surfaces; check that it is the city's building layer.")

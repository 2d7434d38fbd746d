"""Every setting, declared once. The panel, the operator and the command derive theirs from here."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from .errors import InputError
from .util.paths import SHIPPED_WEIGHTS, default_models_folder

#: With more windows than this, an image and a material for each would make Blender slow.
ATLAS_ABOVE = 1000
#: Candidates down to this score are kept for the confidence slider.
LOWEST_SPARE = 0.1

Value = TypeVar("Value", bound=str | float)


@dataclass(frozen=True)
class Option:
    """How a setting is shown to the user, and which values it takes."""

    label: str
    help: str
    #: Each value that it can take, with its label.
    choices: Mapping[str, str] | None = None
    #: The lowest and the highest value of a number.
    limits: tuple[float, float] | None = None
    #: Whether it has a unit, and is not a share from 0 to 1.
    has_unit: bool = False
    #: Whether the import's dialog shows it, and the sidebar does not.
    is_for_import: bool = False


THEME = Option(
    label="Theme",
    help="The appearance theme of a city model to search. If it is empty, the one that shows photographs is",
    is_for_import=True,
)


class DeclaredSetting(NamedTuple):
    """One field of a group of settings."""

    name: str
    #: A string, a number or a boolean.
    default: Any
    option: Option


def _setting(
    default: Value,
    label: str,
    help: str,
    *,
    choices: Mapping[str, str] | None = None,
    limits: tuple[float, float] | None = None,
    has_unit: bool = False,
) -> Value:
    """Returns a dataclass field that carries its `Option`."""
    option = Option(label=label, help=help, choices=choices, limits=limits, has_unit=has_unit)
    return field(default=default, metadata={"option": option})


@dataclass(frozen=True)
class Declared:
    """A group of settings, each declared with `_setting`. It refuses a value that its option does not allow."""

    def __post_init__(self) -> None:
        for name, _, option in self.options():
            value = getattr(self, name)
            if option.choices and value not in option.choices:
                raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(option.choices)}.")
            if option.limits:
                lowest, highest = option.limits
                if not lowest <= value <= highest:
                    raise InputError(f"{name} cannot be {value}; choose from {lowest} to {highest}.")

    @classmethod
    def options(cls) -> Iterator[DeclaredSetting]:
        """Yields the group's settings, in the order of their declaration."""
        for declared in fields(cls):
            yield DeclaredSetting(name=declared.name, default=declared.default, option=declared.metadata["option"])

    @classmethod
    def read_from(cls, holder: object) -> Self:
        """Makes the group from anything with attributes of the same names: parsed arguments, or Blender properties."""
        values = {setting.name: getattr(holder, setting.name, setting.default) for setting in cls.options()}
        return cls(**values)


@dataclass(frozen=True)
class Settings(Declared):
    """The settings of Find Windows."""

    preset: str = _setting(
        "default",
        "Preset",
        "The tuned pipeline, or the published method to the letter, which takes minutes a texture on a CPU",
        choices={"default": "Default", "paper": "Paper"},
    )
    threshold: float = _setting(0.5, "Confidence", "The lowest score that still counts as a window", limits=(0, 1))
    doors: bool = _setting(False, "Doors", "Also make an object for each door")
    balconies: bool = _setting(False, "Balconies", "Also make an object for each balcony's parapet or railing")
    complete: bool = _setting(
        False,
        "Complete Facade",
        "Continue each wall's grid of windows behind trees and through deep shade, and mark those windows as inferred",
    )
    up: str = _setting(
        "auto",
        "Up",
        "The axis that points to the sky. Auto tells it from the model's shape",
        choices={"auto": "Auto", "z": "Z", "y": "Y", "-y": "-Y"},
    )
    unit: str = _setting(
        "auto",
        "Unit",
        "What one unit of the model measures. Auto tells metres, centimetres and millimetres by its size",
        choices={"auto": "Auto", "m": "Metres", "cm": "Centimetres", "mm": "Millimetres", "ft": "Feet", "in": "Inches"},
    )
    scale: float = _setting(
        0.0,
        "Scale",
        "The metres in one unit of a mesh that is in none of the usual units. With 0, Unit decides",
        limits=(0, 10_000),
        has_unit=True,
    )
    crs: str = _setting(
        "", "Map System", "The reference system of a mesh in map coordinates, such as EPSG:25832, to place its results"
    )
    theme: str = field(default="", metadata={"option": THEME})
    offset: float = _setting(
        0.005, "Offset", "How far each window stands off its wall, in metres", limits=(0, 1), has_unit=True
    )
    crops: str = _setting(
        "auto",
        "Textures",
        f"An image and a material for each window, or shared atlas pages. Auto shares above {ATLAS_ABOVE} windows",
        choices={"auto": "Auto", "separate": "One per Window", "atlas": "Atlas"},
    )
    device: str = _setting(
        "auto",
        "Device",
        "Auto uses a GPU when there is one that works",
        choices={"auto": "Auto", "cuda": "CUDA", "mps": "Apple GPU", "cpu": "CPU"},
    )
    sam: str = _setting(
        "auto",
        "SAM2 Size",
        "Auto is tiny for the default preset and large for the paper's",
        choices={size: size.title() for size in ("auto", "tiny", "small", "base-plus", "large")},
    )
    resizer: str = _setting(
        "edsr",
        "Resizer",
        "How a crop is brought to the verifier's size: SRIM with one of four networks, or plain interpolation",
        choices={
            name.lower(): name
            for name in ("EDSR", "ESPCN", "FSRCNN", "LapSRN", "Nearest", "Bilinear", "Bicubic", "Lanczos")
        },
    )

    def accepts(self, kind: str, score: float) -> bool:
        """Whether a detection of this kind and score becomes an object."""
        is_wanted = {"window": True, "door": self.doors, "balcony": self.balconies}
        return score >= self.threshold and is_wanted.get(kind, False)

    def is_near_miss(self, kind: str, score: float) -> bool:
        """Whether a detection falls short of the confidence, but is kept in case the user lowers that."""
        return LOWEST_SPARE <= score < self.threshold and self.accepts(kind, score=1)

    @property
    def names_the_unit(self) -> bool:
        """Whether the user has said how large the model's unit is."""
        return self.unit != "auto" or self.scale > 0

    def shares_pages(self, count: int) -> bool:
        """Whether so many windows get shared atlas pages, and not an image each."""
        return self.crops == "atlas" or (self.crops == "auto" and count > ATLAS_ABOVE)

    @property
    def sam_size(self) -> str:
        """The size of SAM2 to use, with "auto" resolved."""
        if self.sam != "auto":
            return self.sam
        return "large" if self.preset == "paper" else "tiny"


@dataclass(frozen=True)
class ExportSettings(Declared):
    """The settings of an export to a mesh format."""

    detail: str = _setting(
        "flat",
        "Detail",
        "Flat windows lie on the wall. Framed ones sit in openings, with a frame, bars, a sill and glass",
        choices={"flat": "Flat", "framed": "Framed"},
    )
    materials: str = _setting(
        "atlas",
        "Materials",
        "For flat windows. Atlas pages cost a few materials, separate ones one for each window. Glass replaces crops",
        choices={"atlas": "Atlas", "separate": "One per Window", "glass": "Glass"},
    )
    openings: bool = _setting(False, "Cut Openings", "Cut a hole for each flat window too, in the exported wall")
    recess: float = _setting(
        0.15, "Recess", "How deep a window sits in its opening, in metres", limits=(0, 2), has_unit=True
    )
    lit: float = _setting(0.0, "Lit", "The share of rooms in which the light is on", limits=(0, 1))
    seed: int = _setting(0, "Seed", "Another number lights other rooms", limits=(0, 1_000_000))
    join: bool = _setting(False, "Join Windows", "One mesh of windows for each building, with a table of their ids")
    lod: bool = _setting(False, "Distant Level", "Also export each building's original wall, for Unity's LODGroup")

    @property
    def is_framed(self) -> bool:
        """Whether the windows are modelled, and not flat."""
        return self.detail == "framed"

    @property
    def shows_glass(self) -> bool:
        """Whether the panes show glass with a room behind it, and not their crops."""
        return self.is_framed or self.materials == "glass"

    @property
    def has_lights(self) -> bool:
        """Whether each pane gets a light of its own, which may be off."""
        return self.shows_glass or self.lit > 0


def parse_origin(text: str) -> list[float]:
    """Returns the three coordinates in a text such as "458900,5438800,0"."""
    refusal = InputError(f'The origin cannot be "{text}"; give three numbers, such as 458900,5438800,0.')
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise refusal from None
    origin = [x, y, z]
    if not all(math.isfinite(coordinate) for coordinate in origin):
        raise refusal
    return origin


@dataclass(frozen=True)
class ViewSettings(Declared):
    """The settings of Capture Views."""

    altitude: float = _setting(
        114.0, "Altitude", "The camera's height above the building's foot, in metres", limits=(0, 5000), has_unit=True
    )
    tilt: float = _setting(14.0, "Tilt", "How many degrees the camera looks down", limits=(0, 80), has_unit=True)
    width: int = _setting(1024, "Width", "Of each picture, in pixels", limits=(64, 4096))
    labels: bool = _setting(False, "Labels", "Also write the boxes of facades and windows as VIA labels")


@dataclass(frozen=True)
class Folders:
    """Where the networks' files lie. These belong to the machine, so no .blend file stores them."""

    #: The pretrained models that are downloaded.
    models: Path = field(default_factory=default_models_folder)
    #: Windowsmith's own networks, as shipped or as `windowsmith train` wrote them.
    weights: Path = SHIPPED_WEIGHTS
    #: The published ESPCN, FSRCNN and LapSRN files; None for `super_resolution` in the models folder.
    super_resolution: Path | None = None

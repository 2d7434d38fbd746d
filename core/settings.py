"""Every setting, declared once. The panel, the operator and the command derive theirs from here."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from .errors import InputError
from .util.paths import SHIPPED_WEIGHTS, default_models_folder

ATLAS_ABOVE = 1000
#: Candidates down to this score are kept for the confidence slider.
LOWEST_SPARE = 0.1


@dataclass(frozen=True)
class Option:
    label: str
    help: str
    #: Value -> label.
    choices: Mapping[str, str] | None = None
    limits: tuple[float, float] | None = None
    #: Whether it has a unit, and is not a share from 0 to 1.
    has_unit: bool = False


def _setting(default: object, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(label, help, **details)})


@dataclass(frozen=True)
class Declared:
    """A group of settings."""

    def __post_init__(self) -> None:
        for name, _, option in self.options():
            value = getattr(self, name)
            if option.choices and value not in option.choices:
                raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(option.choices)}.")
            if option.limits and not option.limits[0] <= value <= option.limits[1]:
                raise InputError(f"{name} cannot be {value}; choose from {option.limits[0]} to {option.limits[1]}.")

    @classmethod
    def options(cls) -> Iterator[tuple[str, Any, Option]]:
        """The name, default and description of each setting."""
        return ((setting.name, setting.default, setting.metadata["option"]) for setting in fields(cls))

    @classmethod
    def read_from(cls, holder: object) -> Self:
        """From anything with attributes of the same names: parsed arguments, or Blender properties."""
        return cls(**{name: getattr(holder, name, default) for name, default, _ in cls.options()})


@dataclass(frozen=True)
class Settings(Declared):
    preset: str = _setting(
        "default",
        "Preset",
        "The tuned pipeline, or the published method to the letter, which takes minutes a texture on a CPU",
        choices={"default": "Default", "paper": "Paper"},
    )
    threshold: float = _setting(0.5, "Confidence", "The lowest score that still counts as a window", limits=(0, 1))
    doors: bool = _setting(False, "Doors", "Also make an object for each door")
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
        "auto", "Device", "Auto uses CUDA when present", choices={"auto": "Auto", "cuda": "CUDA", "cpu": "CPU"}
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
        return score >= self.threshold and (kind == "window" or self.doors)

    def spares(self, kind: str, score: float) -> bool:
        return LOWEST_SPARE <= score < self.threshold and self.accepts(kind, 1)

    def shares_pages(self, count: int) -> bool:
        return self.crops == "atlas" or (self.crops == "auto" and count > ATLAS_ABOVE)

    @property
    def sam_size(self) -> str:
        if self.sam != "auto":
            return self.sam
        return "large" if self.preset == "paper" else "tiny"


@dataclass(frozen=True)
class ExportSettings(Declared):
    materials: str = _setting(
        "atlas",
        "Materials",
        "Shared atlas pages cost a few materials. Separate ones cost one for each window. Glass replaces the crops",
        choices={"atlas": "Atlas", "separate": "One per Window", "glass": "Glass"},
    )
    join: bool = _setting(False, "Join Windows", "One mesh of windows for each building")
    openings: bool = _setting(False, "Cut Openings", "Cut a hole for each window in the exported copy of the wall")
    recess: float = _setting(
        0.15, "Recess", "How deep a window sits in its opening, in metres", limits=(0, 2), has_unit=True
    )


def parse_origin(text: str) -> list[float]:
    with suppress(ValueError):
        if len(origin := [float(number) for number in text.split(",")]) == 3 and all(map(math.isfinite, origin)):
            return origin
    raise InputError(f'The origin cannot be "{text}"; give three numbers, such as 458900,5438800,0.')


@dataclass(frozen=True)
class ViewSettings(Declared):
    altitude: float = _setting(
        114.0, "Altitude", "The camera's height above the building's foot, in metres", limits=(0, 5000), has_unit=True
    )
    tilt: float = _setting(14.0, "Tilt", "How many degrees the camera looks down", limits=(0, 80), has_unit=True)
    width: int = _setting(1024, "Width", "Of each picture, in pixels", limits=(64, 4096))
    labels: bool = _setting(False, "Labels", "Also write the boxes of facades and windows as VIA labels")


@dataclass(frozen=True)
class Folders:
    """Where the networks' files lie. These belong to the machine, so no .blend file stores them."""

    models: Path = field(default_factory=default_models_folder)
    weights: Path = SHIPPED_WEIGHTS
    #: The published ESPCN, FSRCNN and LapSRN files; None for `super_resolution` in the models folder.
    super_resolution: Path | None = None

    def to_json(self) -> dict[str, str]:
        return {name: str(path) for name, path in vars(self).items() if path}

    @staticmethod
    def from_json(data: Mapping[str, str]) -> "Folders":
        return Folders(**{name: Path(path) for name, path in data.items()})

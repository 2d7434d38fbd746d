"""Every setting, declared once. The panel, the operator and the command derive theirs from here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from .engine.catalogue import SAM2
from .engine.places import SHIPPED_WEIGHTS, default_models_folder
from .errors import InputError

ATLAS_ABOVE = 1000


@dataclass(frozen=True)
class Option:
    label: str
    help: str
    #: Value -> label.
    choices: Mapping[str, str] | None = None
    limits: tuple[float, float] | None = None
    is_length: bool = False


def _setting(default: object, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(label, help, **details)})


@dataclass(frozen=True)
class Settings:
    preset: str = _setting(
        "default",
        "Preset",
        "The tuned pipeline, or the published method to the letter, which takes minutes a texture on a CPU",
        choices={"default": "Default", "paper": "Paper"},
    )
    threshold: float = _setting(0.5, "Confidence", "The lowest score that still counts as a window", limits=(0, 1))
    doors: bool = _setting(False, "Doors", "Also make an object for each door")
    offset: float = _setting(
        0.005, "Offset", "How far each window stands off its wall, in metres", limits=(0, 1), is_length=True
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
        choices={size: size.title() for size in ("auto", *SAM2)},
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

    def __post_init__(self) -> None:
        for name, _, option in options():
            value = getattr(self, name)
            if option.choices and value not in option.choices:
                raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(option.choices)}.")
            if option.limits and not option.limits[0] <= value <= option.limits[1]:
                raise InputError(f"{name} cannot be {value}; choose from {option.limits[0]} to {option.limits[1]}.")

    @staticmethod
    def read_from(holder: object) -> "Settings":
        """From anything with attributes of the same names: parsed arguments, or Blender properties."""
        return Settings(**{name: getattr(holder, name) for name, _, _ in options()})

    def accepts(self, kind: str, score: float) -> bool:
        return score >= self.threshold and (kind == "window" or self.doors)

    @property
    def sam_size(self) -> str:
        if self.sam != "auto":
            return self.sam
        return "large" if self.preset == "paper" else "tiny"


def options() -> Iterator[tuple[str, Any, Option]]:
    """The name, default and description of each setting."""
    return ((setting.name, setting.default, setting.metadata["option"]) for setting in fields(Settings))


@dataclass(frozen=True)
class Folders:
    """Where the networks' files lie. These belong to the machine, so no .blend file stores them."""

    models: Path = field(default_factory=default_models_folder)
    weights: Path = SHIPPED_WEIGHTS
    #: The published ESPCN, FSRCNN and LapSRN files; None for `super_resolution` in the models folder.
    super_resolution: Path | None = None

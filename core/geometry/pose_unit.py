"""Guesses a model's unit from its height and from the size of its texels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Floats
from .plausible_scale import SCALE_REMEDY
from .pose_faces import Faces

#: Metres in each unit that the user can name.
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
#: Feet and inches lie too near metres and centimetres to be told from them.
_GUESSED_UNITS = ("m", "cm", "mm")

#: Faces that lean less than 20° are searched as walls, so their texels are the ones that count.
_WALL_RISE = 0.35
#: Metres. Nothing lower has a door, so a model that is has some unit of its own, as game assets do.
_LOWEST_BUILDING = 2.4
#: Metres to the ridge of a house with two storeys.
_HOUSE_HEIGHT = 8.0
#: A model under this many units high is in metres: in centimetres it would be lower than one storey.
_LOWEST_IN_CENTIMETRES = 200
#: So is one with over this many texels a unit: in centimetres it would be sharper than any city model.
_SHARPEST_IN_CENTIMETRES = 2
#: An ordinary building's height in metres, and its texels a metre. Each varies by about a factor of e.
_USUAL_HEIGHT = 15.0
_USUAL_DENSITY = 15.0
#: Oddness is a squared distance in those factors. Most models are in metres, so that gets a start of two factors.
_HEAD_START_OF_METRES = 4
#: A lead in oddness of less than this makes the best unit under three times as likely as the next.
_CLEAR_LEAD = 2


@dataclass(frozen=True)
class UnitGuess:
    """The likeliest of `UNITS`."""

    unit: str
    #: A refusal for the user if another unit is about as likely; else empty.
    doubt: str = ""


def guess_unit(faces: Faces, up: Floats, texel_counts: Callable[[], Floats]) -> UnitGuess:
    """Returns the unit in which the model's height and texel density are the most ordinary.

    Args:
        faces: The model.
        up: Its up axis.
        texel_counts: Gives the texels in each of `faces.textures`. It reads files, so it is called only if needed.
    """
    is_wall = (faces.rise(up) < _WALL_RISE) & (faces.textures >= 0)
    if not is_wall.any():
        return UnitGuess("m")
    height = np.ptp(faces.corners[is_wall] @ up)
    if height < _LOWEST_BUILDING:
        example = f"{_HOUSE_HEIGHT / height:.2g} would make it {_HOUSE_HEIGHT:.0f} m high"
        return UnitGuess("m", f"The model is {height:.2g} units high, less than a storey; {SCALE_REMEDY} ({example}).")
    if height < _LOWEST_IN_CENTIMETRES:
        return UnitGuess("m")
    densities = faces.uv_scales[is_wall] * np.sqrt(texel_counts())[faces.textures[is_wall]]
    density = np.exp(np.average(np.log(densities), weights=faces.shares[is_wall]))
    if density > _SHARPEST_IN_CENTIMETRES:
        return UnitGuess("m")

    oddness = {unit: _oddness(height * UNITS[unit], density / UNITS[unit]) for unit in _GUESSED_UNITS}
    oddness["m"] -= _HEAD_START_OF_METRES
    best, second = sorted(oddness, key=lambda unit: oddness[unit])[:2]
    if oddness[second] - oddness[best] >= _CLEAR_LEAD:
        return UnitGuess(best)
    doubt = f"The model is {height:,.0f} units high, which may be {best} or {second}; set Unit (--unit)."
    return UnitGuess(best, doubt)


def _oddness(height: float, density: float) -> float:
    """Returns how far a height in metres and a density in texels a metre are from the usual ones."""
    return float(np.log(height / _USUAL_HEIGHT) ** 2 + np.log(density / _USUAL_DENSITY) ** 2)

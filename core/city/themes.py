"""Chooses among a city model's appearance themes: photographs show windows, and a heat map does not."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import cv2
import numpy as np

from ..errors import InputError
from ..formats.pictures import read_picture

#: How many of a theme's images are looked at. One alone may be a sliver, or a plain wall.
IMAGES_PER_THEME = 6
THUMBNAIL_SIDE = 256
#: The mean size of the Laplacian, in grey levels. Facades have 5 to 40, and a smooth map of figures about 1.
LEAST_DETAIL = 2.5
#: The mean difference between a pixel's highest and lowest channel. Facades stay under 70; false colours are near 200.
MOST_CHROMA = 120
#: An image with less is grey.
LEAST_CHROMA_OF_COLOUR = 1
_PHOTO_NAME = re.compile("rgb|photo|foto|visual", re.IGNORECASE)
_ANALYSIS_NAME = re.compile("solar|radia|therm|heat|infrared|noise|shadow|occlusion|normal", re.IGNORECASE)


class Content(IntEnum):
    """What a theme's images show, from the least use to the most."""

    ANALYSIS = 0
    #: None of them can be read. Such a theme comes before an analysis, so that its missing images are named.
    UNKNOWN = 1
    PHOTOGRAPHS = 2


@dataclass(frozen=True, order=True)
class _Merit:
    """How well a theme serves for finding windows. The fields are compared in this order."""

    content: Content
    is_named_as_photographs: bool = False
    is_coloured: bool = False
    detail: float = 0


def _merit_of(theme: str, images: Iterable[Path]) -> _Merit:
    """Judges a theme by its name, and by the fine detail and the colours of some of its images."""
    details = []
    chromas = []
    for path in images:
        try:
            rgb = read_picture(path, upright=False)
        except InputError:
            continue
        size = np.minimum(rgb.shape[1::-1], THUMBNAIL_SIDE).tolist()
        thumbnail = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY)
        details.append(abs(cv2.Laplacian(grey, cv2.CV_32F)).mean())
        chromas.append(np.ptp(thumbnail, axis=2).mean())
    if not details:
        return _Merit(Content.ANALYSIS if _ANALYSIS_NAME.search(theme) else Content.UNKNOWN)
    detail = float(max(details))
    chroma = float(np.median(chromas))
    is_coloured = chroma > LEAST_CHROMA_OF_COLOUR
    # A grey analysis with sharp shadows has as much detail as a photograph, so there the name decides.
    is_grey_analysis = not is_coloured and _ANALYSIS_NAME.search(theme)
    is_photographic = detail > LEAST_DETAIL and chroma < MOST_CHROMA and not is_grey_analysis
    return _Merit(
        content=Content.PHOTOGRAPHS if is_photographic else Content.ANALYSIS,
        is_named_as_photographs=bool(_PHOTO_NAME.search(theme)),
        is_coloured=is_coloured,
        detail=detail,
    )


class Themes:
    """A file's themes. Call `add` for its textures, then `rank` once, and then `best_of` for each polygon.

    Args:
        chosen: The name of the only theme to search. If it is empty, the themes' images decide.
    """

    def __init__(self, chosen: str = "") -> None:
        self._chosen = chosen
        self._addresses: dict[str, list[str]] = {}
        #: The themes that may be searched, each with its place; 0 is the best.
        self._places: dict[str, int] = {}

    def add(self, theme: str, address: str) -> None:
        """Notes that a theme uses an image."""
        addresses = self._addresses.setdefault(theme, [])
        if len(addresses) < IMAGES_PER_THEME and address not in addresses:
            addresses.append(address)

    def rank(self, image_path: Callable[[str], Path]) -> list[str]:
        """Puts the themes in order, and returns warnings about those that show no photographs."""
        if self._chosen:
            if self._chosen not in self._addresses:
                names = ", ".join(f'"{theme}"' for theme in self._addresses)
                remedy = f"choose from {names}" if names else "it has no textures at all"
                raise InputError(f'The file has no theme "{self._chosen}"; {remedy}.')
            self._places = {self._chosen: 0}
            return []
        if len(self._addresses) <= 1:
            self._places = dict.fromkeys(self._addresses, 0)
            return []
        merits = {theme: _merit_of(theme, map(image_path, listed)) for theme, listed in self._addresses.items()}
        best_first = sorted(merits, key=merits.__getitem__, reverse=True)
        analyses = [theme for theme in best_first if merits[theme].content == Content.ANALYSIS]
        if analyses == best_first:
            self._places = {theme: place for place, theme in enumerate(best_first)}
            return [f'No theme seems to show photographs; "{best_first[0]}" was searched, as the likeliest.']
        self._places = {theme: place for place, theme in enumerate(best_first[: len(best_first) - len(analyses)])}
        return [f'The theme "{theme}" shows no photographs, so it was not searched.' for theme in analyses]

    def best_of(self, themes: Iterable[str]) -> str | None:
        """Returns the one of a polygon's themes to search, or None if none will do."""
        usable = [theme for theme in themes if theme in self._places]
        return min(usable, key=self._places.__getitem__, default=None)

"""Buildings as city models hold them, whatever the format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..model import Texture
from ..util.arrays import Floats
from .frame import Frame

WRAP_MODES = {"wrap": "REPEAT", "mirror": "MIRROR", "clamp": "EXTEND", "border": "CLIP", "none": "EXTEND"}


@dataclass(frozen=True, eq=False)
class Polygon:
    #: The exterior ring and then the holes, in the frame's metres. No ring repeats its first point.
    rings: list[Floats]
    #: Its semantic surface's number within the object, or -1; and that surface's type.
    surface: int = -1
    kind: str = ""
    #: The texture's name is the address that the file gives for it.
    texture: Texture | None = None
    uvs: list[Floats] = field(default_factory=list)
    #: How its file knows it: a gml:id, or its number in a CityJSON geometry.
    key: Any = None


@dataclass(frozen=True)
class Geometry:
    lod: int
    polygons: list[Polygon]
    is_solid: bool = False

    @property
    def is_textured(self) -> bool:
        return any(polygon.texture for polygon in self.polygons)


@dataclass(frozen=True, eq=False)
class CityObject:
    """A building, or a part of one."""

    id: str
    geometries: list[Geometry]
    attributes: dict[str, Any] = field(default_factory=dict)
    #: For a part, the id of its building.
    parent: str = ""

    @property
    def best(self) -> Geometry:
        """The one to search: textured if any is, and then LoD2 before the others."""
        usable = (geometry for geometry in self.geometries if geometry.lod > 0 and geometry.polygons)
        return max(usable, key=lambda g: (g.is_textured, g.lod == 2, g.lod), default=Geometry(0, []))

    @property
    def takes_lod3(self) -> bool:
        """Without a texture nothing is known of its windows, and an LoD3 that it has is not ours to change."""
        return self.best.is_textured and all(geometry.lod < 3 for geometry in self.geometries)


@dataclass(frozen=True)
class Opening:
    id: str
    kind: str
    attributes: dict[str, Any]
    polygon: Polygon


@dataclass(frozen=True)
class Lod3:
    #: Each polygon with its holes, and the windows that fill them.
    panels: list[tuple[Polygon, list[Opening]]]
    #: For the building.
    attributes: dict[str, Any]


#: Takes an object, and returns what to add to it.
Lod3Source = Callable[[CityObject], Lod3 | None]


class City(Protocol):
    frame: Frame

    def families(self) -> Iterator[list[CityObject]]:
        """Each building with its parts, read one at a time."""

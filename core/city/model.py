"""Buildings as city models hold them, whatever the format."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, TypeAlias

from ..errors import InputError
from ..model import Texture
from ..util.arrays import Floats
from .frame import Frame

#: The formats' wrap modes, each with Blender's word for it.
WRAP_MODES = {"wrap": "REPEAT", "mirror": "MIRROR", "clamp": "EXTEND", "border": "CLIP", "none": "EXTEND"}
#: The level of detail at which a building has openings.
LOD_WITH_OPENINGS = 3
#: The level of detail that cities publish with textures.
USUAL_LOD = 2
FEWEST_RING_POINTS = 3
#: No reference system has larger coordinates.
LARGEST_COORDINATE = 1e9
WALL = "WallSurface"
#: The attribute that says that a wall, or some of a building, was not searched for windows.
SEARCHED_ATTRIBUTE = "windowsmith_searched"

Attributes: TypeAlias = dict[str, object]


class DamagedCityError(InputError):
    """A city model parses, but holds something that its format does not allow."""


def damage_error(cause: str) -> DamagedCityError:
    """Returns the refusal of a damaged file, given a clause such as "a ring is no list"."""
    return DamagedCityError(f"The city model is damaged ({cause}); validate it, or download it again.")


def wrap_mode_of(texture: Texture) -> str:
    """Returns the formats' word for what lies outside a texture's 0..1."""
    return next(mode for mode, extension in WRAP_MODES.items() if extension == texture.extension)


@dataclass(frozen=True)
class SemanticSurface:
    """A wall, a roof or the like, which may be made of several polygons."""

    #: Such as "WallSurface".
    type: str
    #: Its place in a list of surfaces.
    number: int
    #: Which of its object's lists that is: CityJSON has one for each geometry. None if the file does not have it.
    listing: int | None = 0
    #: Empty if its file gives it none.
    id: str = ""


@dataclass(frozen=True, eq=False)
class Opening:
    """A window or a door. The polygons that fill it all refer to one instance."""

    #: Empty if its file gives it none.
    id: str
    #: "window" or "door".
    kind: str
    attributes: Attributes


@dataclass(frozen=True, order=True)
class Shell:
    """One closed boundary of one of a geometry's solids."""

    solid: int
    #: 0 for the exterior, and higher for a cavity.
    number: int


@dataclass(frozen=True, eq=False)
class Polygon:
    """One face of a building, with what it means and what it shows."""

    #: The exterior ring and then the holes, each (n, 3) in the frame's metres. No ring repeats its first point.
    rings: list[Floats]
    #: For the filling of an opening, the wall that it is in.
    surface: SemanticSurface | None = None
    opening: Opening | None = None
    #: None if it bounds no solid, as with a roof's overhang.
    shell: Shell | None = None
    #: The texture's name is the address that the file gives for it.
    texture: Texture | None = None
    #: (n, 2) for each ring; empty without a texture.
    uvs: list[Floats] = field(default_factory=list)
    #: The appearance theme that the texture belongs to.
    theme: str = ""
    #: How its file knows it: a gml:id, or its indices in a CityJSON geometry's boundaries.
    key: str | tuple[int, ...] | None = None
    is_searched: bool = True

    @property
    def surface_id(self) -> str:
        """What its file calls its surface, or else the polygon itself. It is empty if neither has an id."""
        own_id = self.key if isinstance(self.key, str) else ""
        return (self.surface and self.surface.id) or own_id

    def reversed(self) -> "Polygon":
        """Returns the same face seen from its other side."""
        return replace(self, rings=[ring[::-1] for ring in self.rings], uvs=[ring[::-1] for ring in self.uvs])

    def with_file_texture(self, texture: Texture, uvs: list[Floats], theme: str) -> "Polygon":
        """Returns it with a texture that its file names.

        A NumPy file is passed over. The engine would take it for pixels that Blender handed over, but it is no image.
        """
        if texture.path.suffix == ".npy":
            return self
        return replace(self, texture=texture, uvs=uvs, theme=theme)


@dataclass(frozen=True, eq=False)
class Geometry:
    """An object's shape at one level of detail."""

    lod: int
    polygons: list[Polygon]
    #: CityJSON's finer name for the level, such as "2.2"; else empty.
    lod_name: str = ""

    @property
    def is_textured(self) -> bool:
        """Whether any polygon shows an image."""
        return any(polygon.texture for polygon in self.polygons)

    @property
    def has_windows(self) -> bool:
        """Whether any polygon fills a window."""
        return any(polygon.opening and polygon.opening.kind == "window" for polygon in self.polygons)

    def solids(self) -> list[list[list[Polygon]]]:
        """Returns the polygons that bound solids, by solid and then by shell, with each exterior first."""
        by_shell: dict[Shell, list[Polygon]] = {}
        for polygon in self.polygons:
            if polygon.shell:
                by_shell.setdefault(polygon.shell, []).append(polygon)
        by_solid: dict[int, list[list[Polygon]]] = {}
        for shell in sorted(by_shell):
            by_solid.setdefault(shell.solid, []).append(by_shell[shell])
        return list(by_solid.values())


@dataclass(frozen=True, eq=False)
class CityObject:
    """A building, or a part of one."""

    #: Unique in its city, even where the file's own is missing or repeated.
    id: str
    geometries: list[Geometry]
    attributes: Attributes = field(default_factory=dict)
    #: For a part, the id of its building.
    parent: str = ""

    @property
    def geometry_to_search(self) -> Geometry:
        """A textured geometry if there is one; among several, LoD2 and else the finest."""
        usable = [geometry for geometry in self.geometries if geometry.lod > 0 and geometry.polygons]
        if not usable:
            return Geometry(lod=0, polygons=[])
        return max(usable, key=lambda geometry: (geometry.is_textured, geometry.lod == USUAL_LOD, geometry.lod))

    @property
    def has_windows(self) -> bool:
        """Whether the file already models its windows."""
        return any(geometry.has_windows for geometry in self.geometries)

    @property
    def can_take_lod3(self) -> bool:
        """Whether an LoD3 may be added. One that the file has already is not ours to change."""
        has_lod3 = any(geometry.lod >= LOD_WITH_OPENINGS for geometry in self.geometries)
        return not (has_lod3 or self.has_windows)


@dataclass(frozen=True)
class Lod3:
    """What an export adds to an object."""

    geometry: Geometry
    #: For the object itself.
    attributes: Attributes
    #: The walls that were not searched, or not wholly.
    unsearched_walls: list[SemanticSurface]


#: Takes an object, and returns what to add to it, if anything.
Lod3Source: TypeAlias = Callable[[CityObject], Lod3 | None]


class City(Protocol):
    """A city model that is read one building at a time, as often as is needed."""

    frame: Frame
    #: The folder of its file; None for a city that is made of meshes.
    folder: Path | None
    #: What the user should know about how it is read.
    warnings: list[str]

    def families(self) -> Iterator[list[CityObject]]:
        """Yields each building, followed in the same list by its parts."""


def objects_of(city: City) -> Iterator[CityObject]:
    """Yields every building and part of a city."""
    for family in city.families():
        yield from family

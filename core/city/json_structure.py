"""Checked access to the nested lists and objects of a CityJSON file.

Each function refuses what the format does not allow, so that a fault in the file is never taken for one of ours.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

from .model import Shell, damage_error

#: As the parser gives it. Its values can be anything until they are checked.
JsonObject: TypeAlias = dict[str, Any]
#: The indices that lead to one surface in a geometry's boundaries.
SurfacePath: TypeAlias = tuple[int, ...]
Kind = TypeVar("Kind")

#: How many lists lie around a geometry's surfaces.
_DEPTHS = {"MultiSurface": 1, "CompositeSurface": 1, "Solid": 2, "MultiSolid": 3, "CompositeSolid": 3}
_KIND_NAMES: dict[type, str] = {dict: "object", list: "list", str: "text"}
_HIGHEST_LOD = 4


def expect(value: object, kind: type[Kind], what: str) -> Kind:
    """Returns a value if it is a dict, a list or a str, as asked."""
    if not isinstance(value, kind):
        raise damage_error(f"{what} is missing" if value is None else f"{what} is no {_KIND_NAMES[kind]}")
    return value


def required(parent: JsonObject, name: str, kind: type[Kind]) -> Kind:
    """Returns a member that must be there."""
    return expect(parent.get(name), kind, f"'{name}'")


def optional(parent: JsonObject, name: str, kind: type[Kind]) -> Kind:
    """Returns a member, or an empty one of its kind if it is absent or null."""
    return kind() if parent.get(name) is None else required(parent, name, kind)


def checked_indices(values: object, count: int, what: str) -> list[int]:
    """Returns a list of indices into `count` things, which `what` names."""
    indices = expect(values, list, f"a reference to {what}")
    if not all(type(index) is int and 0 <= index < count for index in indices):
        raise damage_error(f"an index points outside the {what}")
    return indices


def lod_of(geometry: JsonObject) -> float:
    """Returns a geometry's level of detail, such as 2.2."""
    try:
        lod = float(str(geometry.get("lod")))
    except ValueError as error:
        raise damage_error("a geometry has no 'lod'") from error
    if not 0 <= lod <= _HIGHEST_LOD:
        raise damage_error(f"there is no LoD {lod:g}")
    return lod


def geometries_of(entry: JsonObject) -> list[JsonObject]:
    """Returns all the geometries of a city object."""
    return [expect(geometry, dict, "a geometry") for geometry in optional(entry, "geometry", list)]


def is_made_of_surfaces(geometry: JsonObject) -> bool:
    """Returns whether a geometry is surfaces or solids, and not points, lines or a template's instance."""
    return required(geometry, "type", str) in _DEPTHS


def surface_geometries(entry: JsonObject) -> list[JsonObject]:
    """Returns a city object's geometries that are made of surfaces, finest first, so that 2.2 comes before 2.0."""
    return sorted(filter(is_made_of_surfaces, geometries_of(entry)), key=lod_of, reverse=True)


def surface_paths(geometry: JsonObject) -> list[SurfacePath]:
    """Returns the path to each of a geometry's surfaces."""
    boundaries = required(geometry, "boundaries", list)
    paths: list[SurfacePath] = [()]
    for _ in range(_DEPTHS[geometry["type"]]):
        deeper = []
        for path in paths:
            inner = expect(value_at(boundaries, path), list, "a solid or a shell")
            deeper += [(*path, index) for index in range(len(inner))]
        paths = deeper
    return paths


def value_at(nested: object, path: SurfacePath) -> object:
    """Returns one surface's entry in lists that nest as the boundaries do. A null stands for all below it."""
    for index in path:
        if not isinstance(nested, list) or index >= len(nested):
            return None
        nested = nested[index]
    return nested


def shell_at(path: SurfacePath) -> Shell | None:
    """Returns the shell that a surface belongs to; None in a geometry that is no solid."""
    *outer, _ = path
    if not outer:
        return None
    return Shell(solid=outer[0] if len(outer) > 1 else 0, number=outer[-1])


def vertex_rings(geometry: JsonObject, path: SurfacePath, vertex_count: int) -> list[list[int]]:
    """Returns the vertex indices of each ring of one surface."""
    rings = expect(value_at(geometry["boundaries"], path), list, "a surface")
    return [checked_indices(ring, vertex_count, "vertices") for ring in rings]


def texture_values(geometry: JsonObject) -> dict[str, object]:
    """Returns a geometry's nested texture references, by theme."""
    themes = optional(geometry, "texture", dict)
    return {theme: expect(entry, dict, "a theme").get("values") for theme, entry in themes.items()}


def shown_textures(geometry: JsonObject) -> Iterator[tuple[str, int]]:
    """Yields the theme and the number of the texture on each of a geometry's surfaces."""
    themes = texture_values(geometry)
    if not (themes and is_made_of_surfaces(geometry)):
        return
    for path in surface_paths(geometry):
        for theme, values in themes.items():
            number = value_at(values, (*path, 0, 0))
            if isinstance(number, int):
                yield theme, number

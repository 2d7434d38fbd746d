"""Changes the numbers by which a CityJSON object points into its file's lists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from .json_structure import JsonObject, expect, geometries_of, optional

#: Takes an index into one list, and returns the index of the same item in another.
NewIndex: TypeAlias = Callable[[int], int]


@dataclass(frozen=True)
class Renumbering:
    """The new index for each of the four lists that geometries point into."""

    vertex: NewIndex
    texture_vertex: NewIndex
    texture: NewIndex
    material: NewIndex

    def apply_to_object(self, entry: JsonObject) -> None:
        """Changes a city object's geometries, and the places of its addresses."""
        addresses = entry.get("address")
        located = [one for one in addresses if isinstance(one, dict)] if isinstance(addresses, list) else []
        locations = [optional(address, "location", dict) for address in located]
        for geometry in geometries_of(entry) + [location for location in locations if location]:
            geometry["boundaries"] = _renumbered(geometry.get("boundaries"), self.vertex)
            self.apply_to_appearance(geometry)

    def apply_to_appearance(self, geometry: JsonObject) -> None:
        """Changes a geometry's textures and materials."""
        for theme in optional(geometry, "texture", dict).values():
            texture = expect(theme, dict, "a theme")
            texture["values"] = self._renumbered_rings(texture.get("values"))
        for theme in optional(geometry, "material", dict).values():
            material = expect(theme, dict, "a material theme")
            for name in material.keys() & {"value", "values"}:
                material[name] = _renumbered(material[name], self.material)

    def _renumbered_rings(self, nested: object) -> object:
        """Returns nested lists of rings, each of which is a texture's number and then those of its coordinates."""
        if not isinstance(nested, list) or not nested:
            return nested
        if isinstance(nested[0], int):
            return [self.texture(nested[0]), *(_renumbered(index, self.texture_vertex) for index in nested[1:])]
        return [self._renumbered_rings(inner) for inner in nested]


def _renumbered(nested: object, new_index: NewIndex) -> object:
    """Returns nested lists with each index replaced. Nulls stay."""
    if isinstance(nested, list):
        return [_renumbered(inner, new_index) for inner in nested]
    return new_index(nested) if isinstance(nested, int) else nested

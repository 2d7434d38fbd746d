"""A job's buildings with their walls: what finding, editing and surveying all start from."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..limits import LARGEST_WALL, MOST_REPEATS
from ..model import Building
from ..shapes.triangles import triangle_bounds
from ..util.arrays import Bools, Floats
from . import unsearchable
from .joined_walls import JoinedWalls
from .surface import Surface
from .textures import TextureStore
from .tiles import split_tile
from .unsearchable import Cause, Unsearchable, UnsearchableError
from .visibility import Occluders
from .wall_lookup import surfaces_under
from .walls import find_walls

#: Texels a metre below which no window can be made out.
LOWEST_DENSITY = 1.0
#: Metres. A coarse wall that is taller may be a low one in feet, inches or centimetres; a lower one is in metres.
SUSPICIOUS_HEIGHT = 60.0


class WallSet:
    """The walls of a job's buildings, with what is needed to tell whether a point on one is hidden.

    Args:
        buildings: Those to search. The textured ones also hide each other's walls. A bare one hides nothing, since it
            may be a simple stand-in drawn around another.
        neighbours: Not searched, but they can hide a wall.
        adjoining: For an edit, the meshes that a window may cross onto. They follow `buildings` in the attribute of
            that name, but hide nothing: every wall that the edited building has when it is searched alone must remain.
        is_pose_known: The source fixes the up axis and the unit, as a city model does, so no message suggests them.
        store: Decoded textures to share with other wall sets, within one memory budget.

    Raises:
        InputError: A wall is too large, or repeats its image too often, to be searched within memory.
    """

    def __init__(
        self,
        buildings: Sequence[Building],
        neighbours: Sequence[Building] = (),
        *,
        adjoining: Sequence[Building] = (),
        is_pose_known: bool = False,
        store: TextureStore | None = None,
    ) -> None:
        self.buildings = [*buildings, *adjoining]
        self.store = store or TextureStore()
        self._is_pose_known = is_pose_known
        # The image decoders release the GIL, so they run beside the geometry.
        with ThreadPoolExecutor(1) as decoder:
            image_errors = decoder.map(self._decode_images, self.buildings)
            textured = [building for building in buildings if building.textures]
            self.occluders = Occluders([*textured, *neighbours] or buildings)
            #: For each building, the separate buildings in it if it is a tile, or else itself.
            self.parts = {building: split_tile(building) for building in self.buildings}
        self._image_errors = dict(zip(self.buildings, image_errors, strict=True))
        #: Each part's textured walls in the open. A wall's number is its place in this list.
        self.surfaces: dict[Building, list[Surface]] = {}
        self._is_textured: dict[Building, Bools] = {}
        for building in self.buildings:
            for part in self.parts[building]:
                self._is_textured[part] = ~np.isin(part.texture_of, [-1, *self._image_errors[building]])
                walls = find_walls(part, self.occluders, self._is_textured[part])
                self.surfaces[part] = [Surface(part, wall, self.store) for wall in walls]
            self._check_limits(building)

    def _decode_images(self, building: Building) -> dict[int, str]:
        """Loads the building's images, and returns the message for each that cannot be used, by its index."""
        errors = {}
        for index, texture in enumerate(building.textures):
            try:
                self.store.size(texture)
            except InputError as error:
                errors[index] = str(error)
        return errors

    def _check_limits(self, building: Building) -> None:
        """Refuses a building with a wall that would fill memory."""
        for surface in self.legible(building):
            if surface.wall.size.prod() > LARGEST_WALL:
                remedy = "check its coordinates" if self._is_pose_known else "check its scale, or set Unit"
                raise InputError(f'"{building.name}" has a wall of over {LARGEST_WALL:,} m²; {remedy}.')
            lowest, highest = triangle_bounds(surface.uvs)
            across, up = (highest - lowest).T
            if (across * up).max() > MOST_REPEATS:
                raise InputError(f'"{building.name}" repeats an image over {MOST_REPEATS:,} times; check its UV map.')

    def only(self, buildings: Sequence[Building]) -> "WallSet":
        """Returns the walls of some of the buildings, or of some parts of a tile. The others still hide them."""
        narrowed = copy.copy(self)
        narrowed.buildings = list(buildings)
        narrowed.parts = {building: self.parts.get(building, [building]) for building in buildings}
        errors_of_parts = {part: self._image_errors[whole] for whole, parts in self.parts.items() for part in parts}
        narrowed._image_errors = errors_of_parts | self._image_errors
        for cached in ("joined_walls", "unsearchable"):
            vars(narrowed).pop(cached, None)
        return narrowed

    def textured_surfaces(self, building: Building) -> list[Surface]:
        """Returns the textured walls in the open of all the building's parts."""
        return [surface for part in self.parts[building] for surface in self.surfaces[part]]

    def legible(self, building: Building) -> dict[Surface, int]:
        """Returns the building's walls that are sharp enough to be searched, each with its number."""
        numbers = {}
        for part in self.parts[building]:
            for number, surface in enumerate(self.surfaces[part]):
                if surface.density >= LOWEST_DENSITY:
                    numbers[surface] = number
        return numbers

    @cached_property
    def joined_walls(self) -> JoinedWalls:
        """The legible walls, joined where a facade continues from one building to the next."""
        numbers: dict[Surface, int] = {}
        for building in self.buildings:
            numbers |= self.legible(building)
        return JoinedWalls(numbers, self.occluders)

    def bare_surfaces(self, part: Building) -> list[Surface]:
        """Returns the part's walls in the open that show no image."""
        bare = replace(part, uvs=np.zeros_like(part.uvs))
        walls = find_walls(bare, self.occluders_of(part), ~self._is_textured[part])
        return [Surface(bare, wall, self.store) for wall in walls]

    def occluders_of(self, part: Building) -> Occluders:
        """Returns what can hide the part's walls. A bare building is hidden only by itself."""
        return self.occluders if part.textures else Occluders([part])

    def sort_by_wall(self, outlines: Sequence[Sequence[Floats]]) -> dict[Surface, list[Floats]]:
        """Groups each building's window outlines by their wall. One that lies on no textured wall is left out."""
        on_wall = defaultdict(list)
        for building, building_outlines in zip(self.buildings, outlines, strict=True):
            surfaces = self.textured_surfaces(building)
            for outline, index in zip(building_outlines, surfaces_under(surfaces, building_outlines), strict=True):
                if index >= 0:
                    on_wall[surfaces[index]].append(outline)
        return dict(on_wall)

    @cached_property
    def unsearchable(self) -> dict[Building, Unsearchable]:
        """The buildings that have no wall to search, each with the reason."""
        return {building: self._diagnose(building) for building in self.buildings if not self.legible(building)}

    def unreadable_textures(self, building: Building) -> tuple[int, ...]:
        """Returns the indices of the building's textures whose images cannot be used."""
        return tuple(self._image_errors[building])

    @property
    def image_warnings(self) -> list[str]:
        """One message for each image that cannot be used."""
        messages = [message for errors in self._image_errors.values() for message in errors.values()]
        return list(dict.fromkeys(messages))

    @property
    def warnings(self) -> list[str]:
        """The messages on unusable images and on unsearchable buildings.

        A building with no texture at all, or with `image_errors`, is left out: whoever read it has said what it lacks.
        """
        reasons = []
        for building, reason in self.unsearchable.items():
            if building.textures and reason.message not in building.image_errors:
                reasons.append(reason.message)
        return list(dict.fromkeys([*self.image_warnings, *reasons]))

    def require_searchable(self) -> None:
        """Raises `UnsearchableError` with the most telling reason, unless at least one building can be searched."""
        if any(self.legible(building) for building in self.buildings):
            return
        reasons = [self.unsearchable[building] for building in self.buildings if building.textures]
        reasons = reasons or list(self.unsearchable.values())
        raise UnsearchableError(min(reasons, key=lambda reason: reason.cause.value))

    def _diagnose(self, building: Building) -> Unsearchable:
        """Works out why a building has no legible wall."""
        if building.image_errors and not self.textured_surfaces(building):
            return Unsearchable(Cause.UNREADABLE_IMAGES, building.image_errors[0])
        if not building.textures:
            return unsearchable.no_textured_wall(building.name)
        without_uvs = replace(building, uvs=np.zeros_like(building.uvs))
        open_air = Occluders([])

        image_errors = self._image_errors[building]
        shows_broken_image = np.isin(building.texture_of, list(image_errors))
        broken_walls = find_walls(without_uvs, open_air, shows_broken_image)
        if broken_walls:
            texture = building.texture_of[broken_walls[0].triangles[0]]
            return Unsearchable(Cause.UNREADABLE_IMAGES, image_errors[texture])

        coarse_walls = self.textured_surfaces(building)
        if coarse_walls:
            is_tall = max(surface.wall.size[1] for surface in coarse_walls) > SUSPICIOUS_HEIGHT
            return unsearchable.too_few_texels(building.name, unit_may_help=is_tall and not self._is_pose_known)
        if find_walls(building, open_air, building.texture_of >= 0):
            return unsearchable.hidden_walls(building.name)
        if find_walls(without_uvs, open_air, np.ones(len(building.triangles), bool)):
            return unsearchable.no_textured_wall(building.name)
        return unsearchable.no_wall(building.name, pose_may_help=not self._is_pose_known)

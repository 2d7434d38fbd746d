"""Walls as they run through the world, whichever meshes they are made of.

Buildings whose facade continues from one to the next are merged, and their walls are found again as those of one
building. Windows are found, placed and cropped on those walls, so that none is cut or doubled at a seam. Each is then
handed to the building that holds most of it. A building that continues into no other is searched on its own walls.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..model import Building, Texture, Window
from ..shapes import boxes as bx
from ..shapes.neighbours import meeting_pairs
from ..shapes.on_wall import Tolerance, is_on_wall
from ..shapes.rings import Rings
from ..util.arrays import Bools, Boxes, Ints, group_indices
from .connectivity import components
from .seams import FLUSH, facade_continues
from .surface import Surface
from .visibility import Occluders
from .walls import find_walls

#: Two walls are worth probing for a seam only if they face the same way. Their planes may drift apart along them.
FACING_ALIKE = Tolerance(turn=FLUSH.turn, depth=np.inf)
#: Shares of a window are compared to this many decimals, so that an even split always goes to the earlier building.
SHARE_DECIMALS = 2


@dataclass(frozen=True)
class Holder:
    """The wall of a single building that a window belongs to."""

    wall: Surface
    #: The index of that building's texture under the window.
    texture: int


@dataclass(frozen=True)
class _Sources:
    """Where the triangles of a merged building come from."""

    walls: Sequence[Surface]
    #: For each triangle, an index into `walls`.
    wall_of: Ints
    #: For each triangle, the index of its texture in the building that it comes from.
    texture_of: Ints

    def holder_of(self, triangle: int) -> Holder:
        """Returns the wall and the texture that one of the triangles comes from."""
        return Holder(wall=self.walls[self.wall_of[triangle]], texture=int(self.texture_of[triangle]))


class JoinedWalls:
    """The surfaces to search, given the walls of the single buildings.

    Args:
        walls: The legible walls of a job's buildings, each with its number.
        occluders: What can hide them.
    """

    def __init__(self, walls: Mapping[Surface, int], occluders: Occluders) -> None:
        self._numbers = walls
        #: Those of one building, or of one merged building, follow one another.
        self.surfaces: list[Surface] = []
        self._sources: dict[Building, _Sources] = {}
        for group in _continuous_groups(list(walls), occluders):
            if len({wall.building for wall in group}) == 1:
                self.surfaces += group
                continue
            merged, sources = _merge(group)
            self._sources[merged] = sources
            joined = find_walls(merged, occluders, np.ones(len(merged.triangles), bool))
            self.surfaces += [Surface(merged, wall, group[0].store) for wall in joined]

    def joined_buildings(self) -> list[set[Building]]:
        """Returns each set of buildings whose facades continue into one another."""
        return [{wall.building for wall in sources.walls} for sources in self._sources.values()]

    def surfaces_over(self, walls: Collection[Surface]) -> list[Surface]:
        """Returns the surfaces that include any part of these walls of single buildings."""
        return [surface for surface in self.surfaces if any(wall in walls for wall in self._walls_in(surface))]

    def _walls_in(self, surface: Surface) -> list[Surface]:
        """Returns the walls of single buildings that a surface is made of."""
        sources = self._sources.get(surface.building)
        if sources is None:
            return [surface]
        return [sources.walls[index] for index in np.unique(sources.wall_of[surface.triangles])]

    def holders(self, surface: Surface, boxes: Boxes, preferred: Collection[Surface] = frozenset()) -> list[Holder]:
        """Returns the wall of a single building that holds most of each box on one of the surfaces.

        Args:
            preferred: Walls that win over all others if they hold any of the box.
        """
        rows = surface.row_nearest(bx.centres(boxes))
        sources = self._sources.get(surface.building)
        if sources is None:
            return [Holder(wall=surface, texture=texture) for texture in surface.texture_of[rows].tolist()]

        # Only the few boxes that come near a second wall need their areas measured.
        wall_of_row = sources.wall_of[surface.triangles]
        box_indices, near_rows = surface.near_each(boxes)
        is_other_wall = wall_of_row[near_rows] != wall_of_row[rows[box_indices]]
        is_preferred = np.array([wall in preferred for wall in sources.walls])
        for index in np.unique(box_indices[is_other_wall]).tolist():
            rows[index] = _main_row(surface, boxes[index], wall_of_row, is_preferred)
        return [sources.holder_of(triangle) for triangle in surface.triangles[rows].tolist()]

    def hand_over(
        self, surface: Surface, windows: Sequence[Window], preferred: Collection[Surface] = frozenset()
    ) -> list[tuple[Surface, Window]]:
        """Returns each window of a surface with the wall that holds most of it, relabelled as that wall's.

        Args:
            preferred: Walls that win over all others if they hold any of the window.
        """
        if surface in self._numbers:
            return [(surface, window) for window in windows]
        rings = Rings([window.outline for window in windows])
        boxes = np.hstack(rings.bounds(surface.flatten(rings.points)))
        handed_over = []
        for window, holder in zip(windows, self.holders(surface, boxes, preferred), strict=True):
            wall = holder.wall
            relabelled = replace(window, building=wall.building.name, wall=self._numbers[wall], texture=holder.texture)
            handed_over.append((wall, relabelled))
        return handed_over

    def number_of(self, surface: Surface) -> int:
        """Returns a surface's wall number, or -1 for a merged one, whose windows get theirs from `hand_over`."""
        return self._numbers.get(surface, -1)


def _main_row(surface: Surface, box: Boxes, wall_of_row: Ints, is_preferred: Bools) -> int:
    """Returns the row with most of the box, among those of the source wall that has most of it."""
    rows = surface.near(box)
    shape = shapely.box(*box)
    shares = shapely.area(shapely.intersection(surface.shapes[rows], shape)) / shape.area
    wall_shares = np.bincount(wall_of_row[rows], shares, minlength=len(is_preferred)).round(SHARE_DECIMALS)
    if wall_shares[is_preferred].any():
        wall_shares[~is_preferred] = 0
    is_on_main_wall = wall_of_row[rows] == wall_shares.argmax()
    return int(rows[np.where(is_on_main_wall, shares, -1).argmax()])


def _continuous_groups(walls: Sequence[Surface], occluders: Occluders) -> list[list[Surface]]:
    """Groups the walls so that all those of buildings that continue into one another are together."""
    walls_of = defaultdict(list)
    for wall in walls:
        walls_of[wall.building].append(wall)
    if len(walls_of) <= 1:
        return list(walls_of.values())

    numbers = {building: number for number, building in enumerate(walls_of)}
    originals = _without_copies(list(walls_of.values()))
    links: set[tuple[int, int]] = set()
    for first, second in _touching_walls(originals):
        link = (numbers[first.building], numbers[second.building])
        if link not in links and facade_continues(first, second, occluders):
            links.add(link)
    first_numbers, second_numbers = np.array(list(links), int).reshape(-1, 2).T
    group_of = components(len(numbers), first_numbers, second_numbers)

    buildings = list(walls_of)
    groups = []
    for members in group_indices(group_of):
        groups.append([wall for member in members for wall in walls_of[buildings[member]]])
    return groups


def _without_copies(walls_by_building: Sequence[Sequence[Surface]]) -> list[Surface]:
    """Returns the walls, less those of a building that was duplicated in place.

    Merged with its original through a common neighbour, the copy would get no windows.
    """
    originals: dict[bytes, Sequence[Surface]] = {}
    for walls in walls_by_building:
        middles = np.array([surface.wall.to_world(surface.flat.mean(axis=(0, 1))) for surface in walls])
        in_centimetres = np.round(middles * 100).astype(int)
        originals.setdefault(in_centimetres.tobytes(), walls)
    return [wall for walls in originals.values() for wall in walls]


def _touching_walls(walls: Sequence[Surface]) -> list[tuple[Surface, Surface]]:
    """Returns the pairs of walls of different buildings that face the same way and whose bounding boxes meet."""
    corners = [surface.wall.to_world(surface.corners.reshape(-1, 3)) for surface in walls]
    low = np.array([points.min(axis=0) for points in corners])
    high = np.array([points.max(axis=0) for points in corners])
    first, second = meeting_pairs(low - FLUSH.depth, high + FLUSH.depth, low, high)
    normals = np.array([surface.wall.normal for surface in walls])
    is_kept = (first < second) & is_on_wall(low[first], normals[first], low[second], normals[second], FACING_ALIKE)
    pairs = [(walls[a], walls[b]) for a, b in zip(first[is_kept].tolist(), second[is_kept].tolist(), strict=True)]
    return [(wall, other) for wall, other in pairs if wall.building is not other.building]


def _merge(walls: Sequence[Surface]) -> tuple[Building, _Sources]:
    """Returns one building made of the triangles of these walls, and where each of its triangles comes from."""
    textures: list[Texture] = []
    first_texture_of: dict[Building, int] = {}
    for building in dict.fromkeys(wall.building for wall in walls):
        first_texture_of[building] = len(textures)
        textures += building.textures

    corners = np.concatenate([wall.building.vertices[wall.building.triangles[wall.triangles]] for wall in walls])
    has_choice = any(len(building.chosen) for building in first_texture_of)
    merged = Building(
        name=walls[0].building.name,
        vertices=corners.reshape(-1, 3),
        triangles=np.arange(3 * len(corners)).reshape(-1, 3),
        uvs=np.concatenate([wall.uvs for wall in walls]),
        textures=tuple(textures),
        texture_of=np.concatenate([wall.texture_of + first_texture_of[wall.building] for wall in walls]),
        chosen=np.concatenate([_is_chosen(wall) for wall in walls]) if has_choice else np.zeros(0, bool),
    )
    sources = _Sources(
        walls=walls,
        wall_of=np.repeat(np.arange(len(walls)), [len(wall.triangles) for wall in walls]),
        texture_of=np.concatenate([wall.texture_of for wall in walls]),
    )
    return merged, sources


def _is_chosen(wall: Surface) -> Bools:
    """Returns whether each of the wall's triangles is to be searched."""
    chosen = wall.building.chosen
    return chosen[wall.triangles] if len(chosen) else np.ones(len(wall.triangles), bool)

"""Keeps the last job's walls and decoded textures, so that the next edit on that building starts at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...formats import serialiser
from ...model import Building

if TYPE_CHECKING:
    from ...geometry.wall_set import WallSet

#: At most one entry, under the digest of its buildings.
_cache: dict[bytes, "WallSet"] = {}


def _texture_times(buildings: Sequence[Building]) -> list[int | None]:
    """Returns when each texture file was last changed, or None for one that is missing."""
    paths = [texture.path for building in buildings for texture in building.textures]
    return [path.stat().st_mtime_ns if path.exists() else None for path in paths]


def cached_wall_set(buildings: Sequence[Building], adjoining: Sequence[Building] = ()) -> "WallSet":
    """Returns the buildings' walls, found anew only if a building or a texture differs from the last call's.

    Args:
        adjoining: Meshes that the buildings' walls may continue onto, but that hide none of them.
    """
    from ...geometry.wall_set import WallSet

    key = serialiser.digest([list(buildings), list(adjoining), _texture_times([*buildings, *adjoining])])
    if key not in _cache:
        _cache.clear()
        _cache[key] = WallSet(list(buildings), adjoining=adjoining)
    return _cache[key]

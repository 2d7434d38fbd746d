"""Keeps the last job's walls and decoded textures, so that the next edit on that building starts at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...formats import serialiser
from ...model import Building

if TYPE_CHECKING:
    from ...geometry.textures import TextureStore
    from ...geometry.wall_set import WallSet

#: At most one entry, under the digest of its buildings.
_cache: dict[bytes, "WallSet"] = {}
#: At most one entry, under the digest of its textures.
_stores: dict[bytes, "TextureStore"] = {}


def _texture_times(buildings: Sequence[Building]) -> list[int | None]:
    """Returns when each texture file was last changed, or None for one that is missing."""
    paths = [texture.path for building in buildings for texture in building.textures]
    return [path.stat().st_mtime_ns if path.exists() else None for path in paths]


def cached_store(buildings: Sequence[Building]) -> "TextureStore":
    """Returns a store for the buildings' textures. It is the last call's unless one of those differs."""
    from ...geometry.textures import TextureStore

    key = serialiser.digest([[building.textures for building in buildings], _texture_times(buildings)])
    if key not in _stores:
        # The cached walls would keep the old store's pixels in memory.
        _cache.clear()
        _stores.clear()
        _stores[key] = TextureStore()
    return _stores[key]


def cached_wall_set(buildings: Sequence[Building], adjoining: Sequence[Building] = ()) -> "WallSet":
    """Returns the buildings' walls, found anew only if a building or a texture differs from the last call's.

    Args:
        adjoining: Meshes that the buildings' walls may continue onto, but that hide none of them.
    """
    from ...geometry.wall_set import WallSet

    key = serialiser.digest([list(buildings), list(adjoining), _texture_times([*buildings, *adjoining])])
    if key not in _cache:
        _cache.clear()
        store = cached_store([*buildings, *adjoining])
        _cache[key] = WallSet(list(buildings), adjoining=adjoining, store=store)
    return _cache[key]

"""Keeps the last job's walls and decoded textures, so that the next edit on that building starts at once."""

import hashlib
from pathlib import Path

from ...formats.exchange import BUILDING_ARRAYS, load_buildings
from ...geometry.wall_set import WallSet

_last: dict[bytes, WallSet] = {}


def cached_wall_set(folder: Path) -> WallSet:
    buildings, digest = load_buildings(folder), hashlib.sha256()
    for building in buildings:
        stamps = [texture.path.exists() and texture.path.stat().st_mtime_ns for texture in building.textures]
        digest.update(repr((building.name, building.textures, stamps)).encode())
        for name in BUILDING_ARRAYS:
            digest.update(getattr(building, name).tobytes())
    if (key := digest.digest()) not in _last:
        _last.clear()
        _last[key] = WallSet(buildings)
    return _last[key]

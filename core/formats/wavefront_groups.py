"""Tells whether the `g` groups of an OBJ file are buildings, or parts of one such as its walls and its roof."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..shapes.outlines import unit_vectors
from ..shapes.triangles import triangle_area_normals
from ..util.arrays import Floats

#: A whole building turns at least this share of its area along every direction. A tower ten times as high as it is
#: wide turns 0.024 to the sky. Walls alone turn none that way, and a gabled roof alone none along its ridge.
LEAST_SHARE_EACH_WAY = 0.01


@dataclass(frozen=True)
class _Groups:
    """An OBJ file's geometry."""

    #: (v, 3).
    vertices: Floats
    #: For each group, three indices into `vertices` for each of its triangles, end to end.
    corners: list[list[int]]


def groups_are_buildings(text: bytes) -> bool:
    """Returns whether most groups have the shape of a whole building, and stand clear of each other.

    The test does not depend on which way is up, which is not yet known, nor on which way the faces point.
    """
    try:
        groups = _parse(text)
        triangles = [groups.vertices[corners].reshape(-1, 3, 3) for corners in groups.corners]
    except (ValueError, IndexError):
        # Blender skips what it cannot read, and makes one object of the rest.
        return False
    whole = [corners for corners in triangles if _faces_every_way(corners)]
    clear_count = _count_standing_clear(whole)
    return clear_count > 1 and clear_count > len(triangles) / 2


def _parse(text: bytes) -> _Groups:
    """Reads the vertices, and each group's faces as fans of triangles."""
    vertices: list[list[bytes]] = []
    corners_by_group: dict[bytes, list[int]] = defaultdict(list)
    group = b""
    for line in text.splitlines():
        keyword, *values = line.split() or [b""]
        if keyword == b"v":
            vertices.append(values[:3])
        elif keyword == b"g":
            group = b" ".join(values)
        elif keyword == b"f":
            numbers = [int(value.partition(b"/")[0]) for value in values]
            # A positive number counts from 1, and a negative one back from the latest vertex.
            face = [number - 1 if number > 0 else len(vertices) + number for number in numbers]
            for second in range(1, len(face) - 1):
                corners_by_group[group] += (face[0], face[second], face[second + 1])
    return _Groups(vertices=np.array(vertices, dtype=float), corners=list(corners_by_group.values()))


def _faces_every_way(corners: Floats) -> bool:
    """Returns whether (n, 3, 3) triangles enclose a volume, going by the spread of their normals."""
    area_normals = triangle_area_normals(corners)
    spread = area_normals.T @ unit_vectors(area_normals)
    if not np.isfinite(spread).all():
        return False
    areas_along_axes = np.linalg.eigvalsh(spread)
    return bool(areas_along_axes.min() > LEAST_SHARE_EACH_WAY * areas_along_axes.sum())


def _count_standing_clear(groups: list[Floats]) -> int:
    """Counts the groups whose middle lies in no other's bounding box, as that of a building's trim or windows would."""
    lows = np.array([corners.min(axis=(0, 1)) for corners in groups])
    highs = np.array([corners.max(axis=(0, 1)) for corners in groups])
    count = 0
    for middle in (lows + highs) / 2:
        boxes_around = ((lows <= middle) & (middle <= highs)).all(axis=1).sum()
        if boxes_around == 1:
            count += 1
    return count

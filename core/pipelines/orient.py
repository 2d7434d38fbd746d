"""Settles which way up a model lies by where its windows are: walls have them, and roofs do not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..detection.proposing import Proposer
from ..geometry.camera import Camera, render
from ..geometry.facets import is_steep
from ..geometry.scale import PIXELS_PER_METRE
from ..geometry.textures import TextureStore
from ..model import Building
from ..util.arrays import Floats

LOOKS, SIDE = 6, 160


def _windows_around(building: Building, triangle: int, normal: Floats, proposer: Proposer, store: TextureStore) -> int:
    corners, span = building.vertices[building.triangles], SIDE / PIXELS_PER_METRE
    middle = corners[triangle].mean(axis=0)
    is_near = ((corners.min(axis=1) < middle + span) & (corners.max(axis=1) > middle - span)).all(axis=1)
    sheet = building.only(np.flatnonzero(is_near & (abs((corners - middle) @ normal).max(axis=1) < 1)))
    rgb, shown = render([sheet], Camera.aimed(middle, normal, 200, span, (SIDE, SIDE)), store)
    return int((proposer.propose(np.dstack([rgb, (shown >= 0) * np.uint8(255)])).scores > 0.6).sum())


def windows_only_when(buildings: Sequence[Building], pose: Floats, other: Floats, proposer: Proposer) -> int:
    """Counts them in a few places that are wall under `pose`, and roof or floor under the `other`."""
    posed, store = [replace(b, vertices=b.vertices @ pose.T) for b in buildings], TextureStore()
    corners = np.concatenate([building.vertices[building.triangles] for building in posed])
    normals = np.nan_to_num(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    areas = np.linalg.norm(normals, axis=1)
    normals /= areas[:, None] + 1e-30
    other_up = pose @ other[2] / np.linalg.norm(pose @ other[2])
    areas *= is_steep(normals) & (abs(normals @ other_up) > 0.35) & (np.concatenate([b.texture_of for b in posed]) >= 0)
    if not areas.any():
        return 0
    starts = np.cumsum([0, *(len(building.triangles) for building in posed)])
    chosen = np.searchsorted(np.cumsum(areas), (np.arange(LOOKS) + 0.5) / LOOKS * areas.sum())
    owners = np.searchsorted(starts, chosen, "right") - 1
    places = zip(owners, chosen, strict=True)
    return sum(_windows_around(posed[owner], n - starts[owner], normals[n], proposer, store) for owner, n in places)

"""Describes a building's facades for the page to draw: each one's picture, and SVG paths to lay over it."""

import base64
from collections import defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from ...shapes import boxes as bx
from ...util.arrays import Floats
from ..building_shape import BuildingShape
from ..database import StoredBuilding
from ..facade import Facade, Opening
from ..thumbnails import THUMBNAIL_SIDE, thumbnail
from ..wall_plane import foot_line, wall_axes, wall_corners

#: A wall without openings is a sliver if it has fewer square metres in the open, or is narrower or lower in metres.
#: It hardly moves its building's figures, so a reader need not check it.
SLIVER_AREA = 10.0
SLIVER_SIDE = 1.5


def is_sliver(facade: Facade) -> bool:
    """Tells whether the page folds a facade away."""
    if facade.openings or facade.area_m2 is None:
        return False
    if facade.area_m2 < SLIVER_AREA:
        return True
    return bool(facade.outline) and np.ptp(np.concatenate(_flat_outline(facade)), axis=0).min() < SLIVER_SIDE


def draw_building(building: StoredBuilding, zoom: float) -> dict[str, object]:
    """Returns what drawing.js needs of a building. Its pictures are scaled by `zoom`, which is at most 1."""
    facades = [stored.facade for stored in building.facades]
    drawing: dict[str, object] = {"facades": [_draw_facade(facade, zoom) for facade in facades]}
    if building.shape is not None and building.shape.footprint:
        drawing["plan"] = _draw_plan(building.shape, facades)
    return drawing


def _draw_facade(facade: Facade, zoom: float) -> dict[str, object]:
    """Returns a facade's picture, its size, and by their classes the paths on it, whose y runs down from its top."""
    picture = _picture(facade, zoom)
    rings: dict[str, list[Floats]] = defaultdict(list)
    if facade.outline:
        rings["wall"] = _flat_outline(facade)
    if facade.picture_box:
        left, top, right, bottom = facade.picture_box
    elif facade.outline:
        left, bottom, right, top = bx.bounds(np.concatenate(rings["wall"])).tolist()
    else:
        # Release 0.2.0 did not store where a picture lies.
        return {"picture": picture}
    rings["hidden"] = [np.array(ring) for ring in facade.hidden]
    axes = wall_axes(facade) if facade.outline else None
    for opening in facade.openings:
        rings["inferred" if opening.inferred else opening.kind].append(_flat_opening(opening, axes))

    signs = np.array([1, np.sign(bottom - top)])
    paths = {name: _path((ring - (left, top)) * signs for ring in own) for name, own in rings.items() if own}
    size = [round(right - left, 2), round(abs(bottom - top), 2)]
    return {"picture": picture, "size": size, "paths": paths}


def _picture(facade: Facade, zoom: float) -> str:
    """Returns the best picture that the page has room for, as a JPEG in Base64."""
    if not facade.large_picture:
        return facade.picture
    if zoom == 1:
        return facade.large_picture
    rgb = cv2.imdecode(np.frombuffer(base64.b64decode(facade.large_picture), np.uint8), cv2.IMREAD_COLOR_RGB)
    side = round(zoom * max(rgb.shape[:2]))
    return thumbnail(rgb, side) if side > THUMBNAIL_SIDE else facade.picture


def _flat_outline(facade: Facade) -> list[Floats]:
    """Returns the rings of a wall in metres from its bottom left corner."""
    to_flat = wall_axes(facade)[:2].T
    corner = (wall_corners(facade) @ to_flat).min(axis=0)
    return [np.array(ring) @ to_flat - corner for rings in facade.outline for ring in rings]


def _flat_opening(opening: Opening, axes: Floats | None) -> Floats:
    """Returns an opening's outline in its facade's flat coordinates. In a picture, that is its box."""
    corner = np.array([opening.x, opening.y])
    if axes is None or not opening.corners:
        return bx.corners(np.append(corner, corner + np.array([opening.width, opening.height])))
    flat = np.array(opening.corners) @ axes[:2].T
    return flat - flat.min(axis=0) + corner


def _draw_plan(shape: BuildingShape, facades: Iterable[Facade]) -> dict[str, object]:
    """Returns a building's footprint and each facade's line, with north at the top."""
    angle = np.radians(0 if shape.placement is None else shape.placement.north)
    # Columns: east, and south, since an SVG's y runs down.
    to_plan = np.array([[np.cos(angle), -np.sin(angle)], [-np.sin(angle), -np.cos(angle)]])
    rings = [np.array(ring) @ to_plan for polygon in shape.footprint for ring in polygon]
    corner, opposite = bx.bounds(np.concatenate(rings)).reshape(2, 2)
    return {
        "size": (opposite - corner).round(2).tolist(),
        "footprint": _path(ring - corner for ring in rings),
        "facades": [
            _path([foot_line(facade)[:, :2] @ to_plan - corner]) if facade.outline else "" for facade in facades
        ],
    }


def _path(rings: Iterable[Floats]) -> str:
    """Returns closed rings as an SVG path, to a hundredth of their unit."""
    return "".join(f"M{' '.join(f'{value:g}' for value in ring.round(2).ravel().tolist())}Z" for ring in rings)

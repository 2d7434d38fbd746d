"""Names the material of a building's facades, where their texture is sharp enough to tell."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..geometry.rectify import fill_holes
from ..geometry.scale import CELL
from ..networks.materials import MATERIALS, PATCH_SIDE, MaterialClassifier, as_patch
from ..util.arrays import Bools, Floats, Pixels
from .facade_view import FacadeView

#: Texels a metre. In a coarser texture brick and render differ only by their colour.
COARSEST_DENSITY = 8.0
#: With less chance than this, the material is left empty.
LEAST_CHANCE = 0.7
#: A facade is judged by itself only if this share of a patch shows visible wall.
LEAST_FILLED_SHARE = 0.3
#: Only so many of a building's facades are looked at, the largest first. The others take the building's material.
MOST_PATCHES = 4
#: How much the building as a whole has to say about each facade, beside the facade's own patch.
BUILDINGS_SHARE = 0.6


def read_materials(hidden_cells: Mapping[FacadeView, Bools], classifier: MaterialClassifier) -> list[str | None]:
    """Returns the material of each of a building's facades, or None where it cannot be told."""
    sharp = [view for view in hidden_cells if view.density >= COARSEST_DENSITY]
    seen_areas = {view: float(view.wall_share[~hidden_cells[view]].sum()) for view in sharp}
    largest = sorted(sharp, key=lambda view: seen_areas[view], reverse=True)[:MOST_PATCHES]
    patches = {view: patch for view in largest if (patch := _best_patch(view, hidden_cells[view])) is not None}
    if not patches:
        return [None] * len(hidden_cells)
    chances = classifier.chances(list(patches.values()))
    of_building = np.average(chances, axis=0, weights=[seen_areas[view] for view in patches])
    by_view = dict.fromkeys(sharp, of_building)
    for view, own in zip(patches, chances, strict=True):
        by_view[view] = BUILDINGS_SHARE * of_building + (1 - BUILDINGS_SHARE) * own
    return [_name(by_view[view]) if view in by_view else None for view in hidden_cells]


def _name(chances: Floats) -> str | None:
    return MATERIALS[chances.argmax()] if chances.max() >= LEAST_CHANCE else None


def _best_patch(view: FacadeView, is_hidden: Bools) -> Pixels | None:
    """Returns the patch that shows most visible wall, or None if that is too little."""
    side = PATCH_SIDE // CELL
    visible = (view.wall_share * ~is_hidden).astype(np.float32)
    shares = cv2.blur(visible, (side, side), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    if shares.max() < LEAST_FILLED_SHARE:
        return None
    # Of the places that are about as good, the middle one is furthest from the street and the roof.
    best = np.argwhere(shares >= 0.98 * shares.max())
    top, left = best[np.linalg.norm(best - best.mean(axis=0), axis=1).argmin()] * CELL
    return as_patch(fill_holes(view.picture[top : top + PATCH_SIDE, left : left + PATCH_SIDE]))

"""Reads each repeated image once, and stamps what it shows onto all the faces that repeat it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..facade.facade_map import FacadeMap
from ..geometry.rectify import rasterise
from ..geometry.repeats import MARGIN, Pattern
from ..geometry.surface import apply_maps
from ..networks.prompter import STRIDE
from ..shapes import boxes as bx
from ..util.arrays import Floats, Ints
from .candidates import Candidates
from .proposing import Proposal, cell_counts, without_overlaps
from .wall_picture import Repeats, WallPicture


def read_each_texel_once(
    walls: Sequence[WallPicture], read: Callable[[Sequence[WallPicture]], list[Proposal]]
) -> list[Proposal]:
    """Returns each wall's proposal. Only the patterns, and the parts of the walls that show none, go through `read`."""
    patterns = list(dict.fromkeys(pattern for wall in walls if wall.repeats for pattern in wall.repeats.faces))
    pattern_pictures = [WallPicture(pixels=pattern.pixels, density=pattern.density) for pattern in patterns]
    proposals = read([*map(_without_patterns, walls), *pattern_pictures])
    by_pattern = dict(zip(patterns, proposals[len(walls) :], strict=True))
    return [_stamped(wall, rest, by_pattern) for wall, rest in zip(walls, proposals, strict=False)]


def _face_in_each_cell(wall: WallPicture, repeats: Repeats) -> Ints:
    """Returns the index of the triangle that shows in each of the prompter's cells, or -1."""
    rows, columns = cell_counts(np.array(wall.pixels.shape[:2])).tolist()
    return rasterise(repeats.triangles / STRIDE - 0.5, columns, rows)


def _without_patterns(wall: WallPicture) -> WallPicture:
    """Returns the wall with its patterns left transparent."""
    if wall.repeats is None:
        return wall
    faces = np.concatenate(list(wall.repeats.faces.values()))
    pixels = np.zeros(wall.pixels.shape, np.uint8)
    if len(faces) < len(wall.repeats.triangles):
        is_left = ~np.isin(_face_in_each_cell(wall, wall.repeats), faces)
        mask = is_left.repeat(STRIDE, axis=0).repeat(STRIDE, axis=1)[: pixels.shape[0], : pixels.shape[1]]
        cv2.copyTo(wall.pixels, mask.astype(np.uint8), pixels)
    return replace(wall, pixels=pixels)


def _stamped(wall: WallPicture, rest: Proposal, by_pattern: dict[Pattern, Proposal]) -> Proposal:
    """Adds the proposals of a wall's patterns to that of the rest of it."""
    if wall.repeats is None:
        return rest
    face_at = _face_in_each_cell(wall, wall.repeats)
    parts = [rest.candidates]
    for pattern, faces in wall.repeats.faces.items():
        proposal = by_pattern[pattern]
        # From the wall's pixels to those of the pattern, as if that went on for ever from its first repeat's corner.
        to_pattern = wall.repeats.to_uv * pattern.period * (1, -1)
        _stamp_map(
            pattern, proposal.facade_map, to_pattern, np.where(np.isin(face_at, faces), face_at, -1), rest.facade_map
        )
        found = _in_one_repeat(pattern, proposal.candidates)
        for face in faces.tolist() if len(found) else ():
            copies = _copies_over(wall.repeats.triangles[face], to_pattern[face], pattern, found)
            x, y = np.floor(bx.centres(copies.boxes) / STRIDE).astype(int).T
            is_in_picture = (x >= 0) & (x < face_at.shape[1]) & (y >= 0) & (y < face_at.shape[0])
            is_in_picture[is_in_picture] = face_at[y[is_in_picture], x[is_in_picture]] == face
            parts.append(copies[is_in_picture])
    found = Candidates.concatenate(parts)
    found = replace(found, boxes=bx.clipped(found.boxes, wall.pixels.shape[1], wall.pixels.shape[0]))
    found = found[bx.sizes(found.boxes).min(axis=1) >= 1]
    return Proposal(found[without_overlaps(found)], rest.facade_map)


def _stamp_map(pattern: Pattern, source: FacadeMap, to_pattern: Floats, face_at: Ints, target: FacadeMap) -> None:
    """Copies a pattern's map into those cells of a wall's map in which `face_at` names a triangle."""
    across, down = ((np.arange(count, dtype=np.float32) + 0.5) * STRIDE for count in face_at.shape[::-1])
    places = []
    for (per_column, per_row, start), period in zip(
        to_pattern.T.astype(np.float32), pattern.period.tolist(), strict=True
    ):
        pixels = per_column[face_at] * across + per_row[face_at] * down[:, None] + start[face_at]
        places.append((pixels - np.floor(pixels / period) * period + MARGIN) / STRIDE - 0.5)
    is_stamped = face_at >= 0
    for own, stamp in zip(np.moveaxis(target.chances, -1, 0), np.moveaxis(source.chances, -1, 0), strict=True):
        np.copyto(own, cv2.remap(stamp, places[0], places[1], cv2.INTER_LINEAR), where=is_stamped)


def _in_one_repeat(pattern: Pattern, found: Candidates) -> Candidates:
    """Returns the candidates of a pattern's picture whose middles lie in its one whole repeat, from that's corner."""
    found = replace(found, boxes=found.boxes - MARGIN)
    middles = bx.centres(found.boxes)
    # Neighbouring repeats overlap by a cell, so that none of them disowns a window on their border.
    return found[((middles >= -STRIDE) & (middles < pattern.period + STRIDE)).all(axis=1)]


def _copies_over(triangle: Floats, to_pattern: Floats, pattern: Pattern, found: Candidates) -> Candidates:
    """Returns, in the wall's pixels, a copy of the candidates for each repeat that a triangle's bounds touch."""
    first_x, first_y, last_x, last_y = np.floor(bx.bounds(apply_maps(to_pattern, triangle) / pattern.period))
    repeats = np.meshgrid(np.arange(first_x, last_x + 1), np.arange(first_y, last_y + 1))
    shifts = np.stack(repeats, axis=-1).reshape(-1, 1, 2) * pattern.period
    to_wall = np.linalg.inv(to_pattern[:2])
    middles = (bx.centres(found.boxes) + shifts - to_pattern[2]) @ to_wall
    boxes = bx.around(middles, bx.sizes(found.boxes) * abs(to_wall.diagonal()))
    return replace(found[np.tile(np.arange(len(found)), len(shifts))], boxes=boxes.reshape(-1, 4))

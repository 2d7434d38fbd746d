"""Lays a building's windows and doors on the faces of its room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..city.planes import polygons_in
from ..shapes.outlines import normal_of
from .flat_faces import FlatFace, grown, without_strips
from .shell import TOLERANCE
from .site import SiteOpening

#: Metres. An opening goes on a face that is no further away. Simplifying moves a wall by less, even under eaves.
REACH = 1.5
#: The cosine of 35°. A face that is turned further from an opening is another wall.
FACING_ALIKE = 0.82
#: Metres of wall that stay around each opening. Honeybee refuses one that touches its face's edge.
MARGIN = 1.5 * TOLERANCE
#: Metres. What is narrower, once it has been trimmed, is no opening.
NARROWEST = 0.1


@dataclass(frozen=True, eq=False)
class FittedOpening:
    """A window or a door that lies wholly inside a face, and overlaps no other."""

    kind: str
    #: The index of that face.
    face: int
    outline: FlatFace


def fit_openings(openings: Sequence[SiteOpening], faces: Sequence[FlatFace]) -> list[FittedOpening]:
    """Returns each opening, trimmed, on the face that holds most of it. One that no face holds is left out."""
    normals = np.array([face.plane.normal for face in faces])
    origins = np.array([face.plane.origin for face in faces])
    insides = [grown(face.shape, -MARGIN) for face in faces]
    on_face: list[list[shapely.Polygon]] = [[] for _ in faces]
    fitted = []
    for opening in openings:
        distances = abs(((opening.corners.mean(axis=0) - origins) * normals).sum(axis=1))
        candidates = np.flatnonzero((normals @ normal_of(opening.corners) > FACING_ALIKE) & (distances < REACH))
        pieces = {index: faces[index].plane.shape_of([opening.corners]) & insides[index] for index in candidates}
        if not pieces:
            continue
        # Of two walls that both hold it, one behind the other, the nearer wins.
        index = max(pieces, key=lambda index: pieces[index].area / (REACH + distances[index]))
        outline = _beside(pieces[index], on_face[index])
        if outline is not None:
            on_face[index].append(outline)
            on_its_face = FlatFace(plane=faces[index].plane, shape=outline)
            fitted.append(FittedOpening(kind=opening.kind, face=int(index), outline=on_its_face))
    return fitted


def _beside(shape: shapely.Geometry, others: Sequence[shapely.Polygon]) -> shapely.Polygon | None:
    """Returns the largest piece of a shape that keeps clear of the others, or None if nothing useful is left."""
    for other in np.array(others, object)[shapely.dwithin(np.array(others, object), shape, MARGIN)]:
        shape -= grown(other, MARGIN)
    pieces = polygons_in((without_strips(shape, NARROWEST / 2) & shape).simplify(TOLERANCE / 2))
    # An opening has no holes, so one that surrounds another gives way to it.
    return max((piece for piece in pieces if not piece.interiors), key=lambda piece: piece.area, default=None)

"""Tells whether polygons close up."""

from collections import Counter
from collections.abc import Iterable

from .model import Polygon


def open_edges(polygons: Iterable[Polygon]) -> Counter[tuple[bytes, bytes]]:
    """Returns the edges that no other edge runs back along, as pairs of exact points. A closed shell has none."""
    edges: Counter[tuple[bytes, bytes]] = Counter()
    for polygon in polygons:
        for ring in polygon.rings:
            # Adding zero turns -0.0 into 0.0, whose bytes differ.
            corners = [point.tobytes() for point in ring + 0.0]
            edges.update(zip(corners, corners[1:] + corners[:1], strict=True))
    backward = Counter({(end, start): count for (start, end), count in edges.items()})
    return edges - backward

"""Reads which image each ring of a CityGML file shows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Floats
from .gml_names import Element, linked_id
from .model import damage_error


@dataclass(frozen=True)
class RingTexture:
    """What one theme lays on one ring."""

    ring_id: str
    theme: str
    #: The image's address, as the file gives it.
    address: str
    wrap_mode: str
    #: The texture coordinates as text. Most are never needed as numbers.
    coordinates: str

    def uvs(self, count: int) -> Floats | None:
        """Returns the first `count` pairs of coordinates, or None if there are fewer."""
        words = self.coordinates.split()[: 2 * count]
        if len(words) < 2 * count:
            return None
        try:
            uvs = np.array(words, dtype=float).reshape(-1, 2)
        except ValueError as error:
            raise damage_error(f'the texture coordinates of "{self.ring_id}" are no numbers') from error
        return uvs if np.isfinite(uvs).all() else None


def ring_textures(member: Element) -> Iterator[RingTexture]:
    """Yields what the textures below an element lay on the fronts of rings. The rings may be anywhere in the file."""
    for texture in member.iter("{*}ParameterizedTexture"):
        address = (texture.findtext("{*}imageURI") or "").strip()
        if not address or texture.findtext("{*}isFront") in ("false", "0"):
            continue
        theme = ""
        for appearance in texture.iterancestors("{*}Appearance"):
            theme = appearance.findtext("{*}theme") or ""
        wrap_mode = (texture.findtext("{*}wrapMode") or "wrap").strip()
        for ring_id, coordinates in _coordinates_by_ring(texture):
            yield RingTexture(ring_id, theme=theme, address=address, wrap_mode=wrap_mode, coordinates=coordinates)


def _coordinates_by_ring(texture: Element) -> Iterator[tuple[str, str]]:
    """Yields the id of each ring that a texture lies on, with the text of its coordinates."""
    for coordinate_list in texture.iter("{*}TexCoordList"):
        # Version 2.0 names each list's ring in an attribute, and 3.0 in elements after the lists.
        references = iter([ring.text for ring in coordinate_list.iter("{*}ring")])
        for coordinates in coordinate_list.iter("{*}textureCoordinates"):
            ring_id = linked_id(coordinates.get("ring") or next(references, None))
            if ring_id:
                yield ring_id, coordinates.text or ""


def target_ids(texture: Element) -> set[str]:
    """Returns the ids of the rings that a texture of any kind lies on or, if it names none, of its surfaces."""
    ring_ids = {ring_id for ring_id, _ in _coordinates_by_ring(texture)}
    if ring_ids:
        return ring_ids
    return {linked_id(target.get("uri") or target.text) for target in texture.iter("{*}target")}

"""Reads which image each ring of a CityGML file shows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Floats
from .gml_names import Element, linked_id
from .model import damage_error

_MATRIX_SIZE = 3 * 4


@dataclass(frozen=True)
class RingTexture:
    """What one theme lays on one ring, or projects onto all the rings of a surface."""

    #: The id of that ring or surface.
    target_id: str
    theme: str
    #: The image's address, as the file gives it.
    address: str
    wrap_mode: str
    #: The texture coordinates as text. Most are never needed as numbers.
    coordinates: str
    #: Whether they are instead the 3 x 4 `worldToTexture` matrix of a `TexCoordGen`.
    is_projected: bool = False

    def uvs(self, ring: Floats) -> Floats | None:
        """Returns the (n, 2) UVs of a ring's points in the file's coordinates, or None if the numbers give none."""
        numbers = self._first_numbers(_MATRIX_SIZE if self.is_projected else 2 * len(ring))
        if numbers is None:
            return None
        if self.is_projected:
            matrix = numbers.reshape(3, 4)
            homogeneous = ring @ matrix[:, :3].T + matrix[:, 3]
            with np.errstate(all="ignore"):
                numbers = homogeneous[:, :2] / homogeneous[:, 2:]
        return numbers.reshape(-1, 2) if np.isfinite(numbers).all() else None

    def _first_numbers(self, count: int) -> Floats | None:
        """Returns so many of the numbers, or None if there are fewer."""
        words = self.coordinates.split()[:count]
        try:
            return np.array(words, dtype=float) if len(words) == count else None
        except ValueError as error:
            raise damage_error(f'the texture coordinates of "{self.target_id}" are no numbers') from error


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
        for surface_id, matrix in _matrices_by_surface(texture):
            yield RingTexture(
                surface_id, theme=theme, address=address, wrap_mode=wrap_mode, coordinates=matrix, is_projected=True
            )


def _matrices_by_surface(texture: Element) -> Iterator[tuple[str, str]]:
    """Yields the id of each surface that a texture is projected onto, with the text of its matrix."""
    for generator in texture.iter("{*}TexCoordGen"):
        # Version 2.0 names the surface in an attribute of the parent, and 3.0 in an element beside the parent.
        holder = generator.getparent()
        if surface_id := linked_id(holder.get("uri") or holder.getparent().findtext("{*}target")):
            yield surface_id, generator.findtext("{*}worldToTexture") or ""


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

"""Reads the polygons of the buildings in one member of a CityGML file."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from lxml import etree

from ..model import Texture
from ..shapes.outlines import normal_of
from ..util.arrays import Floats
from .disk_table import DiskTable
from .frame import Frame
from .gml_appearance import RingTexture, ring_textures
from .gml_attributes import attributes_of
from .gml_names import (
    HREF,
    Element,
    boundary_surfaces,
    elements_by_id,
    id_of,
    is_polygon,
    linked_id,
    name_of,
    property_values,
)
from .model import (
    FEWEST_RING_POINTS,
    LARGEST_COORDINATE,
    LOD_WITH_OPENINGS,
    WRAP_MODES,
    DamagedCityError,
    Geometry,
    Opening,
    Polygon,
    SemanticSurface,
    Shell,
)
from .themes import Themes

LODS = range(5)
_PROJECTION_TARGETS = ("{*}Polygon", "{*}Surface", "{*}MultiSurface", "{*}CompositeSurface", "{*}Shell")
_OPENING_KINDS = {"Window": "window", "WindowSurface": "window", "Door": "door", "DoorSurface": "door"}


def ring_points(ring: Element) -> Floats:
    """Returns a ring's (n, 3) points in the file's coordinates, without the closing one. A 2D ring has none."""
    lists = list(ring.iter("{*}posList", "{*}pos", "{*}coordinates"))
    if not lists or lists[0].get("srsDimension") == "2":
        return np.zeros((0, 3))
    text = " ".join("".join(element.itertext(etree.Element)) for element in lists)
    refusal = f"The ring in line {ring.sourceline} is no list of 3D points; repair the file."
    try:
        points = np.array(text.replace(",", " ").split(), dtype=float).reshape(-1, 3)
    except ValueError as error:
        raise DamagedCityError(refusal) from error
    if not (abs(points) < LARGEST_COORDINATE).all():
        raise DamagedCityError(refusal)
    is_closed = len(points) > 0 and (points[0] == points[-1]).all()
    return points[:-1] if is_closed else points


@dataclass(frozen=True)
class FileIndex:
    """What a member's geometry needs from the rest of its file."""

    frame: Frame
    themes: Themes
    #: By the id of their ring or surface: the textures that stand in another member than their ring.
    far_textures: DiskTable[RingTexture]
    #: By id: the XML of the surfaces that another member links to.
    far_surfaces: DiskTable[bytes]
    #: Whether any texture is projected onto a surface. Few files have one, so the others skip looking.
    has_projections: bool
    #: Finds the file that an image's address means.
    image_path: Callable[[str], Path]


@dataclass(frozen=True)
class _Owner:
    """An element whose properties hold geometry, and what that geometry means."""

    element: Element
    surface: SemanticSurface | None = None
    opening: Opening | None = None

    def properties(self, lod: int) -> list[Element]:
        """Returns its geometry properties of one level, such as `lod2Solid`."""
        if self.opening and lod < LOD_WITH_OPENINGS:
            return []
        # A window of version 3.0 may keep its geometry in surfaces of its own.
        candidates = self.element.iter() if self.opening else self.element
        return [element for element in candidates if name_of(element).startswith(f"lod{lod}")]


@dataclass(frozen=True)
class _Use:
    """A geometry element, and how a building comes to use it."""

    element: Element
    is_reversed: bool = False
    shell: Shell | None = None


def _opening_from(element: Element) -> Opening | None:
    """Returns the window or door that an element is, or None if it is neither."""
    kind = _OPENING_KINDS.get(name_of(element))
    return Opening(id=id_of(element), kind=kind, attributes=attributes_of(element)) if kind else None


def _owners_in(feature: Element) -> list[_Owner]:
    """Returns a building's surfaces and openings, and last the building, whose solid mostly links to them."""
    owners = []
    for number, element in enumerate(boundary_surfaces(feature)):
        if opening := _opening_from(element):
            owners.append(_Owner(element, opening=opening))
            continue
        surface = SemanticSurface(type=name_of(element), number=number, id=id_of(element))
        owners.append(_Owner(element, surface=surface))
        for filling in property_values(element, "opening", "fillingSurface"):
            owners.append(_Owner(filling, surface=surface, opening=_opening_from(filling)))
    for filling in property_values(feature, "filling"):
        owners.append(_Owner(filling, opening=_opening_from(filling)))
    return [*owners, _Owner(feature)]


class MemberGeometry:
    """The geometry in one top-level member. An id means this member's own element first, since files repeat ids."""

    def __init__(self, member: Element, index: FileIndex) -> None:
        self._index = index
        self._by_id = elements_by_id(member)
        self._textures: dict[str, list[RingTexture]] = {}
        for texture in ring_textures(member):
            self._textures.setdefault(texture.target_id, []).append(texture)

    def geometries_of(self, feature: Element) -> list[Geometry]:
        """Returns a building's or a part's geometry at each level that it has."""
        owners = _owners_in(feature)
        geometries = [Geometry(lod, self._polygons_of(feature, owners, lod)) for lod in LODS]
        return [geometry for geometry in geometries if geometry.polygons]

    def _polygons_of(self, feature: Element, owners: list[_Owner], lod: int) -> list[Polygon]:
        """Returns the polygons of one level. One that both a surface and the solid use comes once."""
        polygons: list[Polygon] = []
        places: dict[tuple[Element, bool], int] = {}
        solid_numbers = itertools.count()
        for owner in owners:
            for use in self._polygon_uses(owner.properties(lod), solid_numbers):
                place = places.get((use.element, use.is_reversed))
                if place is not None and not (use.shell and polygons[place].shell):
                    polygons[place] = replace(polygons[place], shell=use.shell or polygons[place].shell)
                elif polygon := self._read_polygon(use, owner, feature):
                    places[use.element, use.is_reversed] = len(polygons)
                    polygons.append(polygon)
        return _without_twins(polygons)

    def _polygon_uses(self, properties: list[Element], solid_numbers: Iterator[int]) -> Iterator[_Use]:
        """Yields the polygons below some properties in the file's order, following xlinks. Loops of links end."""
        waiting = [_Use(element) for element in reversed(properties)]
        seen: set[_Use] = set()
        while waiting:
            use = waiting.pop()
            if use in seen:
                continue
            seen.add(use)
            if is_polygon(use.element):
                yield use
            else:
                waiting.extend(reversed(self._parts_of(use, solid_numbers)))

    def _parts_of(self, use: _Use, solid_numbers: Iterator[int]) -> list[_Use]:
        """Returns what an element is made of: its link's target, a solid's shells, or its children."""
        element = use.element
        is_reversed = use.is_reversed != (element.get("orientation") == "-")
        if element.get(HREF):
            target = self._resolve(linked_id(element.get(HREF)))
            return [] if target is None else [_Use(target, is_reversed, use.shell)]
        if name_of(element) == "Solid" and use.shell is None:
            solid = next(solid_numbers)
            shells = element.iterchildren("{*}exterior", "{*}interior")
            return [_Use(shell, is_reversed, Shell(solid, number)) for number, shell in enumerate(shells)]
        return [_Use(child, is_reversed, use.shell) for child in element.iterchildren(etree.Element)]

    def _resolve(self, key: str) -> Element | None:
        """Returns the element with an id, from this member or else from another."""
        if key not in self._by_id and (xml := self._index.far_surfaces.get(key)):
            self._by_id[key] = etree.fromstring(xml)
        return self._by_id.get(key)

    def _read_polygon(self, use: _Use, owner: _Owner, feature: Element) -> Polygon | None:
        """Returns a polygon in metres, or None if its exterior is no ring."""
        file_rings: dict[Element, Floats] = {}
        for ring in use.element.iter("{*}LinearRing"):
            points = ring_points(ring)
            if len(points) >= FEWEST_RING_POINTS:
                file_rings[ring] = points
            elif not file_rings:
                return None
        if not file_rings:
            return None
        polygon = Polygon(
            rings=[self._index.frame.to_metres(points) for points in file_rings.values()],
            surface=owner.surface,
            opening=owner.opening,
            shell=use.shell,
            key=id_of(use.element),
        )
        # A neighbour's wall only closes this building. Its image, and the windows on that, are the neighbour's.
        if next(use.element.iterancestors("{*}Building", "{*}BuildingPart"), None) is feature:
            polygon = self._textured(polygon, file_rings)
        return polygon.reversed() if use.is_reversed else polygon

    def _textured(self, polygon: Polygon, file_rings: dict[Element, Floats]) -> Polygon:
        """Returns a polygon with the texture of its best theme, if that covers all its rings."""
        by_theme = [self._textures_on(ring) for ring in file_rings]
        theme = self._index.themes.best_of(by_theme[0])
        if theme is None:
            return polygon
        uvs = []
        for ring, textures in zip(file_rings.values(), by_theme, strict=True):
            ring_uvs = textures[theme].uvs(ring) if theme in textures else None
            if ring_uvs is None:
                return polygon
            uvs.append(ring_uvs)
        exterior = by_theme[0][theme]
        texture = Texture(
            name=exterior.address,
            path=self._index.image_path(exterior.address),
            extension=WRAP_MODES.get(exterior.wrap_mode, "REPEAT"),
        )
        return polygon.with_file_texture(texture, uvs, theme)

    def _textures_on(self, ring: Element) -> dict[str, RingTexture]:
        """Returns each theme's texture on a ring. Of several, the ring's own counts, and then this member's first."""
        surfaces = ring.iterancestors(*_PROJECTION_TARGETS) if self._index.has_projections else ()
        by_theme: dict[str, RingTexture] = {}
        for key in map(id_of, (ring, *surfaces)):
            for texture in [*self._textures.get(key, ()), *self._index.far_textures.get_all(key)]:
                by_theme.setdefault(texture.theme, texture)
        return by_theme


def _corner_set(polygon: Polygon) -> frozenset[tuple[float, ...]]:
    """Returns the corners of a polygon's exterior to the millimetre, in no order."""
    return frozenset(map(tuple, polygon.rings[0].round(3).tolist()))


def _without_twins(polygons: list[Polygon]) -> list[Polygon]:
    """Joins each face that a solid spells out again, or uses reversed, with the same face of a thematic surface."""
    only_in_solid = [polygon for polygon in polygons if polygon.shell and not (polygon.surface or polygon.opening)]
    if not only_in_solid:
        return polygons
    outside_solid = {_corner_set(polygon): polygon for polygon in polygons if not polygon.shell}
    joined: dict[Polygon, Polygon] = {}
    absorbed = set()
    for face in only_in_solid:
        twin = outside_solid.pop(_corner_set(face), None)
        if twin is None:
            continue
        absorbed.add(face)
        if twin.texture:
            is_opposite = normal_of(twin.rings[0]) @ normal_of(face.rings[0]) < 0
            joined[twin] = replace(twin.reversed() if is_opposite else twin, shell=face.shell)
        else:
            joined[twin] = replace(face, surface=twin.surface, opening=twin.opening)
    return [joined.get(polygon, polygon) for polygon in polygons if polygon not in absorbed]

"""Reads CityGML 1.0, 2.0 and 3.0, one top-level member at a time."""

import io
import os
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from ..errors import InputError
from ..util.locating import locate
from .disk_table import DiskTable
from .frame import Frame, Sample
from .gml_appearance import RingTexture, ring_textures, target_ids
from .gml_attributes import attributes_of
from .gml_geometry import FileIndex, MemberGeometry, ring_points
from .gml_names import HREF, Element, buildings_in, elements_by_id, id_of, ids_in, linked_id, name_of, namespaces
from .model import CityObject
from .themes import Themes
from .unique_ids import UniqueIds

VERSIONS = {namespaces(version)["core"]: version for version in (1, 2, 3)}
#: The properties through which a geometry may link to a surface that stands elsewhere.
_GEOMETRY_LINKS = ("{*}surfaceMember", "{*}baseSurface", "{*}solidMember", "{*}exterior", "{*}interior")
#: The endings of the names of the elements that a texture can lie on.
_SURFACE_NAMES = ("LinearRing", "Polygon", "Surface", "Shell", "Tin")
#: The buildings of a city mostly name their own images, one after the other.
_REMEMBERED_IMAGE_PATHS = 256


def _geometry_links(element: Element) -> set[str]:
    """Returns the ids that the geometry below an element links to."""
    return {linked_id(link.get(HREF)) for link in element.iter(*_GEOMETRY_LINKS) if link.get(HREF)}


def _surface_ids(member: Element) -> set[str]:
    """Returns the ids of the rings and the geometric surfaces below an element."""
    elements = member.iter("{http://www.opengis.net/gml}*", "{http://www.opengis.net/gml/3.2}*")
    return {id_of(element) for element in elements if name_of(element).endswith(_SURFACE_NAMES)} - {""}


def _wanted_id(feature: Element, place: int) -> str:
    """Returns a building's gml:id, or else a name from its line and its place within its member."""
    return id_of(feature) or f"building_{feature.sourceline}_{place}"


def _sample_of(member: Element) -> Sample | None:
    """Returns the rings of a member, or None if it has none in 3D."""
    rings = [ring_points(ring) for ring in member.iter("{*}LinearRing")]
    rings = [ring for ring in rings if len(ring)]
    return Sample(points=rings[0], rings=rings) if rings else None


class CityGml:
    """A CityGML file. Opening it goes through it once, to index what one member may need from another.

    Args:
        up, unit: As for `Frame`.
        theme: As for `Themes`.
    """

    def __init__(self, path: Path, up: str = "auto", unit: str = "auto", theme: str = "") -> None:
        self.path = path
        self.folder: Path | None = path.parent
        #: The root element without its children, and the CityGML version. Both are set as the file is read.
        self.root: Element
        self.version: int
        self.image_path = lru_cache(_REMEMBERED_IMAGE_PATHS)(self._find_image)
        #: By (member, place in it): the new id of each building whose own is taken.
        self._new_ids: dict[tuple[int, int], str] = {}

        themes = Themes(theme)
        far_textures: DiskTable[RingTexture] = DiskTable()
        far_links: set[str] = set()
        building_ids = UniqueIds()
        has_projections = False
        system_name = ""
        sample = None
        for number, member in self.numbered_members():
            own_ids = ids_in(member)
            far_links |= _geometry_links(member) - own_ids
            for texture in ring_textures(member):
                themes.add(texture.theme, texture.address)
                has_projections = has_projections or texture.is_projected
                if texture.target_id not in own_ids:
                    far_textures.add(texture.target_id, texture)
            for place, feature in enumerate(buildings_in(member)):
                if not building_ids.claim(_wanted_id(feature, place)):
                    self._new_ids[number, place] = _wanted_id(feature, place)
            if sample is None:
                system_name = str(next(iter(member.xpath(".//@srsName")), system_name))
                sample = _sample_of(member)

        # Only now is it known which ids the later buildings have.
        self._new_ids = {position: building_ids.take(wanted) for position, wanted in self._new_ids.items()}
        self.frame = Frame(system_name, sample, up, unit)
        self.warnings = themes.rank(self.image_path)
        self._index = FileIndex(
            frame=self.frame,
            themes=themes,
            far_textures=far_textures,
            far_surfaces=self._collect_surfaces(far_links),
            has_projections=has_projections,
            image_path=self.image_path,
        )

    def children(self) -> Iterator[Element]:
        """Yields the root's elements and comments, each complete and only until the next is asked for.

        Nothing that the file points to is ever loaded.
        """
        try:
            # lxml encodes a file's name as UTF-8 unless that is bytes already.
            with io.BufferedReader(io.FileIO(os.fsencode(self.path))) as file:
                events = etree.iterparse(
                    file, ("start", "end"), resolve_entities=False, no_network=True, load_dtd=False
                )
                _, root = next(events)
                self._take_root(root)
                for event, element in events:
                    if event == "end" and element.getparent() is root:
                        yield from _drop_children_before(element)
                        yield element
                        element.clear()
        except etree.XMLSyntaxError as error:
            raise InputError(f"The XML is broken ({error.msg}); download or export the file again.") from error

    def numbered_members(self) -> Iterator[tuple[int, Element]]:
        """Yields the root's elements, each with its place among `children`."""
        return ((number, child) for number, child in enumerate(self.children()) if name_of(child))

    def _take_root(self, root: Element) -> None:
        """Keeps the root element and the version, or refuses a file that is no CityGML."""
        if root.getroottree().docinfo.doctype:
            raise InputError("The file has a DOCTYPE, which CityGML does not use; remove that and its entities.")
        namespace = root.tag.partition("}")[0].removeprefix("{")
        if name_of(root) != "CityModel" or namespace not in VERSIONS:
            raise InputError("This is not CityGML 1.0, 2.0 or 3.0; convert it to one of them.")
        self.root = root
        self.version = VERSIONS[namespace]

    def _collect_surfaces(self, wanted: set[str]) -> DiskTable[bytes]:
        """Returns the XML of the elements with these ids, and of all that they link to in turn."""
        surfaces: DiskTable[bytes] = DiskTable()
        looked_for: set[str] = set()
        while wanted:
            looked_for |= wanted
            linked: set[str] = set()
            for _, member in self.numbered_members():
                found = ids_in(member) & wanted
                by_id = elements_by_id(member) if found else {}
                for key in found:
                    surfaces.add(key, etree.tostring(by_id[key], with_tail=False))
                    linked |= _geometry_links(by_id[key])
            wanted = linked - looked_for
        return surfaces

    def _find_image(self, address: str) -> Path:
        """Returns the file that an imageURI means, which may or may not be percent-encoded."""
        path = locate(address, [self.path.parent])
        return path if path.is_file() else locate(unquote(address), [self.path.parent])

    def shown_textures(self, member: Element) -> list[Element]:
        """Returns the textures in a member that lie on some surface of the file."""
        textures = list(member.iter("{*}ParameterizedTexture", "{*}GeoreferencedTexture"))
        own_surfaces = _surface_ids(member) if textures else set()
        shown = []
        for texture in textures:
            targets = target_ids(texture)
            if targets & own_surfaces or any(target in self._all_surfaces for target in targets):
                shown.append(texture)
        return shown

    @cached_property
    def _all_surfaces(self) -> DiskTable[None]:
        """The ids of all the file's rings and surfaces. Only a texture outside its building makes this pass needed."""
        table: DiskTable[None] = DiskTable()
        for _, member in self.numbered_members():
            for key in _surface_ids(member):
                table.add(key, None)
        return table

    def objects_in(self, number: int, member: Element) -> dict[Element, CityObject]:
        """Returns each building and part in one of `numbered_members`, by its element."""
        features = buildings_in(member)
        if not features:
            return {}
        geometry = MemberGeometry(member, self._index)
        objects: dict[Element, CityObject] = {}
        for place, feature in enumerate(features):
            building = next(feature.iterancestors("{*}Building"), None)
            objects[feature] = CityObject(
                id=self._new_ids.get((number, place)) or _wanted_id(feature, place),
                geometries=geometry.geometries_of(feature),
                attributes=attributes_of(feature),
                parent=objects[building].id if building in objects else "",
            )
        return objects

    def families(self) -> Iterator[list[CityObject]]:
        """Yields each building with its parts. A member may be a group of several."""
        for number, member in self.numbered_members():
            families: dict[str, list[CityObject]] = {}
            for obj in self.objects_in(number, member).values():
                families.setdefault(obj.parent if obj.parent in families else obj.id, []).append(obj)
            yield from families.values()


def _drop_children_before(element: Element) -> Iterator[Element]:
    """Frees the siblings before an element, and yields the comments among them."""
    root = element.getparent()
    while root[0] is not element:
        if root[0].tag is etree.Comment:
            yield root[0]
        del root[0]

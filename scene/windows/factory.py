"""The one way to make a window: its object, mesh, material, image, properties and entry."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import bpy
from bpy.types import ID, Collection, Image, Material, NodeTree, Object
from mathutils import Matrix

from ...core.errors import InputError
from ...core.formats.report import window_id
from ...core.model import Window
from ...core.shapes.outlines import transformed
from ..context import current_scene, mesh_of
from ..read.colour_source import colour_source
from ..read.mesh import MeshSnapshot
from .changes import prepare_new_window
from .crop_materials import crop_material, node_groups_of, packed_image, remove_unused, with_image
from .fingerprints import Fingerprinter, describe_material
from .history import Entry, new_key
from .names import GIVEN_NAME
from .placer import WindowPlacer
from .properties import is_rejected, key_of, write_key, write_labels, write_rejected


class Site:
    """A building that windows are being made on.

    Args:
        snapshot: The reading of it that the windows were found or laid on.
        offset: Metres that they are to stand in front of their walls.
    """

    def __init__(self, building: Object, snapshot: MeshSnapshot, offset: float) -> None:
        self.building = building
        self.snapshot = snapshot
        self.offset = offset
        self.placer = WindowPlacer(snapshot.to_metres)
        #: A building that has no key gets this one when its first windows are put into the scene.
        self.key = key_of(building) or new_key()

    def new_id(self, window: Window, taken: set[str]) -> str:
        """Returns an id for a window, from its place on the building, and adds it to `taken`."""
        return window_id(self.building.name, transformed(self.placer.to_building, window.centre), taken)

    def part_of(self, window: Window) -> int | None:
        """Returns the number of a window's building within a tile, or None if the mesh is a single building."""
        if window.building in ("", self.snapshot.building.name):
            return None
        return int(window.building.rpartition("_")[2])

    @cached_property
    def _collection(self) -> Collection:
        local = [collection for collection in self.building.users_collection if not collection.library]
        return local[0] if local else current_scene().collection

    def link(self, windows: Sequence[Object]) -> None:
        """Puts new windows into the scene, in the building's collection."""
        write_key(self.building, self.key)
        for window in windows:
            self._collection.objects.link(window)


@dataclass(frozen=True)
class MadeWindow:
    """A window object, with what its building's history is to hold of it."""

    obj: Object
    id: str
    entry: Entry


class WindowFactory:
    """Makes the windows of one answer of the engine. Use it through `window_factory`.

    Args:
        pages: The PNG files with their crops.
        window_count: How many windows those pages serve. With fewer pages than windows, they are an atlas.
    """

    def __init__(self, pages: Sequence[Path], window_count: int) -> None:
        #: Every datablock that it has made.
        self.made: list[ID] = []
        self.fingerprinter = Fingerprinter()
        self._pages = pages
        self._is_atlas = len(pages) < window_count
        self._images: dict[int, Image] = {}
        #: By page and by the settings of the material that they were copied from.
        self._materials: dict[tuple[int, int], Material] = {}
        self._settings_hashes: dict[int, int] = {}

    def make(self, site: Site, window: Window, name: str, window_id: str) -> MadeWindow:
        """Makes a window as a child of its building. It is in no collection until `Site.link`."""
        material = self.material(site, window, name)
        mesh = bpy.data.meshes.new(name)
        obj = bpy.data.objects.new(name, mesh)
        self.made += [obj, mesh]
        obj.parent = site.building
        prepare_new_window(obj)
        return self._fill(obj, site, window, window_id, material)

    def remake(self, obj: Object, site: Site, window: Window, window_id: str, material: Material | None) -> MadeWindow:
        """Turns a window from an earlier run into a newly found one. It stays the same object."""
        mesh = mesh_of(obj)
        if mesh.users > 1:
            obj.data = bpy.data.meshes.new(obj.name)
        else:
            # Filling it anew is quicker: deleting a mesh makes Blender go over every object.
            mesh.clear_geometry()
        obj.matrix_parent_inverse = Matrix()
        if is_rejected(obj):
            write_rejected(obj, False)
            obj.hide_viewport = False
            obj.hide_render = False
        return self._fill(obj, site, window, window_id, material)

    def _fill(self, obj: Object, site: Site, window: Window, window_id: str, material: Material | None) -> MadeWindow:
        """Gives an object with an empty mesh all that makes it a window."""
        site.placer.shape(obj, window, site.offset)
        materials = mesh_of(obj).materials
        if materials:
            materials[0] = material
        elif material is not None:
            materials.append(material)
        write_labels(obj, window, window_id=window_id, offset=site.offset, part=site.part_of(window))
        write_key(obj, site.key)
        return MadeWindow(obj=obj, id=window_id, entry=self.fingerprinter.entry_for(obj, site.building))

    def material(self, site: Site, window: Window, name: str) -> Material | None:
        """Returns a copy of the material of a window's wall that shows its crop; None if it has no crop."""
        if window.page < 0:
            return None
        wall = self._wall_material(site, site.snapshot.materials[window.texture])
        key = (window.page, self._settings_hash(wall))
        if key not in self._materials:
            self._keep(key, crop_material(wall, self._image(window.page, name)))
        return self._materials[key]

    def recropped(self, material: Material, window: Window, name: str) -> Material:
        """Returns a copy of a window's own material, with the user's changes, that shows a new crop."""
        key = (window.page, self._settings_hash(material))
        if key not in self._materials:
            self._keep(key, with_image(material, self._image(window.page, name)))
        return self._materials[key]

    def _wall_material(self, site: Site, uid: int) -> Material:
        """Returns the wall material with a session UID, which the user may have changed during the run."""
        if uid not in self._walls_by_uid:
            raise InputError(f'A material of "{site.building.name}" was deleted during the run; run again.')
        material = self._walls_by_uid[uid]
        if uid not in self._settings_hashes and colour_source(material) is None:
            raise InputError(f'A material of "{site.building.name}" lost its image during the run; run again.')
        return material

    @cached_property
    def _walls_by_uid(self) -> dict[int, Material]:
        return {material.session_uid: material for material in bpy.data.materials}

    def _settings_hash(self, material: Material) -> int:
        """Returns a number that is equal for materials that differ only in their names and images."""
        if material.session_uid not in self._settings_hashes:
            self._settings_hashes[material.session_uid] = hash(tuple(describe_material(material).items()))
        return self._settings_hashes[material.session_uid]

    def _image(self, page: int, window_name: str) -> Image:
        """Returns a page as an image. It gets a name that `is_crop` knows, whatever the user called the window."""
        if page not in self._images:
            name = window_name if GIVEN_NAME.fullmatch(window_name) else "window_0"
            self._images[page] = packed_image(self._pages[page], f"windows_{page}" if self._is_atlas else name)
            self.made.append(self._images[page])
        return self._images[page]

    def _keep(self, key: tuple[int, int], material: Material) -> None:
        self._materials[key] = material
        self.made += [material, *node_groups_of(material)]

    def remove_replaced(self, replaced: Sequence[ID]) -> None:
        """Removes the data that new data has replaced, and gives the new data the plain names that this frees."""
        if not replaced:
            return
        remove_unused(replaced)
        for block in self.made:
            plain_name, dot, number = block.name.rpartition(".")
            if dot and number.isdigit() and not isinstance(block, NodeTree):
                block.name = plain_name


@contextmanager
def window_factory(pages: Sequence[Path], window_count: int) -> Iterator[WindowFactory]:
    """Lends a factory. Whatever it has made that is not in the scene at the end, as after an error, is removed."""
    factory = WindowFactory(pages, window_count)
    try:
        yield factory
    finally:
        remove_unused(factory.made)

"""The one way to make a window: its object, mesh, material, image, properties and entry."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Collection, Image, Material, Mesh, NodeTree, Object
from mathutils import Matrix

from ...core.errors import InputError
from ...core.formats.prepared import PropertyValue
from ...core.formats.report import window_id, window_ids
from ...core.model import Window
from ...core.shapes.outlines import transformed
from ...core.shapes.packing import ATLAS_PAGE
from ..context import current_scene, mesh_of
from ..read.colour_source import colour_source
from ..read.mesh import MeshSnapshot
from .changes import prepare_new_window
from .crop_materials import crop_material, node_groups_of, packed_image, remove_unused, with_image
from .fingerprints import Fingerprinter, MaterialFingerprint, describe_material, entry_to_be
from .history import Entry, new_key
from .meshes import give_materials, new_mesh, refill
from .names import GIVEN_NAME
from .placer import Shape, WindowPlacer
from .properties import is_rejected, key_of, properties_for, write_key, write_properties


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

    def first_ids(self, windows: Sequence[Window]) -> list[str]:
        """Returns what `new_id` would for each window in turn, on a building that has none yet."""
        centres = np.reshape([window.centre for window in windows], (-1, 3))
        return window_ids(self.building.name, transformed(self.placer.to_building, centres), set())

    def part_of(self, window: Window) -> int | None:
        """Returns the number of a window's building within a tile, or None if the mesh is a single building."""
        if window.building in ("", self.snapshot.building.name):
            return None
        return int(window.building.rpartition("_")[2])


def link_windows(windows_at: Mapping[Site, Sequence[Object]]) -> None:
    """Puts new windows into the scene, below their building and in the first local collection that it is in.

    Only now do they get their parent, because that has Blender sort out the whole scene at its next update.
    """
    collection_of: dict[Object, Collection] = {}
    # An object's own `users_collection` searches every collection, which for a city of buildings is too slow.
    for collection in [*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)]:
        if not collection.library:
            for obj in collection.objects:
                collection_of.setdefault(obj, collection)
    for site, windows in windows_at.items():
        write_key(site.building, site.key)
        objects = collection_of.get(site.building, current_scene().collection).objects
        for window in windows:
            window.parent = site.building
            objects.link(window)


@dataclass(frozen=True, eq=False)
class Blueprint:
    """All that a window is to be. Only its material exists yet."""

    name: str
    id: str
    shape: Shape
    properties: dict[str, PropertyValue]
    material: Material | None
    material_fingerprint: MaterialFingerprint

    @cached_property
    def entry(self) -> Entry:
        """What its building's history is to hold of it."""
        return entry_to_be(self.shape, self.properties, self.material_fingerprint)


def _in_blenders_order(blueprints: Sequence[Blueprint]) -> list[Blueprint]:
    """Sorts windows as Blender keeps its objects and meshes, since it adds one quickly only near the end."""
    return sorted(blueprints, key=lambda blueprint: blueprint.name)


class WindowFactory:
    """Makes the windows of one answer of the engine. Use it through `window_factory`.

    Args:
        pages: The PNG files with their crops.
    """

    def __init__(self, pages: Sequence[Path]) -> None:
        #: Every datablock that it has made.
        self.made: list[ID] = []
        self.fingerprinter = Fingerprinter()
        self._pages = pages
        self._meshes: dict[Blueprint, Mesh] = {}
        self._images: dict[int, Image] = {}
        #: By page and by the settings of the material that they were copied from.
        self._materials: dict[tuple[int, int], Material] = {}
        self._settings_hashes: dict[int, int] = {}

    def design(self, site: Site, window: Window, name: str, window_id: str) -> Blueprint:
        """Works out a window, and makes its material."""
        shape = site.placer.shape(window, site.offset)
        part = site.part_of(window)
        properties = properties_for(window, window_id=window_id, offset=site.offset, part=part, key=site.key)
        material = self.material(site, window, name)
        return Blueprint(
            name=name,
            id=window_id,
            shape=shape,
            properties=properties,
            material=material,
            material_fingerprint=self.fingerprinter.of_material(material),
        )

    def _mesh_for(self, blueprint: Blueprint) -> Mesh:
        """Returns a window's mesh, after making it if it has none yet."""
        if blueprint not in self._meshes:
            self._meshes[blueprint] = new_mesh(blueprint.name, blueprint.shape, blueprint.material)
            self.made.append(self._meshes[blueprint])
        return self._meshes[blueprint]

    def make_meshes(self, blueprints: Sequence[Blueprint]) -> Iterator[Mesh]:
        """Makes and yields each window's mesh. `make` starts with this, unless the caller has done it step by step."""
        return map(self._mesh_for, _in_blenders_order(blueprints))

    def make(self, blueprints: Sequence[Blueprint]) -> Iterator[tuple[Blueprint, Object]]:
        """Makes and yields each window. It has no parent and is in no collection until `link_windows`."""
        meshes = list(self.make_meshes(blueprints))
        for blueprint, mesh in zip(_in_blenders_order(blueprints), meshes, strict=True):
            obj = bpy.data.objects.new(blueprint.name, mesh)
            self.made.append(obj)
            obj.matrix_basis = blueprint.shape.matrix
            prepare_new_window(obj)
            write_properties(obj, blueprint.properties)
            yield blueprint, obj

    def remake(self, blueprints: Mapping[Object, Blueprint]) -> None:
        """Turns untouched windows from an earlier run into newly found ones. They stay the same objects."""
        for obj, blueprint in blueprints.items():
            if is_rejected(obj):
                obj.hide_viewport = False
                obj.hide_render = False
            if mesh_of(obj).users > 1:
                obj.data = self._mesh_for(blueprint)
            else:
                refill(mesh_of(obj), blueprint.shape)
            obj.matrix_parent_inverse = Matrix()
            obj.matrix_basis = blueprint.shape.matrix
            write_properties(obj, blueprint.properties)
        give_materials({mesh_of(obj): blueprint.material for obj, blueprint in blueprints.items()})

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
            is_atlas = self._pages[page].name.startswith(ATLAS_PAGE)
            self._images[page] = packed_image(self._pages[page], f"windows_{page}" if is_atlas else name)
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

    def remove_leftovers(self) -> None:
        """Removes whatever it has made that is not in the scene."""
        if any(block.users == 0 for block in self.made):
            remove_unused(self.made)


@contextmanager
def window_factory(pages: Sequence[Path]) -> Iterator[WindowFactory]:
    """Lends a factory. Whatever it has made that is not in the scene at the end, as after an error, is removed."""
    factory = WindowFactory(pages)
    try:
        yield factory
    finally:
        factory.remove_leftovers()

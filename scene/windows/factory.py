"""Makes the meshes, materials and images of windows, and remembers them in case they must go again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ...core.errors import InputError
from ...core.model import Window
from ..read.colour_source import colour_source
from ..read.mesh import MeshSnapshot
from .crop_materials import MaterialDigests, crop_material, packed_image, shading_digest, with_image
from .history import Entry
from .objects import GIVEN_NAME, corners_in_building


def entry_for(obj: Any, looks: MaterialDigests) -> Entry:
    return Entry(obj.name, corners_in_building(obj).round(6).tolist(), looks.of(obj.data))


class WindowFactory:
    def __init__(self, pages: Sequence[Path], window_count: int) -> None:
        self.made: list[Any] = []
        self.looks = MaterialDigests()
        self._pages, self._is_atlas = pages, len(pages) < window_count
        self._walls = {material.session_uid: material for material in bpy.data.materials}
        self._digests: dict[int, str] = {}
        self._images: dict[int, Any] = {}
        self._materials: dict[tuple[int, object], Any] = {}

    def new_window(self, name: str, building: Any) -> Any:
        obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
        obj.parent = building
        # A pane 5 mm off the wall would draw a thin shadow around itself.
        obj.visible_shadow = False
        self.made += [obj, obj.data]
        return obj

    def material(self, snapshot: MeshSnapshot, window: Window, name: str) -> Any:
        wall_uid = snapshot.materials[window.texture]
        if wall_uid not in self._digests:
            if colour_source(self._walls.get(wall_uid)) is None:
                raise InputError(f'A material of "{snapshot.building.name}" lost its image during the run; run again.')
            self._digests[wall_uid] = shading_digest(self._walls[wall_uid])
        if (key := (window.page, self._digests[wall_uid])) not in self._materials:
            image = self._image(window.page, name)
            self._keep(key, crop_material(self._walls[wall_uid], image))
        return self._materials[key]

    def recropped(self, material: Any, window: Window, name: str) -> Any:
        """A window's own material, with whatever the user has changed in it, showing the new crop."""
        if (key := (window.page, shading_digest(material))) not in self._materials:
            self._keep(key, with_image(material, self._image(window.page, name)))
        return self._materials[key]

    def _image(self, page: int, name: str) -> Any:
        if page not in self._images:
            name = name if GIVEN_NAME.fullmatch(name) else "window_0"
            self._images[page] = packed_image(self._pages[page], f"windows_{page}" if self._is_atlas else name)
            self.made.append(self._images[page])
        return self._images[page]

    def _keep(self, key: tuple[int, object], material: Any) -> None:
        self._materials[key], source = material, colour_source(material)
        self.made += [material, *(group.node_tree for group in (source.nodes[:-1] if source else ()))]

    def take_plain_names(self) -> None:
        """Data that replaces other data got a numbered name, because the old data still held the plain one."""
        for block in self.made:
            if not isinstance(block, bpy.types.NodeTree) and block.name[-4:-3] == "." and block.name[-3:].isdigit():
                block.name = block.name[:-4]

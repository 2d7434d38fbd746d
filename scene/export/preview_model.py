"""A lasting copy of what an export would hold, to look at in Blender.

Its meshes lie in a collection that is in no scene, and an empty shows them. So nothing that goes over a scene's meshes
can select, search, edit or export them. They have none of the properties of buildings and windows either.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Material, Mesh, Object
from mathutils import Matrix

from ...core.settings import ExportSettings
from ..custom_properties import properties_of
from ..read.coordinates import scene_origin, scene_to_metres
from ..status import status
from ..windows.crop_materials import principled
from .copies import Copies
from .detailing import Detailer
from .hierarchy import Y_UP, copy_hierarchy
from .joining import join_windows
from .materials import MaterialCopier, set_inputs
from .nodes import PART, make_objects
from .poses import export_poses
from .textures import TextureWriter

#: Marks each data-block that was made for a preview, and goes with it.
PREVIEW = "_windowsmith_preview"
NAME = "Windowsmith Preview"


def make_preview_model(meshes: Sequence[Object], settings: ExportSettings) -> tuple[Object, list[str]]:
    """Returns an empty that shows the export of some meshes in their place, and the warnings. It is in no scene yet."""
    copies = Copies()
    with status.exporting():
        try:
            return _make(meshes, settings, copies)
        except BaseException:
            copies.discard()
            raise


def _make(meshes: Sequence[Object], settings: ExportSettings, copies: Copies) -> tuple[Object, list[str]]:
    hierarchy = copy_hierarchy(meshes, {}, scene_origin(), copies)
    with tempfile.TemporaryDirectory() as folder:
        textures = TextureWriter(copies, Path(folder))
        with_lights = hierarchy.buildings if settings.has_lights else []
        Detailer(hierarchy, with_lights, settings, copies, MaterialCopier(copies, textures, plain_only=False)).detail()
        for image in textures.written:
            image.pack()
            image.filepath_raw = f"//textures/{image.name}"

    # Joined windows look the same, and are much quicker to make and to draw.
    nodes = join_windows([node for node in hierarchy.nodes if node.properties.get(PART) != "far"], copies)
    for node in nodes:
        node.name = f"{NAME} {node.name}"
        node.properties = {}
    collection = make_objects(nodes, copies)
    collection.name = NAME
    shower = copies.track(bpy.data.objects.new(NAME, None))
    shower.instance_type = "COLLECTION"
    shower.instance_collection = collection
    shower.empty_display_size = 0
    shower.hide_select = True
    to_export = Y_UP @ scene_to_metres(export_poses(meshes[:1])[meshes[0]])
    shower.matrix_world = Matrix(np.linalg.inv(to_export).tolist())

    for block in copies.blocks:
        block[PREVIEW] = True
        if isinstance(block, Material):
            # An export needs the plain names.
            block.name = f"{NAME} {block.name}"
    bpy.data.batch_remove([block for block in copies.blocks if isinstance(block, Mesh) and not block.users])
    return shower, textures.warnings


def is_preview(block: ID) -> bool:
    """Returns whether a data-block was made for a preview."""
    return PREVIEW in properties_of(block) and not block.library


def set_lamps(strength: float) -> None:
    """Sets how brightly the preview's lit rooms shine."""
    for material in bpy.data.materials:
        if is_preview(material) and principled(material).inputs["Emission Color"].is_linked:
            set_inputs(material, {"Emission Strength": strength})


def remove_preview_data() -> None:
    """Removes all that was made for previews, but for what the user has since put to a use of their own."""
    data = bpy.data
    shown = [block for block in (*data.collections, *data.objects, *data.worlds) if is_preview(block)]
    # One that the user has renamed is theirs.
    data.batch_remove([block for block in shown if block.name.startswith(NAME)])
    for blocks in (data.meshes, data.lights, data.materials, data.images):
        data.batch_remove([block for block in blocks if is_preview(block) and not block.users])

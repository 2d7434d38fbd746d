"""Gives freshly imported objects and images back what their file was stripped of, or could not say."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Object, ShaderNodeTexImage
from mathutils import Matrix

from ...core.formats.image_files import real_path
from ...core.formats.image_headers import parse_header, read_header
from ...core.formats.prepared import ObjectRecord, PreparedModel, fits_an_object
from ...core.shapes.outlines import axes_facing, transformed, unit_vectors
from ...core.util.arrays import Floats
from ...core.util.names import valid_text
from ...core.util.unpacked import archive_holding
from ..context import mesh_of
from ..mesh_arrays import vertex_positions
from ..read.coordinates import FULL_NAME
from ..read.images import NOT_AN_IMAGE, image_path, is_on_disk, packed_data
from ..read.shown_images import MODEL_FOLDER, shown_tiles_on_disk
from ..windows.properties import is_window


def _placeholder_in(name: str) -> str:
    """Returns a name without the number, such as ".001", that Blender gives a repeated one."""
    return name.partition(".")[0]


def restore_objects(objects: Sequence[Object], prepared: PreparedModel) -> list[Object]:
    """Restores the objects' names, and the parents and properties that the file has records of.

    Returns the objects that are left once the pieces of each building have been joined.
    """
    if prepared.has_split_objects:
        objects = _join_namesakes(objects)
    recorded = {}
    for obj in objects:
        if obj.data and (data_name := prepared.full_names.get(_placeholder_in(obj.data.name))):
            obj.data.name = data_name
        name = prepared.full_names.get(_placeholder_in(obj.name))
        if name is None:
            continue
        if record := prepared.records.get(name):
            recorded[obj] = record
            name = record.name
        obj.name = name
        if not fits_an_object(name):
            obj[FULL_NAME] = name
    _apply_records(recorded)
    return list(objects)


def _join_namesakes(objects: Sequence[Object]) -> list[Object]:
    """Joins the objects that came from one placeholder into the first of them, and returns those first ones."""
    pieces_by_name = defaultdict(list)
    for obj in objects:
        pieces_by_name[_placeholder_in(obj.name)].append(obj)
    for first, *others in pieces_by_name.values():
        if others:
            emptied_meshes = [other.data for other in others]
            with bpy.context.temp_override(active_object=first, selected_editable_objects=[first, *others]):
                bpy.ops.object.join()
            bpy.data.batch_remove(emptied_meshes)
    return [pieces[0] for pieces in pieces_by_name.values()]


def _apply_records(recorded: Mapping[Object, ObjectRecord]) -> None:
    """Sets the properties and parents of an OBJ file's objects, which Blender gives one and the same matrix."""
    objects_by_name = {record.name: obj for obj, record in recorded.items()}
    for obj, record in recorded.items():
        for key, value in record.properties.items():
            obj[key] = value
        parent = objects_by_name.get(record.parent)
        if parent is None or _is_above(obj, parent):
            continue
        to_world = np.array(obj.matrix_basis, dtype=float)
        obj.parent = parent
        obj.matrix_basis = Matrix()
        if is_window(obj) and mesh_of(obj).polygons:
            _centre_window(obj, to_world)
    # Each child was placed in the file's coordinates, which are no longer those of a parent that is a window.
    for obj in recorded:
        if obj.parent and obj.parent.parent:
            obj.matrix_parent_inverse = obj.parent.matrix_basis.inverted()


def _is_above(obj: Object, other: Object | None) -> bool:
    """Returns whether an object is `other` or one of its ancestors."""
    while other is not None and other != obj:
        other = other.parent
    return other is not None


def _centre_window(window: Object, to_world: Floats) -> None:
    """Gives a window its origin at its middle, with X right, Y up and Z outward, and leaves it where it is."""
    mesh = mesh_of(window)
    points = transformed(to_world, vertex_positions(mesh))
    normal = unit_vectors(to_world[:3, :3] @ np.array(mesh.polygons[0].normal))
    if not (np.isfinite(points).all() and normal.any()):
        return
    frame = np.eye(4)
    frame[:3, :3] = axes_facing(normal).T
    frame[:3, 3] = (points.min(axis=0) + points.max(axis=0)) / 2
    in_parent = np.linalg.inv(to_world) @ frame
    mesh.transform(Matrix(np.linalg.inv(in_parent).tolist()))
    window.matrix_basis = Matrix(in_parent.tolist())


def locate_images(images: Iterable[Image], model: Path) -> list[Path]:
    """Points a model's images at their files' real places, and cuts off those whose file is no image.

    A link to such a file would have Blender pack it as soon as the user packs the scene's resources.

    Returns:
        The files that were cut off.
    """
    cut_off = []
    for image in images:
        content = packed_data(image)
        if content is not None and parse_header(content) is None:
            # A glTF file can embed any stretch of a buffer's file as an image.
            image.unpack(method="REMOVE")
            _cut_off(image, image.name)
        if not is_on_disk(image):
            continue
        image[MODEL_FOLDER] = os.fsencode(model.parent)
        if image.source != "FILE":
            continue
        path = image_path(image, folder=model.parent)
        if os.path.lexists(real_path(path)) and read_header(path) is None:
            cut_off.append(path)
            _cut_off(image, valid_text(path.name))
        else:
            image.filepath_raw = str(real_path(path))
    return cut_off


def _cut_off(image: Image, file_name: str) -> None:
    """Leaves an image with no file, and with the name by which a later message calls what it had."""
    image[NOT_AN_IMAGE] = file_name
    image.filepath_raw = ""


def pack_archived_images(objects: Iterable[Object]) -> None:
    """Packs the images that objects show and that were unpacked from an archive, whose files will not last."""
    for image, tiles in shown_tiles_on_disk(obj for obj in objects if obj.type == "MESH").items():
        files = [real_path(image_path(image, tile)) for tile in tiles]
        if all(archive_holding(file) and read_header(file) for file in files):
            image.pack()
            image.filepath_raw = f"//textures/{valid_text(Path(image.filepath).name)}"


def clamp_images(objects: Iterable[Object], files: Collection[Path]) -> None:
    """Keeps the images from some files from repeating in the objects' materials."""
    if not files:
        return
    for obj in objects:
        trees = [slot.material.node_tree for slot in obj.material_slots if slot.material]
        for node in (node for tree in trees if tree for node in tree.nodes):
            if isinstance(node, ShaderNodeTexImage) and node.image and Path(node.image.filepath) in files:
                node.extension = "EXTEND"

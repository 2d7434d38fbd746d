"""Writes the open scene as .blend, FBX, GLB or OBJ, with every texture. It is for scenes that the command owns."""

import re
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

import bpy

from ..core.errors import InputError
from . import ledger
from .images import image_path
from .shading import image_digest


def _pack_images() -> None:
    for image in bpy.data.images:
        is_on_disk = image.source == "FILE" and image_path(image).is_file()
        if image.users and not image.packed_file and not image.library and (is_on_disk or image.is_dirty):
            image.pack()


def _write_images(folder: Path) -> None:
    """FBX and OBJ refer to files. The digest in a name keeps it from replacing a different picture."""
    for image in bpy.data.images:
        if not image.users or image.library:
            continue
        if image.source == "GENERATED":
            image.pixels[0] = image.pixels[0]  # Blender packs only a generated image that has been touched.
            image.pack()
        if image.packed_file:
            data = image.packed_file.data
            suffix = {b"\x89P": ".png", b"\xff\xd8": ".jpg", b"RI": ".webp"}.get(data[:2], image_path(image).suffix)
            stem = re.sub(r"[^\w-]+", "_", Path(image.name).stem)
            path = folder / f"{stem}-{image_digest(data)[:6]}{suffix}"
            folder.mkdir(exist_ok=True)
            path.write_bytes(data)
            image.filepath_raw = str(path)
            image.unpack(method="REMOVE")


def _export(kind: str, path: str) -> None:
    if kind == "blend":
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=True, compress=True, relative_remap=False)
    elif kind == "glb":
        bpy.ops.export_scene.gltf(filepath=path, export_extras=True, export_apply=True, use_active_scene=True)
    elif kind == "fbx":
        bpy.ops.export_scene.fbx(
            filepath=path,
            use_custom_props=True,
            path_mode="RELATIVE",
            apply_scale_options="FBX_SCALE_ALL",
            bake_anim=False,
        )
    else:
        bpy.ops.wm.obj_export(filepath=path, path_mode="RELATIVE")


def export(folder: Path, name: str, kinds: Collection[str]) -> None:
    """Everything is written aside first, so a failure leaves earlier exports whole."""
    if not kinds:
        return
    _pack_images()
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.absolute()) as aside:
        # This order needs the images packed first and as files after.
        for kind in (kind for kind in ("blend", "glb", "fbx", "obj") if kind in kinds):
            if kind != "blend":
                for obj in bpy.context.scene.objects:
                    obj.pop(ledger.PROPERTY, None)
            if kind in ("fbx", "obj"):
                # An MTL file cannot quote a path.
                _write_images(Path(aside, re.sub(r"\s", "_", f"{name}_textures")))
            try:
                _export(kind, str(Path(aside, f"{name}.{kind}")))
            except RuntimeError as error:
                raise InputError(f"Blender could not write {name}.{kind}; check the free space in {folder}.") from error
        for path in sorted(Path(aside).rglob("*")):
            target = folder / path.relative_to(aside)
            if path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                shutil.move(path, target)
    for image in bpy.data.images:
        image.filepath_raw = image.filepath_raw.replace(aside, str(folder.absolute()))

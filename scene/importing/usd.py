"""Readies a USD file for Blender's importer, with the USD library that is part of Blender."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
import numpy as np

from ...core.errors import InputError
from ...core.formats.image_files import real_path
from ...core.formats.prepared import PreparedModel, origin_near, unreadable_model_error
from ...core.util.unpacked import is_with_model

if TYPE_CHECKING:
    from pxr import Usd

#: A layer inside a package has an address such as house.usdz[house.usdc].
_INSIDE_PACKAGE = re.compile(r"(?<=\.usdz)\[.*\]$", re.IGNORECASE)


def prepare_usd(path: Path, folder: Path) -> PreparedModel:
    """Checks the layers that a file is made of. If it lies far from the origin, writes a nearer copy into `folder`."""
    stage = _open_stage(path)
    prepared = PreparedModel(path)
    for layer in stage.GetUsedLayers():
        file = real_path(Path(_INSIDE_PACKAGE.sub("", layer.realPath)))
        if layer.anonymous or file == real_path(path):
            continue
        if not is_with_model(file, path):
            raise InputError(
                f'The model takes geometry from "{file}", outside its own folder; '
                "if that file belongs to it, export the model as one USDZ file."
            )
        prepared.sources.append(file)
    if _take_off_origin(stage, prepared):
        prepared.path = folder / "model.usdc"
        stage.Export(str(prepared.path))
    return prepared


def read_usd(path: Path) -> None:
    """Has Blender import the meshes and materials, in metres."""
    from pxr import Usd, UsdGeom

    options = bpy.ops.wm.usd_import.get_rna_type().properties  # type: ignore[call-arg]
    converts_units = "apply_unit_conversion_scale" in options
    stage = Usd.Stage.Open(str(path), Usd.Stage.LoadNone)
    # Volumes and dome lights link to files that no face shows, and by default images are packed unchecked.
    bpy.ops.wm.usd_import(
        filepath=str(path),
        scale=1 if converts_units else UsdGeom.GetStageMetersPerUnit(stage),
        import_textures_mode="IMPORT_NONE",
        import_volumes=False,
        import_lights=False,
        create_world_material=False,
        import_cameras=False,
        set_frame_range=False,
        support_scene_instancing=False,
        relative_path=False,
    )


def _open_stage(path: Path) -> "Usd.Stage":
    """Composes a file's layers."""
    # From version 4.4 on, Blender's libraries must be asked for.
    if hasattr(bpy.utils, "expose_bundled_modules"):
        bpy.utils.expose_bundled_modules()
    try:
        from pxr import Tf, Usd
    except ImportError as error:
        raise InputError("This build of Blender has no USD library; use one from blender.org.") from error
    try:
        return Usd.Stage.Open(str(path))
    except Tf.ErrorException as error:
        raise unreadable_model_error(path) from error


def _take_off_origin(stage: "Usd.Stage", prepared: PreparedModel) -> bool:
    """Moves the topmost prims that lie far out near the origin, and returns whether there were any.

    The change is in the stage's session layer, so the user's file stays as it is.
    """
    from pxr import Gf, Usd, UsdGeom

    metres = UsdGeom.GetStageMetersPerUnit(stage)
    transforms = UsdGeom.XformCache()
    stage.SetEditTarget(stage.GetSessionLayer())
    origin = None
    new_matrices = {}
    prims = iter(Usd.PrimRange(stage.GetPseudoRoot()))
    for prim in prims:
        to_world = transforms.GetLocalToWorldTransform(prim)
        position = np.array(to_world.ExtractTranslation()) * metres
        if not np.isfinite(position).all() or origin_near(position.tolist()) is None:
            continue
        origin = origin or origin_near(position.tolist())
        shift = Gf.Matrix4d().SetTranslate(Gf.Vec3d(*(np.array(origin) / -metres).tolist()))
        new_matrices[prim] = to_world * shift * transforms.GetParentToWorldTransform(prim).GetInverse()
        prims.PruneChildren()
    if origin is None:
        return False
    for prim, matrix in new_matrices.items():
        UsdGeom.Xformable(prim).MakeMatrixXform().Set(matrix)
    x, y, z = origin
    prepared.set_origin((x, y, z) if UsdGeom.GetStageUpAxis(stage) == "Y" else (x, z, -y))
    return True

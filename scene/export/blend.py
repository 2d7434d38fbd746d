"""Saves the open scene as a .blend file that holds the images its buildings show."""

from pathlib import Path

import bpy
from bpy.types import Image

from ...core.errors import InputError
from ..context import current_scene
from ..read.images import check_decodes, image_path, is_on_disk
from ..read.shown_images import shown_tiles_on_disk
from ..read.udim import FIRST_TILE
from ..windows.properties import is_window
from .failures import writing


def save_blend(path: Path) -> None:
    """Packs the shown images and saves a copy of the file. That changes the scene, so only the command calls it.

    What was packed already stays. Every other file that the scene points to remains a link.
    """
    # With this on, saving would pack every font, sound and image that the scene points to, whatever the file is.
    bpy.data.use_autopack = False
    meshes = [obj for obj in current_scene().objects if obj.type == "MESH"]
    shown = shown_tiles_on_disk(obj for obj in meshes if obj.visible_get() or is_window(obj))
    for image in bpy.data.images:
        if image.library:
            continue
        if image.is_dirty:
            # Painted pixels are in no file, and are packed from memory.
            image.pack()
        elif image in shown and image.source in ("FILE", "TILED"):
            _pack_tiles(image, shown[image])
    _make_links_absolute()
    with writing(path):
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True, relative_remap=False)


def _pack_tiles(image: Image, tiles: set[int]) -> None:
    """Packs those of an image's shown tiles that really are images. One without tiles has only `FIRST_TILE`."""
    readable = {tile for tile in tiles if _is_readable(image, tile)}
    # Blender packs from the stored address, which for a stereo image it would extend to other files.
    image.use_multiview = False
    if image.source != "TILED":
        if readable:
            image.filepath_raw = str(image_path(image, FIRST_TILE))
            image.pack()
        return
    listed = {tile.number for tile in image.tiles}
    if not listed & readable:
        return
    folder = image_path(image, min(readable)).parent
    image.filepath_raw = str(folder / bpy.path.basename(image.filepath_raw.replace("\\", "/")))
    # Blender packs all of an image's tiles or none.
    for number in listed - readable:
        image.tiles.remove(image.tiles.get(number))
    image.pack()


def _is_readable(image: Image, tile: int) -> bool:
    """Returns whether the file of an image's tile is an image that is small enough to decode."""
    try:
        check_decodes(image, tile)
    except InputError:
        return False
    return True


def _make_links_absolute() -> None:
    """Makes the links to files that are not packed work from the folder of the copy."""
    for image in bpy.data.images:
        if is_on_disk(image) and not image.library:
            image.filepath_raw = bpy.path.abspath(image.filepath_raw)
    data = bpy.data
    for block in (*data.libraries, *data.fonts, *data.sounds, *data.volumes, *data.movieclips, *data.cache_files):
        is_packed = getattr(block, "packed_file", None) is not None
        if block.filepath.startswith("//") and not block.library and not is_packed:
            block.filepath = bpy.path.abspath(block.filepath)

"""Puts a city model's textures beside its export."""

import hashlib
from pathlib import Path, PureWindowsPath

import numpy as np

from ..errors import InputError
from ..formats.image_files import EncodedImage
from ..formats.pictures import encode_png, exportable_image
from ..model import Texture
from ..util.atomic import write_bytes
from ..util.names import file_name, textures_folder, valid_text


class ExportedImages:
    """Copies each image that it is asked about into the export's folder of textures, once.

    Args:
        folder: Where the export is written.
        name: The export's name, without an extension.
        convert: Whether an image that is neither PNG nor JPEG becomes a PNG.
        from_blender: Whether the textures were read from Blender, which hands some over as NumPy files. An address in
            a city model that ends in .npy names no image.
    """

    def __init__(self, folder: Path, name: str, *, convert: bool, from_blender: bool) -> None:
        self._folder = folder
        self._subfolder = textures_folder(name)
        self._convert = convert
        self._from_blender = from_blender
        self._addresses: dict[Path, str] = {}
        #: The files that were copied.
        self.copied: set[Path] = set()
        #: The addresses of those that are missing, or are no image.
        self.left_out: list[str] = []

    def address(self, texture: Texture) -> str:
        """Copies an image that an exported surface shows, and returns its address from the export.

        A file that is missing, or is no image, is not copied and keeps the address that it had.
        """
        if texture.path not in self._addresses:
            self._addresses[texture.path] = self._copy(texture)
        return self._addresses[texture.path]

    def _copy(self, texture: Texture) -> str:
        """Writes the copy, if there can be one, and returns the address to use."""
        if self._from_blender and texture.path.suffix == ".npy":
            image = EncodedImage(data=encode_png(np.load(texture.path)), suffix=".png")
        else:
            try:
                image = exportable_image(texture.path, convert=self._convert)
            except InputError:
                self.left_out.append(texture.name)
                return texture.name
        # The digest keeps apart images of one name from several folders.
        digest = hashlib.sha256(image.data).hexdigest()[:6]
        stem = file_name(PureWindowsPath(valid_text(texture.name)).stem)
        address = f"{self._subfolder}/{stem}-{digest}{image.suffix}"
        write_bytes(self._folder / address, image.data)
        self.copied.add(texture.path)
        return address

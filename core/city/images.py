"""Puts a city model's textures beside its export."""

import hashlib
from pathlib import Path, PureWindowsPath

import numpy as np

from ..errors import InputError
from ..formats.kinds import PICTURE_SUFFIXES
from ..formats.pictures import encode_png, read_picture
from ..model import Texture
from ..util.files import file_name, textures_folder, write_bytes


class Images:
    """`convert` makes PNG of whatever is neither that nor JPEG."""

    def __init__(self, folder: Path, name: str, *, convert: bool) -> None:
        self._folder, self._subfolder, self._convert = folder, textures_folder(name), convert
        self._addresses: dict[Path, str] = {}

    def address(self, texture: Texture) -> str:
        """Relative to the export. An image that is missing, or is no picture, keeps the address that it had."""
        if texture.path not in self._addresses:
            try:
                self._addresses[texture.path] = self._copy(texture)
            except (InputError, FileNotFoundError, IsADirectoryError):
                self._addresses[texture.path] = texture.name
        return self._addresses[texture.path]

    def _copy(self, texture: Texture) -> str:
        suffix = texture.path.suffix.lower()
        if suffix == ".npy":
            suffix, data = ".png", encode_png(np.load(texture.path))
        elif suffix in (".png", ".jpg", ".jpeg") or (suffix in PICTURE_SUFFIXES and not self._convert):
            data = texture.path.read_bytes()
        else:
            suffix, data = ".png", encode_png(read_picture(texture.path, upright=False))
        # The digest keeps apart pictures of one name from several folders.
        stem = file_name(PureWindowsPath(texture.name).stem)
        address = f"{self._subfolder}/{stem}-{hashlib.sha256(data).hexdigest()[:6]}{suffix}"
        write_bytes(self._folder / address, data)
        return address

"""Decoded textures and their mipmaps, kept within a memory budget."""

from pathlib import Path

import cv2
import numpy as np

from ..formats.pictures import read_picture
from ..model import Texture
from ..util.arrays import Floats, Pixels

#: Enough for a 16K atlas with its mipmaps, and little beside the networks on a computer with 8 GB.
BUDGET_BYTES = 1_000_000_000
#: OpenCV's border mode for each of Blender's image extensions.
_BORDERS = {
    "REPEAT": cv2.BORDER_WRAP,
    "EXTEND": cv2.BORDER_REPLICATE,
    "CLIP": cv2.BORDER_CONSTANT,
    "MIRROR": cv2.BORDER_REFLECT,
}


class TextureStore:
    """Decodes textures on first use, and forgets the least recently used when memory is short.

    Its methods raise `InputError` for an image that is missing, unreadable or too large.
    """

    def __init__(self) -> None:
        #: By file and mipmap level, least recently used first.
        self._cache: dict[tuple[Path, int], Pixels] = {}
        self._cached_bytes = 0
        self._sizes: dict[Path, Floats] = {}

    def pixels(self, texture: Texture, mipmap_level: int = 0) -> Pixels:
        """Returns a texture as RGB, halved in size `mipmap_level` times."""
        key = (texture.path, mipmap_level)
        pixels = self._cache.pop(key, None)
        if pixels is None:
            pixels = self._decode(texture, mipmap_level)
            self._cached_bytes += pixels.nbytes
            while self._cache and self._cached_bytes > BUDGET_BYTES:
                oldest = next(iter(self._cache))
                self._cached_bytes -= self._cache.pop(oldest).nbytes
        self._cache[key] = pixels
        return pixels

    def _decode(self, texture: Texture, mipmap_level: int) -> Pixels:
        """Reads level 0 from its file, and makes any other level from the one before it."""
        if mipmap_level > 0:
            finer = self.pixels(texture, mipmap_level - 1)
            height, width = finer.shape[:2]
            return cv2.resize(finer, (max(width // 2, 1), max(height // 2, 1)), interpolation=cv2.INTER_AREA)
        if texture.path.suffix == ".npy":
            return np.load(texture.path)
        return read_picture(texture.path, texture.name, upright=False)

    def size(self, texture: Texture) -> Floats:
        """Returns the width and height in texels. The first call decodes the image, and so shows if it is damaged."""
        if texture.path not in self._sizes:
            height, width = self.pixels(texture).shape[:2]
            self._sizes[texture.path] = np.array([width, height], dtype=float)
        return self._sizes[texture.path]

    def sample(self, texture: Texture, mipmap_level: int, u: Floats, v: Floats) -> Pixels:
        """Returns the bilinear colours at two float32 grids of coordinates, wrapped as Blender wraps them."""
        pixels = self.pixels(texture, mipmap_level)
        height, width = pixels.shape[:2]
        x = _wrapped(u, texture.extension) * width - 0.5
        y = (1 - _wrapped(v, texture.extension)) * height - 0.5
        return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=_BORDERS[texture.extension])


def _wrapped(coordinates: Floats, extension: str) -> Floats:
    """Takes whole repeats off U or V, since OpenCV's 16-bit coordinates overflow after a few."""
    if extension == "REPEAT":
        return coordinates - np.floor(coordinates)
    if extension == "MIRROR":
        return 1.0 - np.abs(coordinates % 2.0 - 1.0)
    return coordinates

"""Decoded textures, kept within a memory budget."""

from pathlib import Path

import cv2
import numpy as np

from ..formats.pictures import read_picture
from ..model import Texture
from ..util.arrays import Floats, Pixels

BUDGET_BYTES = 1_000_000_000
_BORDERS = {
    "REPEAT": cv2.BORDER_WRAP,
    "EXTEND": cv2.BORDER_REPLICATE,
    "CLIP": cv2.BORDER_CONSTANT,
    "MIRROR": cv2.BORDER_REFLECT,
}


class TextureStore:
    def __init__(self) -> None:
        #: Least recently used first.
        self._kept: dict[tuple[Path, int], Pixels] = {}
        self._bytes = 0
        self._sizes: dict[Path, Floats] = {}

    def pixels(self, texture: Texture, mipmap_level: int = 0) -> Pixels:
        key = texture.path, mipmap_level
        pixels = self._kept.pop(key, None)
        if pixels is None:
            pixels = self._decode(texture, mipmap_level)
            self._bytes += pixels.nbytes
            while self._kept and self._bytes > BUDGET_BYTES:
                self._bytes -= self._kept.pop(next(iter(self._kept))).nbytes
        self._kept[key] = pixels
        return pixels

    def _decode(self, texture: Texture, mipmap_level: int) -> Pixels:
        if mipmap_level:
            finer = self.pixels(texture, mipmap_level - 1)
            size = max(finer.shape[1] // 2, 1), max(finer.shape[0] // 2, 1)
            return cv2.resize(finer, size, interpolation=cv2.INTER_AREA)
        if texture.path.suffix == ".npy":
            return np.load(texture.path)
        return read_picture(texture.path, texture.name, upright=False)

    def size(self, texture: Texture) -> Floats:
        """Width and height in texels."""
        if texture.path not in self._sizes:
            self._sizes[texture.path] = np.array(self.pixels(texture).shape[1::-1], dtype=float)
        return self._sizes[texture.path]

    def sample(self, texture: Texture, mipmap_level: int, u: Floats, v: Floats) -> Pixels:
        """Bilinear colours at two float32 grids of coordinates, wrapped as Blender wraps them."""
        pixels = self.pixels(texture, mipmap_level)
        # OpenCV's coordinates overflow after a few repeats, so whole repeats come off first.
        if texture.extension == "REPEAT":
            u, v = u - np.floor(u), v - np.floor(v)
        elif texture.extension == "MIRROR":
            u, v = 1 - abs(u % 2 - 1), 1 - abs(v % 2 - 1)
        x, y = u * pixels.shape[1] - 0.5, (1 - v) * pixels.shape[0] - 0.5
        return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=_BORDERS[texture.extension])

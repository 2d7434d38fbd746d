"""A pinhole camera, and what it sees of textured buildings. Light is left out, as a 3D map leaves it out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..errors import InputError
from ..model import Building, Texture
from ..util.arrays import Floats, Ints, Pixels
from .surface import signed_areas
from .textures import TextureStore

BACKGROUND = (176, 186, 196)
BARE = 200
#: OpenCV samples grids, so a list of points is folded into rows of this length.
FOLD = 1024


@dataclass(frozen=True)
class Camera:
    position: Floats
    #: Rows: right, down and forward.
    axes: Floats
    #: In pixels.
    focal_length: float
    size: tuple[int, int]

    @staticmethod
    def aimed(target: Floats, away: Floats, distance: float, span: float, size: tuple[int, int]) -> "Camera":
        """`away` points from the target to the camera, and the picture's height covers `span` metres there."""
        right = np.array([-away[1], away[0], 0]) / np.hypot(*away[:2])
        axes = np.array([right, np.cross(-away, right), -away])
        return Camera(target + away * distance, axes, size[1] * distance / span, size)

    def project(self, points: Floats) -> Floats:
        local = (points - self.position) @ self.axes.T
        return local[..., :2] / np.maximum(local[..., 2:], 1e-3) * self.focal_length + np.array(self.size) / 2

    def rays(self) -> Floats:
        x, y = np.meshgrid(*((np.arange(side) + 0.5 - side / 2) / self.focal_length for side in self.size))
        return (np.stack([x, y, np.ones_like(x)], axis=-1).reshape(-1, 3) @ self.axes).astype(np.float32)


def _sampled(store: TextureStore, texture: Texture, mipmap_level: int, uv: Floats) -> Pixels:
    folded = np.resize(uv.astype(np.float32), (-(-len(uv) // FOLD), FOLD, 2))
    return store.sample(texture, mipmap_level, folded[..., 0], folded[..., 1]).reshape(-1, 3)[: len(uv)]


def render(buildings: Sequence[Building], camera: Camera, store: TextureStore) -> tuple[Pixels, Ints]:
    """The picture, and the triangle at each pixel, counted through all the buildings; -1 for none."""
    corners = np.nan_to_num(np.concatenate([b.vertices[b.triangles] for b in buildings]) - camera.position)
    uvs = np.nan_to_num(np.concatenate([building.uvs for building in buildings]))
    numbers: dict[Texture, int] = {}
    texture_of = np.concatenate(
        [np.array([*(numbers.setdefault(t, len(numbers)) for t in b.textures), -1])[b.texture_of] for b in buildings]
    )
    scene, rays = EmbreeScene(), camera.rays()
    TriangleMesh(scene, corners.astype(np.float32))
    hits = scene.run(np.zeros_like(rays), rays, output=1)
    seen = np.flatnonzero(hits["geomID"] >= 0)
    triangle, u, v = (hits[name][seen] for name in ("primID", "u", "v"))
    uv = np.einsum("nk,nkd->nd", np.column_stack([1 - u - v, u, v]), uvs[triangle])

    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1) / 2 + 1e-12
    picture = np.full((len(rays), 3), BACKGROUND, np.uint8)
    # Bare faces are shaded, or their edges would not show.
    picture[seen] = (BARE * (0.8 + 0.2 * abs(normals @ (0.5, 0.25, 0.83)) / (2 * areas)))[triangle, None]
    order = np.argsort(texture_of[triangle], kind="stable")
    textures = list(numbers)
    for some in np.split(order, np.flatnonzero(np.diff(texture_of[triangle][order])) + 1) if len(seen) else ():
        if (number := texture_of[triangle[some[0]]]) < 0:
            continue
        try:
            texels = store.size(textures[number]).prod()
        except InputError:
            continue
        own = triangle[some[:: len(some) // 64 + 1]]
        metres_a_pixel = np.median(hits["tfar"][seen[some]]) / camera.focal_length
        texels_a_pixel = np.median(np.sqrt(abs(signed_areas(uvs[own])) * texels / areas[own])) * metres_a_pixel
        picture[seen[some]] = _sampled(store, textures[number], int(np.log2(max(1.3 * texels_a_pixel, 1))), uv[some])
    shown = np.full(len(rays), -1)
    shown[seen] = triangle
    return picture.reshape(*camera.size[::-1], 3), shown.reshape(camera.size[::-1])

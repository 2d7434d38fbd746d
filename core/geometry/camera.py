"""A pinhole camera, and what it sees of textured buildings. Light is left out, as a 3D map leaves it out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from ..errors import InputError
from ..model import Building, Texture
from ..shapes.triangles import signed_areas, triangle_areas, triangle_normals
from ..util.arrays import Floats, Ints, Pixels, group_indices
from .sampling import mipmap_levels, sample_points
from .textures import TextureStore

#: The colour of the sky, and the grey of a face without an image.
BACKGROUND = (176, 186, 196)
BARE_GREY = 200
#: Bare faces are darkened by up to this share as they turn from a light, or their edges would not show.
SHADING = 0.2
LIGHT_DIRECTION = (0.5, 0.25, 0.83)
#: Metres. A point that is nearer, or behind the camera, is projected as if it were this far ahead.
NEAR_PLANE = 1e-3
#: About this many of a texture's pixels in the picture are enough to choose its mipmap.
DENSITY_SAMPLES = 64
#: Square metres added to a triangle's area before dividing by it.
TINY_AREA = 1e-12


@dataclass(frozen=True)
class Camera:
    """A pinhole camera whose axis goes through the middle of its picture."""

    position: Floats
    #: Rows: right, down and forward.
    axes: Floats
    #: In pixels.
    focal_length: float
    #: The picture's width and height.
    size: tuple[int, int]

    @staticmethod
    def aimed(target: Floats, away: Floats, distance: float, span: float, size: tuple[int, int]) -> "Camera":
        """Returns an upright camera that looks at `target`.

        Args:
            away: The unit vector from the target to the camera.
            distance: Metres between the two.
            span: The metres that the picture's height covers at the target.
        """
        right = np.array([-away[1], away[0], 0]) / np.hypot(away[0], away[1])
        return Camera(
            position=target + away * distance,
            axes=np.array([right, np.cross(-away, right), -away]),
            focal_length=size[1] * distance / span,
            size=size,
        )

    def project(self, points: Floats) -> Floats:
        """Returns (..., 3) points in the world as (..., 2) pixels from the picture's top left corner."""
        local = (points - self.position) @ self.axes.T
        depths = np.maximum(local[..., 2:], NEAR_PLANE)
        return local[..., :2] / depths * self.focal_length + np.array(self.size) / 2

    def rays(self) -> Floats:
        """Returns the direction through each pixel, row by row, as float32 (n, 3). Each advances one metre forward."""
        width, height = self.size
        columns = (np.arange(width) + 0.5 - width / 2) / self.focal_length
        rows = (np.arange(height) + 0.5 - height / 2) / self.focal_length
        x, y = np.meshgrid(columns, rows)
        local = np.stack([x, y, np.ones_like(x)], axis=-1).reshape(-1, 3)
        return (local @ self.axes).astype(np.float32)


@dataclass(frozen=True)
class _Hits:
    """Where a camera's rays meet triangles. Each array has a row for each ray that meets one."""

    pixels: Ints
    triangles: Ints
    #: (n, 3) barycentric weights of the triangle's corners.
    weights: Floats
    #: Metres along the camera's axis.
    depths: Floats


def render(buildings: Sequence[Building], camera: Camera, store: TextureStore) -> tuple[Pixels, Ints]:
    """Returns the RGB picture, and the triangle at each pixel, counted through all the buildings, or -1 for none."""
    # Measured from the camera, since Embree's float32 is too coarse at map coordinates.
    corners = np.nan_to_num(np.concatenate([building.corners() for building in buildings]) - camera.position)
    uvs = np.nan_to_num(np.concatenate([building.uvs for building in buildings]))
    textures, texture_of = _shared_textures(buildings)
    hits = _cast_rays(corners, camera)
    hit_uvs = np.einsum("nk,nkd->nd", hits.weights, uvs[hits.triangles])

    width, height = camera.size
    picture = np.full((height * width, 3), BACKGROUND, np.uint8)
    brightness = 1 - SHADING + SHADING * abs(triangle_normals(corners) @ LIGHT_DIRECTION)
    picture[hits.pixels] = (BARE_GREY * brightness)[hits.triangles, None]
    for group in group_indices(texture_of[hits.triangles]):
        texture_index = texture_of[hits.triangles[group[0]]]
        if texture_index < 0:
            continue
        texture = textures[texture_index]
        try:
            texel_count = store.size(texture).prod()
        except InputError:
            # Its faces stay grey. Whoever found the walls has warned of the image.
            continue
        sampled = hits.triangles[group[:: len(group) // DENSITY_SAMPLES + 1]]
        texels = abs(signed_areas(uvs[sampled])) * texel_count
        texels_per_metre = np.median(np.sqrt(texels / (triangle_areas(corners[sampled]) + TINY_AREA)))
        metres_per_pixel = np.median(hits.depths[group]) / camera.focal_length
        level = int(mipmap_levels(texels_per_metre * metres_per_pixel))
        picture[hits.pixels[group]] = sample_points(store, texture, level, *hit_uvs[group].T)

    triangle_at = np.full(height * width, -1)
    triangle_at[hits.pixels] = hits.triangles
    return picture.reshape(height, width, 3), triangle_at.reshape(height, width)


def _shared_textures(buildings: Sequence[Building]) -> tuple[list[Texture], Ints]:
    """Returns the buildings' distinct textures, and the index among them for each of all their triangles, or -1."""
    numbers: dict[Texture, int] = {}
    texture_of = []
    for building in buildings:
        renumbered = [numbers.setdefault(texture, len(numbers)) for texture in building.textures]
        # The last entry serves the index -1 of a bare triangle.
        texture_of.append(np.array([*renumbered, -1])[building.texture_of])
    return list(numbers), np.concatenate(texture_of)


def _cast_rays(corners: Floats, camera: Camera) -> _Hits:
    """Casts a ray through each pixel at (t, 3, 3) triangles, which are measured from the camera."""
    scene = EmbreeScene()
    TriangleMesh(scene, corners.astype(np.float32))
    rays = camera.rays()
    results = scene.run(np.zeros_like(rays), rays, output=1)
    pixels = np.flatnonzero(results["geomID"] >= 0)
    u = results["u"][pixels]
    v = results["v"][pixels]
    return _Hits(
        pixels=pixels,
        triangles=results["primID"][pixels],
        weights=np.column_stack([1 - u - v, u, v]),
        depths=results["tfar"][pixels],
    )

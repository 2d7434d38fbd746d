"""Box-shaped houses with painted windows, for geometry tests that need no network."""

from dataclasses import replace

import cv2
import numpy as np

from windowsmith.core.model import Building, Texture
from windowsmith.core.shapes import boxes as bx

WIDTH = 12
DEPTH = 9
HEIGHT = 9
TEXELS_PER_METRE = 20
GLASS = (30, 50, 90)
#: On the front, in metres from its bottom left corner: three rows of five windows of 1.2 x 1.6 m.
WINDOWS = np.array([(x, z, x + 1.2, z + 1.6) for z in (6.8, 3.8, 0.8) for x in (0.8, 3.1, 5.4, 7.7, 10.0)])


def painted_front(path, plaster=(205, 190, 165), windows=WINDOWS):
    """Writes the picture of a front wall, with a dark plinth and a little grain, and returns it as a texture."""
    picture = np.full((HEIGHT * TEXELS_PER_METRE, WIDTH * TEXELS_PER_METRE, 3), plaster, float)
    picture[:10] = 90
    for x0, y0, x1, y1 in np.round(windows * TEXELS_PER_METRE).astype(int):
        picture[y0:y1, x0:x1] = GLASS
    picture += np.random.default_rng(0).normal(0, 2, picture.shape)
    cv2.imwrite(str(path), picture[::-1, :, ::-1].round().astype(np.uint8))
    return Texture(path.name, path)


def front_piece(name, texture, box=(0, 0, WIDTH, HEIGHT)):
    """The part of the front inside `box`, as a building of two triangles that faces -Y."""
    flat = bx.corners(np.array(box, float))
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return Building(
        name=name,
        vertices=np.insert(flat, 1, 0, axis=1),
        triangles=triangles,
        uvs=flat[triangles] / (WIDTH, HEIGHT),
        textures=(texture,),
        texture_of=np.zeros(2, int),
    )


def box_house(name, texture):
    """A house whose first two triangles are the painted front, and whose last two are the roof. The rest is bare."""
    front = front_piece(name, texture)
    quads = np.array([(0, 1, 2, 3), (1, 5, 6, 2), (5, 4, 7, 6), (4, 0, 3, 7), (3, 2, 6, 7)])
    return replace(
        front,
        vertices=np.vstack([front.vertices, np.add(front.vertices, (0, DEPTH, 0))]),
        triangles=quads[:, front.triangles].reshape(-1, 3),
        uvs=np.tile(front.uvs, (5, 1, 1)),
        texture_of=np.array([0, 0, *[-1] * 8]),
    )


def moved(building, shift=(0, 0, 0), scale=1):
    return replace(building, vertices=building.vertices * scale + shift)

"""What tests share that needs no Blender."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from windowsmith.cli.main import main
from windowsmith.core.formats.pictures import encode_png
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.model import Building, Texture
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.outlines import normal_of


def windowsmith(*arguments):
    """Runs the command in this process, and returns its exit status."""
    return main([str(argument) for argument in arguments])


def reported(path):
    """Returns the windows of all the buildings in a report."""
    windows = []
    for building in json.loads(path.read_bytes())["buildings"]:
        windows.extend(building["windows"])
    return windows


def assert_same_windows(found, truth, least_iou=0.75, off_plane=0.011):
    """Checks that each true outline has one found outline in its plane that faces the same way, and no others exist.

    `off_plane` is in metres. Its default allows for the offset at which a window's object stands off the wall.
    """
    assert len(found) == len(truth)
    middles = np.array([np.mean(outline, axis=0) for outline in found])
    for true_outline in map(np.array, truth):
        distances = np.linalg.norm(middles - true_outline.mean(axis=0), axis=1)
        nearest = np.array(found[distances.argmin()])
        normal = normal_of(true_outline)
        right = np.cross((0, 0, 1), normal)
        to_wall_axes = np.array([right, np.cross(normal, right), normal]).T
        found_on_wall = nearest @ to_wall_axes
        true_on_wall = true_outline @ to_wall_axes
        assert bx.iou(bx.bounds(found_on_wall[:, :2]), bx.bounds(true_on_wall[:, :2])) >= least_iou
        assert abs(found_on_wall[:, 2] - true_on_wall[0, 2]).max() < off_plane
        assert normal_of(nearest) @ normal > 0.999


def flat_wall(folder, rgb, width, height):
    """Returns a building of one quad in the XZ plane that faces -Y and shows `rgb`. Its image goes into `folder`."""
    path = folder / "wall.png"
    path.write_bytes(encode_png(rgb))
    corners = bx.corners(np.array([0.0, 0, 1, 1]))
    triangles = np.array([[0, 1, 2], [0, 2, 3]])
    return Building(
        name="Wall",
        vertices=corners @ np.array([[width, 0, 0], [0, 0, height]]),
        triangles=triangles,
        uvs=corners[triangles],
        textures=(Texture(path.name, path),),
        texture_of=np.zeros(2, int),
    )


def write_one_wall(house, path, east=0):
    """Saves one small wall of the house as an OBJ file with its texture beside it. It is quick to search.

    `east` moves it by so many metres.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    wall = house.building.only(np.array([2, 3]))
    image = Path(shutil.copy(wall.textures[0].path, path.parent))
    texture = replace(wall.textures[0], path=image)
    write_obj(replace(wall, vertices=wall.vertices + np.array([east, 0, 0]), textures=(texture,)), path)
    return path

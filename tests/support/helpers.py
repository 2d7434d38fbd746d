"""What tests share that needs no Blender."""

import json

import numpy as np

from windowsmith.cli.main import main
from windowsmith.core.formats.pictures import encode_png
from windowsmith.core.model import Building, Texture
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.outlines import normal_of


def windowsmith(*arguments):
    return main([str(argument) for argument in arguments])


def reported(path):
    return [window for building in json.loads(path.read_bytes())["buildings"] for window in building["windows"]]


def assert_same_windows(found, truth, least_iou=0.75, off_plane=0.011):
    """Each true outline has one found outline in its plane that faces the same way, and there are no others."""
    assert len(found) == len(truth)
    truth = [np.array(outline) for outline in truth]
    middles = np.array([np.mean(outline, axis=0) for outline in found])
    for wanted in truth:
        outline = np.array(found[np.linalg.norm(middles - wanted.mean(axis=0), axis=1).argmin()])
        normal = normal_of(wanted)
        right = np.cross((0, 0, 1), normal)
        axes = np.array([right, np.cross(normal, right), normal]).T
        own, other = outline @ axes, wanted @ axes
        assert bx.iou(bx.bounds(own[:, :2]), bx.bounds(other[:, :2])) >= least_iou
        assert abs(own[:, 2] - other[0, 2]).max() < off_plane
        assert normal_of(outline) @ normal > 0.999


def flat_wall(folder, rgb, width, height):
    """One quad in the XZ plane that faces -Y and shows `rgb`."""
    path = folder / "wall.png"
    path.write_bytes(encode_png(rgb))
    corners = bx.corners(np.array([0.0, 0, 1, 1]))
    triangles = np.array([[0, 1, 2], [0, 2, 3]])
    vertices = corners @ np.array([[width, 0, 0], [0, 0, height]])
    return Building("Wall", vertices, triangles, corners[triangles], (Texture(path.name, path),), np.zeros(2, int))

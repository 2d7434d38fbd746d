"""Surveyed buildings whose figures and geometry are known exactly. They need no texture and no network."""

import base64
from dataclasses import replace

import numpy as np
import shapely

from windowsmith.core.formats.pictures import encode_jpeg
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.survey.building_shape import BuildingShape
from windowsmith.core.survey.facade import MEASURED, Facade, Opening
from windowsmith.core.survey.publishing import open_survey, publish
from windowsmith.core.survey.source import SurveySource

#: x, y, width and height of the openings of each wall that is long enough for them.
WINDOW = (1.0, 4.0, 2.0, 1.5)
DOOR = (4.0, 0.0, 1.0, 2.0)
SHORTEST_WALL_WITH_OPENINGS = 6
#: A red wall, with its top left quarter in white.
_PIXELS = np.full((60, 100, 3), (200, 0, 0), np.uint8)
_PIXELS[:30, :50] = 255
PICTURE = base64.b64encode(encode_jpeg(_PIXELS)).decode()


def rectangle(west=0, south=0, width=10, depth=8):
    """A footprint whose walls face south, east, north and west, in that order."""
    return bx.corners(np.array([west, south, west + width, south + depth], float))


def prism(footprint, foot=0.0, height=6.0):
    """The (n, 3, 3) triangles around a counter-clockwise footprint that is drawn up: its walls, its roof, its floor."""
    low = np.insert(footprint, 2, foot, axis=1)
    up = np.array([0, 0, height])
    triangles = []
    for left, right in zip(low, np.roll(low, -1, axis=0), strict=True):
        triangles += [[left, right, right + up], [left, right + up, left + up]]
    pieces = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shapely.Polygon(footprint)))
    floor = np.insert(shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3], 2, foot, axis=2)
    return np.concatenate([triangles, floor + up, floor[:, ::-1]])


def block(name, footprint=None, foot=0.0, height=6.0, **figures):
    """The facades of a flat-roofed building. `figures` go to each of them."""
    footprint = rectangle() if footprint is None else np.array(footprint, float)
    low = np.insert(footprint, 2, foot, axis=1)
    facades = [
        replace(wall(name, number, left, right, height), **figures)
        for number, (left, right) in enumerate(zip(low, np.roll(low, -1, axis=0), strict=True))
    ]
    shape = BuildingShape(
        footprint=[[footprint.tolist()]],
        foot=foot,
        top=foot + height,
        triangles=prism(footprint, foot, height).tolist(),
    )
    return [replace(facades[0], shape=shape), *facades[1:]]


def wall(name, number, left, right, height, boxes=None):
    """A measured facade between two points of its foot. `boxes` are its openings, each as a kind and a box."""
    length = float(np.linalg.norm(right - left))
    axes = np.array([(right - left) / length, [0, 0, 1]])

    def in_space(x, y, width, height):
        return (left + bx.corners(np.array([x, y, x + width, y + height])) @ axes).tolist()

    if boxes is None:
        boxes = [("window", WINDOW), ("door", DOOR)] if length >= SHORTEST_WALL_WITH_OPENINGS else []
    openings = [
        Opening(kind=kind, x=box[0], y=box[1], width=box[2], height=box[3], corners=in_space(*box))
        for kind, box in boxes
    ]
    windows = [opening for opening in openings if opening.kind == "window"]
    glass = sum(window.width * window.height for window in windows)
    return Facade(
        building=name,
        facade=number,
        status=MEASURED,
        has_windows=bool(windows),
        window_count=len(windows),
        window_ratio=round(glass / (length * height), 4),
        glass_area_m2=glass,
        estimated_glass_m2=0.0,
        visible_share=1.0,
        area_m2=round(length * height, 2),
        azimuth=round(float(np.degrees(np.arctan2(axes[0, 1], -axes[0, 0]))), 1) % 360,
        facade_type="repeated_single",
        wall_colour="maroon",
        wall_rgb="#c80000",
        outline=[[in_space(0, 0, length, height)]],
        openings=openings,
        picture=PICTURE,
        picture_box=[0, height, length, 0],
    )


def publish_facades(folder, facades, name="blocks", register=None):
    """Stores facades as an input of a folder's survey, and writes the survey's files."""
    with open_survey(folder) as database:
        database.store_input(SurveySource(path=None, name=name, unsaved_id=name), facades, None)
        if register:
            database.replace_register(register)
        publish(database)

"""Small inputs for the survey that need no network, and readers for what it writes."""

import csv
import sqlite3
from contextlib import closing

import numpy as np

from windowsmith.core.formats.labels import CocoWriter
from windowsmith.core.formats.pictures import encode_png
from windowsmith.core.shapes import boxes as bx

BLUE = (20, 30, 220)
RED = (110, 10, 10)


def rows(folder, name="facades.csv"):
    with (folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def query(folder, sql):
    with closing(sqlite3.connect(folder / "facades.sqlite")) as database:
        return database.execute(sql).fetchall()


def write_street(path, colour=BLUE):
    """A picture of 200 by 100 pixels. Its left half is a facade, of which one white window covers 30%."""
    picture = np.full((100, 200, 3), colour, np.uint8)
    picture[10:70, 10:60] = 255
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(picture))
    return path


def write_street_labels(path, *picture_names):
    """Labels the facade and the window of each `write_street` picture, and one more window outside the facade."""
    writer = CocoWriter("", ("window", "facade"))
    for name in picture_names:
        writer.add_picture(name, 200, 100)
        writer.add_outline("facade", bx.corners(np.array([0, 0, 100, 100])))
        writer.add_outline("window", bx.corners(np.array([10, 10, 60, 70])))
        writer.add_outline("window", bx.corners(np.array([120, 10, 150, 40])))
    writer.write(path)
    return path


def write_shed(path, length=8):
    """An OBJ file of a box with no texture, 5 m deep and 4 m high."""
    corners = [f"v {x} {y} {z}" for y in (0, 4) for x, z in ((0, 0), (0, 5), (length, 5), (length, 0))]
    faces = ["f 1 2 6 5", "f 2 3 7 6", "f 3 4 8 7", "f 4 1 5 8", "f 5 6 7 8"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(["o Shed", *corners, *faces, ""]))
    return path

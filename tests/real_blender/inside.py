"""Runs inside Blender. It answers the driver's questions, each a Python file in a folder, and never clicks anything."""

import json
import sys
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

FOLDER = Path(sys.argv[-1])


def area(kind="VIEW_3D"):
    return next(area for area in bpy.context.window_manager.windows[0].screen.areas if area.type == kind)


def region(name="WINDOW", kind="VIEW_3D"):
    return next(region for region in area(kind).regions if region.type == name)


def on_screen(x, y, where):
    return where.x + x, bpy.context.window_manager.windows[0].height - where.y - y


def pixel(point):
    return on_screen(*location_3d_to_region_2d(region(), area().spaces[0].region_3d, Vector(point)), region())


def windows():
    return {obj.name: obj for obj in bpy.context.scene.objects if "windowsmith" in obj}


def answer():
    question = FOLDER / "question.py"
    if question.exists():
        *statements, last = question.read_text().strip().splitlines()
        question.unlink()
        try:
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                exec("\n".join(statements), globals())
                result = {"value": eval(last)}
        except Exception:
            result = {"error": traceback.format_exc()}
        (FOLDER / "partial").write_text(json.dumps(result, default=list))
        (FOLDER / "partial").rename(FOLDER / "answer.json")
    return 0.05


bpy.app.timers.register(answer, first_interval=1, persistent=True)

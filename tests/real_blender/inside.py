"""Runs inside the real Blender, and does what the driver asks. Each request is a Python file in a shared folder.

The mouse and the keyboard are Blender's own simulated events, which take the same path as real ones. A function here
that yields takes several turns of Blender's main loop: between two turns, Blender handles its events and redraws.
"""

import ast
import inspect
import json
import sys
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_origin_3d
from mathutils import Vector

FOLDER = Path(sys.argv[-1])
ADDON = "bl_ext.user_default.windowsmith"
#: Seconds between two looks for a request.
IDLE_PAUSE = 0.02
#: Buttons are looked for this many pixels apart, which is less than the height of one.
PROBE_STEP = 18
#: The shares of a sidebar's width at which they are looked for. A row has up to two buttons, left of the tabs.
PROBE_COLUMNS = (0.3, 0.75)
MOST_PAGES = 5
#: Metres. A point this near to what a ray hits is on it.
ON_THE_SURFACE = 0.2
KEY_BY_LETTER = {" ": "SPACE", "-": "MINUS", "1": "ONE"}

pointer = [0, 0]
#: Where each control was last seen. The layout changes, so a place is checked again before it is used.
known_places = {}
#: The names of the add-on's classes whose drawing has run to its end.
drawn = set()


# The scene and the screen


def window():
    return bpy.context.window_manager.windows[0]


def area(kind="VIEW_3D"):
    return next(area for area in window().screen.areas if area.type == kind)


def has_area(kind):
    return any(area.type == kind for area in window().screen.areas)


def region(name="WINDOW", kind="VIEW_3D"):
    return next(region for region in area(kind).regions if region.type == name)


def addon_module(name):
    return sys.modules[f"{ADDON}.{name}"]


def status():
    return addon_module("scene.status").status


def windows():
    return {obj.name: obj for obj in bpy.context.scene.objects if "windowsmith" in obj}


def active():
    return bpy.context.view_layer.objects.active


def pixel_of_point(point):
    """Returns the pixel of Blender's window that shows a point of the scene."""
    x, y = location_3d_to_region_2d(region(), area().spaces[0].region_3d, Vector(point))
    return region().x + x, region().y + y


def is_in_sight(point):
    """Returns whether the viewport shows a point of the scene, with neither a panel nor a mesh before it."""
    view = area().spaces[0].region_3d
    pixel = location_3d_to_region_2d(region(), view, Vector(point))
    left, bottom, right, top = addon_module("scene.viewport.view").uncovered_box(area())
    if pixel is None or not (left < pixel.x < right and bottom < pixel.y < top):
        return False
    eye = region_2d_to_origin_3d(region(), view, pixel)
    line = Vector(point) - eye
    if (view.view_matrix.to_3x3() @ line).z > 0 or line.length > area().spaces[0].clip_end:
        return False
    is_hit, place, *_ = bpy.context.scene.ray_cast(bpy.context.evaluated_depsgraph_get(), eye, line.normalized())
    return is_hit and (place - Vector(point)).length < ON_THE_SURFACE


def corners_of(obj):
    return [list(obj.matrix_world @ vertex.co) for vertex in obj.data.vertices]


def preview():
    """Waits for what the viewport marks after a correction. Returns whether it removes, and its rectangles."""
    last_correction = addon_module("scene.edit.last_correction").last_correction
    while last_correction.is_preview_due():
        yield
    shown = last_correction.preview()
    if shown is None or not shown.caption:
        return False, []
    to_scene = addon_module("scene.edit.wall_plane").to_scene
    return shown.removes, to_scene(shown.table.building, shown.rectangles).tolist()


def pixel_of_texel(x, y):
    """Returns the pixel that shows a texel, counted from the top left of the Image Editor's image."""
    picture = region(kind="IMAGE_EDITOR")
    width, height = area("IMAGE_EDITOR").spaces[0].image.size
    across, up = picture.view2d.view_to_region(x / width, 1 - y / height, clip=False)
    return picture.x + across, picture.y + up


def middle_of(region):
    return region.x + region.width / 2, region.y + region.height / 2


def open_and_watch_panels():
    """Makes every panel start open, and notes in `drawn` each class that draws."""
    for cls in addon_module("panels").CLASSES:
        if issubclass(cls, bpy.types.Panel):
            bpy.utils.unregister_class(cls)
            cls.bl_options = set()
            bpy.utils.register_class(cls)
        if hasattr(cls, "draw"):
            cls.draw = noting(cls.draw, cls.__name__)


def noting(draw, name):
    def draw_and_note(self, context):
        draw(self, context)
        drawn.add(name)

    return draw_and_note


# The mouse and the keyboard


def send(kind, value, **details):
    window().event_simulate(kind, value, x=pointer[0], y=pointer[1], **details)


def move_to(pixel, **modifiers):
    pointer[:] = round(pixel[0]), round(pixel[1])
    send("MOUSEMOVE", "NOTHING", **modifiers)
    yield


def hover(pixel, **modifiers):
    # The first move only leaves the button that the pointer was on.
    for _ in range(2):
        yield from move_to(pixel, **modifiers)


def press(key, **modifiers):
    send(key, "PRESS", **modifiers)
    yield
    send(key, "RELEASE", **modifiers)
    yield


def type_text(text):
    for letter in text:
        key = KEY_BY_LETTER.get(letter, letter.upper())
        send(key, "PRESS", unicode=letter)
        send(key, "RELEASE")
    yield


def click(pixel, **modifiers):
    yield from hover(pixel)
    yield from press("LEFTMOUSE", **modifiers)


def drag(start, end, **modifiers):
    yield from hover(start, **modifiers)
    send("LEFTMOUSE", "PRESS", **modifiers)
    yield
    # A slider measures from where Blender noticed the drag, so the first move is a short one.
    for share in (0.15, 0.5, 1):
        yield from move_to(Vector(start).lerp(Vector(end), share), **modifiers)
    send("LEFTMOUSE", "RELEASE", **modifiers)
    yield


def search(text):
    """Runs the first menu entry that Blender's search finds."""
    yield from hover(middle_of(region()))
    yield from press("F3")
    yield from type_text(text)
    yield from press("RET")


# Finding controls


def control_under_pointer(kind):
    """Asks Blender what the pointer is on: returns a button's Python command, a property's name, or nothing."""
    with bpy.context.temp_override(area=area(kind), region=region("UI", kind)):
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            command = bpy.context.window_manager.clipboard
            return command.removeprefix("bpy.ops.").partition("(")[0]
        if bpy.context.property is not None:
            return bpy.context.property[1]
    return None


def find_control(name, kind="VIEW_3D"):
    """Leaves the pointer on a sidebar's operator button or property, which it finds by trying places."""
    if name in known_places:
        yield from hover(known_places[name])
        if control_under_pointer(kind) == name:
            return list(pointer)
    sidebar = region("UI", kind)
    yield from hover(middle_of(sidebar))
    for _ in range(MOST_PAGES):
        send("PAGE_UP", "PRESS")
        send("PAGE_UP", "RELEASE")
    yield
    for _ in range(MOST_PAGES):
        for y in range(sidebar.y + sidebar.height, sidebar.y, -PROBE_STEP):
            for share in PROBE_COLUMNS:
                yield from hover((sidebar.x + share * sidebar.width, y))
                control = control_under_pointer(kind)
                known_places[control] = list(pointer)
                if control == name:
                    return list(pointer)
        yield from press("PAGE_DOWN")
    raise LookupError(f"the sidebar has no {name}; it has {sorted(filter(None, known_places))}")


def click_button(operator_id, kind="VIEW_3D"):
    """Returns whether the click has left a job running."""
    yield from find_control(operator_id, kind)
    yield from press("LEFTMOUSE")
    return status().running


def show_tab(kind="VIEW_3D"):
    """Opens an editor's sidebar on the add-on's tab, which can only be chosen once the sidebar has been drawn."""
    area(kind).spaces[0].show_region_ui = True
    yield
    yield
    region("UI", kind).active_panel_category = "Windowsmith"
    area(kind).tag_redraw()
    yield


def click_tab():
    """Clicks down the open sidebar's tabs until it has found the add-on's."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - PROBE_STEP, sidebar.y, -2 * PROBE_STEP):
        yield from click((sidebar.x + sidebar.width - PROBE_STEP / 2, y))
        if sidebar.active_panel_category == "Windowsmith":
            return
    raise LookupError("the sidebar has no Windowsmith tab")


# Answering the driver


def evaluate(code):
    """Runs a request's statements, and returns the value of its last line, if that is an expression."""
    tree = ast.parse(code)
    last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, "request", "exec"), request_names)
    if last is None:
        return None
    value = eval(compile(ast.Expression(last.value), "request", "eval"), request_names)
    if inspect.isgenerator(value):
        value = yield from value
    return value


def serve():
    """Answers requests for good. It yields the seconds until its next turn."""
    request = FOLDER / "request.py"
    while True:
        if not request.exists():
            yield IDLE_PAUSE
            continue
        code = request.read_text()
        request.unlink()
        try:
            answer = {"value": (yield from evaluate(code))}
        except Exception:
            answer = {"error": traceback.format_exc()}
        (FOLDER / "answer.partial").write_text(json.dumps(answer, default=list))
        (FOLDER / "answer.partial").rename(FOLDER / "answer.json")
        # Blender redraws before the next request, so that it sees the effect of this one.
        yield


def take_turn():
    with bpy.context.temp_override(window=window()):
        return next(server) or 0


def open_file_later(path):
    """Opening a file frees the window that a turn runs in, so it gets a timer of its own."""

    def open_file():
        bpy.ops.wm.open_mainfile(filepath=str(path))

    bpy.app.timers.register(open_file)


#: A copy, so that a request cannot overwrite one of this file's names.
request_names = dict(globals())
server = serve()
bpy.app.timers.register(take_turn, persistent=True)

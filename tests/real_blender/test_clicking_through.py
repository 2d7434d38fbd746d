"""The whole workflow in a real Blender, with real mouse and key events. Screenshots stay in the test's folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from driver import ADDON, running

from windowsmith.core.formats.wavefront import write_obj
from windowsmith.training.synthetic.demo_building import generate_building

PROGRAM = os.environ.get("WINDOWSMITH_BLENDER")
TESTS = Path(__file__).parents[1]
#: Pixels of the sidebar's buttons, while it shows the two lines about a finished run.
FIND, ROW, SLIDER, NEXT_DOUBTFUL = (1090, 134), (1030, 346), (1090, 450), (1090, 476)
REMOVE, TOOL, FIND_SIMILAR, FOR_UNITY = (1150, 496), (1080, 562), (1022, 587), (1150, 706)
WINDOWS_PANEL, SURVEY_PANEL, SURVEY = (1010, 200), (1000, 431), (1070, 461)
BACKGROUND, CANCEL, ACCEPT = (600, 830), (1290, 958), (1425, 958)
FACE_THE_FRONT = """
from mathutils import Euler
view = area().spaces[0].region_3d
view.view_rotation, view.view_location, view.view_distance = Euler((1.5, 0, 0.2)).to_quaternion(), (0, -7, 8.5), 27
0"""
SET_UP = """
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.windowsmith.import_model(filepath=str(FOLDER / "demo.obj"))
space = area().spaces[0]
space.show_region_ui, space.shading.color_type, space.shading.light = True, "TEXTURE", "FLAT"
space.overlay.show_relationship_lines = space.overlay.show_cursor = False
bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / "demo.blend"))
bpy.ops.ed.undo_push(message="Start")
0"""


@pytest.fixture
def blender(models, tmp_path):
    if not PROGRAM:
        pytest.skip("set WINDOWSMITH_BLENDER to a Blender program; Xvfb, xdotool and ImageMagick are needed too")
    subprocess.run([sys.executable, TESTS.parent / "scripts" / "run.py", "zip", tmp_path], check=True)
    write_obj(generate_building(tmp_path).building, tmp_path / "demo.obj")
    with running(PROGRAM, next(tmp_path.glob("*.zip")), tmp_path) as started:
        started.ask(SET_UP)
        started.ask(FACE_THE_FRONT)
        started.hover(BACKGROUND)
        started.ask("region('UI').active_panel_category = 'Windowsmith'\narea().tag_redraw()")
        yield started
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


def front(x, storey):
    return x, -7, 14.85 - 3.1 * storey


def find_windows(blender):
    blender.click(FIND)
    blender.until("len(bpy.context.window.modal_operators)")
    blender.until("not bpy.context.window.modal_operators[:]", 240)
    blender.hover(BACKGROUND)


def correct(blender):
    count, width = "len(windows())", "round(bpy.context.view_layer.objects.active['width'], 2)"
    blender.click(TOOL)
    for number, (x, storey) in enumerate([(-10.5, 0), (-4.5, 0), (-1.5, 1), (-4.5, 2), (1.5, 3)]):
        blender.click(blender.at(front(x, storey)), holding="shift" if number else None)
    blender.click(REMOVE)
    blender.until(f"{count} == 124")
    blender.click(blender.at(front(-10.5, 0)))
    blender.until(f"{count} == 125")
    assert blender.ask(width) == pytest.approx(1.3, abs=0.1)
    blender.shot("added")
    # The wide window is not like the narrow one, and stays removed.
    blender.click(FIND_SIMILAR)
    blender.until(f"{count} == 128")
    blender.shot("similar")

    blender.click(blender.at(front(-1.5, 0)))
    before = blender.ask(width)
    edge = np.add(blender.ask("bpy.context.view_layer.objects.active.matrix_world.translation"), (before / 2, 0, 0))
    blender.drag(blender.at(edge), blender.at(edge + np.array([0.6, 0, 0])))
    assert blender.ask(width) == pytest.approx(before + 0.6, abs=0.06)
    blender.shot("resized")
    blender.keys("ctrl+z")
    assert blender.ask(width) == before
    blender.keys("ctrl+shift+z")
    blender.drag(blender.at((-5.3, -7, 2.6)), blender.at((-3.7, -7, 1.4)))
    blender.until(f"{count} == 129")
    assert blender.ask(width) == pytest.approx(1.6, abs=0.06)

    # Blender's own duplicate, moved off the wall and up.
    blender.keys("shift+d", "y", "minus", "1", "Return")
    blender.until("abs(bpy.context.view_layer.objects.active.matrix_world[1][3] + 7.005) < 1e-3")
    assert blender.ask("len({window['id'] for window in windows().values()})") == 130
    blender.keys("Delete")


def review(blender):
    blender.ask(
        "for n, name in enumerate(('window_70', 'window_71', 'window_72')): windows()[name]['score'] = 0.55 + n / 20\n0"
    )
    blender.search("Fit to Walls")
    blender.click(NEXT_DOUBTFUL)
    blender.hover(BACKGROUND)
    blender.shot("doubtful")
    blender.keys("k", "x", "Escape")
    assert blender.ask("windows()['window_70'].get('confirmed') and 'window_71' not in windows()")
    for end, is_hidden in ((60, True), (-45, False)):
        blender.drag(SLIDER, (SLIDER[0] + end, SLIDER[1]))
        assert blender.ask("windows()['window_72'].hide_viewport") == is_hidden
    blender.ask("bpy.context.scene.windowsmith.threshold = 0.5\n0")
    blender.click(ROW)
    # The list has scrolled to the last doubtful window, so the row is one of those before it.
    assert blender.ask("bpy.context.view_layer.objects.active.name") == "window_68"
    assert (
        blender.ask(
            "(area().spaces[0].region_3d.view_location - windows()['window_68'].matrix_world.translation).length"
        )
        < 0.01
    )
    blender.ask(FACE_THE_FRONT)


def test_find_correct_save_reopen_find_again_and_export(blender, tmp_path):
    find_windows(blender)
    assert blender.ask("len(windows())") == 129
    blender.shot("found")
    correct(blender)
    review(blender)

    state = "{w['id']: round(w['width'], 2) for w in windows().values()}"
    corrected = blender.ask(state)
    blender.hover(BACKGROUND)
    blender.keys("ctrl+s")
    blender.until("not bpy.data.is_dirty")
    blender.ask(
        "bpy.app.timers.register(lambda: bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath) and None)\n"
        "old = windows()['window_0'].session_uid\n0"
    )
    blender.until("windows()['window_0'].session_uid != old")
    blender.hover(BACKGROUND)
    blender.ask("region('UI').active_panel_category = 'Windowsmith'\narea().tag_redraw()")
    assert blender.ask("len([image for image in bpy.data.images if image.name.startswith('window')])") == 128
    find_windows(blender)
    assert blender.ask(state) == corrected

    uvs = "sum(corner.vector.length for mesh in bpy.data.meshes for corner in mesh.uv_layers[0].uv)"
    before = blender.ask(uvs)
    blender.click(FOR_UNITY)
    blender.until("any(area.type == 'FILE_BROWSER' for area in bpy.context.screen.areas)")
    blender.shot("export")
    blender.click(ACCEPT)
    blender.until("(FOLDER / 'demo.fbx').exists()")
    nodes = json.loads(subprocess.check_output([sys.executable, TESTS / "read_fbx.py", tmp_path / "demo.fbx"]))["nodes"]
    exported = {
        node["properties"]["id"]: round(node["properties"]["width"], 2) for node in nodes.values() if node["parent"]
    }
    assert (exported, blender.ask(uvs)) == (corrected, before)

    for button in (WINDOWS_PANEL, SURVEY_PANEL, SURVEY):
        blender.click(button)
    blender.until("not bpy.context.window.modal_operators[:]")
    assert blender.ask(f"len(sys.modules['{ADDON}.scene.status'].status.surveyed)") == 1
    blender.ask("bpy.context.scene.windowsmith.colouring = 'type'\n0")
    blender.hover(BACKGROUND)
    blender.shot("survey")


def test_prompts_drawn_in_the_image_editor(blender):
    blender.ask("""
area().type = "IMAGE_EDITOR"
space = area("IMAGE_EDITOR").spaces[0]
space.image, space.show_region_ui = bpy.data.images["demo_atlas.png"], True
def texel(x, y):
    main, (width, height) = region(kind="IMAGE_EDITOR"), bpy.data.images["demo_atlas.png"].size
    return on_screen(*main.view2d.view_to_region(x / width, 1 - y / height, clip=False), main)
0""")
    blender.hover(BACKGROUND)
    blender.keys("Home")
    blender.ask("region('UI', 'IMAGE_EDITOR').active_panel_category = 'Windowsmith'\narea('IMAGE_EDITOR').tag_redraw()")
    blender.click((1070, 102))
    blender.drag(blender.ask("texel(4, 10)"), blender.ask("texel(190, 220)"))
    blender.click(blender.ask("texel(336, 70)"))
    blender.keys("Escape")
    blender.shot("prompts")
    blender.click((1070, 134))
    blender.until("len(windows()) == 5", 120)


def choose_file(blender, menu_entry, name):
    blender.hover(BACKGROUND)
    blender.search(menu_entry)
    blender.until("any(area.type == 'FILE_BROWSER' for area in bpy.context.screen.areas)")
    if name:
        blender.ask(
            "params = area('FILE_BROWSER').spaces[0].params\n"
            f"params.directory, params.filename = bytes(FOLDER), {name!r}\n0"
        )
    blender.click(ACCEPT if name else CANCEL)


def test_a_city_model_through_the_file_menu_and_opening_a_file_during_a_run(blender, tmp_path):
    choose_file(blender, "Windows as CityGML", None)
    choose_file(blender, "Windows as CityGML", "city.gml")
    blender.until("(FOLDER / 'city.gml').exists()", 60)
    choose_file(blender, "Building Model", "city.gml")
    blender.until("len(bpy.data.objects) == 2 and not bpy.context.window.modal_operators[:]")
    blender.click(FIND)
    blender.until("len(bpy.context.window.modal_operators)")
    blender.ask("bpy.app.timers.register(lambda: bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath) and None)\n0")
    blender.until("len(bpy.data.objects) == 1")
    assert not psutil.Process(blender.ask("__import__('os').getpid()")).children()

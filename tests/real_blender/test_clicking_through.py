"""The add-on in a real Blender, worked with the mouse and the keyboard. Screenshots stay in pytest's folder.

All tests share one Blender, and each starts by opening a file. They need Xvfb and WINDOWSMITH_BLENDER.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from driver import CHECKOUT, ENGINE_PYTHON, PROGRAM, running_blender

from support import stand_in_engine
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.training.synthetic.demo_building import generate_building

pytestmark = pytest.mark.skipif(not PROGRAM, reason="set WINDOWSMITH_BLENDER to a Blender program, and install Xvfb")

#: The demo building's front wall is at this Y.
FRONT = -7
RED = (255, 25, 25)
AMBER = (255, 184, 13)
CYAN = (51, 255, 255)
GREEN = (51, 230, 51)
FACE_THE_FRONT = """
from mathutils import Euler
view = area().spaces[0].region_3d
view.view_rotation = Euler((1.5, 0, 0.2)).to_quaternion()
view.view_location = (-1.5, -7, 8)
view.view_distance = 19
"""
MAKE_START_FILE = """
bpy.context.preferences.system.use_region_overlap = False
bpy.data.batch_remove(list(bpy.data.objects))
bpy.ops.windowsmith.import_model(filepath=str(FOLDER / "demo.obj"))
viewport = area().spaces[0]
viewport.shading.color_type = "TEXTURE"
viewport.shading.light = "FLAT"
viewport.overlay.show_relationship_lines = False
viewport.overlay.show_cursor = False
"""
WIDTHS_BY_ID = "{window['id']: round(window['width'], 2) for window in windows().values()}"


def start_from(blender, name):
    """Opens a copy of a file, so that a test may save over it."""
    copy = shutil.copy(blender.folder / name, blender.folder / "demo.blend")
    blender.open_file(copy)
    blender.run("show_tab()")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder of the tests' files, and the generated building that is saved there as demo.obj."""
    folder = tmp_path_factory.mktemp("real_blender")
    generated = generate_building(folder)
    write_obj(generated.building, folder / "demo.obj")
    return folder, generated


@pytest.fixture(scope="module")
def index(models, tmp_path_factory):
    """The local stand-in for PyPI, from which Install Engine installs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stand_in_engine, "HAND_OVER", stand_in_engine.HAND_OVER.replace(sys.executable, ENGINE_PYTHON))
        with stand_in_engine.stand_in_index(tmp_path_factory.mktemp("index"), models) as running:
            yield running


@pytest.fixture(scope="module")
def started(demo, index):
    """Blender with the add-on's zip installed. It has saved the imported building as start.blend."""
    folder, _ = demo
    with running_blender(folder, index.variables) as blender:
        blender.run("open_and_watch_panels()")
        blender.run(MAKE_START_FILE + FACE_THE_FRONT)
        blender.run("bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / 'start.blend'))")
        yield blender


@pytest.fixture
def blender(started, request):
    """Blender on the building without windows. Nothing may raise in it during the test, not even while drawing."""
    logged_before = len(started.log())
    start_from(started, "start.blend")
    started.choose_engine(ENGINE_PYTHON)
    yield started
    started.screenshot(request.node.name)
    assert "Traceback" not in started.log()[logged_before:]


@pytest.fixture
def found(blender):
    """Blender on the building with its windows. The first test that needs them clicks Find Windows."""
    if not (blender.folder / "found.blend").exists():
        find_windows(blender)
        blender.run("hover(middle_of(region()))")
        blender.screenshot("searched")
        blender.run("bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / 'found.blend'))")
    start_from(blender, "found.blend")
    return blender


def find_windows(blender):
    assert blender.click_button("windowsmith.enrich"), blender.run("status().messages")
    (icon, text), *_ = blender.wait_for_job()
    assert icon == "CHECKMARK", text


def front_window(x, storey):
    """The middle of a window on the front wall. Storeys count from the top."""
    return x, FRONT, 14.85 - 3.1 * storey


def count_windows(blender):
    return blender.run("len(windows())")


def pixels_near(screenshot, colour):
    return int((abs(screenshot.astype(int) - colour).max(axis=2) < 30).sum())


def test_install_engine_and_then_check_the_installation(blender, index):
    blender.choose_engine("")
    blender.run("find_control('windowsmith.install_engine')")
    blender.screenshot("install")
    assert blender.click_button("windowsmith.install_engine")
    [(icon, text)] = blender.wait_for_job()
    assert (icon, text[:19]) == ("CHECKMARK", "The engine is ready"), text
    assert any(name.startswith("torch-") for name in index.downloads)
    assert Path(blender.run("str(addon_module('scene.engine').engine_python())")).is_relative_to(index.home)
    blender.click_button("windowsmith.doctor")
    assert [icon for icon, _ in blender.wait_for_job()] == ["CHECKMARK"]


def test_find_windows_and_the_overlay(found, demo):
    _, generated = demo
    assert count_windows(found) == len(generated.windows)
    assert pixels_near(found.screenshot("found"), RED) > 3000
    found.run("bpy.context.scene.windowsmith.overlay = False")
    assert pixels_near(found.screenshot("no_overlay"), RED) < 300


def test_the_tool_selects_adds_and_resizes(found):
    count = count_windows(found)
    found.click_button("wm.tool_set_by_id")
    for number, (x, storey) in enumerate([(-10.5, 0), (-4.5, 0), (-1.5, 1), (-4.5, 2), (1.5, 3)]):
        found.click_at(front_window(x, storey), shift=number > 0)
    found.click_button("windowsmith.remove")
    assert count_windows(found) == count - 5

    found.click_at(front_window(-10.5, 0))
    found.wait_for_job()
    assert count_windows(found) == count - 4
    assert found.run("active()['width']") == pytest.approx(1.3, abs=0.1)
    found.screenshot("added")
    found.click_button("windowsmith.find_similar")
    # One of the five was wider than the example, and stays removed.
    assert count_windows(found) == count - 1

    found.click_at(front_window(-1.5, 0))
    width = found.run("active()['width']")
    handle = np.add(found.run("active().matrix_world.translation"), (width / 2, 0, 0))
    found.drag_between(handle.tolist(), np.add(handle, (0.6, 0, 0)).tolist())
    assert found.run("active()['width']") == pytest.approx(width + 0.6, abs=0.06)
    found.press("Z", ctrl=True)
    assert found.run("active()['width']") == width

    found.drag_between((-5.3, FRONT, 2.6), (-3.7, FRONT, 1.4))
    found.wait_for_job()
    assert count_windows(found) == count
    assert found.run("active()['width']") == pytest.approx(1.6, abs=0.06)


def test_a_window_duplicated_off_its_wall_is_laid_back_with_its_own_id(found):
    count = count_windows(found)
    found.click_at(front_window(-1.5, 0))
    found.press("D", shift=True)
    found.run("type_text('y-1')")
    found.press("RET")
    found.wait_until(f"abs(active().matrix_world.translation.y - {FRONT - 0.005}) < 1e-3")
    assert len(found.run(WIDTHS_BY_ID)) == count + 1


def test_reviewing_with_keys_the_slider_and_the_list(found):
    found.run(
        "for obj in windows().values():\n"
        "    obj['score'] = 1.0\n"
        "for name, score in {'window_70': 0.55, 'window_71': 0.6, 'window_72': 0.65}.items():\n"
        "    windows()[name]['score'] = score"
    )
    found.run("search('Fit to Walls')")
    found.click_button("windowsmith.next_doubtful")
    assert found.run("active().name") == "window_70"
    assert pixels_near(found.screenshot("doubtful"), AMBER) > 100
    for key in ("K", "X", "ESC"):
        found.press(key)
    assert found.run("windows()['window_70'].get('confirmed')")
    assert not found.run("'window_71' in windows()")

    x, y = found.run("find_control('threshold')")
    found.run(f"drag({(x, y)}, ({x} + region('UI').width / 3, {y}))")
    assert found.run("bpy.context.scene.windowsmith.threshold") > 0.65
    assert found.run("[name for name, window in windows().items() if window.hide_viewport]") == ["window_72"]

    found.click_button("windowsmith_row")
    assert found.run("[window.name for window in bpy.context.selected_objects] == [active().name]")
    assert found.run("(area().spaces[0].region_3d.view_location - active().matrix_world.translation).length") < 1
    assert found.run("is_in_sight(active().matrix_world.translation)")


def test_a_wall_is_corrected_with_the_tools_keys_and_the_building_checked(found):
    count = count_windows(found)
    found.click_button("windowsmith.next_wall")
    for _ in range(3):
        if not found.run(f"is_in_sight({front_window(-4.5, 0)})"):
            found.press("RIGHT_ARROW")
    remove_button = found.run("find_control('windowsmith.remove')")

    found.drag_between((-11.7, FRONT, 16), (-3.3, FRONT, 13.7), ctrl=True)
    assert count_windows(found) == count - 3
    found.drag_between((-11.15, FRONT, 15.65), (-9.85, FRONT, 14.05))
    found.wait_for_job()
    removes, rectangles = found.run("preview()")
    assert (removes, len(rectangles)) == (False, 1)
    assert pixels_near(found.screenshot("preview"), CYAN) > 50
    found.press("RET")
    assert count_windows(found) == count - 1
    found.press("D")
    found.press("ESC")
    assert pixels_near(found.screenshot("door"), GREEN) > 50

    found.run("status().show_success('Done ' * 40, ['A warning. ' * 20] * 20)\narea().tag_redraw()")
    found.run(f"hover({remove_button})")
    assert found.run("control_under_pointer('VIEW_3D')") == "windowsmith.remove"

    found.press("C")
    assert found.run("addon_module('scene.edit.checked').is_checked(bpy.data.objects['Apartments'])")
    assert found.run("area().spaces[0].clip_end") < 100
    found.press("NUMPAD_4")
    found.wait_until("area().spaces[0].clip_end == 1000 and area().spaces[0].region_3d.is_perspective")


def test_blenders_own_box_takes_no_window_of_the_back_wall(found):
    selected_depths = "{round(obj.matrix_world.translation.y) for obj in windows().values() if obj.select_get()}"
    found.drag_between((-5.7, FRONT, 13), (-0.3, FRONT, 7.5))
    assert found.run(selected_depths) == [FRONT]
    found.run("area().spaces[0].shading.show_xray = True")
    found.drag_between((-5.7, FRONT, 13), (-0.3, FRONT, 7.5))
    assert set(found.run(selected_depths)) > {FRONT}


def test_corrections_survive_saving_and_a_new_run_and_reach_the_fbx(found):
    found.click_at(front_window(-1.5, 0))
    count = count_windows(found)
    found.click_button("windowsmith.split")
    assert count_windows(found) == count + 1
    found.click_at(front_window(-4.5, 1))
    found.press("DEL")
    assert count_windows(found) == count
    corrected = found.run(WIDTHS_BY_ID)
    found.press("S", ctrl=True)
    found.wait_until("not bpy.data.is_dirty")
    found.open_file(found.folder / "demo.blend")
    found.run("show_tab()")
    found.click_at((0, FRONT, 16.3))
    find_windows(found)
    assert found.run(WIDTHS_BY_ID) == corrected

    found.click_button("windowsmith.export_unity")
    assert found.choose_file(found.folder / "demo.fbx") == [["CHECKMARK", "Wrote demo.fbx"]]
    reader = CHECKOUT / "tests" / "support" / "read_fbx.py"
    nodes = json.loads(subprocess.check_output([sys.executable, reader, found.folder / "demo.fbx"]))["nodes"]
    exported = [node["properties"] for node in nodes.values() if node["parent"]]
    assert {window["id"]: round(window["width"], 2) for window in exported} == corrected


def test_the_survey_tints_the_walls_and_every_panel_draws(found):
    found.click_button("windowsmith.survey")
    [(icon, text)] = found.wait_for_job()
    assert icon == "CHECKMARK", text
    plain = found.screenshot("surveyed")
    found.run("bpy.context.scene.windowsmith.colouring = 'type'\narea().tag_redraw()")
    tinted = found.screenshot("tinted")
    assert (plain != tinted).any(axis=2).mean() > 0.1

    found.run("with bpy.context.temp_override(area=area()):\n    bpy.ops.wm.call_panel(name='WINDOWSMITH_PT_messages')")
    found.screenshot("messages")
    found.run("press('ESC')")
    # The search draws the Windows menu.
    found.run("search('Renumber')")
    found.run("area().type = 'IMAGE_EDITOR'\nshow_tab('IMAGE_EDITOR')")
    found.run(
        "area('IMAGE_EDITOR').type = 'PREFERENCES'\n"
        "bpy.context.preferences.active_section = 'ADDONS'\n"
        "bpy.context.window_manager.addon_search = 'Windowsmith'\n"
        "bpy.ops.preferences.addon_expand(module=ADDON)"
    )
    found.screenshot("preferences")
    every_class = found.run("[cls.__name__ for cls in addon_module('panels').CLASSES if hasattr(cls, 'draw')]")
    assert set(found.run("drawn")) == set(every_class)


def test_prompts_drawn_in_the_image_editor(blender):
    blender.run("area().type = 'IMAGE_EDITOR'\nshow_tab('IMAGE_EDITOR')")
    blender.run("area('IMAGE_EDITOR').spaces[0].image = bpy.data.images['demo_atlas.png']")
    blender.run("hover(middle_of(region('WINDOW', 'IMAGE_EDITOR')))")
    blender.run("press('HOME')")
    blender.click_button("windowsmith.add_prompt", "IMAGE_EDITOR")
    blender.run("drag(pixel_of_texel(4, 10), pixel_of_texel(190, 220))")
    blender.run("click(pixel_of_texel(336, 70))")
    blender.run("press('ESC')")
    blender.screenshot("prompts")
    blender.click_button("windowsmith.enrich", "IMAGE_EDITOR")
    blender.wait_for_job()
    assert count_windows(blender) == 5


def test_a_city_model_goes_out_and_comes_in_through_the_file_menu(found):
    found.run("search('Windows as CityGML')")
    found.wait_until("has_area('FILE_BROWSER')")
    found.run("press('ESC')")
    found.wait_until("not has_area('FILE_BROWSER')")

    found.run("search('Windows as CityGML')")
    (icon, text), *_ = found.choose_file(found.folder / "city.gml")
    assert icon == "CHECKMARK", text
    found.run("search('Building Model')")
    assert found.choose_file(found.folder / "city.gml") == [["CHECKMARK", "Imported 1 building"]]
    assert found.run("len(bpy.data.objects) - len(windows())") == 2


BREAK_THE_JOB = """
def broken_steps(self, context):
    yield addon_module("core.util.steps").Step(0, "Waiting", is_waiting=True)
    raise ZeroDivisionError("a fault of ours")

operator_class = addon_module("operators.enrich").WINDOWSMITH_OT_enrich
real_steps = operator_class.steps
operator_class.steps = broken_steps
"""


def test_an_unexpected_exception_leaves_no_job_running(started):
    start_from(started, "start.blend")
    started.run(BREAK_THE_JOB)
    try:
        started.click_button("windowsmith.enrich")
        started.wait_until("not window().modal_operators[:]")
    finally:
        started.run("operator_class.steps = real_steps")
    assert "ZeroDivisionError: a fault of ours" in started.log()
    assert started.run("bpy.ops.windowsmith.enrich.poll()")


@pytest.mark.parametrize("interruption", ["escape", "open a file"])
def test_an_interrupted_search_leaves_no_window_and_no_worker(blender, interruption, tmp_path):
    # An engine that never answers, so that the job cannot end before it is interrupted.
    silent_engine = tmp_path / "python"
    silent_engine.write_text("#!/bin/sh\nexec cat\n")
    silent_engine.chmod(0o755)
    blender.choose_engine(str(silent_engine))
    blender.click_button("windowsmith.enrich")
    blender.wait_until("status().job.is_waiting")
    process = psutil.Process(blender.process.pid)
    assert len(process.children()) == 1
    if interruption == "escape":
        blender.press("ESC")
    else:
        blender.open_file(blender.folder / "start.blend")
    assert not blender.run("status().running")
    assert count_windows(blender) == 0
    assert not process.children()

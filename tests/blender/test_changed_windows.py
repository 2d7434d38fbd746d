"""Whatever the user changes about a window makes it theirs, for a new run, the slider and exports alike."""

import bpy
import numpy as np
import pytest

from support.known_windows import LOW_SCORE, use_known_windows
from support.scene_helpers import image_node, outline_of, select, windows_in_scene
from windowsmith import api
from windowsmith.core.errors import EngineError
from windowsmith.scene import engine
from windowsmith.scene.edit.handlers import refit_changed_windows
from windowsmith.scene.edit.removing import remove
from windowsmith.scene.windows.objects import windows_by_building


@pytest.fixture
def windows(building, house, monkeypatch):
    use_known_windows(monkeypatch, house)
    return api.find_windows([building])


def shader(window):
    return window.active_material.node_tree.nodes["Principled BSDF"]


def shift_uvs(window):
    window.data.uv_layers[0].uv[0].vector.x += 0.01


def paint(window):
    image_node(window).image.pixels[0] = 0.123


def add_child(window):
    child = bpy.data.objects.new("Flower box", None)
    child.parent = window
    bpy.context.collection.objects.link(child)


def mark_seam(window):
    window.data.edges[0].use_seam = True


CHANGES = {
    "kind": lambda window: window.__setitem__("kind", "door"),
    "offset": lambda window: window.__setitem__("offset", 0.1),
    "property": lambda window: window.__setitem__("owner", "flat 2"),
    "name": lambda window: setattr(window, "name", "kitchen"),
    "place": lambda window: setattr(window, "delta_location", (0, 0.01, 0)),
    "shadow": lambda window: setattr(window, "visible_shadow", True),
    "colour": lambda window: setattr(window, "color", (1, 0, 0, 1)),
    "constraint": lambda window: window.constraints.new("LIMIT_SCALE"),
    "keyframe": lambda window: window.keyframe_insert("location"),
    "driver": lambda window: window.driver_add("pass_index"),
    "modifier": lambda window: window.modifiers.new("Thickness", "SOLIDIFY"),
    "vertex group": lambda window: window.vertex_groups.new(name="Hinge"),
    "shape key": lambda window: window.shape_key_add(name="Open"),
    "child": add_child,
    "uvs": shift_uvs,
    "uv map": lambda window: window.data.uv_layers.new(name="Lightmap"),
    "attribute": lambda window: window.data.attributes.new("wear", "FLOAT", "FACE"),
    "seam": mark_seam,
    "smooth": lambda window: window.data.shade_smooth(),
    "mesh name": lambda window: setattr(window.data, "name", "Pane"),
    "mesh property": lambda window: window.data.__setitem__("note", 1),
    "material name": lambda window: setattr(window.active_material, "name", "Glass"),
    "material setting": lambda window: setattr(window.active_material, "surface_render_method", "BLENDED"),
    "material property": lambda window: window.active_material.__setitem__("note", 1),
    "material keyframe": lambda window: shader(window).inputs["Alpha"].keyframe_insert("default_value"),
    "node input": lambda window: setattr(shader(window).inputs["Roughness"], "default_value", 0.05),
    "node setting": lambda window: setattr(image_node(window), "interpolation", "Closest"),
    "paint": paint,
}


def change_one_each(windows):
    """Returns the windows by the change that each got. At least one window is left untouched."""
    changed = dict(zip(CHANGES, windows[: len(CHANGES)], strict=True))
    for name, window in changed.items():
        CHANGES[name](window)
    return changed


def test_a_new_run_neither_updates_nor_removes_a_changed_window(building, windows):
    changed = change_one_each(windows)
    bpy.context.view_layer.update()
    before = {name: (outline_of(window).tolist(), window.active_material) for name, window in changed.items()}

    assert len(api.find_windows([building], offset=0.05)) == len(windows)
    assert windows[-1]["offset"] == 0.05
    assert {name: (outline_of(window).tolist(), window.active_material) for name, window in changed.items()} == before
    assert set(api.find_windows([building], threshold=1)) == set(changed.values())


def test_the_slider_hides_only_untouched_windows(building, windows):
    changed = change_one_each(windows)
    bpy.context.scene.windowsmith.threshold = 1
    assert [name for name, window in changed.items() if not window.visible_get()] == []
    assert set(windows_by_building()[building]) == set(changed.values())


def test_a_window_that_is_changed_while_hidden_is_exported_and_comes_back(building, windows):
    bpy.context.scene.windowsmith.threshold = 0.7
    noted, untouched, *_ = [window for window in windows if window["score"] == LOW_SCORE]
    noted["owner"] = "flat 2"
    assert noted in windows_by_building()[building]
    assert untouched not in windows_by_building()[building]
    bpy.context.scene.windowsmith.threshold = 0.8
    assert noted.visible_get()
    assert not untouched.visible_get()


def test_looking_at_a_window_does_not_change_it(building, windows, tmp_path):
    select(windows[0])
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    windows[1].hide_set(True)
    select(building)
    bpy.ops.windowsmith.renumber()
    bpy.ops.windowsmith.export_unity(filepath=str(tmp_path / "house.glb"))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "house.blend"))
    assert api.find_windows([bpy.data.objects["Apartments"]], threshold=1) == []


@pytest.mark.parametrize("content", [None, b"not a picture"])
def test_a_missing_or_damaged_wall_image_deletes_nothing(building, windows, tmp_path, content):
    material = building.active_material.copy()
    building.data.materials.append(material)
    for face in building.data.polygons:
        if (building.matrix_world.to_3x3() @ face.normal).y > 0.9:
            face.material_index = len(building.data.materials) - 1
    node = next(node for node in material.node_tree.nodes if node.type == "TEX_IMAGE")
    node.image = node.image.copy()
    node.image.filepath = str(tmp_path / "north.png")
    if content:
        (tmp_path / "north.png").write_bytes(content)
    north = {window for window in windows if np.allclose(outline_of(window)[:, 1], 9.005, atol=1e-3)}

    assert len(api.find_windows([building])) == len(windows)
    assert set(api.find_windows([building], threshold=1)) == north


@pytest.mark.parametrize("has_heir", [False, True])
def test_a_removed_windows_children_stay_where_they_are(building, windows, has_heir):
    add_child(windows[0])
    child = bpy.data.objects["Flower box"]
    child.location = (0.2, -0.9, 0.1)
    bpy.context.view_layer.update()
    place = np.array(child.matrix_world)

    remove([windows[0]], windows[-1] if has_heir else None)
    bpy.context.view_layer.update()
    assert child.parent == (windows[-1] if has_heir else building)
    assert np.allclose(child.matrix_world, place, atol=1e-5)


def test_a_moved_window_is_still_refitted_after_the_engine_failed(windows, monkeypatch):
    def fail(*arguments, **options):
        raise EngineError("The engine stopped.")

    windows[0].location.x -= 0.5
    with monkeypatch.context() as patch:
        patch.setattr(engine, "run", fail)
        with pytest.raises(EngineError):
            refit_changed_windows()
    assert refit_changed_windows() == 1
    assert [window for window in windows_in_scene() if "confirmed" in window] == [windows[0]]


def test_a_painted_crop_survives_one_move_after_another(windows):
    image = image_node(windows[0]).image
    paint(windows[0])
    image.pack()
    for _ in range(2):
        windows[0].location.x -= 0.2
        assert refit_changed_windows() == 1
        assert image_node(windows[0]).image == image

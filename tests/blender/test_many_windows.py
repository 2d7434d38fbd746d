"""The short cuts that keep thousands of windows quick give the same scene as the long way would."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.known_windows import LOW_SCORE, use_known_windows
from support.scene_helpers import census, reported_windows, select, windows_in_scene
from windowsmith import api
from windowsmith.core.settings import Settings
from windowsmith.core.shapes.outlines import transformed
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene.find_windows import enrich
from windowsmith.scene.mesh_arrays import vertex_positions
from windowsmith.scene.read.coordinates import to_metres
from windowsmith.scene.windows import factory, from_outlines
from windowsmith.scene.windows.index import index


@pytest.fixture
def windows(building, house, monkeypatch):
    use_known_windows(monkeypatch, house)
    return api.find_windows([building], crops="atlas")


def drawn():
    """The windows that the viewport's dependency graph hands to the renderer."""
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    return {instance.object.name for instance in instances if "windowsmith" in instance.object}


def test_each_window_has_a_mesh_of_its_own(windows):
    assert len(bpy.data.meshes) == len(windows) + 1
    assert len({window.data.uv_layers[0].uv[0].vector[:] for window in windows}) > 1
    for window in windows:
        assert window.data.name == window.name
        assert np.allclose(window.dimensions, np.ptp(vertex_positions(window.data), axis=0))
        assert np.allclose(window.dimensions[:2], (window["width"], window["height"]), atol=1e-3)
        assert window.data.polygons[0].normal.z == pytest.approx(1)


def test_all_meshes_are_made_before_any_object(building, house, monkeypatch):
    """Blender goes over every object to give a mesh its material."""
    object_counts = []
    new_mesh = factory.new_mesh

    def counting(*arguments):
        object_counts.append(len(bpy.data.objects))
        return new_mesh(*arguments)

    monkeypatch.setattr(factory, "new_mesh", counting)
    use_known_windows(monkeypatch, house)
    windows = api.find_windows([building], crops="atlas")
    assert object_counts == [1] * len(windows)


def test_a_repeated_search_touches_only_what_differs(building, windows):
    before = census()
    meshes = [window.data.session_uid for window in windows]
    api.find_windows([building], crops="atlas")
    assert [window.data.session_uid for window in windows] == meshes
    assert census() == before

    assert api.find_windows([building], crops="atlas", offset=0.02) == windows
    assert {window["offset"] for window in windows} == {0.02}
    assert census() == before
    assert api.find_windows([building], threshold=1) == []


def test_a_window_that_was_kept_keeps_its_page_when_the_others_get_a_new_one(building, windows):
    kept, *others = windows
    select(kept)
    bpy.ops.windowsmith.keep()
    old_page = kept.active_material
    api.find_windows([building], crops="atlas", offset=0.02)
    assert kept.active_material == old_page
    [new_page] = {window.active_material for window in others}
    assert (old_page.users, new_page.users) == (1, len(others))
    assert api.find_windows([building], threshold=1) == [kept]


def test_stopping_a_second_run_near_its_end_leaves_the_first_ones_windows(building, windows):
    before = census()
    steps = enrich([building], Settings(crops="atlas", offset=0.02))
    while next(steps).done < 0.97:
        pass
    assert census() != before
    steps.close()
    assert census() == before
    assert {window["offset"] for window in windows} == {Settings().offset}


@pytest.mark.parametrize("rebuilds_between", [False, True])
def test_the_slider_hides_and_shows_windows_in_the_viewport(building, windows, rebuilds_between):
    everything = {window.name for window in windows}
    sure = {window.name for window in windows if window["score"] > LOW_SCORE}
    bpy.context.scene.windowsmith.threshold = 0.7
    assert drawn() == {window.name for window in windows_in_scene() if window.visible_get()} == sure
    if rebuilds_between:
        bpy.ops.object.empty_add()
        assert drawn() == sure
    building.location.x += 100
    bpy.context.scene.windowsmith.threshold = 0.5
    assert all(window.matrix_world.translation.x > 50 for window in windows)
    assert drawn() == {window.name for window in windows_in_scene() if window.visible_get()} == everything
    assert not index.pending


def test_the_buildings_of_a_city_share_pages_batch_by_batch(building, windows, monkeypatch):
    reported = reported_windows(building)[:3]
    to_building = np.linalg.inv(to_metres(building))
    given = [
        replace(window, outline=transformed(to_building, np.array(window.outline)).tolist()) for window in reported
    ]
    bpy.ops.windowsmith.remove_all()
    found = {}
    for number in range(3):
        twin = building.copy()
        twin.data = building.data.copy()
        twin.location.x += 100 * (number + 1)
        bpy.context.collection.objects.link(twin)
        found[twin] = [replace(window, id=f"{number} {window.id}") for window in given[: number + 1]]
    monkeypatch.setattr(from_outlines, "_BUILDINGS_AT_ONCE", 2)

    run_blocking(from_outlines.make_windows_from_outlines(found, Settings(crops="atlas")))
    assert [len(twin.children) for twin in found] == [1, 2, 3]
    first, second, third = ({window.active_material for window in twin.children} for twin in found)
    assert len(first) == len(third) == 1
    assert first == second != third
    assert api.find_windows(list(found), threshold=1) == []

"""A building's records survive whatever Blender does to it without moving it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.city_checks import assert_real_openings
from support.known_windows import LOW_SCORE, use_known_windows
from support.scene_helpers import image_node, outline_of, reported_windows, select, windows_in_scene
from windowsmith import api
from windowsmith.core.model import Layout
from windowsmith.core.settings import ExportSettings, Settings
from windowsmith.core.shapes.outlines import transformed
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene import engine
from windowsmith.scene.export.files import export_meshes
from windowsmith.scene.read.buildings import read_buildings
from windowsmith.scene.read.coordinates import to_metres
from windowsmith.scene.windows.from_outlines import make_windows_from_outlines
from windowsmith.scene.windows.index import index
from windowsmith.scene.windows.objects import windows_by_building
from windowsmith.scene.windows.origins import CITY_LINK, mark_imported, windows_by_source
from windowsmith.scene.windows.repair import repair_scene
from windowsmith.scene.windows.reporting import describe_windows
from windowsmith.scene.windows.searched import is_searched, is_wholly_searched

ops = bpy.ops.windowsmith


@pytest.fixture(autouse=True)
def known_windows(addon, house, monkeypatch):
    use_known_windows(monkeypatch, house)


@pytest.fixture
def corrected(building):
    """The house, 50 m from the origin, with one window deleted by Blender and one noted."""
    building.location = (50, 3, 0)
    deleted, noted, *_ = api.find_windows([building])
    bpy.data.objects.remove(deleted)
    noted["owner"] = "flat 2"
    return building


def find(*buildings, **settings):
    return api.find_windows(buildings, **settings)


def middles(building):
    """Returns where a building's windows are in the scene, to a centimetre and in order."""
    found = [np.mean(window.outline, axis=0) for window in reported_windows(building)]
    return sorted((middle + 1e-3).round(2).tolist() for middle in found)


def searched_share(building):
    [snapshot], _ = run_blocking(read_buildings([building], Settings()))
    return snapshot.building.searched[snapshot.building.texture_of >= 0].mean()


def assert_ids_are_unique():
    assert len({window["id"] for window in windows_in_scene()}) == len(windows_in_scene())


def assert_only_the_noted_are_the_users(building):
    assert all("owner" in window for window in find(building, threshold=1))


def duplicate(*objects, shift=100):
    """Returns the copy of the last object."""
    select(*objects)
    bpy.ops.object.duplicate()
    copy = bpy.context.active_object
    for obj in bpy.context.selected_objects:
        if obj.parent is None:
            obj.location.x += shift
    bpy.context.view_layer.update()
    return copy


def join(*objects):
    select(*objects)
    bpy.ops.object.join()
    return objects[-1]


def apply_transform(building):
    select(building)
    bpy.ops.object.transform_apply()


def apply_to_everything(building):
    select(*windows_in_scene(), building)
    bpy.ops.object.transform_apply()


def set_origin(building):
    select(building)
    bpy.context.scene.cursor.location = (7, -40, 2)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")


def apply_and_model(building):
    apply_transform(building)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("operation", [apply_transform, apply_to_everything, set_origin, apply_and_model])
def test_new_coordinates_change_nothing(corrected, operation):
    before = middles(corrected)
    operation(corrected)
    assert searched_share(corrected) == 1
    find(corrected)
    assert middles(corrected) == before
    assert_only_the_noted_are_the_users(corrected)


def test_hidden_windows_and_spares_come_back_in_place_after_apply_transform(building):
    find(building, threshold=0.5)
    building.location.x = 50
    before = middles(building)
    doubtful = [window for window in windows_in_scene() if window["score"] == LOW_SCORE]
    building.location.x = 0
    bpy.context.scene.windowsmith.threshold = 0.7
    building.location.x = 50
    apply_transform(building)
    bpy.context.scene.windowsmith.threshold = 0.5
    assert middles(building) == before

    assert len(find(building, threshold=0.7)) == len(before) - len(doubtful)
    set_origin(building)
    bpy.context.scene.windowsmith.threshold = 0.4
    assert middles(building) == before


def test_a_model_in_centimetres_on_its_side_stays_upright_in_metres_after_apply_transform(building):
    building.rotation_euler.x = 0
    building.scale = (100, 100, 100)
    find(building, up="y", unit="cm")
    before = middles(building)
    apply_transform(building)
    assert middles(building) == before


def test_a_transform_that_is_applied_during_a_run(building, monkeypatch):
    building.location.x = 50
    find(building)
    before = middles(building)
    ops.remove_all()
    run = engine.run

    def run_and_apply(*arguments, **options):
        answer = yield from run(*arguments, **options)
        apply_transform(building)
        return answer

    monkeypatch.setattr(engine, "run", run_and_apply)
    find(building)
    assert middles(building) == before


def test_a_copy_without_windows_is_unsearched_and_gets_its_own(corrected):
    copy = duplicate(corrected)
    assert searched_share(copy) == 0
    assert searched_share(corrected) == 1
    find(copy, corrected)
    assert np.allclose(middles(copy), np.add(middles(corrected), (100, 0, 0)))
    assert_ids_are_unique()


def test_a_copy_with_windows_keeps_the_corrections_under_new_ids(corrected):
    ids = {window["id"] for window in corrected.children}
    copy = duplicate(*corrected.children, corrected)
    assert searched_share(copy) == 1
    assert_ids_are_unique()
    assert {window["id"] for window in corrected.children} == ids
    assert len(find(copy)) == len(ids)
    assert_only_the_noted_are_the_users(copy)
    assert len(corrected.children) == len(ids)


def test_a_copy_does_not_count_the_windows_that_its_deleted_original_left_behind(corrected):
    expected = np.add(middles(corrected), (100, 0, 0))
    copy = duplicate(corrected)
    select(corrected)
    bpy.ops.object.delete()
    assert middles(copy) == []
    find(copy)
    assert np.allclose(middles(copy), expected)


def test_instances_that_are_made_real_each_get_their_own_windows(corrected):
    before = middles(corrected)
    collection = bpy.data.collections.new("House")
    for obj in (corrected, *corrected.children):
        collection.objects.link(obj)
    for shift in (100, 200):
        bpy.ops.object.collection_instance_add(collection="House", location=(shift, 0, 0))
        bpy.ops.object.duplicates_make_real()

    row = [bpy.data.objects[name] for name in ("Apartments", "Apartments.001", "Apartments.002")]
    find(*row)
    for building, shift in zip(row, (0, 100, 200), strict=True):
        assert np.allclose(middles(building), np.add(before, (shift, 0, 0)))
    assert_ids_are_unique()


@pytest.mark.parametrize("with_windows", [False, True])
def test_an_appended_building(corrected, tmp_path, with_windows):
    before = middles(corrected)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "house.blend")) as (source, target):
        target.objects = source.objects if with_windows else ["Apartments"]
    for obj in target.objects:
        bpy.context.collection.objects.link(obj)

    appended = bpy.data.objects["Apartments"]
    assert searched_share(appended) == with_windows
    find(appended)
    assert middles(appended) == before
    assert_only_the_noted_are_the_users(appended)


def test_a_linked_building_without_its_windows_is_not_blind(corrected, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "house.blend"), link=True) as (_, target):
        target.objects = ["Apartments"]
    bpy.context.collection.objects.link(target.objects[0])
    assert searched_share(target.objects[0]) == 0


def group_under_an_empty(building, *, below_the_building):
    empty = bpy.data.objects.new("Windows", None)
    empty.location = (1, 2, 3)
    empty.parent = building if below_the_building else None
    bpy.context.collection.objects.link(empty)
    select(*windows_in_scene(), empty)
    bpy.ops.object.parent_set(keep_transform=True)
    return empty


@pytest.mark.parametrize("below_the_building", [False, True])
def test_windows_under_an_empty_stay_the_buildings(corrected, below_the_building):
    before = middles(corrected)
    empty = group_under_an_empty(corrected, below_the_building=below_the_building)
    apply_transform(corrected)
    assert middles(corrected) == before
    find(corrected)
    assert middles(corrected) == before
    assert len(index.of(corrected).objects) == len(before)

    window = windows_in_scene()[0]
    top = outline_of(window)[:, 2].max()
    select(window)
    ops.reshape(top=0.2)
    bpy.context.view_layer.update()
    assert window.parent == empty
    assert outline_of(window)[:, 2].max() == pytest.approx(top + 0.2, abs=1e-3)


@pytest.mark.parametrize("below_the_building", [False, True])
def test_grouped_windows_are_copied_and_joined_with_their_building(corrected, below_the_building):
    empty = group_under_an_empty(corrected, below_the_building=below_the_building)
    copy = duplicate(empty, *windows_in_scene(), corrected)
    both = sorted(middles(corrected) + middles(copy))
    assert len(middles(copy)) == len(middles(corrected))
    assert middles(join(copy, corrected)) == both


@pytest.mark.parametrize("is_copy_repaired", [False, True])
@pytest.mark.parametrize("into_the_copy", [False, True])
def test_joined_buildings_keep_their_windows_and_corrections(corrected, is_copy_repaired, into_the_copy):
    before = middles(corrected)
    copy = duplicate(*corrected.children, corrected)
    if is_copy_repaired:
        repair_scene()
    apply_transform(copy)
    joined = join(corrected, copy) if into_the_copy else join(copy, corrected)

    both = before + np.add(before, (100, 0, 0)).tolist()
    assert np.allclose(middles(joined), both)
    assert searched_share(joined) == 1
    find(joined)
    assert np.allclose(middles(joined), both)
    assert_ids_are_unique()
    assert len(find(joined, threshold=1)) == 2


@pytest.mark.parametrize("into_the_copy", [False, True])
def test_joining_with_an_unsearched_building_leaves_that_one_unsearched(corrected, into_the_copy):
    before = middles(corrected)
    copy = duplicate(corrected)
    joined = join(corrected, copy) if into_the_copy else join(copy, corrected)
    assert middles(joined) == before
    assert searched_share(joined) == 0.5
    assert not is_wholly_searched(joined)


def test_a_wall_that_is_separated_takes_its_windows_along_and_brings_them_back(corrected):
    before = middles(corrected)
    select(corrected)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for face in corrected.data.polygons:
        face.select = (corrected.matrix_world.to_3x3() @ face.normal).y > 0.9
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.separate()
    bpy.ops.object.mode_set(mode="OBJECT")
    wall = bpy.data.objects["Apartments.001"]

    assert len(middles(wall)) == 16
    find(corrected, wall)
    assert sorted(middles(wall) + middles(corrected)) == before
    find(join(wall, corrected))
    assert middles(corrected) == before


def test_joined_windows_count_as_several_and_stay_so(corrected):
    before = middles(corrected)
    joined = join(*windows_in_scene()[10:20])
    ops.fit_to_walls()
    find(corrected)
    assert len(joined.data.polygons) == 10
    assert middles(corrected) == before
    assert len(index.of(corrected).objects) == len(before)
    assert len({window.id for window in reported_windows(corrected)}) == len(before)
    with pytest.raises(RuntimeError, match="holds several windows"):
        ops.reshape(top=0.1)


def test_an_arrayed_window_counts_as_several_and_a_thick_one_as_one(corrected):
    count = len(middles(corrected))
    arrayed, thick, *_ = windows_in_scene()
    array = arrayed.modifiers.new("Array", "ARRAY")
    array.relative_offset_displace = (0, 1.2, 0)
    array.count = 3
    arrayed.modifiers.new("Thickness", "SOLIDIFY")
    thick.modifiers.new("Thickness", "SOLIDIFY")
    assert len(middles(corrected)) == count + 2


def test_a_building_whose_windows_were_joined_into_it_is_not_blind(corrected):
    join(*windows_in_scene(), corrected)
    assert searched_share(corrected) == 0


def test_a_blind_building_stays_blind_when_renamed_copied_and_reopened(building, tmp_path):
    select(*find(building))
    bpy.ops.object.delete()
    building.name = "Barn"
    duplicate(building)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "barn.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "barn.blend"))
    assert [searched_share(obj) for obj in bpy.data.objects] == [1, 1]
    assert find(*bpy.data.objects) == []


def test_walls_that_a_modifier_adds_are_not_blind(corrected):
    count = len(middles(corrected))
    array = corrected.modifiers.new("Terrace", "ARRAY")
    array.relative_offset_displace = (2, 0, 0)
    assert not is_wholly_searched(corrected)
    assert len(find(corrected)) == 2 * count + 1
    assert searched_share(corrected) == 1


@pytest.mark.parametrize("origin_y", [0, 7, 23])
def test_walls_that_an_applied_mirror_adds_are_not_blind(corrected, origin_y):
    before = middles(corrected)
    apply_transform(corrected)
    # On the west wall, so that the two halves share its vertices.
    bpy.context.scene.cursor.location = (38, origin_y, 0)
    bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    corrected.modifiers.new("Twin", "MIRROR")
    bpy.ops.object.modifier_apply(modifier="Twin")

    # Of the 16 triangles, the west wall's two are not repeated.
    assert searched_share(corrected) == 16 / 30
    find(corrected)
    after = middles(corrected)
    assert [middle for middle in after if middle[0] > 38.1] == [middle for middle in before if middle[0] > 38.1]
    assert any(middle[0] < 37.9 for middle in after)
    assert searched_share(corrected) == 1
    assert_only_the_noted_are_the_users(corrected)


def test_only_the_selected_faces_count_as_searched(building):
    assert not is_searched(building)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    building.data.polygons[2].select = True
    building.data.polygons[3].select = True
    bpy.ops.object.mode_set(mode="EDIT")
    ops.enrich(where="FACES")
    ops.add_window(point=(3, 9, 3.6), corner=(2, 9, 3.1))
    apply_transform(building)

    [snapshot], _ = run_blocking(read_buildings([building], Settings()))
    assert np.flatnonzero(snapshot.building.searched).tolist() == [2, 3]
    assert is_searched(building)
    assert not is_wholly_searched(building)
    find(building)
    assert is_wholly_searched(building)


@pytest.mark.parametrize("options", [{}, {"materials": "separate"}, {"materials": "glass"}, {"join": True}])
def test_an_obj_export_comes_back_through_blenders_own_importer(corrected, tmp_path, options):
    count = len(middles(corrected))
    export_meshes([corrected], tmp_path, "house", ["obj"], ExportSettings(**options), np.zeros(3))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.wm.obj_import(filepath=str(tmp_path / "house.obj"))

    snapshots, _ = run_blocking(read_buildings(list(bpy.data.objects), Settings()))
    assert [snapshot.building.name for snapshot in snapshots] == ["Apartments"]
    building = bpy.data.objects["Apartments"]
    assert len(middles(building)) == count
    assert is_wholly_searched(building)


def test_windows_lead_back_to_the_coordinates_of_their_import(building):
    twin = duplicate(building)
    for obj in (building, twin):
        obj[CITY_LINK] = f"link of {obj.name}"
        mark_imported(obj)
    find(building, twin)

    def as_imported(obj):
        repair_scene()
        outlines = {}
        for source in windows_by_source(obj, windows_by_building()[obj]):
            [windows] = describe_windows("", source.windows, source.to_imported).values()
            outlines[source.link] = np.array([window.outline for window in windows])
        return outlines

    before = as_imported(building) | as_imported(twin)
    apply_transform(twin)
    set_origin(building)
    after = as_imported(join(twin, building))
    assert after.keys() == before.keys()
    assert all(np.allclose(after[link], before[link], atol=1e-3) for link in before)


def test_windows_found_elsewhere_keep_their_labels_and_behave_as_found_ones(building):
    find(building)
    layout = Layout(floor=1, column=2, type=3, inferred=True)
    given = []
    for number, window in enumerate(reported_windows(building)):
        outline = transformed(np.linalg.inv(to_metres(building)), np.array(window.outline)).tolist()
        given.append(replace(window, id=f"given {number}", wall=7, outline=outline).with_layout(layout))
    in_the_air = replace(given[0], name="window_99", id="lost", outline=np.add(given[0].outline, 30).tolist())
    ops.remove_all()

    made = run_blocking(make_windows_from_outlines({building: [*given, in_the_air]}, Settings()))
    labels = [(window.name, window.id, window.score, window.wall, window.layout) for window in [*given, in_the_air]]
    assert [(w.name, w.id, w.score, w.wall, w.layout) for w in reported_windows(building)] == labels
    assert image_node(made[0]).image.packed_file
    assert searched_share(building) == 1

    ops.add_window(point=(3, 9, 3.6), corner=(2, 9, 3.1))
    added = bpy.context.active_object
    # It stands between two columns, and so starts the one after that on its left.
    assert (added["floor"], added["column"], added["type"], added.get("inferred")) == (1, 3, 4, None)
    assert find(building, threshold=1) == [added]


def test_a_subdivided_building_gives_valid_city_polygons(corrected, tmp_path):
    count = len(middles(corrected))
    corrected.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    apply_transform(corrected)
    bpy.ops.object.modifier_apply(modifier="Finer")
    ops.export_city(filepath=str(tmp_path / "house.gml"))
    assert len(assert_real_openings(tmp_path / "house.gml")) == count

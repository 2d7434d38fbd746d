"""Join keeps each building's own corrections, though no Windowsmith operator runs between Blender's."""

import bpy
import numpy as np
import pytest

from support.known_windows import use_known_windows
from support.scene_helpers import reported_windows, select, windows_in_scene
from windowsmith import api
from windowsmith.scene.windows.repair import repair_scene
from windowsmith.scene.windows.searched import is_wholly_searched

pytestmark = pytest.mark.usefixtures("found")


@pytest.fixture
def found(building, house, monkeypatch):
    use_known_windows(monkeypatch, house)
    building.location = (50, 3, 0)
    api.find_windows([building])


def place_of(window):
    """Returns a window's middle in the scene, to a decimetre."""
    bpy.context.view_layer.update()
    return tuple((np.array(window.matrix_world.translation) + 0.013).round(1))


def notes_by_place():
    return sorted((place_of(window), window.get("owner", "")) for window in windows_in_scene())


def correct(building, number):
    """Deletes one window and writes a note on another. Each number picks other ones."""
    windows = sorted(building.children, key=place_of)
    windows[2 * number + 1]["owner"] = f"flat {number}"
    bpy.data.objects.remove(windows[2 * number])


def duplicate(building, shift, *, linked):
    select(*building.children, building)
    bpy.ops.object.duplicate(linked=linked)
    copy = bpy.context.active_object
    copy.location.x += shift
    return copy


def join(*objects):
    select(*objects)
    bpy.ops.object.join()
    return objects[-1]


def assert_is_whole(building, expected):
    """It has the expected windows and counts as searched, and a new run changes none of them."""
    assert len(reported_windows(building)) == len(expected)
    assert notes_by_place() == expected
    assert is_wholly_searched(building)
    api.find_windows([building])
    assert notes_by_place() == expected
    assert len(api.find_windows([building], threshold=1)) == sum(bool(note) for _, note in expected)


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("is_repaired", [False, True])
@pytest.mark.parametrize("host", [0, 2])
def test_several_copies_keep_their_own_corrections(building, linked, is_repaired, host):
    row = [building, *(duplicate(building, shift, linked=linked) for shift in (300, 100, 200))]
    # Join goes by the order of the collection, which need not be the order in which the copies were made.
    bpy.context.collection.objects.unlink(row[1])
    bpy.context.collection.objects.link(row[1])
    if is_repaired:
        repair_scene()
    for number, copy in enumerate(row):
        correct(copy, number)
    expected = notes_by_place()
    assert_is_whole(join(*row, row[host]), expected)


def test_one_join_after_another_with_a_move_between(building):
    row = [building, *(duplicate(building, shift, linked=False) for shift in (100, 200))]
    for number, copy in enumerate(row):
        correct(copy, number)
    for copy in row[:2]:
        copy.location.y += 70
    expected = notes_by_place()
    for copy in row[:2]:
        copy.location.y -= 70
    join(row[0], row[1]).location.y += 70
    assert_is_whole(join(row[1], row[2]), expected)


@pytest.mark.parametrize("hides_doubtful", [False, True])
def test_an_appended_building_that_is_joined_at_once(building, tmp_path, hides_doubtful):
    correct(building, 0)
    expected = notes_by_place()
    if hides_doubtful:
        bpy.context.scene.windowsmith.threshold = 0.7
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "house.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "house.blend")) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.collection.objects.link(obj)

    bpy.ops.mesh.primitive_cube_add(location=(0, -40, 0))
    # Without one, Blender 4.2 gives the cube the house's material.
    bpy.context.active_object.data.materials.append(bpy.data.materials.new("Plain"))
    host = join(bpy.data.objects["Apartments"], bpy.context.active_object)
    bpy.context.scene.windowsmith.threshold = 0.5
    assert_is_whole(host, expected)


@pytest.mark.parametrize("into_a_piece", [False, True])
def test_walls_that_are_separated_and_joined_again(building, into_a_piece):
    correct(building, 0)
    expected = notes_by_place()
    select(building)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.edge_split()
    bpy.ops.mesh.separate(type="LOOSE")
    bpy.ops.object.mode_set(mode="OBJECT")
    pieces = [obj for obj in bpy.data.objects if obj.name.startswith("Apartments.")]
    assert_is_whole(join(building, *pieces) if into_a_piece else join(*pieces, building), expected)


def test_a_join_that_is_undone_and_made_otherwise(building):
    names = [building.name, *(duplicate(building, shift, linked=True).name for shift in (100, 200))]
    for number, name in enumerate(names):
        correct(bpy.data.objects[name], number)
    expected = notes_by_place()
    bpy.ops.ed.undo_push(message="before")
    repair_scene()
    reported_windows(join(*(bpy.data.objects[name] for name in names)))
    bpy.ops.ed.undo_push(message="joined")
    bpy.ops.ed.undo()
    assert_is_whole(join(*(bpy.data.objects[name] for name in reversed(names))), expected)


@pytest.mark.parametrize("into_the_copy", [False, True])
def test_a_copy_that_was_modelled_just_before(building, into_the_copy):
    copy = duplicate(building, 100, linked=False)
    correct(building, 0)
    correct(copy, 1)
    expected = notes_by_place()
    select(copy)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_is_whole(join(building, copy) if into_the_copy else join(copy, building), expected)

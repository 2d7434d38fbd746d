"""Plays seeded random sequences of Blender's operators and ours, and checks after each run that no correction is lost.

The test keeps its own account in the scene's coordinates, apart from the add-on's records: for each house, where it
stands, and what was done to which of its windows.
"""

import copy
import itertools
import os
import random
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from support.known_windows import use_known_windows
from support.scene_helpers import reported_windows, select, windows_in_scene
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.shapes.outlines import transformed
from windowsmith.scene.windows.searched import is_wholly_searched
from windowsmith.training.synthetic.demo_building import generate_building

ops = bpy.ops.windowsmith
#: Set WINDOWSMITH_SEEDS for a longer search: a count such as 50, or a range such as 50:100.
SEEDS = range(*map(int, os.environ.get("WINDOWSMITH_SEEDS", "6").split(":")))
STEPS = 25
MOST_HOUSES = 3
#: Metres by which a window is raised.
RAISE = 0.25
#: Metres between the origins of two houses.
CLEARANCE = 50


@dataclass
class House:
    """One copy of the house. Windows are known by their numbers in the generated house."""

    owner: str
    placement: np.ndarray = field(default_factory=lambda: np.eye(4))
    has_windows: bool = True
    removed: set = field(default_factory=set)
    #: How far the middle of each window that was moved or kept has gone, in the house's own coordinates.
    shifts: dict = field(default_factory=dict)
    noted: set = field(default_factory=set)
    doors: set = field(default_factory=set)
    #: Deleted from the building that this one was copied from without windows. They may come back here, or not.
    uncertain: set = field(default_factory=set)

    def changed(self):
        """The windows that it has, and that are the user's."""
        return {*self.shifts, *self.noted, *self.doors} - self.removed


class Player:
    def __init__(self, seed, middles, folder):
        self.random = random.Random(seed)
        self.middles = middles
        self.folder = folder
        self.houses = [House(owner="Apartments")]
        self.undo_stack = []
        self.log = []

    def owners(self):
        return sorted({house.owner for house in self.houses})

    def any_building(self):
        return bpy.data.objects[self.random.choice(self.owners())]

    def houses_of(self, building):
        return [house for house in self.houses if house.owner == building.name]

    def middle_of(self, house, number):
        return transformed(house.placement, self.middles[number] + house.shifts.get(number, 0))

    def uncorrected(self):
        """Returns each house and number whose window is surely there, and is as it was found."""
        return [
            (house, number)
            for house in self.houses
            if house.has_windows
            for number in sorted(set(range(len(self.middles))) - house.changed() - house.removed - house.uncertain)
        ]

    def pick_window(self):
        """Selects a window that has not been corrected yet, and returns its house, its number and its object."""
        house, number = self.random.choice(self.uncorrected())
        window = self.window_at(house, number)
        select(window)
        return house, number, window

    def window_at(self, house, number):
        for window in reported_windows(bpy.data.objects[house.owner], with_rejected=True):
            if np.allclose(np.mean(window.outline, axis=0), self.middle_of(house, number), atol=0.02):
                if bpy.data.objects[window.name].hide_viewport:
                    bpy.context.scene.windowsmith.threshold = 0.5
                return bpy.data.objects[window.name]
        raise AssertionError(f"window {number} of {house.owner} is lost after {self.log}")

    def remove_window(self):
        house, number, _ = self.pick_window()
        self.random.choice([ops.remove, bpy.ops.object.delete])()
        house.removed.add(number)

    def raise_window(self):
        house, number, _ = self.pick_window()
        if self.random.random() < 0.5:
            ops.reshape(bottom=RAISE, top=RAISE)
        else:
            bpy.ops.transform.translate(value=(0, 0, RAISE))
        house.shifts[number] = np.array([0, 0, RAISE])

    def note_window(self):
        house, number, window = self.pick_window()
        window["owner"] = "flat 2"
        window.update_tag()
        house.noted.add(number)

    def make_door(self):
        house, number, _ = self.pick_window()
        ops.set_kind(kind="DOOR")
        house.doors.add(number)

    @contextmanager
    def taking_account(self):
        """Enters what an operator does to many windows, which only it decides. It must not remove a corrected one."""
        before = {}
        for position, house in enumerate(self.houses):
            middles = np.array([self.middle_of(house, number) for number in range(len(self.middles))])
            for window in reported_windows(bpy.data.objects[house.owner], with_rejected=True):
                for number in np.flatnonzero(abs(middles - np.mean(window.outline, axis=0)).max(axis=1) < 0.02):
                    before[position, number] = window.id
        yield
        after = {}
        for owner in self.owners():
            after |= {window.id: window for window in reported_windows(bpy.data.objects[owner], with_rejected=True)}
        for (position, number), window_id in before.items():
            house = self.houses[position]
            window = after.get(window_id)
            if window is None:
                assert number not in house.changed(), str(self.log)
                house.removed.add(number)
            elif bpy.data.objects[window.name].get("confirmed"):
                middle = transformed(np.linalg.inv(house.placement), np.mean(window.outline, axis=0))
                house.shifts[number] = middle - self.middles[number]
                if window.kind == "door":
                    house.doors.add(number)
            else:
                continue
            house.uncertain.discard(number)

    def correct_a_type(self):
        self.pick_window()
        correct = self.random.choice([ops.remove, partial(ops.set_kind, kind="DOOR"), partial(ops.reshape, top=0.2)])
        with self.taking_account():
            correct()
            ops.apply_to_type(scope="WALL")

    def keep_a_column(self):
        self.pick_window()
        with self.taking_account():
            ops.select_by(by="COLUMN")
            ops.keep()

    def tidy(self):
        self.pick_window()
        with self.taking_account():
            ops.tidy()

    def mark_as_checked(self):
        house, _, _ = self.pick_window()
        with self.taking_account():
            ops.check(building=house.owner)

    def slide(self):
        bpy.context.scene.windowsmith.threshold = self.random.choice([0.5, 0.7])

    def preview(self):
        """Looks at the export, and goes back. The file may be saved and opened meanwhile."""
        bpy.context.scene.windowsmith.detail = self.random.choice(["flat", "framed"])
        count = len(bpy.data.objects)
        ops.preview(time=self.random.choice(["DAY", "NIGHT"]))
        if self.random.random() < 0.3:
            self.reopen()
        ops.preview(time="OFF")
        assert len(bpy.data.objects) == count, str(self.log)

    def free_move(self, building):
        """Returns a random turn and shift after which a building's houses stand clear of all the others."""
        others = [house.placement[:3, 3] for house in self.houses if house.owner != building.name]
        while True:
            shift = Matrix.Translation((self.random.uniform(-150, 150), self.random.uniform(-150, 150), 0))
            change = shift @ Matrix.Rotation(self.random.uniform(0, 6), 4, "Z")
            places = [(np.array(change) @ house.placement)[:3, 3] for house in self.houses_of(building)]
            if all(np.linalg.norm(place - other) > CLEARANCE for place, other in itertools.product(places, others)):
                return change

    def move_to_a_new_plot(self, building):
        change = self.free_move(building)
        building.matrix_world = change @ building.matrix_world
        for house in self.houses_of(building):
            house.placement = np.array(change) @ house.placement

    def move(self):
        self.move_to_a_new_plot(self.any_building())

    def apply(self):
        building = self.any_building()
        if building.data.users == 1:
            select(building)
            bpy.ops.object.transform_apply(location=self.random.random() < 0.7)

    def set_origin(self):
        select(self.any_building())
        bpy.context.scene.cursor.location = [self.random.uniform(-50, 50) for _ in range(3)]
        bpy.ops.object.origin_set(type="ORIGIN_CURSOR")

    def duplicate(self):
        building = self.any_building()
        originals = self.houses_of(building)
        if len(self.houses) + len(originals) > MOST_HOUSES:
            return
        with_windows = self.random.random() < 0.6
        if with_windows:
            # This shows every window, and puts back any that a Join has orphaned, as the interface does at once.
            bpy.context.scene.windowsmith.threshold = 0.5
        select(*(building.children if with_windows else ()), building)
        bpy.ops.object.duplicate()
        twin = bpy.context.active_object
        for house in originals:
            bare = House(twin.name, house.placement, has_windows=False, uncertain=house.removed | house.uncertain)
            self.houses.append(copy.deepcopy(house) if with_windows else bare)
            self.houses[-1].owner = twin.name
        self.move_to_a_new_plot(twin)

    def join(self):
        if len(self.owners()) > 1:
            absorbed, host = (bpy.data.objects[name] for name in self.random.sample(self.owners(), 2))
            for house in self.houses_of(absorbed):
                house.owner = host.name
            select(absorbed, host)
            bpy.ops.object.join()

    def undo(self):
        if len(self.undo_stack) > 1:
            bpy.ops.ed.undo()
            self.undo_stack.pop()
            self.houses = copy.deepcopy(self.undo_stack[-1])

    def reopen(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "played.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "played.blend"))
        self.undo_stack.clear()

    def find(self):
        buildings = [bpy.data.objects[name] for name in self.owners()]
        for building in buildings:
            reported_windows(building)
            has_windows = all(house.has_windows for house in self.houses_of(building))
            assert is_wholly_searched(building) == has_windows, str(self.log)
        select(*buildings)
        ops.enrich(threshold=0.5)
        for house in self.houses:
            house.has_windows = True
        for building in buildings:
            self.check(building)
        assert len({window["id"] for window in windows_in_scene()}) == len(windows_in_scene()), str(self.log)

    def check(self, building):
        """A building has exactly the windows that the account says, with the notes that it says."""
        windows = reported_windows(building)
        found = np.array([np.mean(window.outline, axis=0) for window in windows])
        accounted = 0
        for house in self.houses_of(building):
            for number in range(len(self.middles)):
                there = np.flatnonzero(abs(found - self.middle_of(house, number)).max(axis=1) < 0.02)
                allowed = (0, 1) if number in house.uncertain else (int(number not in house.removed),)
                assert len(there) in allowed, f"window {number} of {house} after {self.log}"
                accounted += len(there)
                if len(there):
                    window = windows[there[0]]
                    assert ("owner" in bpy.data.objects[window.name]) == (number in house.noted), str(self.log)
                    assert (window.kind == "door") == (number in house.doors), str(self.log)
        assert accounted == len(windows), str(self.log)

    def end_step(self):
        bpy.context.view_layer.update()
        bpy.ops.ed.undo_push(message="step")
        self.undo_stack.append(copy.deepcopy(self.houses))

    def play(self):
        edits = [self.remove_window, self.raise_window, self.note_window, self.make_door]
        bulk_edits = [self.correct_a_type, self.correct_a_type, self.keep_a_column, self.tidy, self.mark_as_checked]
        blenders = [self.move, self.apply, self.set_origin, self.duplicate, self.duplicate, self.join, self.join]
        self.end_step()
        for _ in range(STEPS):
            actions = [*blenders, self.slide, self.preview, self.undo, self.reopen, self.find]
            if self.uncorrected():
                actions += [*edits, *self.random.sample(bulk_edits, 2)]
            action = self.random.choice(actions)
            self.log.append(action.__name__)
            action()
            if action != self.undo:
                self.end_step()
        self.find()


@pytest.fixture(scope="module")
def bungalow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bungalow")
    generated = generate_building(folder, seed=1, storeys=1)
    write_obj(generated.building, folder / "bungalow.obj")
    return generated, folder / "bungalow.obj"


@pytest.mark.parametrize("seed", SEEDS)
def test_no_correction_is_lost(empty_scene, bungalow, seed, tmp_path, monkeypatch):
    generated, path = bungalow
    use_known_windows(monkeypatch, generated)
    bpy.ops.wm.obj_import(filepath=str(path))
    ops.enrich()
    player = Player(seed, generated.windows.mean(axis=1), tmp_path)
    player.play()

    # Nothing but the corrections has come to count as the user's.
    ops.enrich(threshold=1)
    assert len(windows_in_scene()) == sum(len(house.changed()) for house in player.houses), str(player.log)

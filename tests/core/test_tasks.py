"""Typed tasks: what the serialiser carries, how errors keep their causes, and what Blender's process loads."""

import dataclasses
import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as array_strategies

from windowsmith.core import errors
from windowsmith.core.engine.client import Worker
from windowsmith.core.engine.tasks.edit import OutlineBox
from windowsmith.core.formats import serialiser
from windowsmith.core.model import Region, Texture
from windowsmith.core.settings import Folders, Settings
from windowsmith.core.util.check import Check
from windowsmith.core.util.steps import run_blocking

KEYS = st.integers() | st.text() | st.tuples(st.integers(), st.text())
ARRAYS = array_strategies.arrays(
    st.sampled_from(["float64", "float32", "int32", "int64", "uint8", "bool", "U3"]),
    array_strategies.array_shapes(min_dims=0, min_side=0),
)
LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    KEYS,
    st.frozensets(KEYS),
    st.sets(KEYS),
    ARRAYS,
    ARRAYS.map(np.transpose),
    st.builds(Texture, st.text(), st.text().map(Path)),
    st.builds(Check, st.booleans(), st.text()),
)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner))


def round_trip(value, folder):
    serialiser.save(value, folder / "value.json")
    return serialiser.load(folder / "value.json")


def assert_same(loaded, original):
    """Equal in value and in type, all the way down."""
    assert type(loaded) is type(original)
    if isinstance(original, np.ndarray):
        np.testing.assert_array_equal(loaded, original, strict=True)
        assert loaded.flags.writeable
        assert loaded.flags.aligned
    elif dataclasses.is_dataclass(original):
        for field in dataclasses.fields(original):
            assert_same(getattr(loaded, field.name), getattr(original, field.name))
    elif isinstance(original, dict):
        assert_same(list(loaded.items()), list(original.items()))
    elif isinstance(original, list | tuple):
        for loaded_item, original_item in zip(loaded, original, strict=True):
            assert_same(loaded_item, original_item)
    else:
        np.testing.assert_equal(loaded, original)


@given(VALUES)
def test_any_value_comes_back_as_it_was(tmp_path_factory, value):
    assert_same(round_trip(value, tmp_path_factory.mktemp("value")), value)


def test_the_models_records_come_back_field_by_field(house, tmp_path):
    not_utf8 = Path("b\udcfcro.png")
    records = [house.building, Settings(doors=True), Folders(not_utf8), Region("a", (0, 1, 2, 3), ((1.5, 2.5),))]
    assert_same(round_trip(records, tmp_path), records)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["value.json", "value.npy"]


@pytest.mark.parametrize("value", [object(), np.array([None]), dataclasses.make_dataclass("Stranger", [])()])
def test_what_cannot_be_carried_is_refused_by_the_sender(value, tmp_path):
    with pytest.raises(TypeError, match="cannot cross"):
        serialiser.save(value, tmp_path / "value.json")


@pytest.mark.parametrize(
    "tagged",
    [{"record": [".engine.client:Worker", []]}, {"record": [".settings:Path", []]}, {"array": ["|O", [0], 0]}],
)
def test_a_file_can_name_only_records_and_plain_arrays(tagged, tmp_path):
    serialiser.save(None, tmp_path / "value.json")
    (tmp_path / "value.json").write_text(json.dumps(tagged))
    with pytest.raises(TypeError):
        serialiser.load(tmp_path / "value.json")


def test_the_digest_follows_every_field(house):
    building = house.building
    assert serialiser.digest(building) == serialiser.digest(dataclasses.replace(building))
    assert serialiser.digest(building) != serialiser.digest(dataclasses.replace(building, name="other"))
    assert serialiser.digest(building) != serialiser.digest(dataclasses.replace(building, uvs=building.uvs + 1))


def test_an_error_keeps_its_type_and_its_attributes(tmp_path):
    error = errors.DiskFullError("The disk is full.")
    error.folder = Path("out")
    loaded = round_trip(error, tmp_path)
    assert type(loaded) is errors.DiskFullError
    assert str(loaded) == "The disk is full."
    assert loaded.folder == Path("out")


def windows_error(code):
    error = OSError(errno.EINVAL, "Error loading c10.dll or one of its dependencies.")
    error.winerror = code
    return error


@pytest.mark.parametrize(
    ("error", "cause", "words"),
    [
        (ImportError("DLL load failed", name="torch"), errors.BrokenPackageError, "cannot load torch"),
        (windows_error(126), errors.VisualCppError, "(error 126); install the latest Microsoft Visual C++"),
        (windows_error(1114), errors.VisualCppError, "(error 1114); install the latest Microsoft Visual C++"),
        (MemoryError(), errors.OutOfMemoryError, "Memory ran out"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), errors.OutOfMemoryError, "Memory ran out"),
        (OSError(errno.ENOSPC, ""), errors.DiskFullError, "The disk is full"),
        (OSError(errno.EACCES, "Denied", "out of memory.obj"), errors.FileAccessError, "out of memory.obj cannot be"),
        (KeyError("out of memory"), errors.UnexpectedError, "unexpected KeyError"),
    ],
)
def test_each_fault_gets_its_true_cause(error, cause, words):
    assert type(errors.classify(error)) is cause
    assert words in errors.explain(error)


def test_a_worker_answers_and_stays_warm_after_a_refusal(house, tmp_path, monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    window = np.array(house.windows[0])
    on_the_wall = OutlineBox(building=house.building, corners=window[[0, 2]], towards=np.zeros(3))
    in_the_sky = dataclasses.replace(on_the_wall, corners=on_the_wall.corners + 1000)
    worker = Worker()
    try:
        with pytest.raises(errors.InputError):
            run_blocking(worker.run(in_the_sky, Folders(), tmp_path))
        first_process = worker.process
        outline = run_blocking(worker.run(on_the_wall, Folders(), tmp_path))
        assert worker.process is first_process
    finally:
        worker.stop()
    np.testing.assert_allclose(outline.mean(axis=0), window.mean(axis=0), atol=1e-6)


IMPORT_EVERY_TASK = """
import importlib, pkgutil, sys
before = set(sys.modules)
from windowsmith.core.engine import tasks
for module in pkgutil.iter_modules(tasks.__path__):
    importlib.import_module(f"{tasks.__name__}.{module.name}")
packages = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(name for name in packages - sys.stdlib_module_names if not name.startswith(("_", "cython"))))
"""


def test_importing_the_tasks_loads_nothing_heavier_than_numpy():
    """Blender imports these modules. import-linter cannot tell their imports from those inside `run`."""
    loaded = subprocess.check_output([sys.executable, "-c", IMPORT_EVERY_TASK], text=True)
    assert loaded.split() == ["numpy", "windowsmith"]

"""Install Engine, with the real pip against a local index of stand-in wheels."""

import os
import sys

import bpy
import pytest

from support.stand_in_engine import stand_in_index
from windowsmith.core.engine.install.environment import engine_environment
from windowsmith.core.settings import Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene import engine

needs_cuda_builds = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one build of PyTorch")


@pytest.fixture
def no_engine(empty_scene, tmp_path, monkeypatch):
    """Blender as a user first has it: with no engine, and a Python that lacks the packages."""
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    monkeypatch.setattr(engine, "_TELLTALE_PACKAGES", ("a_package_that_is_not_there",))
    engine.stop_workers()
    yield
    engine.stop_workers()


@pytest.fixture
def index(no_engine, models, tmp_path, monkeypatch):
    """The stand-in index, with online access allowed."""
    bpy.context.preferences.system.use_online_access = True
    with stand_in_index(tmp_path, models) as running:
        for name, value in running.variables.items():
            monkeypatch.setenv(name, value)
        yield running
    bpy.context.preferences.system.use_online_access = False


def site_packages():
    return engine_environment().site_packages()


def installed_torch():
    [dist_info] = site_packages().glob("torch-*.dist-info")
    return dist_info.stem


@pytest.mark.skipif("WINDOWSMITH_TEST_ENGINE" not in os.environ, reason="scripts/run.py test provides that engine")
def test_the_add_on_is_tested_on_the_numpy_and_opencv_that_the_engine_gets(empty_scene, models):
    checks = run_blocking(engine.examine(Settings()))
    [versions] = [check.text for check in checks if check.is_ok and "numpy" in check.text]
    assert "numpy 1." not in versions
    assert "cv2 4." not in versions


def test_without_an_engine_find_windows_points_to_install_engine(no_engine, building):
    with pytest.raises(RuntimeError, match="engine is not installed; click Install Engine"):
        bpy.ops.windowsmith.enrich()


def test_a_missing_model_points_to_install_engine(building, tmp_path, monkeypatch):
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path))
    with pytest.raises(RuntimeError, match="is missing; click Install Engine"):
        bpy.ops.windowsmith.enrich()


def test_install_engine_respects_working_offline(no_engine, tmp_path):
    assert not bpy.app.online_access
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.windowsmith.install_engine()
    assert not list(tmp_path.iterdir())


@needs_cuda_builds
def test_an_installation_resumes_and_repair_changes_the_build_and_mends_a_package(index, house, house_folder):
    """One test, because each step needs the engine that the one before has left."""
    index.blocked = ["shapely"]
    with pytest.raises(RuntimeError, match=r"Installing other packages failed; .* click Install Engine to resume"):
        bpy.ops.windowsmith.install_engine()
    assert not engine.is_ready("tiny")
    # On Windows, the standard build is the one for the CPU.
    assert installed_torch().partition("+")[2] == ("cpu" if sys.platform == "linux" else "")

    index.blocked = []
    index.downloads.clear()
    assert bpy.ops.windowsmith.install_engine() == {"FINISHED"}
    assert engine.is_ready("tiny")
    assert engine.engine_python() == engine_environment().python
    assert not [name for name in index.downloads if name.startswith(("torch", "pip"))]
    bpy.ops.wm.obj_import(filepath=str(house_folder / "house.obj"))
    building = bpy.context.active_object
    bpy.ops.windowsmith.enrich()
    assert len(building.children) == len(house.windows)

    index.set_card(driver="550.54", compute_capability=8.6)
    (site_packages() / "shapely" / "__init__.py").write_text("")
    index.downloads.clear()
    assert bpy.ops.windowsmith.install_engine(again=True) == {"FINISHED"}
    assert installed_torch().endswith("+cu126")
    assert (site_packages() / "shapely" / "__init__.py").read_text() == "# A stand-in.\n"
    assert sorted(name.partition("-")[0] for name in index.downloads) == ["shapely", "torch", "torchvision"]


def test_a_stopped_installation_resumes_and_a_blocked_pytorch_org_gets_the_standard_build(index):
    steps = engine.install("tiny")
    for step in steps:
        if step.label == "Installing PyTorch":
            break
    steps.close()
    assert not engine.is_ready("tiny")

    index.blocked = ["/cpu/"]
    shares = []
    device = run_blocking(engine.install("tiny"), lambda done, label: shares.append(done))
    assert device.startswith(("cpu", "cuda"))
    assert engine.is_ready("tiny")
    assert "+" not in installed_torch()
    assert shares == sorted(shares)

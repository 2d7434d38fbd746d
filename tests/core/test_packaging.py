"""What the wheel and the zip hold, and how the scripts find their Python."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from support.programs import write_program

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
#: What is in neither the wheel nor the zip. Any other folder at the top is expected in the wheel.
NOT_SHIPPED = ("benchmarks", "docs", "scripts", "tests", "wheels")
ONLY_FOR_THE_COMMAND = ("cli", "training")


def shipped_folders():
    packages = [path.parent.name for path in ROOT.glob("*/__init__.py")]
    return [name for name in packages if name not in NOT_SHIPPED] + ["unity", "weights"]


def source_files(folders):
    """Returns the top level's modules, the manifest, and every file in the folders but compiled and hidden ones."""
    paths = [*ROOT.glob("*.py"), ROOT / "blender_manifest.toml"]
    for name in folders:
        paths += (ROOT / name).rglob("[!.]*")
    return {path.relative_to(ROOT).as_posix() for path in paths if path.is_file() and path.suffix != ".pyc"}


def test_the_manifest_and_the_package_have_one_version():
    assert tomllib.loads((ROOT / "blender_manifest.toml").read_text())["version"] == PROJECT["version"]


def test_a_plain_install_can_only_get_the_bpy_whose_files_every_supported_blender_opens():
    [line] = [line for line in (ROOT / "cli" / "requirements.txt").read_text().splitlines() if line.startswith("bpy")]
    bpy = Requirement(line)
    assert bpy.marker is None
    assert list(bpy.specifier.filter(["4.2.0", "4.4.0", "4.5.3", "5.0.0", "5.1.0"])) == ["4.5.3"]
    pythons = SpecifierSet(PROJECT["requires-python"])
    assert list(pythons.filter(["3.10.9", "3.11.9", "3.12.0", "3.13.0", "3.14.0"])) == ["3.11.9"]


def test_the_wheel_holds_every_source_file_and_nothing_else(tmp_path):
    # A build leaves files in its source folder, so it gets a copy.
    clone = tmp_path / "any-name"
    for name in (*shipped_folders(), "tests"):
        shutil.copytree(ROOT / name, clone / name)
    for path in [*ROOT.glob("*.py"), *ROOT.glob("*.toml"), ROOT / "README.md", ROOT / "LICENSE"]:
        shutil.copy(path, clone)
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--ignore-requires-python"]
    subprocess.run([sys.executable, "-m", "pip", "wheel", *options, "--wheel-dir", tmp_path, clone], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == {f"windowsmith/{name}" for name in source_files(shipped_folders())}


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    subprocess.run([sys.executable, ROOT / "scripts" / "run.py", "zip", folder], check=True)
    [path] = folder.glob("*.zip")
    return path


def test_the_zip_holds_the_add_on_and_the_pinned_wheel_and_nothing_else(extension):
    folders = [name for name in shipped_folders() if name not in ONLY_FOR_THE_COMMAND]
    with zipfile.ZipFile(extension) as archive:
        assert set(archive.namelist()) == source_files(folders) | {"LICENSE", "wheels/sam2-1.1.0-py3-none-any.whl"}


INSTALL_AND_FIND_WINDOWS = """
import sys, bpy
archive, model, python, models = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
preferences = bpy.context.preferences.addons["bl_ext.user_default.windowsmith"].preferences
preferences.python = python
preferences.models = models
bpy.ops.wm.obj_import(filepath=model)
bpy.ops.windowsmith.enrich()
heavy = {"torch", "cv2", "scipy", "shapely", "windowsmith"} & sys.modules.keys()
print("RESULT", len(bpy.context.active_object.children), heavy, flush=True)
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.windowsmith")
"""


def test_the_zip_runs_on_an_existing_environment(extension, house, house_folder, models, tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_RESOURCES", str(tmp_path))
    monkeypatch.setenv("WINDOWSMITH_HOME", str(tmp_path / "home"))
    arguments = [extension, house_folder / "house.obj", sys.prefix, models]
    command = [sys.executable, "-c", INSTALL_AND_FIND_WINDOWS, *arguments]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert f"RESULT {len(house.windows)} set()" in run.stdout, run.stdout + run.stderr


@pytest.fixture
def interpreters():
    """The module `scripts/interpreters.py`."""
    spec = importlib.util.spec_from_file_location("interpreters", ROOT / "scripts" / "interpreters.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_a_python_on_the_path_is_found_behind_a_stub_and_a_wrong_version(interpreters, tmp_path, monkeypatch):
    programs = [
        write_program(tmp_path / "stub" / "python3.99", "exit 127"),
        write_program(tmp_path / "wrong" / "python3.99", "echo 3.98", "echo /wrong/python"),
        write_program(tmp_path / "right" / "python3.99", "echo 3.99", "echo /right/python"),
    ]
    monkeypatch.setenv("PATH", os.pathsep.join(str(program.parent) for program in programs))
    assert interpreters.find_python("3.99") == Path("/right/python")


def test_the_running_python_is_used_if_it_is_the_right_one(interpreters):
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    assert interpreters.find_python(version) == Path(sys.executable)

"""The Unity package, compiled with Mono against stand-ins for Unity, and run on real exports.

`engine/` and `editor/` are the stand-ins, and `checks/` holds the assertions. Unity itself is not run.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import bpy
import numpy as np
import pytest

from support.scene_helpers import outline_of, select, windows_in_scene
from windowsmith.core.shapes.outlines import normal_of

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
#: Takes a row of Blender's coordinates to Unity's, which have Y up and X mirrored.
TO_UNITY = np.array([[-1, 0, 0], [0, 0, -1], [0, 1, 0]])
ORIGIN = (390000.125, 5819000.25, 34.5)

#: Each export's options. "two" puts a second building beside the house.
EXPORTS = {
    "flat": {},
    "flat, joined": {"join": True},
    "flat, lit": {"lit": 0.4},
    "framed": {"detail": "framed", "lit": 0.4, "lod": True},
    "two, framed, joined": {"detail": "framed", "lit": 0.4, "lod": True, "join": True},
}
WITH_LIGHTS = [name for name, options in EXPORTS.items() if "lit" in options]
#: Each method in `checks/`, and the exports that it is run on.
CHECKS = {
    "Finding.ByIdAndFloor": list(EXPORTS),
    "Finding.EachObjectHasItsComponent": ["flat", "framed"],
    "Finding.ByRaysOnTheMeshes": list(EXPORTS),
    "Finding.ByRaysOnTheBoxes": ["flat", "two, framed, joined"],
    "Finding.WithAnotherScaleFactor": ["flat", "flat, joined"],
    "Finding.TheOriginKeepsItsPrecision": ["flat"],
    "Finding.ANewerTableIsRefused": ["flat, joined"],
    "Finding.OtherModelsAreLeftAlone": ["flat, joined"],
    "Lighting.SwitchesOnlyThatWindow": WITH_LIGHTS,
    "Lighting.PaintsTheExportsOwnPicture": ["flat, lit", "two, framed, joined"],
    "Lighting.EachInstanceHasItsOwnLights": ["flat, lit"],
    "Lighting.GlassReflects": ["flat, lit", "framed"],
    "Lighting.SaysWhatIsInTheWay": ["flat, lit"],
    "Lighting.PlainWindowsHaveNoLights": ["flat"],
    "Detail.FramedNearbyAndTheWallFromAfar": ["framed", "two, framed, joined"],
    "Detail.NoGroupWithoutAFarWall": ["flat, lit"],
}


@pytest.fixture(scope="module")
def package(addon, tmp_path_factory):
    """The package as Copy Unity Scripts puts it into a project."""
    assets = tmp_path_factory.mktemp("Assets")
    bpy.ops.windowsmith.copy_unity_scripts(directory=str(assets))
    return assets / "Windowsmith"


@pytest.fixture(scope="module")
def checks(package, tmp_path_factory):
    """The compiled checks. As in a game's build, the package's runtime cannot see UnityEditor."""
    if not shutil.which("mcs"):
        pytest.skip("Mono's C# compiler, mcs, is not installed")
    folder = tmp_path_factory.mktemp("assemblies")
    references = ["System.Runtime.Serialization.dll"]

    def compile_folder(sources, target):
        kind = "exe" if target.endswith(".exe") else "library"
        options = ["-warnaserror", "-debug", f"-target:{kind}", f"-out:{target}", f"-reference:{','.join(references)}"]
        run = subprocess.run(["mcs", *options, *sources.glob("*.cs")], cwd=folder, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        references.append(target)

    def assembly_in(sources):
        [definition] = sources.glob("*.asmdef")
        return json.loads(definition.read_bytes())["name"] + ".dll"

    compile_folder(HERE / "engine", "UnityEngine.dll")
    compile_folder(package / "Runtime", assembly_in(package / "Runtime"))
    compile_folder(HERE / "editor", "UnityEditor.dll")
    compile_folder(package / "Editor", assembly_in(package / "Editor"))
    compile_folder(HERE / "checks", "Checks.exe")
    return folder / "Checks.exe"


def add_turned_copy(building):
    select(*building.children, building)
    bpy.ops.object.duplicate()
    copy = bpy.context.active_object
    copy.location.x += 60
    copy.rotation_euler.z += 0.6
    bpy.context.view_layer.update()


def true_window(window):
    outline = outline_of(window)
    properties = {name: window[name] for name in ("id", "kind", "floor", "width", "height", "score")}
    return properties | {
        "building": window.parent.name,
        "centre": (outline.mean(axis=0) @ TO_UNITY).tolist(),
        "normal": (normal_of(outline) @ TO_UNITY).tolist(),
    }


@pytest.fixture(scope="module")
def exported(enriched_file, tmp_path_factory):
    """Makes an export once, and returns the folder with what ufbx reads in it and what Blender had."""

    @cache
    def export(name):
        folder = tmp_path_factory.mktemp("export")
        bpy.ops.wm.open_mainfile(filepath=str(enriched_file))
        bpy.context.scene["windowsmith_origin"] = ORIGIN
        if name.startswith("two"):
            add_turned_copy(bpy.data.objects["Apartments"])
        bpy.ops.windowsmith.export_unity(filepath=str(folder / "house.fbx"), **EXPORTS[name])
        (folder / "truth.json").write_text(json.dumps([true_window(window) for window in windows_in_scene()]))
        reader = [sys.executable, HERE / "describe_fbx.py", folder / "house.fbx"]
        described = subprocess.check_output(reader, env=os.environ | {"PYTHONPATH": str(HERE.parent)})
        (folder / "fbx.json").write_bytes(described)
        return folder

    return export


@pytest.mark.parametrize(("check", "export"), [(check, name) for check, names in CHECKS.items() for name in names])
def test_on_a_real_export(checks, exported, check, export):
    run = subprocess.run(["mono", "--debug", checks, exported(export), check], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_every_check_is_run():
    written = set()
    for source in (HERE / "checks").glob("*.cs"):
        written |= {f"{source.stem}.{name}" for name in re.findall(r"public static void (\w+)\(\)", source.read_text())}
    assert written == set(CHECKS)


def test_each_asset_has_a_meta_file_with_an_id_of_its_own(package):
    """Unity ignores a file without one in a package that it fetched."""
    metas = set(package.rglob("*.meta"))
    assert metas == {path.with_name(f"{path.name}.meta") for path in set(package.rglob("*")) - metas}
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.MULTILINE)[1] for meta in metas}
    assert len(guids) == len(metas)


def test_the_package_has_the_add_ons_version(package):
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    assert json.loads((package / "package.json").read_bytes())["version"] == manifest["version"]

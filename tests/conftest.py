import os
from pathlib import Path

import pytest
from hypothesis import settings

import windowsmith
from windowsmith.cli.main import main
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.networks.catalogue import models_for
from windowsmith.core.networks.download import download
from windowsmith.core.settings import Folders
from windowsmith.training.synthetic.demo_building import generate_building

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("WINDOWSMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the real models and photographs are not in {folder}; set WINDOWSMITH_DATA")
    return folder


@pytest.fixture(scope="session")
def models():
    for model in models_for("tiny"):
        download(model, Folders().models)
    return Folders().models


@pytest.fixture(scope="session")
def house_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("house")


@pytest.fixture(scope="session")
def house(house_folder):
    """A generated two-storey house, also saved as house.obj."""
    generated = generate_building(house_folder, seed=1, storeys=2)
    write_obj(generated.building, house_folder / "house.obj")
    return generated


@pytest.fixture(scope="session")
def addon(models):
    """Blender's module, with the add-on enabled. Tests of the core alone run where it is not installed."""
    import bpy

    windowsmith.register()
    yield bpy
    windowsmith.unregister()


@pytest.fixture
def empty_scene(addon):
    addon.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def building(addon, empty_scene, house, house_folder):
    """The house, imported and selected."""
    addon.ops.wm.obj_import(filepath=str(house_folder / "house.obj"))
    return addon.context.active_object


@pytest.fixture(scope="session")
def enriched_file(addon, house, house_folder, tmp_path_factory):
    addon.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    addon.ops.wm.obj_import(filepath=str(house_folder / "house.obj"))
    addon.ops.windowsmith.enrich()
    path = tmp_path_factory.mktemp("enriched") / "house.blend"
    addon.ops.wm.save_as_mainfile(filepath=str(path), copy=True, relative_remap=False)
    return path


@pytest.fixture
def enriched(addon, enriched_file):
    """The house with its windows. The first eight are the upper row of the north wall, at Y = 9, from the east."""
    addon.ops.wm.open_mainfile(filepath=str(enriched_file))
    return addon.data.objects["Apartments"]


@pytest.fixture(scope="session")
def berlin_report(data, models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("berlin")
    assert main(["enrich", str(data / "models" / "berlin" / "berlin.obj"), "-o", str(folder)]) == 0
    return folder / "berlin.windows.json"

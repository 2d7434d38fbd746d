import os
from pathlib import Path

import bpy
import pytest
from hypothesis import settings

import windowsmith
from windowsmith.core.engine.catalogue import models_for
from windowsmith.core.engine.download import download
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.settings import Folders
from windowsmith.training.demo_building import generate_building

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
    windowsmith.register()
    yield
    windowsmith.unregister()


@pytest.fixture
def empty_scene(addon):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def building(empty_scene, house, house_folder):
    """The house, imported and selected."""
    bpy.ops.wm.obj_import(filepath=str(house_folder / "house.obj"))
    return bpy.context.active_object

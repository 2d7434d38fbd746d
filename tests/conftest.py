"""Fixtures for all tests. Only a test that runs a network waits for the models' download."""

import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

import windowsmith
from windowsmith.cli.main import main
from windowsmith.core.formats.wavefront import write_obj
from windowsmith.core.networks.catalogue import models_for
from windowsmith.core.settings import Folders
from windowsmith.training.synthetic.demo_building import generate_building

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

#: Read before any test points WINDOWSMITH_HOME elsewhere.
MODELS_FOLDER = Folders().models
#: The worker's Python. `scripts/run.py test` names one with the NumPy and OpenCV that Install Engine gets.
TEST_ENGINE = Path(os.environ.get("WINDOWSMITH_TEST_ENGINE", sys.executable))


@pytest.fixture(scope="session")
def data():
    """The folder of real models, photographs and schemas."""
    folder = Path(os.environ.get("WINDOWSMITH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the real models and photographs are not in {folder}; set WINDOWSMITH_DATA")
    return folder


def download_missing(wanted):
    from windowsmith.core.networks.download import download

    for model in wanted:
        if not model.is_in(MODELS_FOLDER):
            download(model, MODELS_FOLDER)


@pytest.fixture(scope="session")
def models():
    """The folder of downloaded models, for a test that runs the networks other than through the add-on."""
    download_missing(models_for("tiny"))
    return MODELS_FOLDER


@pytest.fixture(scope="session")
def house_folder(tmp_path_factory):
    """Holds house.obj and its texture, once `house` has been asked for."""
    return tmp_path_factory.mktemp("house")


@pytest.fixture(scope="session")
def house(house_folder):
    """A generated two-storey house, also saved as house.obj."""
    generated = generate_building(house_folder, seed=1, storeys=2)
    write_obj(generated.building, house_folder / "house.obj")
    return generated


@pytest.fixture(scope="session")
def addon():
    """Blender's module, with the add-on enabled. The models are downloaded when the first task needs them.

    Tests of the core alone run where `bpy` is not installed.
    """
    import bpy

    from windowsmith.scene import engine

    run_task = engine.run
    engine_python = engine.engine_python

    def download_and_run(task, *arguments, **options):
        download_missing(task.models_needed())
        return run_task(task, *arguments, **options)

    def prefer_test_engine():
        python = engine_python()
        return TEST_ENGINE if python == Path(sys.executable) else python

    windowsmith.register()
    with mock.patch.multiple(engine, run=download_and_run, engine_python=prefer_test_engine):
        yield bpy
    windowsmith.unregister()


@pytest.fixture
def empty_scene(addon):
    """A new file with nothing in it."""
    addon.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.fixture
def building(addon, empty_scene, house, house_folder):
    """The house, imported and selected."""
    addon.ops.wm.obj_import(filepath=str(house_folder / "house.obj"))
    return addon.context.active_object


@pytest.fixture(scope="session")
def enriched_file(addon, house, house_folder, tmp_path_factory):
    """A .blend file of the house after Find Windows."""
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
    """The command's report on a real city model."""
    folder = tmp_path_factory.mktemp("berlin")
    assert main(["enrich", str(data / "models" / "berlin" / "berlin.obj"), "-o", str(folder)]) == 0
    return folder / "berlin.windows.json"

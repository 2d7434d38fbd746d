"""The benchmarks take too long to run here, so these tests only keep them in step with the code."""

import importlib
import pkgutil

import numpy as np
import pytest

from windowsmith import benchmarks
from windowsmith.benchmarks.running import CommandFailedError, measure_command
from windowsmith.benchmarks.saved_buildings import load_buildings, save_buildings

MODULES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]


@pytest.mark.parametrize("name", MODULES)
def test_each_benchmark_imports_and_says_what_it_measures(name):
    assert importlib.import_module(f"windowsmith.benchmarks.{name}").__doc__


def test_saved_buildings_can_move_to_another_folder(house, tmp_path):
    save_buildings([house.building], tmp_path / "here")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    [building] = load_buildings(moved)
    assert np.array_equal(building.corners(), house.building.corners())
    assert building.textures[0].path.parent == moved
    assert building.textures[0].path.read_bytes() == house.building.textures[0].path.read_bytes()


def test_another_checkout_is_what_runs_and_its_failure_is_not_timed(tmp_path):
    checkout = tmp_path / "windowsmith"
    (checkout / "cli").mkdir(parents=True)
    (checkout / "__init__.py").touch()
    (checkout / "cli" / "__init__.py").touch()
    (checkout / "cli" / "main.py").write_text("def main(): return 'the other checkout refuses'")
    with pytest.raises(CommandFailedError, match="the other checkout refuses"):
        measure_command(["--help"], checkout=checkout)

"""Reads a model's buildings through Blender, for the benchmarks that call the core directly."""

from pathlib import Path

from ..cli.console import quiet_blender
from ..core.model import Building
from ..core.settings import Folders, Settings
from ..core.util.progress import no_progress
from ..core.util.steps import run_blocking
from ..scene.engine import in_this_process
from ..scene.importing.models import open_model
from ..scene.read.buildings import read_buildings
from ..scene.read.mesh import MeshSnapshot


def snapshots_of(model: Path) -> list[MeshSnapshot]:
    """Returns a model's buildings, upright and in metres, each with its pose.

    They are good until the next model is opened, which deletes the images that were unpacked from this one.
    """
    with in_this_process(Folders(), no_progress), quiet_blender():
        return run_blocking(read_buildings(open_model(model).objects, Settings())).snapshots


def buildings_of(model: Path) -> list[Building]:
    """Returns the buildings of `snapshots_of`."""
    return [snapshot.building for snapshot in snapshots_of(model)]

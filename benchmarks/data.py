"""The walls that the benchmarks run on."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..cli.console import quiet_blender
from ..core.geometry.rectify import rectify_wall
from ..core.geometry.scale import PIXELS_PER_METRE
from ..core.geometry.surface import Surface
from ..core.geometry.wall_set import WallSet
from ..core.model import Wall
from ..core.settings import Settings
from ..core.shapes import boxes as bx
from ..core.util.arrays import Boxes, Floats
from ..core.util.paths import PACKAGE_FOLDER
from ..core.util.steps import run_blocking
from ..scene.importing.models import open_model
from ..scene.read.buildings import read_buildings
from ..training.data.datasets import load_labelled, load_scenery
from ..training.data.sample import UNSURE, WINDOW, Sample
from ..training.evaluation.scoring import OFF_PLANE, Scene
from ..training.evaluation.validation import Case, degraded_photos, exactly_labelled, generated_walls

DATA = Path(os.environ.get("WINDOWSMITH_DATA", PACKAGE_FOLDER.parent / "shared" / "data"))
PHOTOS = DATA / "photos" / "cmp" / "annotations.json"
AERIAL = DATA / "aerial_textures" / "berlin" / "images"
#: The test set. Nothing is trained on these or fitted to them.
MODELS = [
    DATA / "models" / name for name in ("berlin/berlin.obj", "tower_2ad3/tower_2ad3.glb", "tower_594c/tower_594c.glb")
]


def labels_of(model: Path) -> Path:
    return model.with_suffix(".labels.json")


def validation_sets() -> dict[str, list[Case]]:
    photos = [sample for _, sample in load_labelled([PHOTOS], "val")]
    scenery = load_scenery(AERIAL)
    return {"generated": generated_walls(40), "degraded photos": degraded_photos(photos, scenery)}


def calibration_walls() -> list[Case]:
    """No photographs: many of their windows have no label, which would teach the fit to distrust real ones."""
    return exactly_labelled(64, load_scenery(AERIAL, "held_out_scenery.txt"))


def scene_of(sample: Sample, found: Boxes) -> Scene:
    area = float((sample.image[..., 3] > 0).sum())
    return Scene(found, sample.boxes[sample.kinds == WINDOW], sample.boxes[sample.kinds == UNSURE], area)


@dataclass(frozen=True)
class LabelledWall:
    """A wall of a labelled model."""

    case: Case
    wall: Wall
    #: Its labelled regions, in pixels.
    regions: Boxes

    def to_world(self, pixels: Floats) -> Floats:
        return self.wall.to_world((pixels * (1, -1) + (0, len(self.case.sample.image))) / PIXELS_PER_METRE)


def _in_pixels(boxes: Any, region: dict[str, Any], wall: Wall, rows: int) -> Boxes:
    world = region["origin"] + bx.corners(np.reshape(boxes, (-1, 4))) @ np.array([region["right"], region["up"]])
    return bx.bounds((world - wall.origin) @ wall.axes[:2].T * (1, -1) * PIXELS_PER_METRE + (0, rows))


def _holds(wall: Wall, region: dict[str, Any]) -> bool:
    corners = region["origin"] + bx.corners(np.array([0, 0, *region["size"]])) @ np.array(
        [region["right"], region["up"]]
    )
    local = (corners - wall.origin) @ wall.axes.T
    faces_alike = np.cross(region["right"], region["up"]) @ wall.axes[2] > 0.99
    shared = bx.overlap(bx.bounds(local[:, :2]), np.array([0, 0, *wall.size]))
    return bool(faces_alike and abs(local[:, 2]).max() < 2 * OFF_PLANE and shared > 1)


def site_of(model: Path) -> WallSet:
    """It is good until the next model is opened, which clears the images that were packed in this one."""
    with quiet_blender():
        snapshots, _ = run_blocking(read_buildings(open_model(model)[0], Settings()))
    return WallSet([snapshot.building for snapshot in snapshots])


def _surfaces(model: Path) -> list[Surface]:
    return [surface for own in site_of(model).surfaces.values() for surface in own]


def wall_images(model: Path) -> set[Path]:
    return {surface.building.textures[index].path for surface in _surfaces(model) for index in surface.texture_of}


def labelled_walls(model: Path) -> tuple[list[LabelledWall], list[dict[str, Any]]]:
    """The walls that hold labelled regions, and the regions."""
    regions = json.loads(labels_of(model).read_bytes())["regions"]
    walls = []
    for surface in _surfaces(model):
        if own := [region | {"all": [0, 0, *region["size"]]} for region in regions if _holds(surface.wall, region)]:
            picture = rectify_wall(surface, PIXELS_PER_METRE)
            windows, ignored, areas = (
                np.concatenate([_in_pixels(region[key], region, surface.wall, len(picture)) for region in own])
                for key in ("windows", "ignore", "all")
            )
            # A region can run on over a neighbouring wall.
            windows = windows[bx.areas(bx.clipped(windows, *picture.shape[1::-1])) > 0.6 * bx.areas(windows)]
            kinds = np.repeat([WINDOW, UNSURE], [len(windows), len(ignored)])
            sample = Sample(picture, np.concatenate([windows, ignored]), kinds)
            walls.append(LabelledWall(Case(sample, surface.density), surface.wall, areas))
    return walls, regions

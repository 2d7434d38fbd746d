"""The data that the benchmarks run on."""

import os
from argparse import ArgumentTypeError
from pathlib import Path

from ..core.util.paths import PACKAGE_FOLDER

DATA = Path(os.environ.get("WINDOWSMITH_DATA", PACKAGE_FOLDER.parent / "shared" / "data"))
PHOTOS = DATA / "photos" / "cmp" / "annotations.json"
MAPPED_WALLS = DATA / "walls" / "annotations.json"
AERIAL = DATA / "aerial_textures" / "berlin" / "images"
#: The test set. Nothing is trained on these or fitted to them.
MODELS = [
    DATA / "models" / name
    for name in (
        "berlin/berlin.obj",
        "berlin_c/berlin_c.gml",
        "boston/boston.obj",
        "china_flats/china_flats.glb",
        "korea_apartments/a_bd002.obj",
        "montreal_tower/montreal_tower.obj",
        "tower_2ad3/tower_2ad3.glb",
        "tower_594c/tower_594c.glb",
        "wuhan/wuhan.glb",
    )
]


def labels_of(model: Path) -> Path:
    """Returns the file of a test model's labelled regions."""
    return model.with_suffix(".labels.json")


def model_named(text: str) -> Path:
    """Returns the labelled model of this name, or else the file at this path. It reads a command-line argument."""
    labelled = {model.stem: model for model in MODELS}
    path = labelled.get(text, Path(text))
    if not path.is_file():
        raise ArgumentTypeError(f"there is no file {path}; give a model's path, or one of {', '.join(labelled)}")
    return path

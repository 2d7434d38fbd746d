"""The data that the benchmarks run on."""

import os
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

"""A game's building, whose windows all show the same texels, gains few pixels in an export."""

import json

from support.helpers import windowsmith
from windowsmith.core.formats.pictures import picture_size


def test_the_school_gains_no_more_than_its_own_texture(data, models, tmp_path):
    assert windowsmith("enrich", data / "models" / "game_school" / "school.obj", "-o", tmp_path, "--export", "fbx") == 0
    [building] = json.loads((tmp_path / "school.windows.json").read_bytes())["buildings"]
    assert len(building["windows"]) > 30
    sizes = [picture_size(path) for path in (tmp_path / "Textures").iterdir()]
    assert sum(width * height for width, height in sizes) <= 2 * 1024**2, sizes

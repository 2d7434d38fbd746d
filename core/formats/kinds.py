"""The kinds of file that Windowsmith reads and writes, by their names."""

from pathlib import Path

CITY_SUFFIXES = (".gml", ".city.json", ".cityjson")
MODEL_SUFFIXES = (".obj", ".gltf", ".glb", ".fbx", ".blend", *CITY_SUFFIXES)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
#: City models also come under these, but so does much else; a folder's files of these kinds are not looked at.
_VAGUE_SUFFIXES = (".xml", ".json")

#: Each choice of `--export` -> its file's extension.
EXPORTS = {"blend": "blend", "fbx": "fbx", "glb": "glb", "obj": "obj", "cityjson": "city.json", "citygml": "gml"}
#: The exports that keep a model's own coordinates and need no Blender.
CITY_EXPORTS = frozenset({"citygml", "cityjson"})
#: The exports that Blender writes, moved to an origin nearby.
BLENDER_EXPORTS = frozenset(EXPORTS) - CITY_EXPORTS


def suffix_of(path: Path) -> str:
    """Returns a file's suffix in lower case. ".city.json" counts as one."""
    if path.name.lower().endswith(".city.json"):
        return ".city.json"
    return path.suffix.lower()


def is_city_model(path: Path) -> bool:
    """Tells by its name whether a file is to be read as CityGML or CityJSON."""
    return suffix_of(path) in CITY_SUFFIXES + _VAGUE_SUFFIXES

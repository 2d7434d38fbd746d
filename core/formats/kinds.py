"""The kinds of file that Windowsmith takes, by their names."""

from pathlib import Path

CITY_SUFFIXES = (".gml", ".city.json", ".cityjson")
MODEL_SUFFIXES = (".obj", ".gltf", ".glb", ".fbx", ".blend", *CITY_SUFFIXES)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
#: City models also come under these, but so does much else; a folder's files of these kinds are not looked at.
_VAGUE_SUFFIXES = (".xml", ".json")
#: Export -> its file's extension.
EXPORTS = {"blend": "blend", "fbx": "fbx", "glb": "glb", "obj": "obj", "cityjson": "city.json", "citygml": "gml"}


def suffix_of(path: Path) -> str:
    """In lower case. ".city.json" counts as one."""
    return ".city.json" if path.name.lower().endswith(".city.json") else path.suffix.lower()


def is_city_model(path: Path) -> bool:
    return suffix_of(path) in (*CITY_SUFFIXES, *_VAGUE_SUFFIXES)

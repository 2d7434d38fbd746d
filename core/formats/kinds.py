"""The kinds of file that Windowsmith reads and writes, by their names."""

from pathlib import Path

CITY_SUFFIXES = (".gml", ".city.json", ".cityjson", ".city.jsonl")
#: A folder's tileset is known by its whole name, which counts as a suffix.
TILESET_NAME = "tileset.json"
TILE_SUFFIXES = (".b3dm", ".cmpt")
USD_SUFFIXES = (".usd", ".usda", ".usdc")
#: ZIP files, of which the model inside is read.
ARCHIVE_SUFFIXES = (".zip", ".kmz", ".usdz")
_MESH_SUFFIXES = (".obj", ".gltf", ".glb", ".fbx", ".dae", *USD_SUFFIXES, ".blend")
MODEL_SUFFIXES = (TILESET_NAME, *TILE_SUFFIXES, *_MESH_SUFFIXES, *CITY_SUFFIXES, *ARCHIVE_SUFFIXES)
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp")
#: City models also come under these, but so does much else; a folder's files of these kinds are not looked at.
_VAGUE_SUFFIXES = (".xml", ".json", ".jsonl")
#: A tileset under another name is known by a member that it has within so many bytes of its start.
_TILESET_MEMBER = b'"geometricError"'
_TILESET_HEAD_BYTES = 65_536

#: The choice of `--export` that writes only the windows, as the folder NAME_tiles.
TILES_EXPORT = "3dtiles"
#: Each other choice of `--export` -> its file's extension.
EXPORTS = {
    "blend": "blend",
    "fbx": "fbx",
    "glb": "glb",
    "obj": "obj",
    "usd": "usd",
    "usdz": "usdz",
    "cityjson": "city.json",
    "cityjsonseq": "city.jsonl",
    "citygml": "gml",
}
#: The exports that keep a model's own coordinates and need no Blender.
CITY_EXPORTS = frozenset({"citygml", "cityjson", "cityjsonseq"})
#: The exports that Blender writes, moved to an origin nearby.
BLENDER_EXPORTS = frozenset(EXPORTS) - CITY_EXPORTS


def suffix_of(path: Path) -> str:
    """Returns a file's suffix in lower case. ".city.json" and ".city.jsonl" count as one."""
    if path.name.lower() == TILESET_NAME:
        return TILESET_NAME
    for suffix in (".city.json", ".city.jsonl"):
        if path.name.lower().endswith(suffix):
            return suffix
    return path.suffix.lower()


def is_tileset(path: Path) -> bool:
    """Tells whether a file is to be read as 3D Tiles: a tileset, a lone tile, or a GLB with a table of features."""
    suffix = suffix_of(path)
    if suffix in (TILESET_NAME, *TILE_SUFFIXES):
        return True
    if suffix == ".glb" and path.is_file():
        # It brings NumPy along, which `--help` should not wait for.
        from .gltf_container import METADATA, read_json_text

        return f'"{METADATA}"'.encode() in read_json_text(path)
    if suffix == ".json" and path.is_file():
        with path.open("rb") as file:
            return _TILESET_MEMBER in file.read(_TILESET_HEAD_BYTES)
    return False


def is_city_model(path: Path) -> bool:
    """Tells whether a file is to be read as CityGML or CityJSON."""
    return suffix_of(path) in CITY_SUFFIXES + _VAGUE_SUFFIXES and not is_tileset(path)

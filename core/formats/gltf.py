"""Readies a glTF or GLB file for Blender's importer."""

import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ..limits import FAR, check_triangle_count
from ..util.files import locate
from .prepared import Prepared


def _position(node: dict[str, Any]) -> list[float]:
    return node["matrix"][12:15] if "matrix" in node else node.get("translation", [0, 0, 0])


def _take_off_origin(model: dict[str, Any], prepared: Prepared) -> None:
    nodes = model.get("nodes", [])
    children = {child for node in nodes for child in node.get("children", ())}
    roots = [node for number, node in enumerate(nodes) if number not in children]
    # 3D Tiles gives a tile's centre with Z up.
    x, y, z = model.get("extensions", {}).pop("CESIUM_RTC", {}).get("center", (0, 0, 0))
    for key in ("extensionsUsed", "extensionsRequired"):
        model[key] = [name for name in model.get(key, ()) if name != "CESIUM_RTC"]
    places = [[a + b for a, b in zip(_position(root), (x, z, -y), strict=True)] for root in roots]
    origin = next(([round(v, -2) for v in place] for place in places if max(map(abs, place)) > FAR), [0, 0, 0])
    prepared.set_origin(origin)
    for root, place in zip(roots, places, strict=True):
        moved = [value - by for value, by in zip(place, origin, strict=True)]
        if "matrix" in root:
            root["matrix"][12:15] = moved
        else:
            root["translation"] = moved


def prepare_gltf(path: Path, folder: Path) -> Prepared:
    data, prepared = path.read_bytes(), Prepared(folder / f"model{path.suffix.lower()}")
    is_binary = data.startswith(b"glTF")
    start, end = (20, 20 + struct.unpack_from("<I", data, 12)[0]) if is_binary else (0, len(data))
    model = json.loads(data[start:end])
    primitives = (primitive for mesh in model.get("meshes", ()) for primitive in mesh["primitives"])
    counts = (model["accessors"][p.get("indices", p["attributes"].get("POSITION", 0))]["count"] for p in primitives)
    check_triangle_count(sum(counts) // 3, path.name)
    _take_off_origin(model, prepared)
    for entry in (*model.get("nodes", ()), *model.get("meshes", ())):
        if entry.get("name"):
            entry["name"] = prepared.stand_in(entry["name"])
    for entry in (*model.get("buffers", ()), *model.get("images", ())):
        if not entry.get("uri", "data:").startswith("data:"):
            prepared.sources.append(locate(unquote(entry["uri"]), [path.parent]))
            entry["uri"] = quote(prepared.sources[-1].as_posix())
    text = json.dumps(model).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(data) - end, len(text), b"JSON")
    prepared.path.write_bytes(header * is_binary + text + data[end:])
    return prepared

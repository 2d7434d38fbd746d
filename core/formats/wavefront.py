"""OBJ files: readying one for Blender's importer, and writing a building."""

import codecs
import os
import re
from pathlib import Path

import numpy as np

from ..limits import FAR
from ..model import Building
from ..util.files import locate
from .prepared import Prepared

_VERTEX = re.compile(rb"^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
# A pattern that starts with the line break is searched for several times as fast as one that starts with "^".
_LIBRARY = re.compile(rb'\n[ \t]*mtllib[ \t]+"?([^\r\n"]*[^\s"])"?')
_OBJECT = re.compile(rb"\n[ \t]*o[ \t]+([^\r\n]*\S)")
#: Options such as "-s 1 1 1" may stand between the keyword and the file.
_IMAGE = re.compile(
    rb"^[ \t]*((?:map_\w+|bump|refl)(?:[ \t]+-\w+(?:[ \t]+(?:[-+.\d]+|on|off|sphere)(?=[ \t]))+)*)"
    rb"[ \t]+\"?([^\r\n\"]*[^\s\"])\"?",
    re.MULTILINE | re.IGNORECASE,
)


def _text_of(path: Path) -> bytes:
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data if b"\n" in data[:4096] else data.replace(b"\r", b"\n")


def prepare_obj(path: Path, folder: Path) -> Prepared:
    """A copy in `folder` that lies near the origin, and names its libraries and images as they are on this disk."""
    text, prepared = b"\n" + _text_of(path), Prepared(folder / "model.obj")
    first = _VERTEX.search(text)
    if first and FAR < max(abs(float(value)) for value in first.groups()) < np.inf:
        origin = [round(float(value), -2) for value in first.groups()]
        prepared.set_origin(origin)

        def moved(vertex: re.Match[bytes]) -> bytes:
            return b"v %.6f %.6f %.6f" % tuple(float(v) - by for v, by in zip(vertex.groups(), origin, strict=True))

        text = _VERTEX.sub(moved, text)

    def library(line: re.Match[bytes]) -> bytes:
        source = locate(os.fsdecode(line[1]), [path.parent])
        source = source if source.is_file() else path.with_suffix(".mtl")
        prepared.sources.append(source)
        if not source.is_file():
            return b""

        def image(entry: re.Match[bytes]) -> bytes:
            return entry[1] + b" " + os.fsencode(locate(os.fsdecode(entry[2]), [source.parent, path.parent]))

        copy = folder / f"library_{len(prepared.sources)}.mtl"
        copy.write_bytes(_IMAGE.sub(image, _text_of(source)))
        return b"\nmtllib " + copy.name.encode()

    text = _OBJECT.sub(lambda line: b"\no " + prepared.stand_in(line[1].decode(errors="replace")).encode(), text)
    # A file without objects gives its own name to its one mesh.
    prepared.path = folder / f"{prepared.stand_in(path.stem)}.obj"
    prepared.path.write_bytes(_LIBRARY.sub(library, text) + b"\n")
    return prepared


def write_obj(building: Building, path: Path) -> None:
    library = path.with_suffix(".mtl")
    materials = [
        f"newmtl texture_{index}\nKs 0 0 0\nmap_Kd {Path(os.path.relpath(texture.path, path.parent)).as_posix()}\n"
        for index, texture in enumerate(building.textures)
    ]
    library.write_text("".join(materials), "utf-8")
    lines = [f"mtllib {library.name}", f"o {building.name}"]
    lines += [f"v {x:.6f} {z:.6f} {-y:.6f}" for x, y, z in building.vertices]
    lines += [f"vt {u:.8f} {v:.8f}" for u, v in building.uvs.reshape(-1, 2)]
    for number, (triangle, texture) in enumerate(zip(building.triangles, building.texture_of, strict=True)):
        if number == 0 or texture != building.texture_of[number - 1]:
            lines.append(f"usemtl texture_{texture}")
        lines.append(
            "f " + " ".join(f"{vertex + 1}/{3 * number + corner + 1}" for corner, vertex in enumerate(triangle))
        )
    path.write_text("\n".join(lines) + "\n", "utf-8")

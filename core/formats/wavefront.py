"""OBJ files: writing a building, and moving a file at map coordinates to the origin."""

import os
import re
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..model import Building

#: Beyond this distance from the origin, float32 coordinates are coarser than half a millimetre.
FAR = 8192
_VERTEX = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)
_LIBRARY = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*mtllib[ \t]+"?([^\r\n"]*[^\s"])"?', re.MULTILINE)


def near_origin(path: Path, folder: Path) -> tuple[Path, Floats]:
    """The file itself or, if it lies far out, a moved copy in `folder`; and what was taken off its coordinates."""
    text = path.read_bytes()
    first = _VERTEX.search(text)
    if not first or not FAR < max(abs(float(value)) for value in first.groups()) < np.inf:
        return path, np.zeros(3)
    origin = [round(float(value), -2) for value in first.groups()]

    def moved(vertex: re.Match[bytes]) -> bytes:
        return b"v %.6f %.6f %.6f" % tuple(float(v) - shift for v, shift in zip(vertex.groups(), origin, strict=True))

    def relocated(library: re.Match[bytes]) -> bytes:
        return b"mtllib " + os.fsencode(
            os.path.relpath(path.parent.resolve() / os.fsdecode(library[1]), folder.resolve())
        )

    copy = folder / path.name
    copy.write_bytes(_LIBRARY.sub(relocated, _VERTEX.sub(moved, text)))
    return copy, np.array(origin)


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

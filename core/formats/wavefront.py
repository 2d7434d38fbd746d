"""Writes a building as a Y-up OBJ file with its MTL."""

import os
from pathlib import Path

from ..model import Building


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

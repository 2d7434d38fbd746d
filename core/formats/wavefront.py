"""Writes a building as an OBJ file without Blender, for the demo and for tests."""

import os
from pathlib import Path

from ..model import Building


def write_obj(building: Building, path: Path) -> None:
    """Writes the building with Y up, and beside it an MTL file that points to its textures where they are."""
    library = path.with_suffix(".mtl")
    _write_library(building, library)

    lines = [f"mtllib {library.name}", f"o {building.name}"]
    lines += [f"v {x:.6f} {z:.6f} {-y:.6f}" for x, y, z in building.vertices]
    lines += [f"vt {u:.8f} {v:.8f}" for u, v in building.uvs.reshape(-1, 2)]
    current_texture = None
    for number, (triangle, texture) in enumerate(zip(building.triangles, building.texture_of, strict=True)):
        if texture != current_texture:
            lines.append(f"usemtl texture_{texture}")
            current_texture = texture
        # Each triangle has three UVs of its own, and OBJ counts from 1.
        corners = [f"{vertex + 1}/{3 * number + corner + 1}" for corner, vertex in enumerate(triangle)]
        lines.append("f " + " ".join(corners))
    path.write_text("\n".join(lines) + "\n", "utf-8")


def _write_library(building: Building, path: Path) -> None:
    """Writes a matt material for each texture."""
    materials = []
    for number, texture in enumerate(building.textures):
        address = Path(os.path.relpath(texture.path, path.parent)).as_posix()
        materials.append(f"newmtl texture_{number}\nKs 0 0 0\nmap_Kd {address}\n")
    path.write_text("".join(materials), "utf-8")

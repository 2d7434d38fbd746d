"""The meshes of a file that Blender cannot read, and the OBJ file through which they reach it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import numpy as np

from ..shapes.outlines import transformed
from ..util.arrays import Floats, Ints


@dataclass(frozen=True)
class MeshPiece:
    """Some faces of a building that all show one image."""

    #: (v, 3). Not all need be used.
    vertices: Floats
    #: Indices into `vertices` for each face's corners, end to end.
    corners: Ints
    #: How many corners each face has.
    face_sizes: Ints
    #: (len(corners), 2), or None without a UV map.
    uvs: Floats | None
    image: Path | None

    def moved(self, matrix: Floats) -> "MeshPiece":
        """Returns it under a 4 x 4 matrix. If that mirrors, its faces still point out."""
        piece = replace(self, vertices=transformed(matrix, self.vertices))
        if np.linalg.det(matrix[:3, :3]) >= 0:
            return piece
        uvs = None if self.uvs is None else self.uvs[::-1]
        return replace(piece, corners=self.corners[::-1], face_sizes=self.face_sizes[::-1], uvs=uvs)

    @property
    def triangle_count(self) -> int:
        """How many triangles its faces come to."""
        return len(self.corners) - 2 * len(self.face_sizes)


@dataclass(frozen=True)
class NamedMesh:
    """One building, in metres and with Z up."""

    name: str
    pieces: list[MeshPiece]


@dataclass(frozen=True)
class ConvertedModel:
    """An OBJ file that stands in for the user's file."""

    path: Path
    #: The other files that it was made from, images aside.
    sources: list[Path] = field(default_factory=list)
    #: The reference system of its coordinates, such as "EPSG:32632"; empty if it has no place on the map.
    crs: str = ""


def write_meshes(meshes: Sequence[NamedMesh], path: Path) -> None:
    """Writes an OBJ file with Y up, and an MTL file that points to the images where they are."""
    images = dict.fromkeys(piece.image for mesh in meshes for piece in mesh.pieces)
    materials = {image: f"material_{number}" for number, image in enumerate(images)}
    _write_library(materials, path.with_suffix(".mtl"))
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.write(f"mtllib {path.stem}.mtl\n")
        for mesh in meshes:
            # A line break would start another statement, and a backslash would continue this one.
            name = " ".join(mesh.name.replace("\\", "/").split())
            file.write(f"o {name or 'building'}\n")
            for piece in mesh.pieces:
                file.write(f"usemtl {materials[piece.image]}\n")
                _write_piece(piece, file)


def _write_library(materials: Mapping[Path | None, str], path: Path) -> None:
    """Writes a matt material for each image."""
    lines = []
    for image, name in materials.items():
        lines += [f"newmtl {name}".encode(), b"Ks 0 0 0"]
        if image is not None:
            lines.append(b"map_Kd " + b" ".join(os.fsencode(image).splitlines()))
    path.write_bytes(b"\n".join(lines) + b"\n")


def _write_piece(piece: MeshPiece, file: IO[str]) -> None:
    """Writes a piece's vertices and faces. Its indices count back from the latest vertex, so no total is needed."""
    used, corners = np.unique(piece.corners, return_inverse=True)
    file.writelines(f"v {x:.6f} {z:.6f} {-y:.6f}\n" for x, y, z in piece.vertices[used].tolist())
    references = [str(index) for index in (corners - len(used)).tolist()]
    if piece.uvs is not None:
        file.writelines(f"vt {u:.8f} {v:.8f}\n" for u, v in piece.uvs.tolist())
        references = [f"{vertex}/{corner - len(corners)}" for corner, vertex in enumerate(references)]
    start = 0
    for size in piece.face_sizes.tolist():
        file.write(f"f {' '.join(references[start : start + size])}\n")
        start += size

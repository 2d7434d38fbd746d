"""Generated streets, seen as a 3D map shows them, with exact labels and each facade's type."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...core.geometry.camera import Camera
from ...core.geometry.textures import TextureStore
from ...core.model import Building, Texture, Wall
from ...core.shapes import boxes as bx
from ...core.shapes.outlines import axes_facing
from ...core.survey.views import View, take_view
from ...core.util.arrays import Boxes, Floats, Pixels
from ..data import degrade
from ..data.sample import WINDOW, Sample
from .facades import random_facade
from .glass_facades import curtain_wall, ribbon_facade
from .painting import grain, grey

PIXELS_PER_METRE = 10
PAINTERS = {"punched": random_facade, "curtain": curtain_wall, "ribbon": ribbon_facade}
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])
_UNIT = bx.corners(np.array([0.0, 0, 1, 1]))


@dataclass(frozen=True)
class Front:
    """A wall's texture."""

    texture: Texture
    size: Floats
    #: In metres from the bottom left.
    windows: Boxes
    #: One of PAINTERS.
    style: str


def _saved(rgb: Pixels, path: Path) -> Texture:
    np.save(path, np.ascontiguousarray(rgb[..., :3]))
    return Texture(path.name, path, "MIRROR")


def front_from(rng: Generator, clean: Sample, style: str, path: Path, texel: float) -> Front:
    lit = degrade.relight(rng, clean) if rng.random() < 0.45 else clean
    seen = degrade.photograph(rng, lit, (texel * PIXELS_PER_METRE,) * 2)
    size = np.array(seen.image.shape[1::-1]) / PIXELS_PER_METRE
    boxes = seen.boxes[seen.kinds == WINDOW][:, [0, 3, 2, 1]] / PIXELS_PER_METRE * (1, -1, 1, -1) + np.tile(
        (0, size[1]), 2
    )
    return Front(_saved(seen.image, path), size, boxes, style)


def random_front(rng: Generator, path: Path) -> Front:
    style = str(rng.choice(list(PAINTERS), p=[0.68, 0.18, 0.14]))
    width = np.exp(rng.uniform(np.log(8), np.log(42)))
    height = np.clip(width * np.exp(rng.normal(0, 0.6)), 6.5, 60)
    return front_from(rng, PAINTERS[style](rng, width, height, PIXELS_PER_METRE), style, path, rng.uniform(0.1, 0.26))


def random_covers(rng: Generator, scenery: Sequence[Pixels], folder: Path) -> list[Texture]:
    """For roofs and the ground."""
    plain = [grey(rng, 50, 200, 0.1) * (1 + 0.05 * grain(rng, (64, 64), 4, 4))[..., None] for _ in range(20)]
    pictures = [*scenery, *(rgb.clip(0, 255).astype(np.uint8) for rgb in plain)]
    return [_saved(rgb, folder / f"cover_{number}.npy") for number, rgb in enumerate(pictures)]


class Street:
    """A row of houses along X that face -Y, with `hero` in the middle and others beside and behind it."""

    def __init__(self, rng: Generator, hero: Front, fronts: Sequence[Front], covers: Sequence[Texture]) -> None:
        self.walls_of: dict[Building, list[Wall]] = {}
        self.windows_of: dict[Wall, list[Floats]] = {}
        self.front_of: dict[Wall, Front] = {}
        self._rng, self._covers = rng, covers
        self.hero = self._house(hero, -hero.size[0] / 2, 0, 0)
        crowding = rng.choice([0, 0.5, 1], p=[0.25, 0.25, 0.5])
        for side in (-1, 1):
            edge = hero.size[0] / 2
            while edge < 90 and rng.random() < crowding:
                front = fronts[rng.integers(len(fronts))]
                edge += rng.choice([0, rng.uniform(1, 12)])
                left = edge if side > 0 else -edge - front.size[0]
                self._house(front, left, rng.choice([0, rng.uniform(-3, 12)]), rng.choice([0, rng.normal(0, 0.3)]))
                edge += front.size[0]
        for _ in range(int(6 * crowding)):
            self._house(
                fronts[rng.integers(len(fronts))], rng.uniform(-90, 70), rng.uniform(30, 140), rng.normal(0, 0.6)
            )
        if rng.random() < 0.7:
            ground = np.column_stack([(_UNIT - 0.5) * 1200, np.zeros(4)])
            self.walls_of[self._built([ground], [_UNIT * rng.uniform(20, 50)], [self._cover()])] = []

    def _cover(self) -> Texture:
        return self._covers[self._rng.integers(len(self._covers))]

    @staticmethod
    def _built(quads: list[Floats], uvs: list[Floats], textures: list[Texture]) -> Building:
        triangles = (4 * np.arange(len(quads))[:, None, None] + _HALVES).reshape(-1, 3)
        texture_of = np.repeat(np.arange(len(quads)), 2)
        return Building("", np.concatenate(quads), triangles, np.concatenate(uvs)[triangles], (*textures,), texture_of)

    def _house(self, front: Front, x: float, y: float, turn: float) -> Wall:
        """Returns its front wall. The side walls show a part of the same texture."""
        rng, (width, height) = self._rng, front.size
        depth = min(rng.uniform(8, 24), width)
        rotation = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
        plan = np.column_stack([_UNIT * (width, depth), np.zeros(4)]) @ rotation + (x, y, 0)
        top = plan + np.array([0, 0, height])
        quads, uvs, walls = list[Floats](), list[Floats](), list[Wall]()
        for side in range(4):
            start, end = plan[side], plan[(side + 1) % 4]
            length = np.linalg.norm(end - start)
            axes, flat = axes_facing(np.cross(end - start, (0, 0, 1)) / length), _UNIT * (length, height)
            wall = Wall(start, axes, 2 * side + np.arange(2), np.column_stack([flat, np.zeros(4)])[_HALVES])
            self.windows_of[wall] = list(wall.to_world(bx.corners(front.windows[front.windows[:, 2] < length + 0.01])))
            self.front_of[wall] = front
            quads, uvs, walls = [*quads, wall.to_world(flat)], [*uvs, flat / front.size], [*walls, wall]
        ridge = (top[:2] + top[:1:-1]) / 2 + (0, 0, rng.choice([0, 0, rng.uniform(1, 5)]))
        quads += [np.array([top[0], top[1], ridge[1], ridge[0]]), np.array([top[2], top[3], ridge[0], ridge[1]])]
        textures = [front.texture] * 4 + [self._cover()] * 2
        self.walls_of[self._built(quads, [*uvs, _UNIT, _UNIT], textures)] = walls
        return walls[0]

    def view(self, size: tuple[int, int], store: TextureStore, *, frontal: bool = False) -> View:
        """Roughly from the front, as a screenshot is taken; `frontal` takes the paper's own view."""
        rng, (width, height) = self._rng, self.hero.size
        tilt = np.radians(14 if frontal or rng.random() < 0.5 else rng.uniform(-4, 32))
        turn = 0 if frontal or rng.random() < 0.5 else rng.normal(0, 0.3)
        span = max(height, width * size[1] / size[0]) * (1.45 if frontal else np.exp(rng.uniform(-0.05, 0.9)))
        target = self.hero.to_world(self.hero.size / 2 + (0 if frontal else rng.normal(0, 0.08 * span, 2)))
        away = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
        distance = 400 if frontal or (tilt > 0.05 and rng.random() < 0.6) else 2 * span
        return take_view(self.walls_of, self.windows_of, Camera.aimed(target, away, distance, span, size), store)

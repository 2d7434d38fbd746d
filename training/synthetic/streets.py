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
from ..data.sample import Label, Sample
from .facades import random_facade
from .glass_facades import curtain_wall, ribbon_facade
from .painting import chance, grain, grey, log_uniform, pick

#: Fronts are painted at this scale.
PIXELS_PER_METRE = 10
PAINTERS = {"punched": random_facade, "curtain": curtain_wall, "ribbon": ribbon_facade}
#: Houses stand up to this many metres to each side of the middle one.
STREET_REACH = 90
#: The survey paper's camera looks down by this many degrees, from about this many metres away.
PAPER_TILT = 14
FAR_DISTANCE = 400
#: A camera that looks down by fewer radians stands in the street, and is always near.
LEVEL_TILT = 0.05
#: The two triangles of a quad, and the corners of the unit square.
HALVES = np.array([[0, 1, 2], [0, 2, 3]])
UNIT = bx.corners(np.array([0.0, 0, 1, 1]))


@dataclass(frozen=True)
class Front:
    """The texture of a house's front wall."""

    texture: Texture
    #: Its width and its height in metres.
    size: Floats
    #: Its windows and panes, in metres from the bottom left.
    windows: Boxes
    #: One of `PAINTERS`.
    style: str


def _save_texture(rgb: Pixels, path: Path) -> Texture:
    np.save(path, np.ascontiguousarray(rgb[..., :3]))
    return Texture(path.name, path, "MIRROR")


def front_from(rng: Generator, clean: Sample, style: str, path: Path, texel: float) -> Front:
    """Degrades a painted facade to `texel` metres a texel, and saves it at `path` as a front."""
    lit = degrade.relight(rng, clean) if chance(rng, 0.45) else clean
    seen = degrade.photograph(rng, lit, (texel * PIXELS_PER_METRE, texel * PIXELS_PER_METRE))
    size = np.array(seen.image.shape[1::-1]) / PIXELS_PER_METRE
    from_top = bx.corners(seen.boxes_of(Label.WINDOW, Label.PANE)) / PIXELS_PER_METRE
    windows = bx.bounds(from_top * (1, -1) + (0, size[1]))
    return Front(texture=_save_texture(seen.image, path), size=size, windows=windows, style=style)


def random_front(rng: Generator, path: Path) -> Front:
    """Paints a front of a random style and size, and saves its texture at `path`."""
    style = pick(rng, {"punched": 0.68, "curtain": 0.18, "ribbon": 0.14})
    width = log_uniform(rng, 8, 42)
    height = np.clip(width * np.exp(rng.normal(0, 0.6)), 6.5, 60)
    return front_from(rng, PAINTERS[style](rng, width, height, PIXELS_PER_METRE), style, path, rng.uniform(0.1, 0.26))


def random_covers(rng: Generator, scenery: Sequence[Pixels], folder: Path) -> list[Texture]:
    """Saves textures for roofs and the ground in `folder`: the scenery, and some plain ones."""
    pictures = list(scenery)
    for _ in range(20):
        plain = grey(rng, 50, 200, 0.1) * (1 + 0.05 * grain(rng, (64, 64), 4, 4))[..., None]
        pictures.append(plain.clip(0, 255).astype(np.uint8))
    return [_save_texture(rgb, folder / f"cover_{number}.npy") for number, rgb in enumerate(pictures)]


def building_of_quads(quads: list[Floats], uvs: list[Floats], textures: list[Texture]) -> Building:
    """Makes a building of (4, 3) quads, each with its (4, 2) UVs and its texture."""
    triangles = (4 * np.arange(len(quads))[:, None, None] + HALVES).reshape(-1, 3)
    return Building(
        name="",
        vertices=np.concatenate(quads),
        triangles=triangles,
        uvs=np.concatenate(uvs)[triangles],
        textures=tuple(textures),
        texture_of=np.repeat(np.arange(len(quads)), 2),
    )


class Street:
    """A row of houses along X that face -Y, with the `hero` in the middle and others beside and behind it."""

    def __init__(self, rng: Generator, hero: Front, fronts: Sequence[Front], covers: Sequence[Texture]) -> None:
        self.walls_of: dict[Building, list[Wall]] = {}
        self.windows_of: dict[Wall, list[Floats]] = {}
        self.front_of: dict[Wall, Front] = {}
        self._rng = rng
        self._covers = covers
        self.hero = self._add_house(hero, x=-hero.size[0] / 2, y=0, turn=0)
        crowding = rng.choice([0, 0.5, 1], p=[0.25, 0.25, 0.5])
        for side in (-1, 1):
            edge = hero.size[0] / 2
            while edge < STREET_REACH and chance(rng, crowding):
                front = fronts[rng.integers(len(fronts))]
                edge += rng.choice([0, rng.uniform(1, 12)])
                left = edge if side > 0 else -edge - front.size[0]
                self._add_house(
                    front, x=left, y=rng.choice([0, rng.uniform(-3, 12)]), turn=rng.choice([0, rng.normal(0, 0.3)])
                )
                edge += front.size[0]
        for _ in range(int(6 * crowding)):
            front = fronts[rng.integers(len(fronts))]
            self._add_house(front, x=rng.uniform(-90, 70), y=rng.uniform(30, 140), turn=rng.normal(0, 0.6))
        if chance(rng, 0.7):
            ground = np.column_stack([(UNIT - 0.5) * 1200, np.zeros(4)])
            self.walls_of[building_of_quads([ground], [UNIT * rng.uniform(20, 50)], [self._random_cover()])] = []

    def _random_cover(self) -> Texture:
        return self._covers[self._rng.integers(len(self._covers))]

    def _add_house(self, front: Front, x: float, y: float, turn: float) -> Wall:
        """Adds a house whose front starts at `x` and `y`, and returns its front wall. All its walls show `front`."""
        rng = self._rng
        width, height = front.size
        depth = min(rng.uniform(8, 24), width)
        rotation = np.array([[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]])
        plan = np.column_stack([UNIT * (width, depth), np.zeros(4)]) @ rotation + (x, y, 0)
        quads = []
        uvs = []
        walls = []
        for side, (start, end) in enumerate(zip(plan, np.roll(plan, -1, axis=0), strict=True)):
            length = np.linalg.norm(end - start)
            flat = UNIT * (length, height)
            wall = Wall(
                origin=start,
                axes=axes_facing(np.cross(end - start, (0, 0, 1)) / length),
                triangles=2 * side + np.arange(2),
                corners=np.column_stack([flat, np.zeros(4)])[HALVES],
            )
            whole_windows = front.windows[front.windows[:, 2] < length + 0.01]
            self.windows_of[wall] = list(wall.to_world(bx.corners(whole_windows)))
            self.front_of[wall] = front
            quads.append(wall.to_world(flat))
            uvs.append(flat / front.size)
            walls.append(wall)

        eaves = plan + np.array([0, 0, height])
        ridge = (eaves[[0, 1]] + eaves[[3, 2]]) / 2 + (0, 0, rng.choice([0, 0, rng.uniform(1, 5)]))
        quads.append(np.array([eaves[0], eaves[1], ridge[1], ridge[0]]))
        quads.append(np.array([eaves[2], eaves[3], ridge[0], ridge[1]]))
        textures = [front.texture] * 4 + [self._random_cover()] * 2
        self.walls_of[building_of_quads(quads, [*uvs, UNIT, UNIT], textures)] = walls
        return walls[0]

    def view(self, size: tuple[int, int], store: TextureStore, *, frontal: bool = False) -> View:
        """Renders the hero roughly from the front, as a screenshot is taken. `frontal` takes the paper's own view."""
        rng = self._rng
        width, height = self.hero.size
        tilt = np.radians(PAPER_TILT if frontal or chance(rng, 0.5) else rng.uniform(-4, 32))
        turn = 0 if frontal or chance(rng, 0.5) else rng.normal(0, 0.3)
        framing = 1.45 if frontal else np.exp(rng.uniform(-0.05, 0.9))
        span = framing * max(height, width * size[1] / size[0])
        off_centre = 0 if frontal else rng.normal(0, 0.08 * span, 2)
        target = self.hero.to_world(self.hero.size / 2 + off_centre)
        away = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
        is_far = frontal or (tilt > LEVEL_TILT and chance(rng, 0.6))
        camera = Camera.aimed(target, away, FAR_DISTANCE if is_far else 2 * span, span, size)
        return take_view(self.walls_of, self.windows_of, camera, store)

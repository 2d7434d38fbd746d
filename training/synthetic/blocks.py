"""Views of generated city blocks, whose walls show pictures of real and of painted facades."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...core.geometry.camera import Camera
from ...core.geometry.textures import TextureStore
from ...core.model import Building, Texture, Wall
from ...core.settings import ViewSettings
from ...core.shapes import boxes as bx
from ...core.shapes.outlines import axes_facing
from ...core.survey.views import View, camera_for, take_view
from ...core.util.arrays import Floats, Pixels
from ..data import degrade
from ..data.sample import Label, Sample
from .massing import Wing, annex, plant_rooms, random_wings
from .painting import chance, log_uniform
from .skins import as_flown, blind_wall, piece_of, random_roof
from .streets import HALVES, PIXELS_PER_METRE, UNIT, building_of_quads

#: The share of houses that are towers, and the range of their heights in metres.
TOWER_SHARE = 0.2
TOWER_HEIGHTS = (35, 150)
#: Other houses are as tall as their facade's picture, within this range.
HOUSE_HEIGHTS = (7, 40)
#: The sides of a wing, in the order of its plan's corners.
FRONT, RIGHT, BACK, LEFT = range(4)
#: A wall's texture has at least this many pixels each way.
FEWEST_PIXELS = 4


@dataclass(frozen=True)
class _House:
    """The boxes of one house, with the facade that they all show."""

    skin: Sample
    #: From left to right.
    wings: list[Wing]
    #: Annexes and plant rooms.
    extras: list[Wing]


class _PaintedTextures(TextureStore):
    """Holds textures that have no file."""

    def __init__(self) -> None:
        super().__init__()
        self._painted: dict[Texture, Pixels] = {}

    def add(self, picture: Pixels) -> Texture:
        name = str(len(self._painted))
        texture = Texture(name, Path(name), "MIRROR")
        self._painted[texture] = np.ascontiguousarray(picture[..., :3])
        return texture

    def pixels(self, texture: Texture, mipmap_level: int = 0) -> Pixels:
        return super().pixels(texture, mipmap_level) if mipmap_level else self._painted[texture]


def block_view(rng: Generator, skins: Sequence[Sample], scenery: Sequence[Pixels], width: int) -> View:
    """Generates a house among its neighbours, and renders one of its walls in a 4:3 picture.

    Args:
        skins: Facades at `PIXELS_PER_METRE`, with their windows labelled.
        scenery: Pictures of roofs and trees.
        width: The picture's, in pixels.
    """
    house = _random_house(rng, skins, np.zeros(3), turn=0)
    if chance(rng, 0.8):
        aimed_at = _wall_of(house.wings[rng.integers(len(house.wings))], FRONT)
    else:
        aimed_at = _wall_of(house.wings[0], LEFT) if chance(rng, 0.5) else _wall_of(house.wings[-1], RIGHT)
    camera = _random_camera(rng, aimed_at, width)
    block = _Block(rng, camera, scenery)
    for shown in (house, *_neighbours(rng, skins, house, aimed_at)):
        block.add_house(shown)
    if chance(rng, 0.2):
        block.add_ground()
    return take_view(block.walls_of, block.windows_of, camera, block.store)


def _random_house(rng: Generator, skins: Sequence[Sample], corner: Floats, turn: float) -> _House:
    skin = skins[rng.integers(len(skins))]
    is_tower = chance(rng, TOWER_SHARE)
    own_height = np.clip(skin.image.shape[0] / PIXELS_PER_METRE, *HOUSE_HEIGHTS)
    height = log_uniform(rng, *TOWER_HEIGHTS) if is_tower else own_height
    wings = random_wings(rng, corner, turn, height, is_tower=is_tower)
    extras = [room for wing in wings if chance(rng, 0.3 if wing.rise else 0.8) for room in plant_rooms(rng, wing)]
    extras += [annex(rng, wing) for wing in wings if chance(rng, 0.35 if is_tower else 0.08)]
    return _House(skin=skin, wings=wings, extras=extras)


def _neighbours(rng: Generator, skins: Sequence[Sample], house: _House, aimed_at: Wall) -> list[_House]:
    """Returns houses that stand next to a house, and behind the wall that the camera is aimed at."""
    houses = []
    if chance(rng, 0.35):
        last = house.wings[-1]
        corner = last.at(np.array([1 + rng.choice([0, rng.uniform(0, 0.5)]), rng.choice([0, rng.uniform(0, 0.6)])]))
        houses.append(_random_house(rng, skins, corner, last.turn))
    right, _, outward = aimed_at.axes
    for _ in range(rng.choice(4, p=[0.4, 0.25, 0.2, 0.15])):
        corner = aimed_at.origin + right * rng.uniform(-60, 40) - outward * rng.uniform(20, 70)
        houses.append(_random_house(rng, skins, corner, np.arctan2(right[1], right[0]) + rng.normal(0, 0.5)))
    return [other for other in houses if (other.wings[0].corner - aimed_at.origin) @ outward < 1]


def _random_camera(rng: Generator, wall: Wall, width: int) -> Camera:
    """Returns the camera of Capture Views, or one that is aimed as loosely as a hand aims a 3D map."""
    exact = camera_for(wall, 0, ViewSettings(width=width))
    if chance(rng, 0.65):
        return exact
    span = max(wall.size[1], wall.size[0] * exact.size[1] / width) * log_uniform(rng, 1, 3)
    target = wall.to_world(wall.size / 2 + rng.normal(0, 0.1 * span, 2))
    tilt = np.radians(rng.uniform(0, 32))
    turn = rng.normal(0, 0.3)
    away = np.array([np.sin(turn) * np.cos(tilt), np.sin(tilt), np.cos(turn) * np.cos(tilt)]) @ wall.axes
    return Camera.aimed(target, away, span * log_uniform(rng, 2, 12), span, exact.size)


def _wall_of(wing: Wing, side: int, first_quad: int = 0) -> Wall:
    """Returns one of a wing's walls. It is two quads: one up to the eaves, and a gable, which may have no height."""
    start, end = np.roll(wing.plan(), -side, axis=0)[:2]
    length = float(np.linalg.norm(end - start))
    gable = wing.rise if side in (LEFT, RIGHT) and not wing.hip else 0
    tip = (length / 2, wing.height + gable)
    quads = np.array([UNIT * (length, wing.height), [(0, wing.height), (length, wing.height), tip, tip]])
    return Wall(
        origin=start,
        axes=axes_facing(np.array([end[1] - start[1], start[0] - end[0], 0]) / length),
        triangles=2 * first_quad + np.arange(4),
        corners=np.pad(quads, ((0, 0), (0, 0), (0, 1)))[:, HALVES].reshape(-1, 3, 3),
    )


class _Block:
    """Builds and paints what a camera can see of houses."""

    def __init__(self, rng: Generator, camera: Camera, scenery: Sequence[Pixels]) -> None:
        self.walls_of: dict[Building, list[Wall]] = {}
        self.windows_of: dict[Wall, list[Floats]] = {}
        self.store = _PaintedTextures()
        self._rng = rng
        self._camera = camera
        self._scenery = scenery
        self._sun = rng.normal(0, 0.4, 3)

    def add_ground(self) -> None:
        """Lays a picture of scenery under the houses."""
        ground = np.column_stack([(UNIT - 0.5) * 1200, np.zeros(4)])
        texture = self.store.add(random_roof(self._rng, self._scenery))
        self.walls_of[building_of_quads([ground], [UNIT * self._rng.uniform(20, 50)], [texture])] = []

    def add_house(self, house: _House) -> None:
        """Adds those of a house's boxes that are in view."""
        rng = self._rng
        distance = float(np.linalg.norm(house.wings[0].corner - self._camera.position))
        scale = min(self._camera.focal_length / distance, PIXELS_PER_METRE)
        skin = degrade.recolour(rng, house.skin.resized(scale / PIXELS_PER_METRE))
        if chance(rng, 0.3):
            skin = degrade.relight(rng, skin)
        roof = random_roof(rng, self._scenery)
        # Walls that were cut from one photograph differ little in their light, and others more.
        patchiness = rng.choice([0.03, 0.08, 0.2])
        for wing in (*house.wings, *house.extras):
            if self._is_in_view(wing):
                self._add_wing(wing, skin, scale, roof, patchiness)

    def _is_in_view(self, wing: Wing) -> bool:
        points = np.concatenate([wing.plan(), *wing.roof_faces()])
        return bool(bx.areas(bx.clipped(bx.bounds(self._camera.project(points)), *self._camera.size)) > 0)

    def _add_wing(self, wing: Wing, skin: Sample, scale: float, roof: Pixels, patchiness: float) -> None:
        """Adds a wing's roof and the walls that face the camera. `scale` is the skin's pixels a metre."""
        rng = self._rng
        is_gabled = wing.rise and not wing.hip
        quads = list(wing.roof_faces()[:: 2 if is_gabled else 1])
        roof_corner = rng.random(2)
        uvs = [roof_corner + UNIT * (wing.width / 30, wing.depth / 30)] * len(quads)
        textures = [self.store.add(roof)] * len(quads)
        walls = []
        for side in (FRONT, RIGHT, BACK, LEFT):
            wall = _wall_of(wing, side, first_quad=len(quads))
            if wall.normal @ (self._camera.position - wall.origin) <= 0:
                continue
            is_blind = chance(rng, 0.7 if wing.corner[2] else 0.05 if side == FRONT else 0.3)
            brightness = np.exp(np.clip(self._sun @ wall.normal, -0.5, 0.3) + rng.normal(0, patchiness))
            painted = as_flown(rng, self._bare_wall(wall, skin, scale, is_blind), brightness, self._scenery, roof)
            shares = bx.corners(painted.boxes_of(Label.WINDOW)) / painted.image.shape[1::-1]
            self.windows_of[wall] = list(wall.to_world((shares * (1, -1) + (0, 1)) * wall.size))
            # A quad's corners are those of its first triangle, and the last of its second.
            flat_quads = wall.corners.reshape(2, 6, 3)[:, [0, 1, 2, 5], :2]
            quads.extend(wall.to_world(flat_quads))
            uvs.extend(flat_quads / wall.size)
            textures += [self.store.add(painted.image)] * len(flat_quads)
            walls.append(wall)
        self.walls_of[building_of_quads(quads, uvs, textures)] = walls

    def _bare_wall(self, wall: Wall, skin: Sample, scale: float, is_blind: bool) -> Sample:
        """Returns a wall's picture before the light falls on it. Each wall has its own rhythm of bays."""
        rng = self._rng
        stretch = np.exp(rng.normal(0, (0.12, 0.02)))
        size = np.maximum(wall.size * scale * stretch, FEWEST_PIXELS).astype(int)
        if is_blind:
            return blind_wall(rng, size, np.percentile(skin.image[::4, ::4, :3], 70, axis=(0, 1)), self._scenery)
        start = np.array([rng.integers(2 * skin.image.shape[1]), round(scale * rng.normal(0, 0.3))])
        return piece_of(skin, start, size)

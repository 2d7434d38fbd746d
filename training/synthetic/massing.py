"""The shapes of generated city blocks: houses whose fronts step and bend, with roofs, podiums and plant rooms."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats
from .painting import chance, log_uniform, pick

_UNIT = bx.corners(np.array([0.0, 0, 1, 1]))
#: The share of houses that have so many wings.
WING_COUNTS = {1: 0.22, 2: 0.23, 3: 0.3, 4: 0.15, 5: 0.1}
#: How one wing joins the next: set back or forward by a little or by a courtyard's depth, or at an angle.
JOINTS = {"step": 0.5, "courtyard": 0.15, "bend": 0.35}


@dataclass(frozen=True, kw_only=True)
class Wing:
    """A box with a roof. All lengths are in metres."""

    #: The bottom left corner of its front.
    corner: Floats
    #: The radians by which its front is turned from running along X.
    turn: float
    width: float
    depth: float
    height: float
    #: The roof's height above the eaves, and the share of the width that each hip takes. A gable has no hip.
    rise: float = 0
    hip: float = 0

    def at(self, shares: Floats, above_foot: float = 0) -> Floats:
        """Returns the points in the world that lie at these (..., 2) shares of its width and its depth."""
        cosine = np.cos(self.turn)
        sine = np.sin(self.turn)
        axes = np.array([[cosine, sine, 0], [-sine, cosine, 0]])
        return self.corner + (shares * (self.width, self.depth)) @ axes + (0, 0, above_foot)

    def plan(self) -> Floats:
        """Returns its four corners on the ground, counter-clockwise from `corner`."""
        return self.at(_UNIT)

    def roof_faces(self) -> Floats:
        """Returns the (4, 4, 3) quad above each wall. Those at the ends are triangles, with their tip given twice."""
        eaves = self.at(_UNIT, self.height)
        ridge_shares = np.array([[self.hip, 0.5], [1 - self.hip, 0.5]])
        ridge = self.at(ridge_shares, self.height + self.rise)[[0, 1, 1, 0]]
        return np.stack([eaves, np.roll(eaves, -1, axis=0), np.roll(ridge, -1, axis=0), ridge], axis=1)


def random_wings(rng: Generator, corner: Floats, turn: float, height: float, *, is_tower: bool) -> list[Wing]:
    """Returns the wings of a house from left to right. Each has a front wall of its own."""
    is_pitched = not is_tower and chance(rng, 0.6)
    usual_width = height * (log_uniform(rng, 0.15, 0.7) if is_tower else log_uniform(rng, 0.5, 1.6))
    wing = Wing(
        corner=corner,
        turn=turn,
        width=usual_width,
        depth=rng.uniform(9, 32 if is_tower else 20),
        height=height,
        rise=rng.uniform(2, 7) if is_pitched else 0,
        hip=rng.choice([0, 0, rng.uniform(0.1, 0.45)]),
    )
    is_level = chance(rng, 0.65)
    wings = []
    for _ in range(pick(rng, WING_COUNTS)):
        own_height = height if is_level or chance(rng, 0.4) else height * rng.uniform(0.55, 1.2)
        wing = replace(wing, width=max(usual_width * np.exp(rng.normal(0, 0.5)), 2.5), height=own_height)
        wings.append(wing)
        wing = _joined_to(rng, wing, house_turn=turn)
    return wings


def _joined_to(rng: Generator, wing: Wing, house_turn: float) -> Wing:
    """Returns a like wing that stands to the right of `wing`."""
    joint = pick(rng, JOINTS)
    sign = rng.choice([-1, 1])
    if joint == "bend":
        turn = house_turn if wing.turn != house_turn and chance(rng, 0.5) else wing.turn + sign * rng.uniform(0.1, 0.9)
        return replace(wing, corner=wing.at(np.array([1.0, 0])), turn=turn)
    step = sign * (log_uniform(rng, 0.6, 5) if joint == "step" else rng.uniform(6, 18))
    return replace(wing, corner=wing.at(np.array([1, step / wing.depth])), depth=max(wing.depth - step, 8))


def plant_rooms(rng: Generator, wing: Wing) -> list[Wing]:
    """Returns up to three small boxes that stand on a wing's roof."""
    rooms = []
    for _ in range(rng.choice(4, p=[0.5, 0.25, 0.15, 0.1])):
        shares = rng.uniform(0.1, (0.6, 0.5))
        start = rng.uniform(0.1, 1 - shares)
        room = Wing(
            corner=wing.at(start, wing.height),
            turn=wing.turn,
            width=shares[0] * wing.width,
            depth=shares[1] * wing.depth,
            height=0.7 * wing.rise + rng.uniform(1.5, 5),
        )
        rooms.append(room)
    return rooms


def annex(rng: Generator, wing: Wing) -> Wing:
    """Returns a low box in front of a wing: a porch, a shed or a tower's podium."""
    start = np.array([rng.uniform(-0.4, 0.5), -rng.uniform(2, 14) / wing.depth])
    return Wing(
        corner=wing.at(start),
        turn=wing.turn,
        width=wing.width * rng.uniform(0.25, 1.6),
        depth=-start[1] * wing.depth + 2,
        height=max(wing.height * rng.uniform(0.08, 0.35), 2.5),
    )

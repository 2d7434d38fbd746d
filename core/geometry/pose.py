"""Works out a model's pose: the turn and the scale that stand it upright in metres."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..util.arrays import Floats
from .pose_faces import Faces
from .pose_unit import UNITS, UnitGuess, guess_unit
from .pose_up import earth_turn, uprightness

#: For each axis that may be up, the rows that become X, Y and Z.
TURNS = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
}

# Leads in merit, where one full sign of being upright counts 1.
#: More than any one sign can give, so the windows need not be looked at.
_BEYOND_DOUBT = 1.1
#: Nearly a full sign, which decides where no windows show.
_CLEAR_LEAD = 0.9
#: More than the tie-breaker of standing on the ground, so the user should hear of it.
_NOTABLE_LEAD = 0.4

#: Fewer windows than this may be skylights or false finds, and decide nothing.
_FEWEST_WINDOWS = 4
#: Turning a model that was upright ruins the result, so the turned one must show this many times the windows.
_WINDOWS_RATIO_TO_TURN = 3


@dataclass(frozen=True)
class Pose:
    """One reading of a model's axes and unit."""

    #: 3 x 3: stands the model upright in metres.
    matrix: Floats
    #: For the user, on whatever had to be inferred.
    notes: tuple[str, ...] = ()
    #: How much it then looks like a building.
    merit: float = 0
    #: Why it cannot be used without the user's word; else empty.
    doubt: str = ""


def likely_poses(faces: Faces, texel_counts: Callable[[], Floats], origin: Floats, up: str, unit: str) -> list[Pose]:
    """Returns one pose where the shape leaves no doubt; else the model as it stands, and turned from its side.

    Args:
        faces: The model.
        texel_counts: See `guess_unit`.
        origin: What was taken off its coordinates.
        up: A key of `TURNS`, or "auto".
        unit: A key of `UNITS`, or "auto".
    """

    def pose_for(turn: Floats, reading: str = "", merit: float = 0) -> Pose:
        guess = guess_unit(faces, turn[2], texel_counts) if unit == "auto" else UnitGuess(unit)
        notes = []
        if reading:
            notes.append(f"The model was read as {reading}; if that is wrong, set Up (--up).")
        if guess.unit not in (unit, "m"):
            notes.append(f"The model was read as being in {guess.unit}; if that is wrong, set Unit (--unit).")
        return Pose(matrix=turn * UNITS[guess.unit], notes=tuple(notes), merit=merit, doubt=guess.doubt)

    if up != "auto" or len(faces.shares) == 0:
        return [pose_for(TURNS.get(up, np.eye(3)))]
    on_the_earth = earth_turn(faces, origin, other_ups=[turn[2] for turn in TURNS.values()])
    if on_the_earth is not None:
        return [pose_for(on_the_earth, "Earth-centred")]

    merits = {axis: uprightness(faces, turn[2]) for axis, turn in TURNS.items()}
    # A file with Z up, which the importer took to have Y up, is by far the likeliest reason for lying on one side.
    side = "y" if merits["y"] > merits["-y"] + _BEYOND_DOUBT else "-y"
    poses = [pose_for(TURNS["z"], merit=merits["z"])]
    if merits["z"] < merits[side] + _BEYOND_DOUBT:
        poses.append(pose_for(TURNS[side], "lying on its side", merits[side]))
    return poses


def enough_to_stand(lying_windows: int) -> int:
    """Returns the count of windows from which `choose_pose` takes the standing pose, given that of the lying one."""
    return max(_FEWEST_WINDOWS, math.ceil(lying_windows / _WINDOWS_RATIO_TO_TURN))


def choose_pose(standing: Pose, lying: Pose, standing_windows: int, lying_windows: int) -> Pose:
    """Chooses between the two likely poses, given the windows that only each of them puts on a wall."""
    if max(standing_windows, lying_windows) >= _FEWEST_WINDOWS:
        return lying if lying_windows > _WINDOWS_RATIO_TO_TURN * standing_windows else standing
    if lying.merit > max(standing.merit, 0) + _CLEAR_LEAD:
        return lying
    if lying.merit > standing.merit + _NOTABLE_LEAD:
        note = "The model may lie on its side, but was read as it stands; if that is wrong, set Up (--up)."
        return replace(standing, notes=(*standing.notes, note))
    return standing

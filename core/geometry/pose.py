"""Works out which way up a model lies, and what its unit is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..model import Building
from ..util.arrays import Bools, Floats, Ints

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
#: Rows: the directions that become X, Y and Z.
TURNS = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
}
EARTH = 6.33e6, 6.39e6
#: An ordinary building's height in metres and its texels a metre; each varies by about a factor of e.
USUAL_HEIGHT, USUAL_DENSITY = 15.0, 15.0
SAMPLES = 200_000
#: Leads in merit: one that decides where no windows show, and one that needs no look at them.
CLEAR_LEAD, BEYOND_DOUBT = 0.9, 1.1
FEWEST_WINDOWS = 4


@dataclass(frozen=True)
class _Faces:
    corners: Floats
    normals: Floats
    #: Of the whole area.
    shares: Floats
    is_textured: Bools
    #: The root of the share of its image that a square unit shows.
    uv_scales: Floats
    #: Each face's number among all the buildings' textures.
    textures: Ints


def _faces(buildings: Sequence[Building]) -> _Faces:
    step = sum(len(building.triangles) for building in buildings) // SAMPLES + 1
    corners = np.concatenate([b.vertices[b.triangles[::step]] for b in buildings])
    uvs = np.nan_to_num(np.concatenate([b.uvs[::step] for b in buildings]).astype(float), posinf=0, neginf=0)
    starts = np.cumsum([0, *(len(building.textures) for building in buildings)])
    textures = np.concatenate(
        [np.where(b.texture_of < 0, -1, b.texture_of + n)[::step] for b, n in zip(buildings, starts, strict=False)]
    )
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    kept = np.isfinite(areas) & (areas > 0)
    areas, textures = areas[kept], textures[kept]
    uv_scales = np.sqrt(abs(np.linalg.det(uvs[kept, 1:] - uvs[kept, :1])) / areas)
    shares = areas / max(areas.sum(), 1e-30)
    return _Faces(
        corners[kept], normals[kept] / areas[:, None], shares, (textures >= 0) & (uv_scales > 0), uv_scales, textures
    )


def _uprightness(faces: _Faces, up: Floats) -> float:
    """How much the model looks like a building when `up` points to the sky. Each sign counts up to about 1.

    Nothing here trusts which way a normal points, since faces come flipped.
    """
    rise, heights = abs(faces.normals @ up), faces.corners @ up
    if (span := np.ptp(heights)) == 0:
        return -9
    level = (heights.mean(axis=1) - heights.min()) / span
    painted, bare = faces.shares * faces.is_textured, faces.shares * ~faces.is_textured
    is_wall, is_floor = rise < 0.2, (rise > 0.9) & (level < 0.04)
    if painted @ is_wall <= 0.1 * painted.sum():
        return -9
    slanted = [faces.shares @ ((rise > 0.06) & (rise < 0.995) & half) for half in (level < 0.4, level > 0.6)]
    roofs, floors = painted @ (~is_wall & (level > 0.25)), painted @ is_floor
    signs = (
        # Walls that stand askew in plan look like slopes, above and below, when the model lies on its side.
        -min(8 * float(np.min(slanted)), 1.0),
        # Roofs have a texture and floors have none, if there are floors at all.
        min(8 * roofs, 1) * (floors < 0.1 * roofs) - min(4 * floors, 0.5),
        min(4 * bare @ is_floor + 2 * bare @ (~is_wall & ~is_floor), 1),
        -min(4 * float(bare @ is_wall), 0.5),
        0.3 * (abs(heights.min()) < 0.01 * span),
    )
    return float(sum(signs))


def east_north_up(position: Floats) -> Floats:
    """At an Earth-centred position; up is the normal of the WGS 84 ellipsoid."""
    up = position / np.array([1, 1, 1 - 0.00669438])
    up /= np.linalg.norm(up)
    east = np.array([-up[1], up[0], 0]) / np.hypot(*up[:2])
    return np.array([east, np.cross(up, east), up])


def _earth_turn(faces: _Faces, origin: Floats) -> Floats | None:
    def plumb(up: Floats) -> float:
        return float(faces.shares @ (abs(faces.normals @ up) < 0.1))

    position = origin if origin.any() else faces.corners[0, 0]
    if not EARTH[0] < np.linalg.norm(position) < EARTH[1]:
        return None
    # Map coordinates in the far north are just as large, but their walls stand along an axis.
    earth = east_north_up(position)
    is_earth = abs(position).min() > 9000 or plumb(earth[2]) > max(plumb(turn[2]) for turn in TURNS.values())
    return earth if is_earth else None


def _unit(faces: _Faces, up: Floats, texels: Callable[[], Sequence[Floats]]) -> tuple[str, str]:
    """The likeliest, and a refusal if another is about as likely."""
    walls = (abs(faces.normals @ up) < 0.35) & faces.is_textured
    if not walls.any() or (height := np.ptp(faces.corners[walls] @ up)) < 200:
        return "m", ""
    densities = faces.uv_scales[walls] * np.sqrt(np.concatenate(texels()).clip(1))[faces.textures[walls]]
    if (density := np.exp(np.average(np.log(densities), weights=faces.shares[walls]))) > 2:
        return "m", ""
    oddness = {
        name: np.log(height * UNITS[name] / USUAL_HEIGHT) ** 2 + np.log(density / UNITS[name] / USUAL_DENSITY) ** 2
        for name in ("m", "cm", "mm")
    }
    oddness["m"] -= 4
    best, second, _ = sorted(oddness, key=oddness.__getitem__)
    if oddness[second] - oddness[best] < 2:
        return best, f"The model is {height:,.0f} units high, which may be {best} or {second}; set Unit (--unit)."
    return best, ""


@dataclass(frozen=True)
class Pose:
    #: 3 x 3: stands the model upright in metres.
    matrix: Floats
    #: For the user, on whatever had to be inferred.
    notes: tuple[str, ...] = ()
    #: How much it then looks like a building.
    merit: float = 0
    #: Why it cannot be used without the user's word; else empty.
    doubt: str = ""


def likely_poses(
    buildings: Sequence[Building], texels: Callable[[], Sequence[Floats]], origin: Floats, up: str, unit: str
) -> list[Pose]:
    """One where the shape leaves no doubt; else the model as it stands, and the model turned from its side.

    `texels` counts those of each building's textures, and `origin` is what was taken off its coordinates.
    """
    faces = _faces(buildings)

    def pose(turn: Floats, how: str = "", merit: float = 0) -> Pose:
        found, doubt = _unit(faces, turn[2], texels) if unit == "auto" else (unit, "")
        notes = [f"The model was read as {how}; if that is wrong, set Up (--up)."] * bool(how)
        if found not in (unit, "m"):
            notes.append(f"The model was read as being in {found}; if that is wrong, set Unit (--unit).")
        return Pose(turn * UNITS[found], tuple(notes), merit, doubt)

    if up != "auto" or not len(faces.shares):
        return [pose(TURNS.get(up, np.eye(3)))]
    if (earth := _earth_turn(faces, origin)) is not None:
        return [pose(earth, "Earth-centred")]
    merits = {name: _uprightness(faces, turn[2]) for name, turn in TURNS.items()}
    # A file with Z up is by far the likeliest reason for lying on one side.
    side = "y" if merits["y"] > merits["-y"] + BEYOND_DOUBT else "-y"
    poses = [pose(np.eye(3), "", merits["z"])]
    if merits["z"] < merits[side] + BEYOND_DOUBT:
        poses.append(pose(TURNS[side], "lying on its side", merits[side]))
    return poses


def settle(standing: Pose, lying: Pose, windows: Sequence[int]) -> Pose:
    """`windows` counts those that only each of the two explains. A model is turned only on good evidence."""
    if max(windows) >= FEWEST_WINDOWS:
        return lying if windows[1] > 3 * windows[0] else standing
    if lying.merit > max(standing.merit, 0) + CLEAR_LEAD:
        return lying
    note = "The model may lie on its side, but was read as it stands; if that is wrong, set Up (--up)."
    return replace(standing, notes=(*standing.notes, note)) if lying.merit > standing.merit + 0.4 else standing

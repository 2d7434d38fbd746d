"""Self-training data: unlabelled aerial textures, straightened and then labelled by an earlier prompter."""

import itertools
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from tqdm import tqdm

from ...core.detection.candidates import Candidates
from ...core.detection.proposing import Proposer
from ...core.facade.repetition import Neighbours, describe
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.formats.labels import CocoWriter
from ...core.formats.pictures import encode_png, read_picture
from ...core.shapes import boxes as bx
from ...core.util.arrays import Floats, Pixels
from .datasets import listed
from .sample import UNSURE, WINDOW, Sample

#: From the texels of a 10 cm oblique photograph to the prompter's scale; the view foreshortens heights.
ENLARGEMENT = (1.45, 2.0)
TRIAL_SIDE = 192
LONGEST_SIDE = 448
RUN_LENGTH = 30


def _main_directions(rgb: Pixels) -> Floats:
    """(2, 2): the two directions that most edges follow."""
    grey = cv2.GaussianBlur(np.log(rgb.mean(axis=2, dtype=np.float32) + 8), (0, 0), 0.8)
    gradient = cv2.Scharr(grey, cv2.CV_32F, 1, 0) + 1j * cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    # Squaring doubles the angle, so both sides of a line agree; the root keeps one roof edge from outvoting a wall.
    doubled = gradient**2 / (abs(gradient) + 1e-6) ** 1.5
    doubled = cv2.GaussianBlur(doubled.real, (0, 0), 1.5) + 1j * cv2.GaussianBlur(doubled.imag, (0, 0), 1.5)
    degrees = np.round(np.degrees(np.angle(doubled)) / 2 + 90).astype(int) % 180
    votes = gaussian_filter1d(np.bincount(degrees.ravel(), abs(doubled).ravel(), 180), 2, mode="wrap")
    first = votes.argmax()
    second = (votes * (abs((np.arange(180) - first + 90) % 180 - 90) > 40)).argmax()
    angles = np.radians([first, second])
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _straightened(rgb: Pixels, across: Floats, down: Floats, longest: int) -> Pixels:
    linear = np.diag(ENLARGEMENT) @ np.linalg.inv(np.column_stack([across, down]))
    extent = np.array(rgb.shape[1::-1])
    width, height = np.minimum(abs(linear) @ extent, longest).astype(int)
    matrix = np.column_stack([linear, np.array([width, height]) / 2 - linear @ extent / 2])
    return Sample.of(rgb).warped(matrix, width, height).image


def _upright(rgb: Pixels, teacher: Proposer) -> Pixels | None:
    """A texture may lie any way up, so the teacher picks the way in which it sees the most windows."""

    def merit(axes: tuple[Floats, Floats]) -> float:
        return float((teacher.propose(_straightened(rgb, *axes, TRIAL_SIDE)).scores ** 3).sum())

    # Oblique cameras keep a building's verticals near one of the image's axes.
    ways = [(a, b) for a, b in itertools.permutations(_main_directions(rgb)) if abs(b).max() > 0.85]
    merits = [merit(way) for way in ways]
    if (best := max(merits, default=0)) < 1.5:
        return None
    across, down = ways[merits.index(best)]
    return _straightened(rgb, across, -down if merit((across, -down)) > best else down, LONGEST_SIDE)


def _labelled(picture: Pixels, teacher: Proposer) -> Sample | None:
    seen, mirrored = teacher.propose(picture), teacher.propose(picture[:, ::-1])
    turned_back = mirrored.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + np.array([1, 0, 1, 0]) * picture.shape[1]
    own, other = bx.pair_up(seen.boxes, turned_back, 0.6).T
    if len(own) < 6:
        return None
    agreed = Candidates(
        (seen.boxes[own] + turned_back[other]) / 2, (seen.scores[own] + mirrored.scores[other]) / 2, seen.is_door[own]
    )
    support = Neighbours.of(agreed.boxes, describe(picture, agreed.boxes)).support(agreed.scores)
    # Repetition is the second teacher: it promotes faint twins and doubts loners.
    sure = (agreed.scores + support > 0.95) & (support > 0.2) & ~agreed.is_door
    doubted = np.concatenate([agreed.boxes[~sure], np.delete(seen.boxes, own, axis=0)])
    if sure.sum() < max(5, 0.6 * len(doubted)):
        return None
    kinds = np.repeat([WINDOW, UNSURE], [sure.sum(), len(doubted)])
    return Sample(picture, np.concatenate([agreed.boxes[sure], doubted]), kinds)


def label_aerial(folder: Path, teacher: Proposer, output: Path) -> Path:
    """Writes a COCO data set of the textures on which the teacher is sure of most windows."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES]
    # Textures that are close in number show one building, so runs of them stay in one split.
    paths.sort(key=lambda path: (len(path.name), path.name))
    reviewed = set(listed("walls.txt")) & {path.name for path in paths}
    writer = CocoWriter("Aerial textures, model-labelled by Windowsmith's prompter", ("window", "ignore"))
    (output / "images").mkdir(parents=True, exist_ok=True)
    for index, path in enumerate(tqdm(paths, "labelling", mininterval=2)):
        picture = _upright(read_picture(path), teacher) if path.name in reviewed or not reviewed else None
        if picture is None or (sample := _labelled(picture, teacher)) is None:
            continue
        (output / "images" / f"{path.stem}.png").write_bytes(encode_png(picture[..., :3] * (picture[..., 3:] > 0)))
        group = index // RUN_LENGTH
        writer.add_picture(
            f"{path.stem}.png", *picture.shape[1::-1], group=group, split="val" if group % 6 == 2 else "train"
        )
        for box, kind in zip(sample.boxes, sample.kinds, strict=True):
            writer.add_outline("window" if kind == WINDOW else "ignore", bx.corners(box))
    writer.write(output / "annotations.json")
    return output / "annotations.json"

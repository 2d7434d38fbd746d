"""Makes data for self-training: unlabelled aerial textures, stood upright and labelled by an earlier prompter."""

from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...core.detection.proposing import Proposer
from ...core.facade.repetition import Neighbours, describe
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.formats.labels import CocoWriter
from ...core.formats.pictures import encode_png, read_picture
from ...core.shapes import boxes as bx
from ...core.util.arrays import Pixels
from .datasets import listed_names
from .sample import Label, Sample
from .straightening import stand_upright

#: The teacher agrees with itself where its boxes in a picture and in its mirror image have this IoU.
AGREEING_IOU = 0.6
#: A window is sure if its score and its twins' support add up to the first value, and the support has the second.
SURE_SUM = 0.95
LEAST_SUPPORT = 0.2
#: A wall is used if the teacher agrees with itself on the first number of windows, and is sure of the second.
FEWEST_AGREED = 6
FEWEST_SURE = 5
#: It must also have this many sure windows for each doubted one.
SURE_PER_DOUBTED = 0.6
#: Textures that are close in number show one building, so runs of this many stay in one split.
RUN_LENGTH = 30
#: Of every so many runs, this one is held back for validation.
VALIDATION_EVERY = 6
HELD_BACK_RUN = 2


def _pseudo_labels(picture: Pixels, teacher: Proposer) -> Sample | None:
    """Labels the windows of which the teacher is sure, and marks the rest of what it sees as UNSURE."""
    seen = teacher.propose(picture)
    mirrored = teacher.propose(picture[:, ::-1])
    turned_back = mirrored.boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1) + np.array([1, 0, 1, 0]) * picture.shape[1]
    in_seen, in_mirrored = bx.pair_up(seen.boxes, turned_back, AGREEING_IOU).T
    if len(in_seen) < FEWEST_AGREED:
        return None
    boxes = (seen.boxes[in_seen] + turned_back[in_mirrored]) / 2
    scores = (seen.scores[in_seen] + mirrored.scores[in_mirrored]) / 2
    # Repetition is the second teacher: it promotes faint twins and doubts loners.
    support = Neighbours.of(boxes, describe(picture, boxes)).support(scores)
    is_sure = (scores + support > SURE_SUM) & (support > LEAST_SUPPORT) & seen.are("window")[in_seen]
    doubted = np.concatenate([boxes[~is_sure], np.delete(seen.boxes, in_seen, axis=0)])
    if is_sure.sum() < max(FEWEST_SURE, SURE_PER_DOUBTED * len(doubted)):
        return None
    labels = np.repeat([Label.WINDOW, Label.UNSURE], [is_sure.sum(), len(doubted)])
    return Sample.of(picture, np.concatenate([boxes[is_sure], doubted]), labels)


def label_aerial(folder: Path, teacher: Proposer, output: Path) -> None:
    """Writes `annotations.json` and `images/` for the textures on which the teacher is sure of most windows."""
    paths = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES]
    paths.sort(key=lambda path: (len(path.name), path.name))
    known_walls = set(listed_names("walls.txt")) & {path.name for path in paths}
    writer = CocoWriter("Aerial textures, model-labelled by Windowsmith's prompter", ("window", "ignore"))
    (output / "images").mkdir(parents=True, exist_ok=True)
    for index, path in enumerate(tqdm(paths, "labelling", mininterval=2)):
        if known_walls and path.name not in known_walls:
            continue
        picture = stand_upright(read_picture(path), teacher)
        sample = None if picture is None else _pseudo_labels(picture, teacher)
        if sample is None:
            continue
        name = f"{path.stem}.png"
        height, width = sample.image.shape[:2]
        is_on_wall = sample.image[..., 3:] > 0
        (output / "images" / name).write_bytes(encode_png(sample.image[..., :3] * is_on_wall))
        group = index // RUN_LENGTH
        is_held_back = group % VALIDATION_EVERY == HELD_BACK_RUN
        writer.add_picture(name, width, height, group=group, split="val" if is_held_back else "train")
        for box, label in zip(sample.boxes, sample.labels, strict=True):
            writer.add_outline("window" if label == Label.WINDOW else "ignore", bx.corners(box))
    writer.write(output / "annotations.json")

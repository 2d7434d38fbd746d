"""The default preset: read the walls, sort their openings into types, and verify and outline each type once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..facade.completing import complete_grid
from ..facade.repetition import Neighbours
from ..facade.window_types import shared_sizes
from ..model import Outline
from ..networks.prompter import KINDS
from ..networks.verifier import Question, context_crop
from ..settings import LOWEST_SPARE, Settings
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, group_indices
from ..util.progress import Progress, no_progress, sub_progress
from ..util.stopwatch import Stopwatch
from .layout import lay_out
from .loaded_networks import Networks
from .mask_shapes import stretched
from .openings import Openings, collect_openings
from .proposing import Proposal, without_overlaps
from .recent_proposals import recent_proposals
from .refining import NO_CORRECTION, Correction, Sighting, correct_types
from .score_fusion import LOUDEST_VERDICT
from .stamping import read_each_texel_once
from .wall_picture import WallPicture

#: With fewer texels a metre a window is a blob, in which the other networks see no more than the prompter did.
DETAIL_FROM = 5.0
#: An inferred window was not seen, so it gets a score that marks it as doubtful.
INFERRED_SCORE = 0.5


@dataclass(frozen=True)
class Stages:
    """Switches for measuring what each stage contributes."""

    second_opinion: bool = True
    facade_map: bool = True
    repetition: bool = True
    verifier: bool = True
    sam2: bool = True
    regularising: bool = True


ALL_STAGES = Stages()


def find_on_walls(
    walls: Sequence[WallPicture],
    settings: Settings,
    networks: Networks,
    stopwatch: Stopwatch,
    progress: Progress = no_progress,
    stages: Stages = ALL_STAGES,
) -> list[list[Outline]]:
    """Returns the openings of each wall, in its picture's pixels.

    Candidates that fall short of the confidence are among them, as the prompter drew them.
    """
    if not walls:
        return []
    with stopwatch.stage("prompter"):
        proposals = read_walls(walls, networks, sub_progress(progress, 0, 0.5, "Searching the walls"), stages)
        recent_proposals.remember([wall.pixels for wall in walls], proposals)
    with stopwatch.stage("facades"):
        openings = collect_openings(walls, proposals, use_repetition=stages.repetition, use_map=stages.facade_map)
        samples_by_type = detailed_samples(walls, openings)
    with stopwatch.stage("verifier"):
        # Types that would miss the threshold even with the verifier's best verdict are skipped.
        is_possible = openings.cues.fuse(LOUDEST_VERDICT) >= settings.threshold
        asked = _samples_of(samples_by_type, openings.type_of[is_possible & stages.verifier])
        verdicts = verify_types(asked, len(samples_by_type), networks, sub_progress(progress, 0.5, 0.75, "Verifying"))
        scores = openings.cues.fuse(verdicts[openings.type_of, openings.questions])
        is_accepted = scores >= settings.threshold
    with stopwatch.stage("sam2"):
        # The panes of a curtain wall keep their grid's rectangles, so SAM2 skips them.
        is_outlined = is_accepted & openings.found.are("window") & ~openings.is_pane & stages.sam2
        asked = _samples_of(samples_by_type, openings.type_of[is_outlined])
        outlining_progress = sub_progress(progress, 0.75, 1, "Outlining")
        # A network is loaded only if it has work.
        answers = correct_types(list(asked.values()), networks.outliner, outlining_progress) if asked else []
        corrections = dict(zip(asked, answers, strict=True))
    with stopwatch.stage("facades"):
        boxes = _corrected_boxes(openings, is_accepted, corrections)
        if stages.regularising:
            boxes = _regularised(openings, boxes, np.flatnonzero(is_accepted & ~openings.is_pane))
        finished = replace(openings, found=replace(openings.found, boxes=boxes, scores=scores))
        return _outlines(walls, proposals, finished, corrections, settings)


def read_walls(
    walls: Sequence[WallPicture], networks: Networks, progress: Progress = no_progress, stages: Stages = ALL_STAGES
) -> list[Proposal]:
    """Returns each wall's candidates and facade map."""

    def read(pictures: Sequence[WallPicture]) -> list[Proposal]:
        return networks.proposer.propose_many(
            [picture.pixels for picture in pictures],
            progress,
            second_opinion=networks.second_opinion if stages.second_opinion else None,
            too_coarse={number for number, picture in enumerate(pictures) if picture.density < DETAIL_FROM},
        )

    return read_each_texel_once(walls, read)


def detailed_samples(walls: Sequence[WallPicture], openings: Openings) -> list[list[Sighting]]:
    """Returns each type's samples, without those whose texture is too coarse for a closer look."""
    samples_by_type = []
    for rows in openings.samples_by_type():
        samples = [Sighting(walls[openings.wall_of[row]], openings.found.boxes[row]) for row in rows]
        samples_by_type.append([sample for sample in samples if sample.wall.density >= DETAIL_FROM])
    return samples_by_type


def _samples_of(samples_by_type: Sequence[list[Sighting]], types: Ints) -> dict[int, list[Sighting]]:
    """Returns the samples of those of `types` that have any."""
    return {number: samples_by_type[number] for number in np.unique(types).tolist() if samples_by_type[number]}


def verify_types(
    asked: dict[int, list[Sighting]], type_count: int, networks: Networks, progress: Progress = no_progress
) -> Floats:
    """Returns, for each type and `Question`, the verifier's mean log-odds over the samples, or 0 if it has none."""
    crops = [context_crop(sample.wall.pixels, sample.box) for samples in asked.values() for sample in samples]
    type_of = np.repeat(np.array(list(asked), dtype=int), [len(samples) for samples in asked.values()])
    sums = np.zeros((type_count, len(Question)))
    if crops:
        np.add.at(sums, type_of, networks.verifier.logits(crops, progress))
    return sums / np.bincount(type_of, minlength=type_count).clip(1)[:, None]


def _corrected_boxes(openings: Openings, is_accepted: Bools, corrections: dict[int, Correction]) -> Boxes:
    """Returns all boxes, with SAM2's correction of its type applied to each accepted one."""
    boxes = openings.found.boxes.copy()
    for number, members in enumerate(group_indices(openings.type_of)):
        accepted = members[is_accepted[members]]
        boxes[accepted] = corrections.get(number, NO_CORRECTION).apply(boxes[accepted])
    return boxes


def _regularised(openings: Openings, boxes: Boxes, rows: Ints) -> Boxes:
    """Returns all boxes, with those in `rows` at their type's size and on the rows and columns of their twins."""
    middles = bx.centres(boxes)
    for on_wall in group_indices(openings.wall_of[rows]):
        members = rows[on_wall]
        middles[members] = Neighbours.of(boxes[members], openings.descriptors[members]).aligned_middles(boxes[members])
    regular = boxes.copy()
    regular[rows] = bx.around(middles[rows], shared_sizes(boxes[rows], openings.type_of[rows], openings.wall_of[rows]))
    return regular


def _outlines(
    walls: Sequence[WallPicture],
    proposals: Sequence[Proposal],
    openings: Openings,
    corrections: dict[int, Correction],
    settings: Settings,
) -> list[list[Outline]]:
    """Removes overlaps, completes the grids if that is wanted, and returns each wall's outlines with their layouts."""
    found = openings.found
    is_window = found.are("window") & (found.scores >= settings.threshold)
    seen_rows = [np.zeros(0, int)]
    inferred_rows = [np.zeros(0, int)]
    inferred_boxes = [np.zeros((0, 4))]
    worth_keeping = np.flatnonzero(found.scores >= min(LOWEST_SPARE, settings.threshold))
    for on_wall in group_indices(openings.wall_of[worth_keeping]):
        kept = worth_keeping[on_wall][without_overlaps(found[worth_keeping[on_wall]])]
        seen_rows.append(kept)
        if settings.complete:
            number = openings.wall_of[kept[0]]
            windows = kept[is_window[kept]]
            facade_map = proposals[number].facade_map
            inferred = complete_grid(walls[number].pixels, facade_map, found.boxes[windows], openings.type_of[windows])
            inferred_rows.append(windows[inferred.models])
            inferred_boxes.append(inferred.boxes)

    seen = np.concatenate(seen_rows)
    rows = np.concatenate([seen, *inferred_rows])
    boxes = np.concatenate([found.boxes[seen], *inferred_boxes])
    is_inferred = np.arange(len(rows)) >= len(seen)
    scores = np.where(is_inferred, max(INFERRED_SCORE, settings.threshold), found.scores[rows])
    layouts = lay_out(walls, openings, rows, boxes, is_window=is_window[rows], is_inferred=is_inferred)
    outlines: list[list[Outline]] = [[] for _ in walls]
    for row, box, score, layout in zip(rows.tolist(), boxes, scores.tolist(), layouts, strict=True):
        shape = corrections.get(openings.type_of[row], NO_CORRECTION).shape
        outline = Outline(stretched(shape, box), score=score, kind=KINDS[found.kinds[row]], layout=layout)
        outlines[openings.wall_of[row]].append(outline)
    return outlines

"""The default preset: read the walls, sort their openings into types, and verify and outline each type once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..facade.completing import complete_grid
from ..facade.repetition import Neighbours
from ..facade.window_types import shared_sizes
from ..model import Outline
from ..networks.prompter import KINDS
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
from .refining import NO_CORRECTION, Correction, correct_types
from .score_fusion import LOUDEST_VERDICT
from .stamping import read_each_texel_once
from .type_samples import DETAIL_FROM, samples_of
from .verifying import verify_types
from .wall_picture import WallPicture

#: How far an edge moves from the prompter's towards the verifier's.
VERIFIER_SHARE = 0.7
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
        proposals = read_walls(walls, networks, sub_progress(progress, 0, 0.7, "Searching the walls"), stages)
        recent_proposals.remember([wall.pixels for wall in walls], proposals)
    with stopwatch.stage("facades"):
        openings = collect_openings(walls, proposals, use_repetition=stages.repetition, use_map=stages.facade_map)
        if stages.regularising:
            # This comes first, so that a sample is off only by what all of its type are.
            is_likely = openings.cues.fuse(0) >= settings.threshold
            openings = _regularised(openings, np.flatnonzero(is_likely & ~openings.is_pane))
    with stopwatch.stage("verifier"):
        # Types that would miss the threshold even with the verifier's best verdict are skipped.
        is_asked = (openings.cues.fuse(LOUDEST_VERDICT) >= settings.threshold) & stages.verifier
        # An unwanted door may still outdo a window in its place, but a balcony outdoes only its like.
        is_asked &= ~openings.found.are("balcony") | settings.balconies
        verdicts = verify_types(walls, openings, is_asked, networks, sub_progress(progress, 0.7, 0.85, "Verifying"))
        scores = openings.cues.fuse(openings.own_answers(verdicts.logits))
        # The panes of a curtain wall keep their grid's rectangles.
        is_corrected = (scores >= settings.threshold) & ~openings.is_pane
        openings = _shifted(openings, VERIFIER_SHARE * verdicts.shifts * is_corrected[:, None])
    with stopwatch.stage("sam2"):
        is_outlined = is_corrected & openings.found.are("window") & stages.sam2
        asked = samples_of(openings.type_of[is_outlined], walls, openings)
        corrections = correct_types(asked, networks, sub_progress(progress, 0.85, 1, "Outlining"))
    with stopwatch.stage("facades"):
        boxes = _corrected_boxes(openings, is_outlined, corrections)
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


def _shifted(openings: Openings, shifts: Floats) -> Openings:
    """Returns the openings with each edge moved by a share of its box's width or height."""
    boxes = openings.found.boxes
    return openings.with_boxes(boxes + shifts * np.tile(bx.sizes(boxes), 2))


def _corrected_boxes(openings: Openings, is_accepted: Bools, corrections: dict[int, Correction]) -> Boxes:
    """Returns all boxes, with SAM2's correction of its type applied to each accepted one."""
    boxes = openings.found.boxes.copy()
    for number, members in enumerate(group_indices(openings.type_of)):
        accepted = members[is_accepted[members]]
        boxes[accepted] = corrections.get(number, NO_CORRECTION).apply(boxes[accepted])
    return boxes


def _regularised(openings: Openings, rows: Ints) -> Openings:
    """Returns the openings, with those in `rows` at their type's size and on the rows and columns of their twins."""
    boxes = openings.found.boxes
    middles = bx.centres(boxes)
    for on_wall in group_indices(openings.wall_of[rows]):
        members = rows[on_wall]
        middles[members] = Neighbours.of(boxes[members], openings.descriptors[members]).aligned_middles(boxes[members])
    regular = boxes.copy()
    regular[rows] = bx.around(middles[rows], shared_sizes(boxes[rows], openings.type_of[rows], openings.wall_of[rows]))
    return openings.with_boxes(regular)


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

"""The candidates of all the walls of a run in one table, sorted into types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..facade.facade_map import GLASS, box_means
from ..facade.panes import cut_into_panes, find_glazing
from ..facade.repetition import Neighbours, describe
from ..facade.window_types import sort_into_types
from ..model import WindowKind
from ..networks.prompter import MapClass
from ..networks.verifier import Question
from ..shapes import boxes as bx
from ..util.arrays import Bools, Boxes, Floats, Ints, group_indices
from .candidates import Candidates
from .proposing import Proposal
from .score_fusion import USUAL_SUPPORT, Cues
from .wall_picture import WallPicture

#: A box of which this share lies in glazing gives way to the panes there.
IN_GLAZING_SHARE = 0.5
#: A candidate with this score is a window beyond doubt, and joins a type on a loose likeness.
SURE_SCORE = 0.8
#: What the facade map shows where there is an opening of each kind.
MAP_CLASSES: dict[WindowKind, tuple[MapClass, ...]] = {
    "window": GLASS,
    "door": (MapClass.DOOR,),
    "balcony": (MapClass.BALCONY,),
}


@dataclass(frozen=True)
class Openings:
    """Possible windows, panes, doors and balconies. Every array has a row for each, and boxes are in pixels."""

    found: Candidates
    #: Indices into the run's walls, in ascending order, and a number for each building.
    wall_of: Ints
    building_of: Ints
    #: A number for each type. No type spans two buildings.
    type_of: Ints
    is_pane: Bools
    descriptors: Floats
    cues: Cues

    def with_boxes(self, boxes: Boxes) -> "Openings":
        """Returns the same openings with other edges."""
        return replace(self, found=replace(self.found, boxes=boxes))

    def own_answers(self, logits: Floats) -> Floats:
        """Picks, from each one's row of the verifier's log-odds, that for the `Question` which fits its kind."""
        return logits[np.arange(len(logits)), self.cues.questions]


@dataclass(frozen=True)
class _WallOpenings:
    """One wall's part of the table."""

    found: Candidates
    is_pane: Bools
    descriptors: Floats
    on_map: Floats
    support: Floats


def collect_openings(
    walls: Sequence[WallPicture], proposals: Sequence[Proposal], *, use_repetition: bool, use_map: bool
) -> Openings:
    """Turns the prompter's proposals for at least one wall into one table. The switches are for measuring."""
    parts = [_read_wall(wall, proposal, use_map=use_map) for wall, proposal in zip(walls, proposals, strict=True)]
    found = Candidates.concatenate([part.found for part in parts])
    is_pane = np.concatenate([part.is_pane for part in parts])
    descriptors = np.concatenate([part.descriptors for part in parts])
    wall_of = np.repeat(np.arange(len(walls)), [len(part.found) for part in parts])
    numbers = {building: number for number, building in enumerate(dict.fromkeys(wall.building for wall in walls))}
    building_of = np.array([numbers[wall.building] for wall in walls])[wall_of]

    cues = Cues(
        questions=np.where(is_pane, Question.GLASS, found.kinds),
        score=found.scores,
        type_score=found.scores,
        on_map=np.concatenate([part.on_map for part in parts]) if use_map else np.full(len(found), 0.5),
        support=np.concatenate([part.support for part in parts])
        if use_repetition
        else np.full(len(found), USUAL_SUPPORT),
    )
    is_sure = cues.fuse(0) > SURE_SCORE
    # Panes of one size are one type, whatever they mirror.
    looks = np.where(is_pane[:, None], descriptors.shape[1] ** -0.5, descriptors).astype(np.float32)
    type_of = np.zeros(len(found), int)
    type_count = 0
    _, group_of = np.unique(np.column_stack([building_of, cues.questions]), axis=0, return_inverse=True)
    for group in group_indices(group_of.ravel()):
        types = sort_into_types(found.boxes[group], looks[group], found.scores[group], is_sure[group])
        type_of[group] = type_count + types
        type_count += types.max() + 1
    if use_repetition:
        cues = replace(cues, type_score=(np.bincount(type_of, found.scores) / np.bincount(type_of))[type_of])
    return Openings(
        found=found,
        wall_of=wall_of,
        building_of=building_of,
        type_of=type_of,
        is_pane=is_pane,
        descriptors=descriptors,
        cues=cues,
    )


def _read_wall(wall: WallPicture, proposal: Proposal, *, use_map: bool) -> _WallOpenings:
    """Puts panes in place of the boxes that lie in a wall's glazing, and measures all of them."""
    boxed = proposal.candidates
    pane_boxes = np.zeros((0, 4))
    if use_map:
        is_glazing = find_glazing(wall.pixels, proposal.facade_map)
        pane_boxes = cut_into_panes(wall.pixels, is_glazing)
        if len(pane_boxes):
            is_in_glazing = box_means(is_glazing.view(np.uint8), boxed.boxes) > IN_GLAZING_SHARE
            boxed = boxed[~(is_in_glazing & boxed.are("window"))]
    panes = Candidates.of_windows(pane_boxes, proposal.facade_map.mean_in(pane_boxes, *GLASS))
    found = Candidates.concatenate([boxed, panes])
    descriptors = describe(wall.pixels, found.boxes)

    support = np.full(len(found), USUAL_SUPPORT)
    if len(boxed):
        support[: len(boxed)] = Neighbours.of(boxed.boxes, descriptors[: len(boxed)]).support(boxed.scores)
    # The map's cells are coarse, so it is read in the middle of a box and not on its frame.
    middles = bx.around(bx.centres(found.boxes), 0.7 * bx.sizes(found.boxes))
    on_map = np.zeros(len(found))
    for kind, classes in MAP_CLASSES.items():
        is_of_kind = found.are(kind)
        on_map[is_of_kind] = proposal.facade_map.mean_in(middles[is_of_kind], *classes)
    return _WallOpenings(
        found=found,
        is_pane=np.arange(len(found)) >= len(boxed),
        descriptors=descriptors,
        on_map=on_map,
        support=support,
    )

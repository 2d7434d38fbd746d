"""Asks the networks what a building's walls show. Only this part of the survey needs PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..detection.default_preset import Stages, read_walls
from ..detection.loaded_networks import networks_for
from ..detection.proposing import Proposal
from ..detection.recent_proposals import recent_proposals
from ..detection.wall_picture import WallPicture
from ..geometry.scale import CELL
from ..model import Outline, WindowKind
from ..networks.catalogue import DINOV2, RESNET50
from ..networks.device import Device
from ..networks.materials import MaterialClassifier
from ..networks.prompter import MapClass
from ..settings import Folders, Settings
from ..shapes import boxes as bx
from ..util.arrays import Bools, Floats, Pixels
from .facade_view import FacadeView
from .material import COARSEST_DENSITY, read_materials

#: The prompter's score from which it has made an opening out.
SURE_SCORE = 0.4
#: A faint opening covers about a third of the wall that it makes doubtful.
FAINT_WEIGHT = 2.5


class WallReader:
    """The prompter and the classifier of materials, each loaded when it is first needed."""

    def __init__(self, settings: Settings, folders: Folders) -> None:
        self._settings = settings
        self._folders = folders
        self._device = Device.choose(settings.device)

    def with_maps(self, views: Sequence[FacadeView], pictures: Sequence[Pixels]) -> list[FacadeView]:
        """Returns a building's views with what their maps say is hidden, and with the doors and balconies there.

        Those are added only if the search did not make objects of them, since the user may have corrected these.

        Args:
            pictures: The whole walls, as the search saw them.
        """
        walls = [WallPicture(pixels, view.density) for view, pixels in zip(views, pictures, strict=True)]
        proposals = recent_proposals.recall_or_read(walls, self._read)
        present = {opening.kind for view in views for opening in view.openings}
        kinds: tuple[WindowKind, ...] = ("door", "balcony")
        unsought = [kind for kind in kinds if kind not in present and not self._settings.accepts(kind, score=1)]
        read = []
        for view, proposal in zip(views, proposals, strict=True):
            added = [opening for kind in unsought for opening in self._openings_of_kind(kind, view, proposal)]
            hidden_chance = _hidden_chance(view, proposal)
            read.append(replace(view, openings=[*view.openings, *added], hidden_chance=hidden_chance))
        return read

    def _read(self, walls: Sequence[WallPicture]) -> list[Proposal]:
        """Reads walls as the search does. On a computer that has never searched, the prompter must do alone."""
        stages = Stages(second_opinion=DINOV2.is_in(self._folders.models))
        return read_walls(walls, networks_for(self._settings, self._folders), stages=stages)

    def _openings_of_kind(self, kind: WindowKind, view: FacadeView, proposal: Proposal) -> list[Outline]:
        """Returns the prompter's sure doors or balconies that lie in the open. No door is where a window is."""
        found = proposal.candidates
        found = found[found.are(kind) & (found.scores >= self._settings.threshold)]
        is_free = view.wall_share > 0
        if kind == "door":
            is_free &= ~view.cells_under(view.pixel_boxes(view.windows))
        columns, rows = (bx.centres(found.boxes) // CELL).astype(int).T
        found = found[is_free[rows.clip(0, len(is_free) - 1), columns.clip(0, is_free.shape[1] - 1)]]
        boxes = bx.clipped(found.boxes, *view.picture.shape[1::-1])
        # Pixels count downwards, so the corners are turned round to run counter-clockwise on the wall.
        return [
            Outline(view.to_flat(corners[::-1]), score=score, kind=kind)
            for corners, score in zip(bx.corners(boxes), found.scores.tolist(), strict=True)
        ]

    def materials(self, hidden_cells: Mapping[FacadeView, Bools]) -> list[str | None]:
        """Returns each facade's material. On a computer that has never searched, the network for it is missing."""
        is_sharp = any(view.density >= COARSEST_DENSITY for view in hidden_cells)
        if not is_sharp or not RESNET50.is_in(self._folders.models):
            return [None] * len(hidden_cells)
        return read_materials(hidden_cells, _load_classifier(self._folders.models, self._device))


def _hidden_chance(view: FacadeView, proposal: Proposal) -> Floats:
    """Returns each cell's chance of showing something else than the wall, or openings too faint to be made out.

    An opening that the prompter is sure of is not faint. If it is no window now, the verifier or the user has said so.
    """
    sure = proposal.candidates[proposal.candidates.scores >= SURE_SCORE]
    boxes = np.concatenate([sure.boxes, view.pixel_boxes(view.openings)])
    is_judged = view.cells_under(boxes + np.array([-1, -1, 1, 1]) * CELL)
    faint = proposal.facade_map.chance_of(MapClass.WINDOW, MapClass.BALCONY) * ~is_judged
    return proposal.facade_map.chance_of(MapClass.HIDDEN) + FAINT_WEIGHT * faint


@lru_cache(maxsize=1)
def _load_classifier(models_folder: Path, device: Device) -> MaterialClassifier:
    return MaterialClassifier(models_folder, device)

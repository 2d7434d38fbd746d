"""Tells the tiles of which the prompter is unsure, has the adviser read them too, and merges the two readings."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
from torch import Tensor

from ..facade.facade_map import GLASS, FacadeMap
from ..networks.adviser import load_adviser
from ..networks.device import Device
from ..networks.dino import load_dino
from ..networks.prompter import STRIDE, MapClass, Prediction
from ..networks.weights import fold_batch_norms
from ..settings import Folders
from ..shapes import boxes as bx
from ..util.arrays import Floats, Ints, Pixels
from ..util.progress import Progress
from .cells import BOX, KIND, MAP, SCORE, read_pictures
from .tiling import Tile

#: The prompter is in doubt about a cell whose chance of being glass lies between these.
DOUBT_FROM = 0.08
DOUBT_UP_TO = 0.8
#: The edge of every window is in doubt, so only patches count that are at least so many cells each way.
PATCH_CELLS = 3
#: A tile is taken to have at least this share of glass, so that a speck of doubt on a blind wall does not count.
LEAST_GLASS_SHARE = 0.02
#: The adviser is asked once the doubt comes to this share of the glass. With less it changes little, at a high cost.
LEAST_DOUBT = 0.5
#: Doubt about fewer cells, which are 15 m², is about scraps of a scan or a few odd windows.
FEWEST_DOUBTED_CELLS = 184
#: A wall has much glazing from this share of its area.
MUCH_GLAZING = 0.2
#: The adviser sees so many cells, which are 4.6 m, around what is in doubt.
CONTEXT_CELLS = 16
#: The adviser's share in the merged reading.
ADVISER_SHARE = 0.75
#: Two boxes with this IoU are of one opening. The prompter draws edges more exactly, so it has the larger share.
AGREEING_IOU = 0.6
ADVISER_EDGE_SHARE = 0.3


def _doubted_patches(cells: Floats) -> Pixels:
    """Returns 1 for each cell that lies in a patch of doubt, and 0 for the others."""
    glass = FacadeMap(cells[..., MAP]).chance_of(*GLASS)
    is_doubted = (glass > DOUBT_FROM) & (glass < DOUBT_UP_TO)
    return cv2.morphologyEx(is_doubted.view(np.uint8), cv2.MORPH_OPEN, np.ones((PATCH_CELLS, PATCH_CELLS), np.uint8))


def is_unsure(cells: Floats) -> bool:
    """Tells whether a tile's reading leaves enough in doubt to ask the adviser, both in all and beside its glass."""
    doubted_cells = cv2.countNonZero(_doubted_patches(cells))
    if doubted_cells < FEWEST_DOUBTED_CELLS:
        return False
    facade_map = FacadeMap(cells[..., MAP])
    glass_cells = facade_map.chance_of(*GLASS).sum() + LEAST_GLASS_SHARE * facade_map.chance_of(*MapClass).sum()
    return bool(doubted_cells > LEAST_DOUBT * glass_cells)


def doubted_part(cells: Floats) -> Ints:
    """Returns the box, in cells, that holds all of a reading's doubt and some wall around it."""
    x, y, width, height = cv2.boundingRect(_doubted_patches(cells))
    doubted = np.array([x, y, x + width, y + height])
    return bx.clipped(bx.grown(doubted, CONTEXT_CELLS), cells.shape[1], cells.shape[0]).astype(int)


def is_mostly_glazing(cells: Floats) -> bool:
    """Tells whether a tile's reading has more glazing than windows, and much of it."""
    areas = cells[..., MAP].sum(axis=(0, 1))
    return bool(areas[MapClass.GLAZING] > max(areas[MapClass.WINDOW], MUCH_GLAZING * areas.sum()))


def merge_readings(prompters: Floats, advisers: Floats) -> Floats:
    """Averages two tables of one tile's cells. Where their boxes or kinds disagree, the surer one's stand."""
    merged = prompters + ADVISER_SHARE * (advisers - prompters)
    adviser_is_surer = ADVISER_SHARE * advisers[..., SCORE] > (1 - ADVISER_SHARE) * prompters[..., SCORE]
    surer = np.where(adviser_is_surer[..., None], advisers, prompters)
    boxes_agree = bx.iou(prompters[..., BOX], advisers[..., BOX]) > AGREEING_IOU
    mean_boxes = prompters[..., BOX] + ADVISER_EDGE_SHARE * (advisers[..., BOX] - prompters[..., BOX])
    merged[..., BOX] = np.where(boxes_agree[..., None], mean_boxes, surer[..., BOX])
    merged[..., KIND] = surer[..., KIND]
    return merged


def _merged_in(cells: Floats, advisers: Floats, part: Ints) -> Floats:
    """Merges the adviser's reading of a part of a tile into the prompter's of all of it, and returns that."""
    x0, y0, x1, y1 = part
    # The two networks pad their pictures differently.
    rows, columns = np.minimum(advisers.shape[:2], (y1 - y0, x1 - x0))
    advisers = advisers[:rows, :columns]
    advisers[..., BOX] += np.array([x0, y0, x0, y0], np.float32) * STRIDE
    own = np.s_[y0 : y0 + rows, x0 : x0 + columns]
    cells[own] = merge_readings(cells[own], advisers)
    return cells


class SecondOpinion:
    """The adviser and DINOv2 on a device. They are loaded when they are first needed."""

    def __init__(self, folders: Folders, device: Device) -> None:
        self._weights_file = folders.weights / "adviser.safetensors"
        self._models_folder = folders.models
        self._device = device

    @cached_property
    def _network(self) -> Callable[[Tensor], Prediction]:
        adviser = load_adviser(self._weights_file)
        fold_batch_norms(adviser)
        self._device.place(adviser)
        dino = load_dino(self._models_folder).quickened(self._device)
        return lambda rgba: adviser(rgba, dino.describe_walls(rgba))

    def revise(
        self,
        tiles: Sequence[Tile],
        readings: Iterable[tuple[int, Floats]],
        too_coarse: Container[int],
        progress: Progress,
    ) -> Iterator[tuple[int, Floats]]:
        """Passes the prompter's readings of tiles on, and merges the adviser's into those of which it is unsure."""
        # A folder of weights from before the adviser has none.
        has_adviser = self._weights_file.exists()
        unsure: dict[int, Floats] = {}
        for index, cells in readings:
            # A coarse texture makes blobs of windows, but still shows a curtain wall.
            is_legible = tiles[index].picture_number not in too_coarse or is_mostly_glazing(cells)
            if has_adviser and is_legible and is_unsure(cells):
                unsure[index] = cells
            else:
                yield index, cells
        if not unsure:
            return
        indices = sorted(unsure)
        parts = [doubted_part(unsure[index]) for index in indices]
        pictures = []
        for index, part in zip(indices, parts, strict=True):
            x0, y0, x1, y1 = part * STRIDE
            pictures.append(tiles[index].pixels[y0:y1, x0:x1])
        for position, advisers in read_pictures(self._network, self._device, pictures, progress):
            yield indices[position], _merged_in(unsure.pop(indices[position]), advisers, parts[position])

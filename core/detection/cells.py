"""Runs a dense network over tiles, and returns its answers as one table of cells for each tile."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..networks.contrast import reduced
from ..networks.device import Device
from ..networks.prompter import ALIGN, KINDS, STRIDE, MapClass, Prediction
from ..networks.quick_prompter import QuickPrompter
from ..networks.sheets import SQUARE, USUAL_SIDE, Sheet, lay_out_sheets
from ..util.arrays import Floats, Pixels
from ..util.progress import Progress
from .tiling import Tile

#: The pixels of one batch on the processor.
BATCH_PIXELS = 100_000
#: The map sees some windows that no cell scores. So a cell scores at least this share of its chance of being window.
MAP_SCORE_SHARE = 0.18
#: The columns of a (rows, columns, ...) table of cells: a cell's best box, its score and kind, and the map's chances.
BOX = slice(0, 4)
SCORE = 4
KIND = 5
MAP = slice(6, None)


def read_on_sheets(
    prompter: QuickPrompter, device: Device, tiles: Sequence[Tile], progress: Progress
) -> Iterator[tuple[int, Floats]]:
    """Yields each tile's index and the prompter's table of its cells, in any order."""
    pictures = [tile.pixels for tile in tiles]

    def read_batch(batch: Sequence[Sheet]) -> Tensor:
        rgba = device.upload(np.stack([sheet.pasted(pictures) for sheet in batch])).permute(0, 3, 1, 2)
        return _as_tables(prompter.predict(batch, rgba), rgba)

    sheets = lay_out_sheets(pictures)
    shapes = [sheet.shape for sheet in sheets]
    # Even a small sheet is a batch of its own on the processor, to which a larger batch would be another size.
    costs = [max(height * width / USUAL_SIDE**2, 1) for height, width in shapes]
    for number, table in device.run(read_batch, sheets, shapes, costs, progress):
        for index, place in sheets[number].places.items():
            cells = table[place.cells(STRIDE)].copy()
            cells[..., BOX] -= np.array([place.column, place.row] * 2, np.float32) * SQUARE
            yield index, cells


def read_pictures(
    network: Callable[[Tensor], Prediction], device: Device, pictures: Sequence[Pixels], progress: Progress
) -> Iterator[tuple[int, Floats]]:
    """Yields each picture's index and its table of cells, in any order."""

    def read_batch(batch: Sequence[Pixels]) -> Tensor:
        padded = np.zeros((len(batch), *_padded_shape(batch[0]), 4), np.uint8)
        for slot, picture in zip(padded, batch, strict=True):
            slot[: picture.shape[0], : picture.shape[1]] = picture
        rgba = device.tensor(padded)
        return _as_tables(network(rgba), rgba)

    shapes = [_padded_shape(picture) for picture in pictures]
    costs = [height * width / BATCH_PIXELS for height, width in shapes]
    return device.run(read_batch, pictures, shapes, costs, progress)


def _padded_shape(picture: Pixels) -> tuple[int, int]:
    """Returns the height and the width at which a network takes a picture."""
    height, width = picture.shape[:2]
    return height + -height % ALIGN, width + -width % ALIGN


def _as_tables(prediction: Prediction, rgba: Tensor) -> Tensor:
    """Turns the prediction for a batch of pictures into their tables. Off the wall, scores and chances are 0."""
    wall_share = reduced(rgba[:, 3:].float(), STRIDE)[:, 0] / 255
    chances = (prediction.map_logits.softmax(dim=1) * wall_share.ceil()[:, None]).permute(0, 2, 3, 1)
    scores_by_kind = prediction.score_logits.sigmoid()
    window_scores = scores_by_kind[:, KINDS.index("window")]
    window_scores.clamp_(min=MAP_SCORE_SHARE * chances[..., MapClass.WINDOW])
    scores, kinds = scores_by_kind.max(dim=1)
    scores = scores * wall_share.round()
    return torch.cat([prediction.boxes, scores[..., None], kinds[..., None], chances], dim=3)

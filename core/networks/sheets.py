"""Lays pictures side by side on sheets of a few sizes, so that a network reads many at once.

A processor compiles each convolution anew for every size of picture, which takes longer than reading a small wall. A
GPU waits for Python unless it gets much work at a time. `SheetBorders` keeps the pictures from seeing each other.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from ..util.arrays import Ints, Pixels
from .device import Device
from .fused import Features

#: Sheets are laid out in squares of this many pixels, which is the stride of the prompter's coarsest level. Each
#: picture has one free square to its right and below it. All sizes below count squares.
SQUARE = 16
#: A sheet's sides are multiples of this.
SIDE_STEP = 8
#: A sheet has room for pictures of this side, and for larger ones if need be. Its features then fit in the cache.
USUAL_SIDE = 40


@dataclass(frozen=True)
class Place:
    """A rectangle of squares on a sheet."""

    row: int
    column: int
    height: int
    width: int

    def cells(self, stride: int) -> tuple[slice, slice]:
        """Returns its rows and columns in a map that has a cell for every `stride` pixels."""
        per_square = SQUARE // stride
        rows = slice(self.row * per_square, (self.row + self.height) * per_square)
        return rows, slice(self.column * per_square, (self.column + self.width) * per_square)


@dataclass(frozen=True)
class Sheet:
    """Where some pictures lie."""

    #: By the picture's index.
    places: dict[int, Place]

    @property
    def shape(self) -> tuple[int, int]:
        """Its height and width in squares."""
        height = max(place.row + place.height for place in self.places.values())
        width = max(place.column + place.width for place in self.places.values())
        return _side_for(height + 1), _side_for(width + 1)

    def pasted(self, pictures: Sequence[Pixels]) -> Pixels:
        """Returns the sheet as RGBA, transparent between its pictures."""
        height, width = self.shape
        pixels = np.zeros((height * SQUARE, width * SQUARE, 4), np.uint8)
        for index, place in self.places.items():
            picture = pictures[index]
            pixels[place.cells(1)][: picture.shape[0], : picture.shape[1]] = picture
        return pixels

    def picture_at(self) -> Ints:
        """Returns the index of the picture in each square, or -1."""
        indices = np.full(self.shape, -1)
        for index, place in self.places.items():
            indices[place.cells(SQUARE)] = index
        return indices


def _side_for(squares: int) -> int:
    return squares + -squares % SIDE_STEP


def lay_out_sheets(pictures: Sequence[Pixels]) -> list[Sheet]:
    """Gives every picture a place. The largest that is left starts a sheet, and the largest that fit fill it."""
    shapes = np.array([picture.shape[:2] for picture in pictures], int).reshape(-1, 2)
    needs = -(-shapes // SQUARE) + 1
    waiting = np.argsort(-needs.prod(axis=1), kind="stable")
    sheets = []
    while len(waiting):
        height, width = (max(_side_for(side), USUAL_SIDE) for side in needs[waiting[0]].tolist())
        free = [Place(row=0, column=0, height=height, width=width)]
        places = {}
        while free and len(waiting):
            room = free.pop()
            fits = (needs[waiting, 0] <= room.height) & (needs[waiting, 1] <= room.width)
            if fits.any():
                index = int(waiting[fits.argmax()])
                waiting = waiting[waiting != index]
                height, width = needs[index].tolist()
                places[index] = replace(room, height=height - 1, width=width - 1)
                free += _rest_of(room, height, width)
        sheets.append(Sheet(places))
    return sheets


def _rest_of(room: Place, height: int, width: int) -> list[Place]:
    """Returns what is left beside and below a room's top left part. The larger rest gets the corner between them."""
    beside = replace(room, column=room.column + width, width=room.width - width)
    below = replace(room, row=room.row + height, height=room.height - height)
    if beside.height * beside.width > below.height * below.width:
        return [beside, replace(below, width=width)]
    return [below, replace(beside, height=height)]


class SheetBorders:
    """Makes a convolution of some sheets of one shape give, for each picture, what it would for that picture alone."""

    def __init__(self, sheets: Sequence[Sheet], device: Device) -> None:
        self._picture_at = np.stack([sheet.picture_at() for sheet in sheets])
        self._device = device
        #: (n, 1, rows, columns): 1 in each square of a picture, and 0 in the others.
        self.inside = device.upload((self._picture_at >= 0).astype(np.float32)[:, None])
        #: By the height of the features.
        self._rims: dict[int, Tensor] = {}

    def blanked(self, features: Features) -> Features:
        """Zeroes the cells around each picture, in place, as padding would. That is enough for a 3 x 3 filter."""
        # A GPU's convolution is free to answer in another layout.
        features = replace(features, values=features.values.contiguous(memory_format=torch.channels_last))
        height = features.values.shape[2]
        if height not in self._rims:
            self._rims[height] = self._device.upload(self._rim(height // self._picture_at.shape[1]))
        _as_rows(features).index_fill_(0, self._rims[height], features.zero)
        return features

    def _rim(self, cells_per_square: int) -> Ints:
        """Returns the indices of the cells that touch a picture from outside, and of the last one, which is free."""
        squares = (self._picture_at >= 0).reshape(-1, self._picture_at.shape[2]).view(np.uint8)
        inside = squares.repeat(cells_per_square, axis=0).repeat(cells_per_square, axis=1)
        is_rim = cv2.dilate(inside, np.ones((3, 3), np.uint8)) > inside
        is_rim[-1, -1] = True
        return np.flatnonzero(is_rim)

    def taps(self, features: Features, dilation: int) -> Features:
        """Gathers the nine squares that a dilated 3 x 3 filter reads into channels. It would reach over the gaps."""
        count, height, width = self._picture_at.shape
        margins = ((0, 0), (dilation, dilation), (dilation, dilation))
        pictures = np.pad(self._picture_at, margins, constant_values=-1)
        numbers = np.pad(np.arange(self._picture_at.size).reshape(count, height, width), margins)
        last_square = self._picture_at.size - 1
        sources = []
        for top, left in itertools.product((0, dilation, 2 * dilation), repeat=2):
            shifted = np.s_[:, top : top + height, left : left + width]
            sources.append(np.where(pictures[shifted] == self._picture_at, numbers[shifted], last_square))
        indices = self._device.upload(np.stack(sources, axis=-1).ravel())
        gathered = _as_rows(self.blanked(features)).index_select(0, indices)
        return replace(features, values=gathered.view(count, height, width, -1).permute(0, 3, 1, 2))


def _as_rows(features: Features) -> Tensor:
    """Returns a view with a row for each cell."""
    return features.values.permute(0, 2, 3, 1).view(-1, features.values.shape[1])

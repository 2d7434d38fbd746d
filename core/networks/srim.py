"""Super-resolution input matching (SRIM): the window paper's Algorithms 1 and 2, and plain resizing to compare."""

import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeAlias

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..errors import EngineError
from ..settings import Folders
from ..util.arrays import Pixels
from . import edsr
from .device import Device

#: The side of ResNet-50's input in the window paper, and the largest enlargement that it allows.
PAPER_SIZE = 224
LARGEST_SCALE = 25
#: Takes (n, h, w, 3) crops of one shape and a side, and gives (n, 3, side, side) in 0..255 on the device.
Resizer: TypeAlias = Callable[[Pixels, int], Tensor]
#: Takes (n, 3, h, w) in 0..255 and a whole factor, and enlarges them by it.
Enlarger: TypeAlias = Callable[[Tensor, int], Tensor]

#: The published OpenCV models by their setting: the name in their files, and the factors that they come in.
_PUBLISHED = {"espcn": ("ESPCN", (2, 3, 4)), "fsrcnn": ("FSRCNN", (2, 3, 4)), "lapsrn": ("LapSRN", (2, 4, 8))}
_INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST_EXACT,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
}


def scale_combinations(factors: Iterable[int], largest: int = LARGEST_SCALE) -> dict[int, tuple[int, ...]]:
    """Returns each scale up to `largest` that the factors reach, with the shortest sequence that does (Algorithm 1)."""
    combinations: dict[int, tuple[int, ...]] = {1: ()}
    descending = sorted(factors, reverse=True)
    queue = deque([1])
    while queue:
        scale = queue.popleft()
        for factor in descending:
            reached = scale * factor
            if reached <= largest and reached not in combinations:
                combinations[reached] = (*combinations[scale], factor)
                queue.append(reached)
    del combinations[1]
    return combinations


def match_input(
    crops: Tensor, enlarge: Enlarger, combinations: dict[int, tuple[int, ...]], side: int = PAPER_SIZE
) -> Tensor:
    """Enlarges crops until their shorter side is nearest to `side`, then resizes them to that square (Algorithm 2)."""
    if crops.shape[2:] == (side, side):
        return crops
    shorter = min(crops.shape[2:])
    best_scale = min(combinations, key=lambda scale: abs(scale * shorter - side))
    for factor in combinations[best_scale]:
        crops = enlarge(crops, factor).clamp(0, 255)
    return F.interpolate(crops.float(), (side, side), mode="bilinear")


class _PublishedEnlarger:
    """One family of OpenCV's `dnn_superres` models. They run on the processor, whatever the device."""

    def __init__(self, family: str, folder: Path, device: Device) -> None:
        title, factors = _PUBLISHED[family]
        if not hasattr(cv2, "dnn_superres"):
            raise EngineError(
                f"{title} needs OpenCV's contrib build; install opencv-contrib-python-headless or use EDSR."
            )
        self._device = device
        self._models = {}
        for factor in factors:
            path = folder / f"{title}_x{factor}.pb"
            if not path.is_file():
                raise EngineError(f"{path.name} is not in {folder}; fetch it from its authors or use EDSR.")
            model = self._models[factor] = cv2.dnn_superres.DnnSuperResImpl.create()
            try:
                # OpenCV crashes on a path that is not UTF-8, so it reads a copy.
                with tempfile.TemporaryDirectory() as scratch:
                    model.readModel(str(shutil.copy(path, scratch)))
            except cv2.error as error:
                raise EngineError(f"The model file {path} is damaged; fetch it again.") from error
            model.setModel(family, factor)
        # An OpenCV network holds its input, so two lanes cannot use it at once.
        self._in_use = Lock()

    def __call__(self, crops: Tensor, factor: int) -> Tensor:
        bgr = crops.flip(1).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
        with self._in_use:
            enlarged = np.stack([self._models[factor].upsample(crop) for crop in bgr])
        return self._device.tensor(enlarged).flip(1)


def _interpolate(method: int, device: Device, crops: Pixels, side: int) -> Tensor:
    return device.tensor(np.stack([cv2.resize(crop, (side, side), interpolation=method) for crop in crops]))


def load_resizer(name: str, folders: Folders, device: Device) -> Resizer:
    """Returns the resizer that the setting `name` stands for."""
    if name in _INTERPOLATIONS:
        return partial(_interpolate, _INTERPOLATIONS[name], device)
    enlarge: Enlarger
    if name == "edsr":
        enlarge = device.place(edsr.load_edsr(folders.weights / "edsr.safetensors"))
        combinations = scale_combinations(edsr.SCALES)
    else:
        enlarge = _PublishedEnlarger(name, folders.super_resolution or folders.models / "super_resolution", device)
        _, factors = _PUBLISHED[name]
        combinations = scale_combinations(factors)
    return lambda crops, side: match_input(device.tensor(crops), enlarge, combinations, side)


def resize_all(crops: Sequence[Pixels], resizer: Resizer, side: int = PAPER_SIZE) -> Tensor:
    """Resizes crops of any shapes, and stacks them in their order. Those of one shape are resized together."""
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for index, crop in enumerate(crops):
        by_shape.setdefault(crop.shape, []).append(index)
    resized: dict[int, Tensor] = {}
    for indices in by_shape.values():
        batch = resizer(np.stack([crops[index] for index in indices]), side)
        resized.update(zip(indices, batch, strict=True))
    return torch.stack([resized[index] for index in range(len(crops))])

"""Super-resolution input matching: the window paper's Algorithms 1 and 2, and plain resizing to compare."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, TypeAlias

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
from .weights import load_weights, read_weights

SIZE = 224
LARGEST_SCALE = 25
#: Takes (n, h, w, 3) crops of one size to (n, 3, 224, 224) in 0..255 on the device.
Resizer: TypeAlias = Callable[[Pixels], Tensor]
Enlarger: TypeAlias = Callable[[Tensor, int], Tensor]

_PUBLISHED = {"espcn": ("ESPCN", (2, 3, 4)), "fsrcnn": ("FSRCNN", (2, 3, 4)), "lapsrn": ("LapSRN", (2, 4, 8))}
_INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST_EXACT,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
}


def scale_combinations(factors: Iterable[int], largest: int = LARGEST_SCALE) -> dict[int, tuple[int, ...]]:
    """Algorithm 1: each scale up to `largest` that the factors reach, with the shortest sequence that does."""
    combinations: dict[int, tuple[int, ...]] = {1: ()}
    queue, descending = deque([1]), sorted(factors, reverse=True)
    while queue:
        scale = queue.popleft()
        for factor in descending:
            reached = scale * factor
            if reached <= largest and reached not in combinations:
                combinations[reached] = (*combinations[scale], factor)
                queue.append(reached)
    del combinations[1]
    return combinations


def match_input(crops: Tensor, enlarge: Enlarger, combinations: dict[int, tuple[int, ...]]) -> Tensor:
    """Algorithm 2: the sequence that brings the shorter side nearest to 224, then a bilinear resize."""
    shorter = min(crops.shape[2:])
    for factor in combinations[min(combinations, key=lambda scale: abs(scale * shorter - SIZE))]:
        crops = enlarge(crops, factor).clamp(0, 255)
    return F.interpolate(crops.float(), (SIZE, SIZE), mode="bilinear")


def _published_enlarger(family: str, folder: Path, device: Device) -> Enlarger:
    title, factors = _PUBLISHED[family]
    if not hasattr(cv2, "dnn_superres"):
        raise EngineError(f"{title} needs OpenCV's contrib build; install opencv-contrib-python-headless or use EDSR.")
    for factor in factors:
        if not (folder / f"{title}_x{factor}.pb").is_file():
            raise EngineError(f"{title}_x{factor}.pb is not in {folder}; fetch it from its authors or use EDSR.")

    @cache
    def model(factor: int) -> Any:
        path = folder / f"{title}_x{factor}.pb"
        loaded = cv2.dnn_superres.DnnSuperResImpl.create()
        try:
            loaded.readModel(str(path))
        except cv2.error as error:
            raise EngineError(f"The model file {path} is damaged; fetch it again.") from error
        loaded.setModel(family, factor)
        return loaded

    # An OpenCV network holds its input, so two lanes cannot share it.
    in_use = Lock()

    def enlarge(crops: Tensor, factor: int) -> Tensor:
        bgr = crops.flip(1).round().byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
        with in_use:
            return device.tensor(np.stack([model(factor).upsample(crop) for crop in bgr])).flip(1)

    return enlarge


def load_resizer(name: str, folders: Folders, device: Device) -> Resizer:
    if name in _INTERPOLATIONS:
        method = _INTERPOLATIONS[name]
        return lambda crops: device.tensor(np.stack([cv2.resize(c, (SIZE, SIZE), interpolation=method) for c in crops]))
    enlarge: Enlarger
    if name == "edsr":
        network, path = edsr.Edsr(), folders.weights / "edsr.safetensors"
        load_weights(network, read_weights(path), path)
        enlarge, combinations = device.place(network), scale_combinations(edsr.SCALES)
    else:
        enlarge = _published_enlarger(name, folders.super_resolution or folders.models / "super_resolution", device)
        combinations = scale_combinations(_PUBLISHED[name][1])
    return lambda crops: match_input(device.tensor(crops), enlarge, combinations)


def resize_all(crops: Sequence[Pixels], resizer: Resizer) -> Tensor:
    """Crops of any sizes, in their order; those of one size go through the resizer together."""
    by_shape: dict[tuple[int, ...], list[int]] = {}
    for index, crop in enumerate(crops):
        by_shape.setdefault(crop.shape, []).append(index)
    resized: dict[int, Tensor] = {}
    for same in by_shape.values():
        resized |= zip(same, resizer(np.stack([crops[index] for index in same])), strict=True)
    return torch.stack([resized[index] for index in range(len(crops))])

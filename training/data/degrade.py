"""Makes a clean facade look like a wall texture cut from an oblique aerial photograph."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...core.util.arrays import Floats, Pixels
from ..synthetic.painting import grain
from .sample import Sample


def _beyond_a_line(rng: Generator, shape: tuple[int, ...], reach: tuple[float, float], ragged: float = 0) -> Floats:
    """1 on one side of a random line, whose distance from the middle is `reach` times the picture's size."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
    y, x = (np.arange(side, dtype=np.float32) - side / 2 for side in shape[:2])
    distance = y[:, None] * float(np.sin(angle)) + x * float(np.cos(angle)) - rng.uniform(*reach) * max(shape)
    if ragged:
        distance += ragged * grain(rng, shape, 2 * ragged, 2 * ragged)
    return np.clip(distance / 1.5, 0, 1)


def smeared(rng: Generator, scenery: Pixels, width: int, height: int) -> Pixels:
    """Roofs or trees as they look when projected on a wall: turned and stretched."""
    middle = rng.uniform(0.3, 0.7, 2) * scenery.shape[1::-1]
    turn = rng.uniform(0, 360) if rng.random() < 0.6 else 90.0 * rng.integers(4)
    linear = np.diag([rng.uniform(0.9, 2), rng.uniform(1.1, 3)]) @ cv2.getRotationMatrix2D((0, 0), turn, 1)[:, :2]
    matrix = np.column_stack([linear, np.array([width, height]) / 2 - linear @ middle])
    return cv2.warpAffine(scenery, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def obstruct(rng: Generator, sample: Sample, scenery: Sequence[Pixels]) -> Sample:
    """Puts a tree or a neighbour's roof in front of part of the wall."""
    shape = sample.image.shape
    if scenery and rng.random() < 0.6:
        cover = _beyond_a_line(rng, shape, (0, 0.4))
        front = smeared(rng, scenery[rng.integers(len(scenery))], shape[1], shape[0]).astype(np.float32)
    else:
        cover = _beyond_a_line(rng, shape, (0.1, 0.45), ragged=rng.uniform(4, 12))
        leaves = np.exp(0.4 * grain(rng, shape, 3, 4) + 0.4 * grain(rng, shape, 12, 16))
        front = leaves[..., None] * (np.array([0.75, 1, 0.5], np.float32) * rng.uniform(35, 110))
    image = sample.image.copy()
    image[..., :3] = (image[..., :3] + (front - image[..., :3]) * cover[..., None]).clip(0, 255)
    return replace(sample, image=image).hidden_by(cover)


def trim(rng: Generator, sample: Sample) -> Sample:
    """Ends the wall inside the picture, as gables and narrow walls do."""
    shape = sample.image.shape
    off_wall = _beyond_a_line(rng, shape, (0.05, 0.45), ragged=rng.choice([0, 0, 0, 14])) > 0.5
    if rng.random() < 0.4:
        off_wall[:, int(rng.uniform(0.2, 0.7) * shape[1]) :] = True
    image = sample.image.copy()
    image[off_wall, 3] = 0
    return replace(sample, image=image).hidden_by(off_wall)


def relight(rng: Generator, sample: Sample) -> Sample:
    """Hard shadows, deep shade, glare, haze and colour casts."""
    rgb = sample.image[..., :3].astype(np.float32)
    if rng.random() < 0.3:  # Sunlight has more contrast than the overcast days of street photographs.
        rgb = rgb.mean() * (rgb / (rgb.mean() + 1)) ** rng.uniform(1.1, 1.7)
    if rng.random() < 0.3:
        shadow = _beyond_a_line(rng, rgb.shape, (-0.3, 0.35), ragged=rng.choice([0, 0, 8]))
        rgb *= 1 - shadow[..., None] * (np.array([1.03, 1, 0.94], np.float32) * rng.uniform(0.4, 0.78))
    exposure = [rng.uniform(0.7, 1.15), rng.uniform(0.15, 0.55), rng.uniform(1.15, 1.6)]
    gain = exposure[rng.choice(3, p=[0.5, 0.38, 0.12])] * (1 + rng.normal(0, 0.05, 3))
    haze = rng.uniform(0, 0.5) if rng.random() < 0.45 else 0
    veil = haze * rgb.mean() * gain * (0.95, 1.0, 1.12)
    vivid = rng.uniform(0.4, 1.2)
    mixing = (vivid * np.eye(3) + (1 - vivid) / 3) * gain[:, None] * (1 - haze)
    image = sample.image.copy()
    image[..., :3] = cv2.transform(rgb, np.column_stack([mixing, veil])).clip(0, 255)
    return replace(sample, image=image)


def photograph(rng: Generator, sample: Sample, texel: tuple[float, float]) -> Sample:
    """Passes the picture through a sheared, noisy JPEG whose texels measure `texel` pixels across and down."""
    height, width = sample.image.shape[:2]
    softness = rng.uniform(0.25, 0.6)
    # A lens blurs light, not pixel values, so white frames swell and dark panes shrink.
    gamma = rng.uniform(1, 2.6)
    light = cv2.LUT(sample.image[..., :3], (np.arange(256, dtype=np.float32) / 255) ** gamma)
    light = cv2.GaussianBlur(light, (0, 0), softness * texel[0], sigmaY=softness * texel[1])
    linear = np.array([[1, rng.normal(0, 0.12)], [rng.normal(0, 0.25), 1]]) / texel
    reached = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ linear.T
    matrix = np.column_stack([linear, 2 - reached.min(axis=0)])
    size = tuple(int(side) + 4 for side in np.ptp(reached, axis=0))
    small = 255 * cv2.warpAffine(light, matrix, size, borderMode=cv2.BORDER_REPLICATE) ** (1 / gamma)
    if rng.random() < 0.5:
        small += rng.uniform(0.3, 1.3) * (small - cv2.GaussianBlur(small, (0, 0), 1.0))
    small += rng.uniform(0, 2.2) * rng.standard_normal((*small.shape[:2], 1), dtype=np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(45, 96))]
    decoded = cv2.imdecode(cv2.imencode(".jpg", small.clip(0, 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)
    image = sample.image.copy()
    image[..., :3] = cv2.warpAffine(decoded, matrix, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return replace(sample, image=image)

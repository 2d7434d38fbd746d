"""Makes a clean facade look like a wall texture that was cut from an oblique aerial photograph."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ...core.networks.prompter import MapClass
from ...core.util.arrays import Floats, Pixels
from ..synthetic.painting import chance, grain
from .sample import ANY_CLASS, Sample, class_bits

#: A pixel counts as covered from this opacity.
OPAQUE = 0.5


def _half_plane(rng: Generator, shape: tuple[int, ...], reach: tuple[float, float], raggedness: float = 0) -> Floats:
    """Draws a mask that is 1 on one side of a random line, with a soft edge.

    Args:
        reach: The range of the line's distance from the picture's middle, as a share of the picture's size.
        raggedness: The pixels by which the line wanders.
    """
    is_slanted = chance(rng, 0.6)
    angle = rng.uniform(0, 2 * np.pi) if is_slanted else rng.integers(4) * np.pi / 2
    y = np.arange(shape[0], dtype=np.float32) - shape[0] / 2
    x = np.arange(shape[1], dtype=np.float32) - shape[1] / 2
    distance = y[:, None] * float(np.sin(angle)) + x * float(np.cos(angle)) - rng.uniform(*reach) * max(shape)
    if raggedness:
        distance += raggedness * grain(rng, shape, 2 * raggedness, 2 * raggedness)
    return np.clip(distance / 1.5, 0, 1)


def smear(rng: Generator, scenery: Pixels, width: int, height: int) -> Pixels:
    """Turns and stretches a picture of roofs or trees, as projecting it on a wall does."""
    middle = rng.uniform(0.3, 0.7, 2) * scenery.shape[1::-1]
    degrees = rng.uniform(0, 360) if chance(rng, 0.6) else 90.0 * rng.integers(4)
    stretch = np.diag([rng.uniform(0.9, 2), rng.uniform(1.1, 3)])
    linear = stretch @ cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2]
    matrix = np.column_stack([linear, np.array([width, height]) / 2 - linear @ middle])
    return cv2.warpAffine(scenery, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def _crowns(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Draws the mask of one or two trees, whose crowns have ragged edges with gaps between the leaves."""
    y, x = np.indices(shape[:2], dtype=np.float32)
    depth = np.full(shape[:2], -np.inf, np.float32)
    for _ in range(rng.integers(1, 3)):
        radius = float(rng.uniform(0.15, 0.4) * max(shape))
        across = x - float(rng.uniform(0, 1) * shape[1])
        down = (y - float(rng.uniform(0.45, 1.1) * shape[0])) / float(rng.uniform(0.9, 1.6))
        depth = np.maximum(depth, radius - np.hypot(across, down))
    depth += rng.uniform(3, 8) * grain(rng, shape, 16, 16) + rng.uniform(1, 4) * grain(rng, shape, 3, 3)
    return np.clip(depth / 2, 0, 1)


def _foliage(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Paints leaves in clumps, in the colour of summer, of autumn, or of bare twigs."""
    summer_autumn_and_winter = np.array([[0.75, 1, 0.5], [1.1, 0.95, 0.5], [1.05, 0.97, 0.88]])
    colour = summer_autumn_and_winter[rng.choice(3, p=[0.6, 0.15, 0.25])] * (1 + rng.normal(0, 0.06, 3))
    leaves = np.exp(rng.uniform(0.2, 0.45) * (grain(rng, shape, 3, 4) + grain(rng, shape, 12, 16)))
    return leaves[..., None] * (colour * rng.uniform(35, 110)).astype(np.float32)


def obstruct(rng: Generator, sample: Sample, scenery: Sequence[Pixels]) -> Sample:
    """Puts a tree or a neighbour's roof in front of part of the wall."""
    shape = sample.image.shape
    if scenery and chance(rng, 0.65):
        opacity = _crowns(rng, shape) if chance(rng, 0.3) else _half_plane(rng, shape, (0, 0.4))
        obstacle = smear(rng, scenery[rng.integers(len(scenery))], shape[1], shape[0]).astype(np.float32)
    else:
        is_thicket = chance(rng, 0.3)
        opacity = _half_plane(rng, shape, (0.1, 0.45), rng.uniform(4, 12)) if is_thicket else _crowns(rng, shape)
        obstacle = _foliage(rng, shape)
    image = sample.image.copy()
    rgb = image[..., :3]
    image[..., :3] = (rgb + (obstacle - rgb) * opacity[..., None]).clip(0, 255)
    return replace(sample, image=image).covered(opacity > OPAQUE, class_bits(MapClass.HIDDEN))


def trim(rng: Generator, sample: Sample) -> Sample:
    """Ends the wall inside the picture, as gables and narrow walls do."""
    shape = sample.image.shape
    is_off_wall = _half_plane(rng, shape, (0.05, 0.45), raggedness=rng.choice([0, 0, 0, 14])) > OPAQUE
    if chance(rng, 0.4):
        right_edge = int(rng.uniform(0.2, 0.7) * shape[1])
        is_off_wall[:, right_edge:] = True
    image = sample.image.copy()
    image[is_off_wall, 3] = 0
    return replace(sample, image=image).covered(is_off_wall, ANY_CLASS)


def tatter(rng: Generator, sample: Sample) -> Sample:
    """Takes small triangles out of the wall, as in a scan whose faces do not all lie near one plane."""
    height, width = sample.image.shape[:2]
    count = rng.integers(5, 40)
    middles = rng.random((count, 1, 2)) * (width, height)
    is_missing = np.zeros((height, width), np.uint8)
    for triangle in middles + rng.normal(0, rng.uniform(4, 12), (count, 3, 2)):
        cv2.fillConvexPoly(is_missing, triangle.astype(np.int32), 1)
    image = sample.image.copy()
    image[is_missing > 0, 3] = 0
    return replace(sample, image=image).covered(is_missing > 0, ANY_CLASS)


def relight(rng: Generator, sample: Sample) -> Sample:
    """Adds hard shadows, deep shade, glare, haze and colour casts."""
    rgb = sample.image[..., :3].astype(np.float32)
    # Sunlight has more contrast than the overcast days of street photographs.
    if chance(rng, 0.3):
        rgb = rgb.mean() * (rgb / (rgb.mean() + 1)) ** rng.uniform(1.1, 1.7)
    if chance(rng, 0.3):
        shadow = _half_plane(rng, rgb.shape, (-0.3, 0.35), raggedness=rng.choice([0, 0, 8]))
        darkening = np.array([1.03, 1, 0.94], np.float32) * rng.uniform(0.4, 0.78)
        rgb *= 1 - shadow[..., None] * darkening
    usual_shade_and_glare = [rng.uniform(0.7, 1.15), rng.uniform(0.15, 0.55), rng.uniform(1.15, 1.6)]
    exposure = usual_shade_and_glare[rng.choice(3, p=[0.5, 0.38, 0.12])]
    gain = exposure * (1 + rng.normal(0, 0.05, 3))
    haze = rng.uniform(0, 0.5) if chance(rng, 0.45) else 0
    bluish_veil = haze * rgb.mean() * gain * (0.95, 1.0, 1.12)
    saturation = rng.uniform(0.4, 1.2)
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3) * gain[:, None] * (1 - haze)
    image = sample.image.copy()
    image[..., :3] = cv2.transform(rgb, np.column_stack([mixing, bluish_veil])).clip(0, 255)
    return replace(sample, image=image)


def recolour(rng: Generator, sample: Sample) -> Sample:
    """Shifts the hues, the saturation and the tone curve, so that a few pictures stand for many paints."""
    mixing = np.eye(3) + rng.normal(0, 0.08, (3, 3))
    saturation = rng.uniform(0.3, 1.3)
    mixing = mixing / mixing.sum(axis=1, keepdims=True) * saturation + (1 - saturation) / 3
    gain = rng.uniform(0.7, 1.2) * (1 + rng.normal(0, 0.05, (3, 1)))
    tone_curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))
    image = sample.image.copy()
    image[..., :3] = cv2.LUT(cv2.transform(image[..., :3], mixing * gain), tone_curve.astype(np.uint8))
    return replace(sample, image=image)


def ripple(rng: Generator, sample: Sample) -> Sample:
    """Bends straight lines by a pixel or two, as the uneven mesh of a scan does. The labels stay."""
    shape = sample.image.shape
    strength = rng.uniform(0.4, 1.3)
    wavelength = rng.uniform(8, 24)
    y, x = np.indices(shape[:2], dtype=np.float32)
    x += strength * grain(rng, shape, wavelength, wavelength)
    y += strength * grain(rng, shape, wavelength, wavelength)
    return replace(sample, image=cv2.remap(sample.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def photograph(rng: Generator, sample: Sample, texel: tuple[float, float]) -> Sample:
    """Passes the picture through a sheared, noisy JPEG whose texels measure `texel` pixels across and down."""
    height, width = sample.image.shape[:2]
    softness = rng.uniform(0.25, 0.6)
    # A lens blurs light, not pixel values, so white frames swell and dark panes shrink.
    gamma = rng.uniform(1, 2.6)
    light = cv2.LUT(sample.image[..., :3], (np.arange(256, dtype=np.float32) / 255) ** gamma)
    light = cv2.GaussianBlur(light, (0, 0), softness * texel[0], sigmaY=softness * texel[1])

    shear = np.array([[1, rng.normal(0, 0.12)], [rng.normal(0, 0.25), 1]])
    linear = shear / texel
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ linear.T
    to_texture = np.column_stack([linear, 2 - corners.min(axis=0)])
    texture_size = [int(side) + 4 for side in np.ptp(corners, axis=0)]
    texture = 255 * cv2.warpAffine(light, to_texture, texture_size, borderMode=cv2.BORDER_REPLICATE) ** (1 / gamma)

    is_sharpened = chance(rng, 0.5)
    if is_sharpened:
        texture += rng.uniform(0.3, 1.3) * (texture - cv2.GaussianBlur(texture, (0, 0), 1.0))
    texture += rng.uniform(0, 2.2) * rng.standard_normal((*texture.shape[:2], 1), dtype=np.float32)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(45, 96))]
    _, jpeg = cv2.imencode(".jpg", texture.clip(0, 255).astype(np.uint8), quality)
    decoded = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)

    image = sample.image.copy()
    image[..., :3] = cv2.warpAffine(decoded, to_texture, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return replace(sample, image=image)

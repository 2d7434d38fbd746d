"""Trains the head that tells a wall's material, and reports its accuracy on pictures that it has not seen.

Run it as `python -m windowsmith.training.trainers.materials DATA_FOLDER OUTPUT_FOLDER`. It takes two minutes on a core.
"""

import zlib
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import nn
from torch.nn import functional as F

from ...core.formats.pictures import read_picture
from ...core.geometry.rectify import fill_holes
from ...core.geometry.scale import PIXELS_PER_METRE
from ...core.networks.device import Device
from ...core.networks.materials import MATERIALS, PATCH_SIDE, WEIGHTS_FILE, PatchDescriber, as_patch, material_head
from ...core.networks.weights import write_weights
from ...core.settings import Folders
from ...core.survey.material import COARSEST_DENSITY, LEAST_CHANCE
from ...core.util.arrays import Floats, Ints, Pixels
from ..data.datasets import BLACK_LEVEL, MAPPED_WALL_SCALE
from ..data.degrade import photograph, relight
from ..data.sample import Sample

LABELS = Path(__file__).parents[1] / "data" / "materials.txt"
#: Each picture gives this many patches as it is, and as many again as if it were taken from the air.
VIEWS = 2
#: A photograph carries no scale. Its shorter side is taken to be between these many metres.
PHOTO_SIDES = (11, 18)
FOLDS = 5
#: Pulls the weights towards zero. There are more features than pictures.
WEIGHT_DECAY = 0.03
#: Is added to each feature's spread, so that one which hardly varies is not magnified.
LEAST_SPREAD = 0.02


@dataclass(frozen=True)
class Examples:
    """The labelled pictures, described."""

    #: (pictures, 2 * VIEWS, features). The views as they are come first.
    features: Floats
    #: Indices into `MATERIALS`.
    materials: Ints
    folds: Ints


def describe_pictures(data_folder: Path, describer: PatchDescriber, rng: Generator) -> Examples:
    """Reads the labelled pictures, and returns the features of their patches."""
    features = []
    materials = []
    folds = []
    for line in LABELS.read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        name, material, group = line.split()
        picture = _at_wall_scale(read_picture(data_folder / name), rng, is_photo=name.startswith("photos"))
        patches = [_random_patch(picture, rng) for _ in range(2 * VIEWS)]
        patches[VIEWS:] = [_from_the_air(patch, rng) for patch in patches[VIEWS:]]
        features.append(describer.describe([as_patch(patch) for patch in patches]))
        materials.append(MATERIALS.index(material))
        folds.append(zlib.crc32(group.encode()) % FOLDS)
    return Examples(features=np.array(features), materials=np.array(materials), folds=np.array(folds))


def _at_wall_scale(rgb: Pixels, rng: Generator, *, is_photo: bool) -> Pixels:
    """Scales a picture to `PIXELS_PER_METRE`, and fills in the black around a wall."""
    if is_photo:
        zoom = rng.uniform(*PHOTO_SIDES) * PIXELS_PER_METRE / min(rgb.shape[:2])
    else:
        zoom = PIXELS_PER_METRE / MAPPED_WALL_SCALE
        is_on_wall = rgb.max(axis=-1) > BLACK_LEVEL
        rgb = fill_holes(np.dstack([rgb, is_on_wall.view(np.uint8)]))
    return cv2.resize(rgb, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _random_patch(rgb: Pixels, rng: Generator) -> Pixels:
    """Cuts a patch from around the middle, since a photograph's edges show the sky and the street."""
    room = np.maximum(np.array(rgb.shape[:2]) - PATCH_SIDE, 0)
    top, left = (room * rng.uniform(0.2, 0.8, 2)).astype(int)
    mirror = rng.choice([1, -1])
    return np.ascontiguousarray(rgb[top : top + PATCH_SIDE, left : left + PATCH_SIDE][:, ::mirror])


def _from_the_air(rgb: Pixels, rng: Generator) -> Pixels:
    """Relights a patch, and makes it as coarse as a texture can be whose material is still asked for."""
    texel = rng.uniform(1, PIXELS_PER_METRE / COARSEST_DENSITY)
    return photograph(rng, relight(rng, Sample.of(rgb)), (texel, texel)).image[..., :3]


def fit_head(features: Floats, materials: Ints) -> nn.Linear:
    """Fits a logistic regression to (pictures, views, features), in which every material weighs the same."""
    rows = torch.from_numpy(features).flatten(0, 1)
    targets = torch.from_numpy(materials).repeat_interleave(features.shape[1])
    mean = rows.mean(dim=0)
    spread = rows.std(dim=0) + LEAST_SPREAD
    standardised = (rows - mean) / spread
    class_weights = 1 / torch.bincount(targets).float()
    head = material_head()
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimiser.zero_grad()
        value = F.cross_entropy(head(standardised), targets, class_weights) + WEIGHT_DECAY * head.weight.square().sum()
        torch.autograd.backward(value)
        return value.item()

    optimiser.step(loss)
    # The standardising moves into the head, so that it takes the features as they come.
    with torch.no_grad():
        head.weight.div_(spread)
        head.bias.sub_(head.weight @ mean)
    return head


def held_out_chances(examples: Examples) -> Floats:
    """Returns the (pictures, views, materials) chances by a head that was trained on the other folds."""
    chances = np.zeros((*examples.features.shape[:2], len(MATERIALS)))
    for fold in range(FOLDS):
        is_held_out = examples.folds == fold
        head = fit_head(examples.features[~is_held_out], examples.materials[~is_held_out])
        chances[is_held_out] = head(torch.from_numpy(examples.features[is_held_out])).softmax(dim=-1).detach().numpy()
    return chances


def print_accuracy(examples: Examples) -> None:
    """Prints how often the held-out answer is right: for all pictures, and for those on which it is sure enough."""
    chances = held_out_chances(examples)
    for label, views in {"as they are": chances[:, :VIEWS], "as from the air": chances[:, VIEWS:]}.items():
        mean = views.mean(axis=1)
        is_right = mean.argmax(axis=1) == examples.materials
        is_sure = mean.max(axis=1) >= LEAST_CHANCE
        print(
            f"{len(mean)} pictures {label}: {is_right.mean():.0%} right. "
            f"It is sure of {is_sure.mean():.0%}, and right on {is_right[is_sure].mean():.0%} of those."
        )


def main() -> None:
    """Trains on all the labels, and writes the head."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds walls/ and photos/")
    parser.add_argument("output", type=Path, help=f"the folder for {WEIGHTS_FILE}")
    arguments = parser.parse_args()
    describer = PatchDescriber(Folders().models, Device.choose())
    examples = describe_pictures(arguments.data, describer, np.random.default_rng(0))
    print_accuracy(examples)
    write_weights(fit_head(examples.features, examples.materials).state_dict(), arguments.output / WEIGHTS_FILE)


if __name__ == "__main__":
    main()

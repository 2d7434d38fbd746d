"""Tells a wall's material from patches of its picture: a linear head on the early layers of ImageNet's ResNet-50."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..util.arrays import Floats, Pixels
from ..util.paths import SHIPPED_WEIGHTS
from .device import Device
from .resnet import imagenet_normalised
from .verifier import BATCH_PIXELS, imagenet_resnet50
from .weights import fold_batch_norms, load_weights, read_weights

#: In the order of the head's outputs.
MATERIALS = ("brick", "stone", "render", "concrete", "metal", "glass")
WEIGHTS_FILE = "materials.safetensors"
#: The side of a patch, in pixels at `PIXELS_PER_METRE`. It shows three storeys.
PATCH_SIDE = 128
#: The channels of the first three layers, and the mean red, green and blue.
FEATURE_COUNT = 256 + 512 + 1024 + 3
#: A darker patch is brightened to this mean level, by this factor at most, so that shade matters less.
USUAL_LEVEL = 110
MOST_GAIN = 2.5


def as_patch(rgb: Pixels) -> Pixels:
    """Returns the top left of a picture as a patch. A picture that is too small is mirrored outwards."""
    cut = rgb[:PATCH_SIDE, :PATCH_SIDE]
    missing = PATCH_SIDE - np.array(cut.shape[:2])
    patch = np.pad(cut, [(0, missing[0]), (0, missing[1]), (0, 0)], mode="symmetric")
    gain = np.clip(USUAL_LEVEL / (patch.mean() + 1), 1, MOST_GAIN)
    return (patch * gain).clip(0, 255).astype(np.uint8)


class PatchDescriber:
    """The published part of the classifier, loaded on a device."""

    def __init__(self, models_folder: Path, device: Device) -> None:
        network = imagenet_resnet50(models_folder)
        # The last layer knows objects, and the earlier ones textures.
        del network.layer4, network.fc
        fold_batch_norms(network)
        self._network = device.narrow(device.place(network))
        self._device = device

    def describe(self, patches: Sequence[Pixels]) -> Floats:
        """Returns (n, `FEATURE_COUNT`) features of patches that `as_patch` made."""
        costs = [PATCH_SIDE**2 / BATCH_PIXELS] * len(patches)
        features = np.zeros((len(patches), FEATURE_COUNT), np.float32)
        for index, row in self._device.run(self._features, patches, [PATCH_SIDE] * len(patches), costs):
            features[index] = row
        return features

    def _features(self, patches: Sequence[Pixels]) -> Tensor:
        rgb = imagenet_normalised(self._device.tensor(np.stack(patches)))
        levels = self._network.levels(rgb.contiguous(memory_format=torch.channels_last))
        # The root evens out the few channels that fire strongly.
        means = [level.float().mean(dim=(2, 3)).sqrt() for level in levels]
        return torch.cat([*means, rgb.mean(dim=(2, 3))], dim=1)


def material_head() -> nn.Linear:
    """Builds the part that we train, which turns features into the logits of `MATERIALS`."""
    return nn.Linear(FEATURE_COUNT, len(MATERIALS))


class MaterialClassifier:
    """The whole classifier, with the shipped head."""

    def __init__(self, models_folder: Path, device: Device) -> None:
        self._describer = PatchDescriber(models_folder, device)
        self._head = material_head()
        path = SHIPPED_WEIGHTS / WEIGHTS_FILE
        load_weights(self._head, read_weights(path), path)

    def chances(self, patches: Sequence[Pixels]) -> Floats:
        """Returns each patch's chance of showing each of `MATERIALS`."""
        with torch.inference_mode():
            return self._head(torch.from_numpy(self._describer.describe(patches))).softmax(dim=1).numpy()

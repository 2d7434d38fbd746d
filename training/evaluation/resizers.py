"""The window paper's Table 2: how well the plain ImageNet ResNet-50 names crops that each resizer has enlarged."""

from pathlib import Path

import numpy as np
import torch
from torchvision.models import ResNet50_Weights
from tqdm import tqdm

from ...core.errors import InputError
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.formats.pictures import read_picture
from ...core.networks.device import Device
from ...core.networks.srim import load_resizer, resize_all
from ...core.networks.verifier import imagenet_normalised, imagenet_resnet50
from ...core.settings import Folders
from ...core.util.arrays import Ints
from .metrics import binary_measures


def classified_crops(folder: Path) -> tuple[list[Path], Ints]:
    """The pictures in subfolders named after ImageNet classes, by name or by index, and the class of each."""
    names = ResNet50_Weights.DEFAULT.meta["categories"]
    known = {key: index for index, name in enumerate(names) for key in (name.lower(), str(index))}
    paths = sorted(path for path in folder.glob("*/*") if path.suffix.lower() in PICTURE_SUFFIXES)
    keys = [path.parent.name.lower().replace("_", " ") for path in paths]
    if unknown := sorted(set(keys) - known.keys()):
        raise InputError(f'"{unknown[0]}" is no ImageNet class; name the folder like "window shade", or by its index.')
    if len(set(keys)) < 2:
        raise InputError(f"{folder} holds fewer than two classes; put each class's crops in a subfolder of its name.")
    return paths, np.array([known[key] for key in keys])


def compare_resizer(
    paths: list[Path], classes: Ints, resizer_name: str, folders: Folders, device: Device
) -> dict[str, float]:
    """Top-1 accuracy over all 1,000 classes; the other measures are means over the classes present."""
    network, resizer = device.place(imagenet_resnet50(folders.models)), load_resizer(resizer_name, folders, device)
    batches = []
    for first in tqdm(range(0, len(paths), 8), resizer_name, unit_scale=8, mininterval=2, leave=False):
        with device.inference():
            resized = resize_all([read_picture(path) for path in paths[first : first + 8]], resizer)
            batches.append(network(imagenet_normalised(resized)).float().softmax(dim=1).cpu())
    scores = torch.cat(batches).numpy()
    named = scores.argmax(axis=1)
    each = [binary_measures(classes == index, named == index, scores[:, index]) for index in np.unique(classes)]
    means = {name: float(np.mean([one[name] for one in each])) for name in ("f1", "ap", "auc")}
    return {"accuracy": float((named == classes).mean()), **means}

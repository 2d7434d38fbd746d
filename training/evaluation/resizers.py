"""The window paper's Table 2: how well the plain ImageNet ResNet-50 names crops that each resizer has enlarged."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torchvision.models import ResNet50_Weights
from tqdm import tqdm

from ...core.errors import InputError
from ...core.formats.kinds import PICTURE_SUFFIXES
from ...core.formats.pictures import read_picture
from ...core.networks.device import Device
from ...core.networks.resnet import imagenet_normalised
from ...core.networks.srim import load_resizer, resize_all
from ...core.networks.verifier import imagenet_resnet50
from ...core.settings import Folders
from ...core.util.arrays import Ints
from .metrics import binary_measures

BATCH = 8


@dataclass(frozen=True)
class ClassifiedCrops:
    """Picture files, each with the index of its ImageNet class."""

    paths: list[Path]
    classes: Ints


def find_classified_crops(folder: Path) -> ClassifiedCrops:
    """Lists the pictures in subfolders that are named after ImageNet classes, by name or by index."""
    index_of = {}
    for index, name in enumerate(ResNet50_Weights.DEFAULT.meta["categories"]):
        index_of[name.lower()] = index
        index_of[str(index)] = index
    paths = sorted(path for path in folder.glob("*/*") if path.suffix.lower() in PICTURE_SUFFIXES)
    names = [path.parent.name.lower().replace("_", " ") for path in paths]
    for name in names:
        if name not in index_of:
            raise InputError(f'"{name}" is no ImageNet class; name the folder like "window shade", or by its index.')
    if len(set(names)) <= 1:
        raise InputError(f"{folder} holds fewer than two classes; put each class's crops in a subfolder of its name.")
    return ClassifiedCrops(paths=paths, classes=np.array([index_of[name] for name in names]))


def measure_resizer(crops: ClassifiedCrops, resizer_name: str, folders: Folders, device: Device) -> dict[str, float]:
    """Returns the top-1 accuracy over all 1,000 classes, and the other measures as means over the classes present."""
    network = device.place(imagenet_resnet50(folders.models))
    resizer = load_resizer(resizer_name, folders, device)
    batches = []
    for first in tqdm(range(0, len(crops.paths), BATCH), resizer_name, unit_scale=BATCH, mininterval=2, leave=False):
        with device.inference():
            resized = resize_all([read_picture(path) for path in crops.paths[first : first + BATCH]], resizer)
            batches.append(network(imagenet_normalised(resized)).float().softmax(dim=1).cpu())
    scores = torch.cat(batches).numpy()
    answers = scores.argmax(axis=1)
    by_class = [
        binary_measures(crops.classes == index, answers == index, scores[:, index])
        for index in np.unique(crops.classes)
    ]
    means = {name: float(np.mean([measures[name] for measures in by_class])) for name in ("f1", "ap", "auc")}
    return {"accuracy": float(np.mean(answers == crops.classes))} | means

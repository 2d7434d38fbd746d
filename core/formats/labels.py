"""Labelled pictures: COCO data sets, and VIA projects and exports."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from .. import boxes as bx
from ..arrays import Boxes, Floats
from ..errors import InputError
from ..files import write_json

FORMAT = 1
CATEGORIES = ("window", "facade", "door", "ignore")


@dataclass(frozen=True)
class LabelledPicture:
    path: Path
    boxes: Boxes
    #: In lower case. Nothing is taught or scored inside an "ignore" box.
    categories: tuple[str, ...]
    #: "train", "val" or "test".
    split: str = "train"
    #: Pictures of one building share a group; empty if the picture stands alone.
    group: str = ""

    def of(self, *categories: str) -> Boxes:
        return self.boxes[[name in categories for name in self.categories]] if self.categories else self.boxes


def _picture_path(labels: Path, name: str) -> Path:
    """Beside the labels or in an `images` folder there, also if the name holds another machine's folders."""
    own = name.replace("\\", "/")
    places = [
        folder / tail
        for tail in (own, PureWindowsPath(name).name)
        for folder in (labels.parent / "images", labels.parent)
    ]
    return next((place for place in places if place.is_file()), labels.parent / own)


def _from_coco(data: dict[str, Any], path: Path) -> Iterator[LabelledPicture]:
    names = {str(category["id"]): category["name"].strip().lower() for category in data["categories"]}
    labels = defaultdict(list)
    for label in data["annotations"]:
        labels[str(label["image_id"])].append(label)
    for image in data["images"]:
        own = labels[str(image["id"])]
        boxes = np.array([label["bbox"] for label in own], dtype=float).reshape(len(own), 4)
        boxes[:, 2:] += boxes[:, :2]
        categories = tuple("ignore" if label.get("iscrowd") else names[str(label["category_id"])] for label in own)
        details = image.get("split", "train"), str(image.get("group", ""))
        yield LabelledPicture(_picture_path(path, image["file_name"]), boxes, categories, *details)


def _via_box(shape: dict[str, Any]) -> Boxes | None:
    if shape["name"] == "rect":
        x, y, width, height = (float(shape[key]) for key in ("x", "y", "width", "height"))
        return np.array([x, y, x + width, y + height])
    if shape["name"] in ("polygon", "polyline"):
        return bx.bounds(np.array([shape["all_points_x"], shape["all_points_y"]], dtype=float).T)
    if shape["name"] in ("circle", "ellipse"):
        radii = np.array([shape.get("rx", shape.get("r")), shape.get("ry", shape.get("r"))], dtype=float)
        return bx.around(np.array([shape["cx"], shape["cy"]], dtype=float), 2 * radii)
    return None


def _via_categories(attributes: dict[str, Any]) -> list[str]:
    """Text, a drop-down or ticked check boxes, under an attribute of any name."""
    names = [
        name
        for value in attributes.values()
        for name in (filter(value.get, value) if isinstance(value, dict) else [value])
    ]
    return [str(name).strip().lower() for name in names if name]


def _from_via(data: dict[str, Any], path: Path) -> Iterator[LabelledPicture]:
    entries = list(data.get("_via_img_metadata", data).values())
    # VIA 1 numbers a picture's regions in an object, VIA 2 lists them.
    regions = [list(e["regions"].values()) if isinstance(e["regions"], dict) else e["regions"] for e in entries]
    has_classes = any(_via_categories(region["region_attributes"]) for own in regions for region in own)
    for entry, own in zip(entries, regions, strict=True):
        labels = [
            (box, name)
            for region in own
            if (box := _via_box(region["shape_attributes"])) is not None
            for name in (_via_categories(region["region_attributes"]) if has_classes else ["window"])
        ]
        boxes = np.array([box for box, _ in labels]).reshape(-1, 4)
        yield LabelledPicture(_picture_path(path, entry["filename"]), boxes, tuple(name for _, name in labels))


def read_labels(path: Path) -> list[LabelledPicture]:
    try:
        data = json.loads(path.read_bytes())
        pictures = list((_from_coco if "annotations" in data else _from_via)(data, path))
        if not all(np.isfinite(picture.boxes).all() for picture in pictures):
            raise ValueError("a box has no position")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is neither a COCO nor a VIA file ({cause}); export the labels again as JSON."
        ) from error
    return pictures


class CocoWriter:
    def __init__(self, description: str, categories: Sequence[str]) -> None:
        listed = [{"id": CATEGORIES.index(name) + 1, "name": name} for name in categories]
        self._header = {"info": {"description": description, "windowsmith_format": FORMAT}, "categories": listed}
        self._images: list[dict[str, object]] = []
        self._labels: list[dict[str, object]] = []

    def add_picture(self, file_name: str, width: int, height: int, **details: object) -> None:
        self._images.append(
            {"id": len(self._images) + 1, "file_name": file_name, "width": width, "height": height, **details}
        )

    def add_outline(self, category: str, points: Floats, **details: object) -> None:
        """To the picture added last."""
        box = bx.bounds(points)
        self._labels.append(
            {
                "id": len(self._labels) + 1,
                "image_id": len(self._images),
                "category_id": CATEGORIES.index(category) + 1,
                "bbox": np.append(box[:2], bx.sizes(box)).round(2).tolist(),
                "area": round(float(bx.areas(box)), 2),
                "segmentation": [points.ravel().round(2).tolist()],
                "iscrowd": 0,
                **details,
            }
        )

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, self._header | {"images": self._images, "annotations": self._labels})

"""Labelled pictures: COCO data sets, and VIA projects and exports."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats
from ..util.files import locate, write_json

FORMAT = 1
CATEGORIES = ("window", "facade", "door", "ignore")
_VIA_SETTINGS = {"ui": {"image": {"region_label": "class"}}, "core": {"filepath": {}, "default_filepath": ""}}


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
    return locate(name, [labels.parent / "images", labels.parent])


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
    kind = shape["name"].strip()
    if kind == "rect":
        x, y, width, height = (float(shape[key]) for key in ("x", "y", "width", "height"))
        return np.array([x, y, x + width, y + height])
    if kind in ("polygon", "polyline"):
        return bx.bounds(np.array([shape["all_points_x"], shape["all_points_y"]], dtype=float).T)
    if kind in ("circle", "ellipse"):
        radii = np.array([shape.get("rx", shape.get("r")), shape.get("ry", shape.get("r"))], dtype=float)
        return bx.around(np.array([shape["cx"], shape["cy"]], dtype=float), 2 * radii)
    if kind != "point":
        raise ValueError(f"it has a region of the shape {kind!r}")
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
        self.images: list[dict[str, Any]] = []
        self.labels: list[dict[str, Any]] = []

    def add_picture(self, file_name: str, width: int, height: int, **details: object) -> None:
        self.images.append(
            {"id": len(self.images) + 1, "file_name": file_name, "width": width, "height": height, **details}
        )

    def add_outline(self, category: str, points: Floats, **details: object) -> None:
        """To the picture added last."""
        box = bx.bounds(points)
        self.labels.append(
            {
                "id": len(self.labels) + 1,
                "image_id": len(self.images),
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
        write_json(path, self._header | {"images": self.images, "annotations": self.labels})


def _via_shape(label: dict[str, Any]) -> dict[str, Any]:
    points = np.round(label["segmentation"][0]).astype(int).reshape(-1, 2)
    x0, y0, x1, y1 = bx.bounds(points).tolist()
    if len(points) == 4 and np.isin(points[:, 0], (x0, x1)).all() and np.isin(points[:, 1], (y0, y1)).all():
        return {"name": "rect", "x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
    return {"name": "polygon", "all_points_x": points[:, 0].tolist(), "all_points_y": points[:, 1].tolist()}


def write_via(coco: CocoWriter, path: Path, pictures: Path | Sequence[Path], *, as_project: bool = False) -> None:
    """The same labels for the VGG Image Annotator. It knows a picture by name and size, so it needs their files."""
    files = [pictures / image["file_name"] for image in coco.images] if isinstance(pictures, Path) else pictures
    entries: list[dict[str, Any]] = [
        {"filename": image["file_name"], "size": file.stat().st_size, "regions": [], "file_attributes": {}}
        for image, file in zip(coco.images, files, strict=True)
    ]
    for label in coco.labels:
        # The survey paper calls a facade a building.
        name = CATEGORIES[label["category_id"] - 1].replace("facade", "building")
        region = {"shape_attributes": _via_shape(label), "region_attributes": {"class": name}}
        entries[label["image_id"] - 1]["regions"].append(region)
    export = {f"{entry['filename']}{entry['size']}": entry for entry in entries}
    project = {
        "_via_settings": _VIA_SETTINGS | {"project": {"name": path.stem}},
        "_via_img_metadata": export,
        "_via_attributes": {"region": {"class": {"type": "text", "description": "", "default_value": ""}}, "file": {}},
        "_via_data_format_version": "2.0.10",
        "_via_image_id_list": list(export),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, project if as_project else export)

"""Labelled pictures: reads them from COCO or VIA files, and collects them to write either."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats
from ..util.atomic import write_json
from ..util.locating import locate
from . import via

FORMAT = 1
#: A category's COCO id is its place here, from 1. Add new ones at the end, so that stored ids keep their meaning.
CATEGORIES = ("window", "facade", "door", "ignore", "glazing", "balcony", "hidden")
#: The survey paper's VIA labels call a facade a building.
VIA_NAMES = {"facade": "building"}
#: How tools spell a picture's split, and our name for each.
SPLITS = {"train": "train", "training": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
#: Coordinates are written to a hundredth of a pixel.
DECIMALS = 2


@dataclass(frozen=True)
class LabelledPicture:
    """A picture's file with the boxes that are labelled in it."""

    path: Path
    #: (n, 4) in pixels.
    boxes: Boxes
    #: One for each box, in lower case. Nothing is taught or scored inside an "ignore" box.
    categories: tuple[str, ...]
    #: "train", "val" or "test".
    split: str = "train"
    #: Pictures of one building share a group; empty if the picture stands alone.
    group: str = ""
    #: How many metres a texel of the source texture measures; None if the file does not say.
    texel_m: float | None = None
    #: Whether the source was photographed from the air; None if the file does not say.
    aerial: bool | None = None

    def of(self, *categories: str) -> Boxes:
        """Returns the boxes that have one of these categories."""
        is_wanted = np.array([name in categories for name in self.categories], dtype=bool)
        return self.boxes[is_wanted]


def read_labels(path: Path) -> list[LabelledPicture]:
    """Reads a COCO data set, or a VIA export or project. The pictures themselves are not opened."""
    try:
        document = json.loads(path.read_bytes())
        is_coco = "annotations" in document
        pictures = _coco_pictures(document, path) if is_coco else _via_pictures(document, path)
        if not all(np.isfinite(picture.boxes).all() for picture in pictures):
            raise ValueError("a box has no position")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as JSON must be; save it again as UTF-8.") from error
    except json.JSONDecodeError as error:
        raise _not_labels(path, f"line {error.lineno} is not valid JSON") from error
    except KeyError as error:
        raise _not_labels(path, f"{error} is missing") from error
    except (TypeError, AttributeError) as error:
        raise _not_labels(path, "a value is null or of the wrong type") from error
    except (ValueError, OverflowError, RecursionError) as error:
        raise _not_labels(path, str(error)) from error
    return pictures


def _not_labels(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is neither a COCO nor a VIA file ({cause}); export the labels again as JSON.")


def _picture_path(labels: Path, name: str) -> Path:
    """Finds a picture beside the labels or in an `images` folder there, even if its name holds other folders."""
    return locate(name, [labels.parent / "images", labels.parent])


def _via_pictures(document: dict[str, Any], path: Path) -> list[LabelledPicture]:
    """Returns the pictures of a parsed VIA file, which lies at `path`."""
    pictures = []
    for entry in via.read_entries(document):
        picture = LabelledPicture(
            path=_picture_path(path, entry.file_name),
            boxes=np.reshape([bx.bounds(region.outline) for region in entry.regions], (-1, 4)),
            categories=tuple(region.category for region in entry.regions),
        )
        pictures.append(picture)
    return pictures


def _coco_pictures(document: dict[str, Any], path: Path) -> list[LabelledPicture]:
    """Returns the pictures of a parsed COCO file, which lies at `path`."""
    category_names = {_coco_id(category["id"]): category["name"] for category in document["categories"]}
    annotations_by_image = defaultdict(list)
    for annotation in document["annotations"]:
        annotations_by_image[_coco_id(annotation["image_id"])].append(annotation)

    pictures = []
    for image in document["images"]:
        annotations = annotations_by_image[_coco_id(image["id"])]
        aerial = image.get("aerial")
        picture = LabelledPicture(
            path=_picture_path(path, image["file_name"]),
            boxes=_coco_boxes(annotations),
            categories=tuple(_coco_category(annotation, category_names) for annotation in annotations),
            split=_split_of(image, path),
            group="" if image.get("group") is None else str(image["group"]),
            texel_m=_texel_size(image),
            aerial=None if aerial is None else _is_set(aerial),
        )
        pictures.append(picture)
    return pictures


def _split_of(image: dict[str, Any], path: Path) -> str:
    """Returns a COCO image's split. An unknown one is refused, since the picture would never be used."""
    spelling = (image.get("split") or "train").strip().lower()
    if spelling not in SPLITS:
        raise InputError(f'{path} puts {image["file_name"]} in the split "{spelling}"; use train, val or test.')
    return SPLITS[spelling]


def _texel_size(image: dict[str, Any]) -> float | None:
    """Returns a COCO image's `texel_m`, or None if it has none. Tools write NaN or 0 for one that is unknown."""
    size = float(image.get("texel_m") or 0)
    return size if 0 < size < np.inf else None


def _coco_id(value: object) -> str:
    """Returns an id as text, since tools mix 7, 7.0 and "7" in one file."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def _is_set(flag: object) -> bool:
    """Returns a flag's value. Tools write true, 1 or "1", and false, 0, "0" or null."""
    if isinstance(flag, str):
        return flag.strip().lower() not in ("", "0", "false")
    return bool(flag)


def _coco_boxes(annotations: Sequence[dict[str, Any]]) -> Boxes:
    """Returns the annotations' boxes. One that was dragged up or to the left is stored with a negative size."""
    stored = np.array([annotation["bbox"] for annotation in annotations], dtype=float).reshape(len(annotations), 4)
    first_corners = stored[:, :2]
    opposite_corners = first_corners + stored[:, 2:]
    return bx.bounds(np.stack([first_corners, opposite_corners], axis=1))


def _coco_category(annotation: dict[str, Any], category_names: dict[str, str]) -> str:
    """Returns an annotation's category in lower case. A crowd holds many objects in one box, so it is ignored."""
    if _is_set(annotation.get("iscrowd")):
        return "ignore"
    return category_names[_coco_id(annotation["category_id"])].strip().lower()


class CocoWriter:
    """Collects pictures and their outlines as a COCO data set.

    Args:
        description: What the data set is, for its `info`.
        categories: Those of `CATEGORIES` that it lists.
    """

    def __init__(self, description: str, categories: Sequence[str]) -> None:
        self._description = description
        self._categories = categories
        self.images: list[dict[str, Any]] = []
        self.labels: list[dict[str, Any]] = []

    def add_picture(self, file_name: str, width: int, height: int, **details: object) -> None:
        """Starts a picture. `details` are further fields of its COCO image, such as `group` and `texel_m`."""
        image = {"id": len(self.images) + 1, "file_name": file_name, "width": width, "height": height}
        self.images.append(image | details)

    def add_outline(self, category: str, points: Floats, **details: object) -> None:
        """Labels (n, 2) pixel `points` in the picture that was added last. `details` are such as `score`."""
        box = bx.bounds(points)
        annotation = {
            "id": len(self.labels) + 1,
            "image_id": len(self.images),
            "category_id": CATEGORIES.index(category) + 1,
            "bbox": np.append(box[:2], bx.sizes(box)).round(DECIMALS).tolist(),
            "area": round(float(bx.areas(box)), DECIMALS),
            "segmentation": [points.ravel().round(DECIMALS).tolist()],
            "iscrowd": 0,
        }
        self.labels.append(annotation | details)

    def write(self, path: Path) -> None:
        """Writes the data set, making its folder if need be."""
        document = {
            "info": {"description": self._description, "windowsmith_format": FORMAT},
            "categories": [{"id": CATEGORIES.index(name) + 1, "name": name} for name in self._categories],
            "images": self.images,
            "annotations": self.labels,
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(path, document)


def write_via(coco: CocoWriter, path: Path, pictures: Path | Sequence[Path], *, as_project: bool = False) -> None:
    """Writes a data set's labels for the VGG Image Annotator.

    Args:
        coco: The labels.
        path: The file to write.
        pictures: The pictures' folder, or each picture's file. VIA knows a picture by its name and its size in bytes.
        as_project: Whether to write a whole project, and not only its annotations.
    """
    if isinstance(pictures, Path):
        pictures = [pictures / image["file_name"] for image in coco.images]
    regions_by_image = defaultdict(list)
    for annotation in coco.labels:
        category = CATEGORIES[annotation["category_id"] - 1]
        outline = np.reshape(annotation["segmentation"][0], (-1, 2))
        region = via.Region(category=VIA_NAMES.get(category, category), outline=outline)
        regions_by_image[annotation["image_id"]].append(region)
    entries = [
        via.Entry(file_name=image["file_name"], regions=regions_by_image[image["id"]], file_size=file.stat().st_size)
        for image, file in zip(coco.images, pictures, strict=True)
    ]
    document = via.project_document(entries, path.stem) if as_project else via.export_document(entries)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, document)

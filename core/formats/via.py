"""The JSON of the VGG Image Annotator (VIA), versions 1 and 2, as an export or as a project."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats

#: The region attribute under which classes are written. Any attribute is read.
CLASS_ATTRIBUTE = "class"
#: The version of VIA's project format that is written.
PROJECT_VERSION = "2.0.10"


@dataclass(frozen=True)
class Region:
    """One labelled shape in a picture."""

    category: str
    #: (n, 2) in pixels from the picture's top left corner.
    outline: Floats


@dataclass(frozen=True)
class Entry:
    """One picture of a VIA file."""

    file_name: str
    regions: Sequence[Region]
    #: In bytes. VIA knows a picture by its name and size, so writing needs it; reading leaves it out.
    file_size: int = 0


def read_entries(document: dict[str, Any]) -> list[Entry]:
    """Returns the pictures of a parsed VIA file, with each shape as the corners of its bounding box.

    A region counts once for each of its classes. In a file that names no class at all, every region is a window.
    """
    stored_entries = list(document.get("_via_img_metadata", document).values())
    has_classes = any(_classes_of(region) for entry in stored_entries for region in _stored_regions(entry))
    entries = []
    for entry in stored_entries:
        regions = []
        for region in _stored_regions(entry):
            box = _bounding_box(region["shape_attributes"])
            if box is None:
                continue
            categories = _classes_of(region) if has_classes else ["window"]
            regions += [Region(category=category, outline=bx.corners(box)) for category in categories]
        entries.append(Entry(file_name=entry["filename"], regions=regions))
    return entries


def _stored_regions(entry: dict[str, Any]) -> list[dict[str, Any]]:
    """Returns a picture's regions. VIA 1 numbers them in an object, and VIA 2 lists them."""
    regions = entry["regions"]
    return list(regions.values()) if isinstance(regions, dict) else regions


def _classes_of(region: dict[str, Any]) -> list[str]:
    """Returns, in lower case, what a region's text fields, drop-downs and ticked check boxes say."""
    values = []
    for value in region["region_attributes"].values():
        if isinstance(value, dict):
            values += [name for name, is_ticked in value.items() if is_ticked]
        elif value:
            values.append(value)
    names = [str(value).strip().lower() for value in values]
    return list(dict.fromkeys(name for name in names if name))


def _bounding_box(shape: dict[str, Any]) -> Boxes | None:
    """Returns the box around a VIA shape, or None for a point, which has no extent."""
    kind = shape["name"].strip().lower()
    if kind == "point":
        return None
    if kind == "rect":
        corner = np.array([shape["x"], shape["y"]], dtype=float)
        size = np.array([shape["width"], shape["height"]], dtype=float)
        return bx.bounds(np.array([corner, corner + size]))
    if kind in ("polygon", "polyline"):
        return bx.bounds(np.array([shape["all_points_x"], shape["all_points_y"]], dtype=float).T)
    if kind in ("circle", "ellipse"):
        centre = np.array([shape["cx"], shape["cy"]], dtype=float)
        return bx.around(centre, 2 * _half_extent(shape, kind))
    raise ValueError(f"it has a region of the shape {kind!r}")


def _half_extent(shape: dict[str, Any], kind: str) -> Floats:
    """Returns half the width and height of a circle, or of an ellipse that is turned by `theta` radians."""
    if kind == "circle":
        return np.full(2, float(shape["r"]))
    radii = np.array([shape["rx"], shape["ry"]], dtype=float)
    angle = float(shape.get("theta", 0))
    return np.hypot(radii * np.cos(angle), radii[::-1] * np.sin(angle))


def export_document(entries: Sequence[Entry]) -> dict[str, Any]:
    """Returns what VIA's Import Annotations reads."""
    document = {}
    for entry in entries:
        document[f"{entry.file_name}{entry.file_size}"] = {
            "filename": entry.file_name,
            "size": entry.file_size,
            "regions": [_region_document(region) for region in entry.regions],
            "file_attributes": {},
        }
    return document


def project_document(entries: Sequence[Entry], name: str) -> dict[str, Any]:
    """Returns what VIA's Load Project reads."""
    pictures = export_document(entries)
    class_field = {"type": "text", "description": "", "default_value": ""}
    return {
        "_via_settings": {
            "ui": {"image": {"region_label": CLASS_ATTRIBUTE}},
            "core": {"filepath": {}, "default_filepath": ""},
            "project": {"name": name},
        },
        "_via_img_metadata": pictures,
        "_via_attributes": {"region": {CLASS_ATTRIBUTE: class_field}, "file": {}},
        "_via_data_format_version": PROJECT_VERSION,
        "_via_image_id_list": list(pictures),
    }


def _region_document(region: Region) -> dict[str, Any]:
    """Returns a region in whole pixels: as a rectangle, which is easier to correct, or else as a polygon."""
    points = np.round(region.outline).astype(int)
    box = bx.bounds(points)
    corners = bx.corners(box)
    is_rectangle = sorted(points.tolist()) == sorted(corners.tolist())
    if is_rectangle:
        left, top, right, bottom = box.tolist()
        shape = {"name": "rect", "x": left, "y": top, "width": right - left, "height": bottom - top}
    else:
        shape = {"name": "polygon", "all_points_x": points[:, 0].tolist(), "all_points_y": points[:, 1].tolist()}
    return {"shape_attributes": shape, "region_attributes": {CLASS_ATTRIBUTE: region.category}}

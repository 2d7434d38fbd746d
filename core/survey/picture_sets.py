"""Writes pictures into a folder, and collects their labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..formats.labels import CocoWriter
from ..formats.pictures import encode_png
from ..util.arrays import Floats, Pixels
from ..util.atomic import write_bytes

#: What the label files beside the pictures are called.
COCO_FILE = "annotations.json"
VIA_FILE = "via_region_data.json"


@dataclass(frozen=True)
class PictureToWrite:
    """A picture with its labels."""

    file_name: str
    rgb: Pixels
    #: Each category's outlines, (n, 2) in pixels. With None, the label files do not name the picture at all.
    outlines: Mapping[str, Sequence[Floats]] | None
    #: Further fields of its COCO image.
    details: Mapping[str, object] = field(default_factory=dict)


def write_pictures(pictures: Iterable[PictureToWrite], folder: Path, labels: CocoWriter) -> int:
    """Writes each picture as a PNG file as it comes, and adds its outlines to `labels`. Returns their number."""
    count = 0
    for picture in pictures:
        write_bytes(folder / picture.file_name, encode_png(picture.rgb))
        count += 1
        if picture.outlines is None:
            continue
        height, width = picture.rgb.shape[:2]
        labels.add_picture(picture.file_name, width, height, **picture.details)
        for category, outlines in picture.outlines.items():
            for outline in outlines:
                labels.add_outline(category, outline)
    return count

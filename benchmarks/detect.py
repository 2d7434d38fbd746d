"""`windowsmith detect` on the street photographs of one split, as published.

python -m windowsmith.benchmarks.detect [--split val]
"""

import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

from ..core.formats.labels import read_labels
from ..training.evaluation.results import evaluate
from .data import PHOTOS
from .output import print_machine, print_table
from .running import measure_command

#: The photographs that have their authors' own rectangles. The others' boxes come from masks, and are less exact.
EXACT_PREFIX = "cmp_b"


def photos_in(split: str) -> list[Path]:
    """Returns the exactly labelled photographs of a split."""
    paths = [picture.path for picture in read_labels(PHOTOS) if picture.split == split]
    return [path for path in paths if path.name.startswith(EXACT_PREFIX)]


def detect(photos: Sequence[Path]) -> dict[str, float]:
    """Runs the command once on all the photographs. Returns their scores, and its cost with the start-up."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        cost = measure_command(["detect", *photos, "-o", result])
        scores = evaluate(result, PHOTOS)
    return scores | {"seconds each": cost.seconds / len(photos), "peak GB": cost.peak_gigabytes}


def main() -> None:
    """Prints the table."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    photos = photos_in(parser.parse_args().split)
    print_machine()
    print_table({f"{len(photos)} pictures": detect(photos)})


if __name__ == "__main__":
    main()
